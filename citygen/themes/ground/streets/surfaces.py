"""The carriageways' surfaces: stretches, junctions, and streets that are mapped as polygons."""

import numpy as np
import shapely

from citygen.arrays import Ints, Shapes
from citygen.hashing import hash_text, uniform
from citygen.themes.ground import tags
from citygen.themes.ground.finishes import Finish
from citygen.themes.ground.layout import KERB, Layout, Rank, Surfaces
from citygen.themes.ground.site import Features, Site
from citygen.themes.ground.streets.classes import UNPAVED, Order, are_driven, class_values, surface_finishes
from citygen.themes.ground.streets.gaps import narrow_gaps
from citygen.themes.ground.streets.kerbs import REACH
from citygen.themes.ground.streets.network import Network

# Each class has a range of ranks. In it lie its driveways' mouths, then its stretches, and then its junctions.
CLASS_RANKS = 4
MOUTH, STRETCH, JUNCTION = 2, 3, 4
TONE = 0.08  # the most by which one street is darker than another


def carriageways(site: Site, network: Network) -> Layout:
    """The surfaces of all that is driven on."""
    roads, stretches = site.roads, network.stretches
    is_driven = are_driven(roads) | are_driven(roads, "area:highway")
    roads.report(is_driven & (roads.dimensions == 0), "skipped", "a point cannot be a street")
    is_area = is_driven & (roads.dimensions == 2) & ~tags.are_hidden(roads)
    parts = [_areas(roads.take(is_area))] if is_area.any() else []
    if len(stretches):
        beside, patches = narrow_gaps(network)
        ranks = Rank.ROAD + stretches.rank_offset + CLASS_RANKS * stretches.order + STRETCH
        parts += [
            _like(roads, network, patches, beside, Rank.ROAD + stretches.rank_offset[beside]),
            _like(roads, network, stretches.shape, np.arange(len(stretches)), ranks),
            *_junctions(roads, network),
        ]
    return Layout(Surfaces.joined(parts))


def _like(roads: Features, network: Network, shapes: Shapes, stretch: Ints, rank: Ints, **axes: np.ndarray) -> Surfaces:
    """Surfaces with the look of some stretches. An unpaved one has no kerb, and runs down to a paved street."""
    of = network.stretches.take(stretch)
    is_unpaved = np.isin(of.finish, UNPAVED)
    tone = 1 - TONE * uniform(hash_text(roads.text("name").fill_null("")), 0)[of.way]
    return Surfaces(
        shapes,
        roads.feature[of.way],
        of.finish,
        rank,
        lift=-KERB * ~is_unpaved,
        is_sloped=is_unpaved,
        axis=axes.get("axis", of.line),
        start=axes.get("start", of.start),
        tint=tone[:, None],
    )


def _junctions(roads: Features, network: Network) -> list[Surfaces]:
    """Junctions, with the texture of their main streets, and the islands of turning places."""
    stretches, arms, junctions = network.stretches, network.arms, network.junctions
    main = stretches.take(junctions.stretch)
    offsets, side_order = np.full(len(network.nodes), np.inf), np.full(len(network.nodes), -1)
    np.minimum.at(offsets, arms.node, stretches.rank_offset[arms.stretch])
    np.maximum.at(side_order, arms.node, np.where(arms.is_main, -1, stretches.order[arms.stretch]))
    offsets, side_order = offsets[junctions.node], side_order[junctions.node]
    is_mouth = (side_order < np.minimum(main.order, Order.RESIDENTIAL)) & shapely.is_missing(junctions.island)
    ranks = Rank.ROAD + offsets + CLASS_RANKS * main.order + np.where(is_mouth, MOUTH, JUNCTION)
    along = np.where(main.nodes[:, 0] == junctions.node, main.start, main.end)
    axes = network.lines.substrings(
        main.way, np.maximum(along - REACH, 0), np.minimum(along + REACH, network.lines.lengths[main.way])
    )
    surfaces = _like(
        roads, network, junctions.shape, junctions.stretch, ranks, axis=axes, start=np.maximum(along - REACH, 0)
    )

    # The way runs through the island of a mini roundabout or a turning loop, so both can be driven over.
    rows = np.flatnonzero(shapely.area(junctions.island) > 0)
    islands = Surfaces(
        junctions.island[rows],
        surfaces.feature[rows],
        Finish.ROAD_SETTS,
        Rank.ISLAND + offsets[rows],
        lift=surfaces.lift[rows],
    )
    return [surfaces, islands]


def _areas(areas: Features) -> Surfaces:
    """Polygons lie under the streets that are mapped as lines, whose textures follow them."""
    usual = np.where(are_driven(areas), class_values(areas)[-1], class_values(areas, "area:highway")[-1])
    finish = surface_finishes(areas, usual)
    is_unpaved = np.isin(finish, UNPAVED)
    return Surfaces(
        areas.shapes,
        areas.feature,
        finish,
        Rank.ROAD + tags.rank_offsets(areas) + 1,
        lift=-KERB * ~is_unpaved,
        is_sloped=is_unpaved,
        angle=areas.rows["angle"].to_numpy(),
        tint=1 - TONE / 2,
    )
