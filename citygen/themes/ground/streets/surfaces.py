"""The carriageways' surfaces: stretches, junctions, and streets that are mapped as polygons."""

import numpy as np
import shapely

from citygen.arrays import Bools, Floats, Ints, Shapes, stacked
from citygen.hashing import hash_text, uniform
from citygen.themes.ground import tags
from citygen.themes.ground.finishes import Finish
from citygen.themes.ground.layout import KERB, Layout, Rank, RankedSurfaces
from citygen.themes.ground.site import Features, Site
from citygen.themes.ground.streets.classes import Order, are_driven, class_values, surface_finishes
from citygen.themes.ground.streets.kerbs import REACH
from citygen.themes.ground.streets.network import Network
from citygen.themes.ground.streets.portals import aprons, shapes_up_to_portals

# Above Rank.ROAD lie patches, polygons, and then each class: its driveways' mouths, its stretches and its junctions.
PATCH, AREA, MOUTH, STRETCH, JUNCTION = range(5)
CLASS_RANKS = 4
TONE = 0.08  # the most by which one street is darker than another


def carriageways(site: Site, network: Network) -> Layout:
    """The surfaces of all that is driven on."""
    roads = site.roads
    is_driven, is_hidden = are_driven(roads) | are_driven(roads, "area:highway"), tags.are_left_out(roads)
    roads.report(is_driven & is_hidden, "skipped", "the street is indoors or in an underground car park")
    roads.report(is_driven & ~is_hidden & (roads.dimensions == 0), "skipped", "a point cannot be a street")
    is_outline = is_driven & ~is_hidden & (roads.dimensions == 1) & ~roads.has("highway")
    roads.report(is_outline, "skipped", "the street's outline is not closed")
    is_area = is_driven & ~is_hidden & (roads.dimensions == 2)
    parts = [_areas(roads.take(is_area))] if is_area.any() else []
    if len(network.stretches):
        parts += [*_streets(roads, network), aprons(roads, network)]
    return Layout(RankedSurfaces.joined(parts))


def are_carriageways(ranks: Floats) -> Bools:
    """Whether each is the rank of a carriageway, on any level."""
    own = ranks % Rank.BRIDGE
    return (own >= Rank.ROAD) & (own < Rank.ISLAND)


def are_stretches(ranks: Floats) -> Bools:
    """Whether each is the rank of a street's own carriageway, from node to node."""
    return are_carriageways(ranks) & ((ranks % Rank.BRIDGE - Rank.ROAD) % CLASS_RANKS == STRETCH)


def _streets(roads: Features, network: Network) -> list[RankedSurfaces]:
    stretches, junctions = network.stretches, network.junctions
    ranks, axes, starts = _junctions(network)
    own_ranks = stretches.rank_offset + CLASS_RANKS * stretches.order + STRETCH
    stretch, shapes, rank, axis, start = stacked(
        (np.arange(len(stretches)), shapes_up_to_portals(network), own_ranks, stretches.line, stretches.start),
        (junctions.stretch, junctions.shape, ranks, axes, starts),
    )
    way = stretches.way[stretch]
    tone = 1 - TONE * uniform(hash_text(roads.text("name").fill_null("")), 0)[way, None]
    finish = stretches.finish[stretch]
    streets = RankedSurfaces(
        shapes, roads.feature[way], finish, Rank.ROAD + rank, -KERB, axis=axis, start=start, tint=tone
    )

    # The way runs through the island of a mini roundabout or a turning loop, so both can be driven over.
    rows = np.flatnonzero(shapely.area(junctions.island) > 0)
    feature, level = roads.feature[stretches.way[junctions.stretch[rows]]], ranks[rows] - ranks[rows] % Rank.BRIDGE
    return [streets, RankedSurfaces(junctions.island[rows], feature, Finish.ROAD_SETTS, Rank.ISLAND + level, -KERB)]


def _junctions(network: Network) -> tuple[Ints, Shapes, Floats]:
    """Each junction's rank above Rank.ROAD, the piece of street that its texture follows, and that piece's start."""
    stretches, arms, junctions = network.stretches, network.arms, network.junctions
    main, node = junctions.stretch, junctions.node
    side_order = np.full(len(network.nodes), -1)
    np.maximum.at(side_order, arms.node, np.where(arms.is_main, -1, stretches.order[arms.stretch]))
    order, way = stretches.order[main], stretches.way[main]
    is_mouth = (side_order[node] < np.minimum(order, Order.RESIDENTIAL)) & shapely.is_missing(junctions.island)
    ranks = np.where(junctions.is_patch, PATCH, CLASS_RANKS * order + np.where(is_mouth, MOUTH, JUNCTION))

    along = np.where(stretches.nodes[main, 0] == node, stretches.start[main], stretches.end[main])
    starts = np.maximum(along - REACH, 0)
    axes = network.lines.substrings(way, starts, np.minimum(along + REACH, network.lines.lengths[way]))
    axes = np.where(junctions.is_patch, stretches.line[main], axes)
    return ranks + stretches.rank_offset[main], axes, np.where(junctions.is_patch, stretches.start[main], starts)


def _areas(areas: Features) -> RankedSurfaces:
    """Polygons lie under the streets that are mapped as lines, whose textures follow them."""
    usual = np.where(are_driven(areas), class_values(areas)[-1], class_values(areas, "area:highway")[-1])
    rank, angle = Rank.ROAD + tags.rank_offsets(areas) + AREA, areas.rows["angle"].to_numpy()
    finish = surface_finishes(areas, usual)
    return RankedSurfaces(areas.shapes, areas.feature, finish, rank, -KERB, angle=angle, tint=1 - TONE / 2)
