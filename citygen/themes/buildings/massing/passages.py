"""Passages: which buildings the streets and paths pass through, and how high."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import shapely

from citygen.arrays import Bools, Floats, Ints, Shapes, equal_pairs, run_starts, stacked, take_rows
from citygen.geometry.face_mesh import SurfaceMaterials, mesh_faces
from citygen.geometry.footprints import Footprints
from citygen.geometry.mesh import Mesh
from citygen.geometry.openings import Passages, side_walls, span_lines, spans_in
from citygen.geometry.outlines import cleaned
from citygen.materials.material import Role
from citygen.sources.elevation import HeightSource
from citygen.sources.values import read_heights
from citygen.themes.buildings.massing.assignment import MaterialAssignment
from citygen.themes.buildings.massing.bands import TextureScales
from citygen.themes.buildings.massing.buildings import Buildings
from citygen.themes.buildings.massing.ground import UNDERGROUND
from citygen.themes.buildings.massing.placement import TilePlacement
from citygen.themes.buildings.massing.slopes.pads import Tunnels, street_ground

MAIN_ROADS = "motorway", "trunk", "primary", "secondary", "tertiary"
THROUGH = [*MAIN_ROADS, *(f"{name}_link" for name in MAIN_ROADS), "unclassified", "residential"]  # these need no tag
SELECTORS = ["tunnel=building_passage", "covered=yes", "highway=" + "|".join(THROUGH)]
TAGS = ["highway", "tunnel", "bridge", "indoor", "layer", "level", "width", "maxheight", "covered"]
# Metres of width and of headroom, where tags give none.
SIZES = {
    "footway path pedestrian steps cycleway bridleway": (2.5, 3.0),
    "service track living_street": (3.5, 3.8),
    "residential unclassified road busway": (6.0, 4.5),
    "tertiary secondary primary trunk motorway": (7.5, 4.7),
}
CLASSES = {name: size for names, size in SIZES.items() for name in names.split()}
NARROWEST, WIDEST = 1.0, 20.0
LOWEST, HIGHEST = 2.0, 8.0  # metres of headroom
OVER_LIMIT = 0.2  # metres between a `maxheight` and the ceiling
LINTEL = 0.3  # metres of wall that stay over an opening
COVER = 0.8  # metres of soil that should lie over the opening for a tunnel
AROUND = 2.5 * np.array([[0, 0], [1, 0], [0, 1], [-1, 0], [0, -1]])  # where that is sampled, from the opening's ends
NEAR_WALL = 0.1  # a way this near to an outline counts as inside, so that one along a party wall opens both buildings
LANE, GRAZE = 3.0, 1.0  # metres that an untagged street opens, in a building that comes this near to its centre line
LEAST_INSIDE = 0.5  # metres of a way within a building; with less, it only ends at the wall


class PassageWays(NamedTuple):
    """Ways that may pass through buildings. Every array is (ways,)."""

    lines: Shapes
    width: Floats
    headroom: Floats
    is_tagged: Bools  # as a passage

    @classmethod
    def of(cls, lines: Shapes, tags: Mapping[str, pa.Array]) -> "PassageWays":
        """The streets and paths among some selected lines, unless they are indoors or on another level."""
        kind = pc.index_in(pc.replace_substring(tags["highway"], "_link", ""), pa.array(list(CLASSES)))
        width, headroom = np.array(list(CLASSES.values()))[kind.fill_null(0).to_numpy()].T
        tagged = read_heights(tags["width"], "m", NARROWEST, WIDEST)[0]
        limit = read_heights(tags["maxheight"], "m", LOWEST - OVER_LIMIT, HIGHEST)[0] + OVER_LIMIT

        def among(tag: str, *values: str) -> Bools:
            return pc.is_in(tags[tag].fill_null(""), pa.array(values)).to_numpy(zero_copy_only=False)

        is_passage = among("tunnel", "building_passage")
        is_covered = among("tunnel", "", "no", "covered") & among("layer", "", "0") & among("level", "", "0")
        is_tagged = is_passage | is_covered & among("covered", "yes")
        is_through = among("highway", *THROUGH) & among("tunnel", "", "no", "covered")
        is_kept = kind.is_valid().to_numpy(zero_copy_only=False) & (is_tagged | is_through)
        is_kept &= among("bridge", "", "no") & among("indoor", "", "no")
        width, headroom = np.where(np.isnan(tagged), width, tagged), np.where(np.isnan(limit), headroom, limit)
        return cls(*take_rows((lines, np.where(is_tagged, width, LANE), headroom, is_tagged), is_kept))

    def near(self, outlines: Footprints) -> "PassageWays":
        """The ways, less the untagged ones whose lane meets none of the outlines."""
        built, untagged = np.flatnonzero(outlines.polygon_counts), np.flatnonzero(~self.is_tagged)
        way, box = shapely.STRtree(shapely.box(*outlines.bounds[built].T)).query(self.lines[untagged], "dwithin", LANE)
        used, which = np.unique(built[box], return_inverse=True)
        meets = shapely.dwithin(self.lines[untagged[way]], outlines.take(used).to_shapely()[which], 0.8 * LANE)
        return PassageWays(*take_rows(self, np.union1d(np.flatnonzero(self.is_tagged), untagged[way[meets]])))

    def open(self, way: Ints, shapes: Shapes) -> Bools:
        """Whether each way opens its shape. One that only ends at the wall does not."""
        lines, grown = self.lines[way], shapely.buffer(shapes, NEAR_WALL, join_style="mitre")
        opens = shapely.length(shapely.intersection(lines, grown)) >= LEAST_INSIDE
        rows = np.flatnonzero(~opens & ~self.is_tagged[way])
        grazes = shapely.intersects(shapely.buffer(lines[rows], GRAZE, cap_style="flat"), shapes[rows])
        beside = shapely.length(shapely.intersection(lines[rows], shapely.buffer(shapes[rows], GRAZE)))
        opens[rows] = grazes & ((beside > 2 * GRAZE) | ~shapely.intersects(shapely.boundary(lines[rows]), grown[rows]))
        return opens


def find_passages(buildings: Buildings, ways: PassageWays | None, ground: HeightSource | None) -> Passages | None:
    """The passages and tunnels through the buildings. One building's all have the ceiling that its highest needs.

    A building that is too low for its passage is left whole, and listed.
    """
    outlines, nothing = buildings.outlines, (np.empty(0, object), np.empty(0), np.empty(0), np.empty(0, bool))
    tunnels = Tunnels(*nothing)
    if (graded := street_ground(ground)) and len(outlines.x):
        tunnels = graded.tunnels(np.array([outlines.x.min(), outlines.y.min(), outlines.x.max(), outlines.y.max()]))
    ways = ways.near(outlines) if ways else PassageWays(*nothing)
    if not len(ways.lines) + len(tunnels.strips):
        return None
    # Square ends reach beyond a way, so that a wall which it meets at an angle opens in full.
    open_strips = shapely.buffer(ways.lines, ways.width / 2, cap_style="square", join_style="mitre", mitre_limit=1.5)
    at_grade = open_strips, np.full(len(open_strips), np.nan), ways.headroom, np.zeros(len(open_strips), bool)
    strips, floors, headroom, is_bridge = stacked(at_grade, tunnels)
    solid = np.flatnonzero((outlines.polygon_counts > 0) & ~buildings.is_canopy)
    near, way = shapely.STRtree(strips).query(shapely.box(*outlines.bounds[solid].T))
    order = np.lexsort([way, near])
    building, way = solid[near[order]], way[order]
    shapes = shapely.make_valid(outlines.take(building).to_shapely())
    is_crossed, on_ground = buildings.bottom[building] < (floors + headroom)[way], np.isnan(floors[way])
    is_crossed &= ~is_bridge[way] | ((buildings.ground.level + buildings.heights.top)[building] > floors[way])
    is_crossed[is_crossed] = shapely.intersects(strips[way[is_crossed]], shapes[is_crossed])
    is_crossed[on_ground] = ways.open(way[on_ground], shapes[on_ground])
    building, way, shapes = building[is_crossed], way[is_crossed], shapes[is_crossed]
    in_the_way = building[np.isin(way, np.flatnonzero(~ways.is_tagged))]

    starts = run_starts(building)[:-1] if len(building) else building
    building, group = np.unique(building, return_inverse=True)
    gathered = shapely.geometrycollections(strips[way], indices=group) if len(way) else strips[way]
    taken, shapes = shapely.union_all(gathered[:, None], axis=1), shapes[starts]
    inside = cleaned(shapely.intersection(shapes, taken))
    floor = np.zeros(len(building))
    if ground and len(placed := np.flatnonzero(inside.polygon_counts)):
        floor[placed] = ground.levels(inside.take(placed)).highest
        floor = np.where(np.isnan(floor), buildings.ground.level[building], floor)
    eave = (buildings.ground.level + np.minimum(buildings.heights.eave, buildings.plain_eave))[building]
    roofs = np.nan_to_num((floors + headroom)[way], nan=np.inf)
    has_tunnel, floors = np.logical_or.reduceat(~np.isnan(floors[way]), starts), floors[way]
    floors = np.where(np.isnan(floors), floor[group], floors)
    floor, ceiling = (np.maximum.reduceat(one, starts) for one in (floors, floors + headroom[way]))
    ceiling = np.minimum(ceiling, eave - LINTEL)

    bottom = buildings.bottom[building]
    blocks_way = (inside.polygon_counts > 0) & (bottom < np.where(has_tunnel, ceiling, floor + LOWEST))
    has_room = ceiling >= floor + LOWEST - 1e-6
    is_listed = np.isin(np.arange(len(outlines)), building[blocks_way & ~has_room])
    buildings.attributes.note(is_listed, "defaulted", "it is too low for the passage through it, so it is left closed")
    cut = np.flatnonzero(blocks_way & has_room)
    is_opened = np.isin(np.arange(len(outlines)), np.intersect1d(building[cut], in_the_way))
    buildings.attributes.note(is_opened, "repaired", "it stands in a street, so a passage was opened through it")
    beside = cleaned(shapely.difference(shapes[cut], taken[cut]))
    mouths = spans_in(outlines, building[cut], (own := cleaned(taken[cut])).to_shapely())
    mouth, pair = equal_pairs(group, cut[mouths.other])
    roof = _roofs_over(span_lines(outlines, mouths), mouth, strips[way[pair]], roofs[pair], ground)
    tops = np.minimum(roof, ceiling[cut][mouths.other])
    return Passages(building[cut], own, inside.take(cut), beside, bottom[cut], ceiling[cut], mouths, tops, open_strips)


def _roofs_over(mouths: Shapes, mouth: Ints, strips: Shapes, roofs: Floats, ground: HeightSource | None) -> Floats:
    """The highest roof at each mouth, from pairs of a mouth and a way; infinite unless only tunnels open there.

    It is lowered a little where the opening would otherwise show over the ground.
    """
    is_met, tops = shapely.dwithin(mouths[mouth], strips, NEAR_WALL), np.full(len(mouths), np.nan)
    np.fmax.at(tops, mouth[is_met], roofs[is_met])
    if ground and len(low := np.flatnonzero(np.isfinite(tops))):
        places = shapely.get_coordinates(mouths[low])[:, None] + AROUND
        soil = ground.heights(*places.reshape(-1, 2).T).reshape(len(low), -1).min(axis=1)
        tops[low] -= np.clip(np.nan_to_num(tops[low] - soil + COVER), 0, COVER)
    return np.where(np.isnan(tops), np.inf, tops)


def mesh_side_walls(
    buildings: Buildings,
    passages: Passages,
    assignment: MaterialAssignment,
    scales: TextureScales,
    places: TilePlacement,
) -> tuple[Mesh, Ints]:
    """The passages' walls in the blank material of the ground floor, stretched where a ceiling is higher than that."""
    material, foot = assignment.family * len(Role) + Role.LOWER_BLANK, buildings.ground.level - UNDERGROUND
    height = UNDERGROUND + buildings.storeys.lower
    height[passages.building] = np.maximum(height[passages.building], passages.ceiling - foot[passages.building])
    columns: list[np.ndarray] = [material, assignment.wall_colour, scales.width[material], height, np.ones(len(foot))]
    materials = SurfaceMaterials(*(column[:, None] for column in columns))
    return mesh_faces(side_walls(buildings.outlines, passages, foot), materials, *places)
