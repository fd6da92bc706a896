"""Which stretches of a shore slope to the water. The others are quays, which are paved in towns and harbours."""

import numpy as np
import shapely

from citygen.arrays import Bools, Floats, Ints, Shapes, expand, widened
from citygen.themes.ground.finishes import Finish
from citygen.themes.ground.layout import Rank, RankedSurfaces
from citygen.themes.ground.site import Features, Site
from citygen.themes.ground.water.kinds import finishes
from citygen.themes.ground.water.strips import segments, strips

# In metres:
BANK, ROCKS, BEACH = 2.0, 3.0, 6.0  # widths
UNDER_WATER = 0.2  # by which a bank reaches under its water, so that no sliver of land lies between them
STEP = 12.0  # a shore is judged in pieces, which end at multiples of this in x or y
SHORTEST = 20.0  # of a bank between two quays
NEAR_BUILDING, NEAR_STREET, NEAR_FOOTWAY, NEAR_BEACH = 10.0, 14.0, 6.0, 3.0  # from the middle of a piece
REACH = 60.0  # beyond the cell, up to which shores are judged
NEAR_BLOCK, NEAR_HARBOUR = 28.0, 12.0
ACROSS_PROMENADE = 48.0  # to a block, from a shore that has a street or footway
QUAY, HARBOUR = 16.0, 42.0  # widths of paving

# In square metres:
BLOCK = 300.0  # a building that is more than a house
LARGE = 20_000.0  # water that is more than a pond

QUAY_RANK, HARBOUR_RANK = Rank.COVER + 7.5, Rank.COVER - 1  # over districts, and under them
HARBOURS = ["harbour", "port"]
FOOTWAYS = ["footway", "cycleway", "steps"]
TRAILS = ["path", "track", "bridleway"]


def banks(site: Site, areas: Features) -> RankedSurfaces:
    """The banks, rocks, beaches and paved quays round some areas of water."""
    rings, area = shapely.get_rings(shapely.orient_polygons(areas.shapes), return_index=True)
    starts, ends, ring = segments(rings)
    box = widened(site.box, REACH)
    is_near = _meet(starts, ends, box)
    if not is_near.any():
        return RankedSurfaces()
    pieces, segment = _pieces(starts[is_near], ends[is_near])
    area, is_near = area[ring[is_near][segment]], _meet(pieces[:, 0], pieces[:, 1], box)
    pieces, area = pieces[is_near], area[is_near]
    middles = shapely.points(pieces.mean(axis=1))
    beaches = site.landcover.shapes[site.landcover.has_any("natural", ["beach", "sand"])]
    is_beach = _are_near(middles, beaches, NEAR_BEACH)
    is_sea, is_built_up = finishes(areas) == Finish.WATER_SEA, _are_built_up(site, middles)
    in_town = (is_sea | (areas.rows["area"].to_numpy() > LARGE))[area] & ~is_beach
    blocks = site.buildings[shapely.area(site.buildings) > BLOCK]
    for rows, distance in (in_town & ~is_built_up, NEAR_BLOCK), (in_town & is_built_up, ACROSS_PROMENADE):
        in_town[rows] = _are_near(middles[rows], blocks, distance)
    is_harbour = (site.landcover.words("leisure") == "marina") | site.landcover.has_any("landuse", HARBOURS)
    in_harbour = is_built_up & ~is_beach & _are_near(middles, site.landcover.shapes[is_harbour], NEAR_HARBOUR)
    quays = [_paving(pieces[in_town | in_harbour], QUAY, QUAY_RANK), _paving(pieces[in_harbour], HARBOUR, HARBOUR_RANK)]
    is_sloped = is_beach | ~is_built_up & ~in_town
    if is_sloped.any():
        quays.append(_slopes(pieces[is_sloped], area[is_sloped], is_beach[is_sloped], is_sea, areas.feature))
    return RankedSurfaces.joined(quays)


def _paving(pieces: Floats, width: float, rank: float) -> RankedSurfaces:
    """The ground within some metres of pieces of shore (n, 2, 2)."""
    if not len(pieces):
        return RankedSurfaces()
    shapes = shapely.buffer(shapely.linestrings(pieces), width, cap_style="square")
    shapes = shapely.simplify(shapely.get_parts(shapely.union_all(shapes)), 1e-6)
    return RankedSurfaces(shapes, finish=Finish.COVER_PAVING, rank=rank)


def _slopes(pieces: Floats, area: Ints, is_beach: Bools, is_sea: Bools, feature: Ints) -> RankedSurfaces:
    """Strips along runs of pieces. `is_sea` and `feature` have a row for each area of water."""
    groups, group = np.unique(2 * area + is_beach, return_inverse=True)
    order = np.argsort(group, kind="stable")
    shores = shapely.multilinestrings(shapely.linestrings(pieces[order]), indices=group[order])
    shores, group = shapely.get_parts(shapely.line_merge(shores, directed=True), return_index=True)
    is_kept = (shapely.length(shores) >= SHORTEST) | shapely.is_closed(shores)
    shores, (area, is_beach) = shapely.simplify(shores[is_kept], 1e-6), np.divmod(groups[group[is_kept]], 2)
    is_sea = is_sea[area]
    return RankedSurfaces(
        strips(shores, np.full(len(shores), UNDER_WATER), np.select([is_beach == 1, is_sea], [BEACH, ROCKS], BANK)),
        feature[area],
        np.select([is_beach == 1, is_sea], [Finish.COVER_SAND, Finish.COVER_ROCK], Finish.TERRAIN_BANK),
        Rank.BANK + is_beach,
        is_sloped=True,
    )


def _meet(starts: Floats, ends: Floats, box: Floats) -> Bools:
    """Whether each segment's bounds meet the box."""
    overlaps = (np.maximum(starts, ends) >= box[:2]) & (np.minimum(starts, ends) <= box[2:])
    return overlaps[:, 0] & overlaps[:, 1]


def _pieces(starts: Floats, ends: Floats) -> tuple[Floats, Ints]:
    """Segments cut at each multiple of STEP along their longer axis: the pieces (n, 2, 2), and each one's segment."""
    rows, axis = np.arange(len(starts)), np.abs(ends - starts).argmax(axis=1)
    sign = np.sign((ends - starts)[rows, axis])
    low, high = sign * starts[rows, axis] / STEP, sign * ends[rows, axis] / STEP
    first = np.floor(low).astype(np.int64)
    segment, step = expand(first, np.ceil(high).astype(np.int64) - first)
    low, high = low[segment, None], high[segment, None]
    shares = ((np.clip(np.column_stack([step, step + 1]), low, high) - low) / np.maximum(high - low, 1e-12))[..., None]
    starts, ends = starts[segment, None], ends[segment, None]
    return np.where(shares == 1, ends, starts + shares * (ends - starts)), segment


def _are_built_up(site: Site, points: Shapes) -> Bools:
    """Whether a building, street or footway lies beside each point of a shore. Trails and bridges do not count."""
    roads = site.roads
    counts = (roads.dimensions > 0) & ~roads.has("bridge") & ~roads.has("tunnel") & ~roads.has_any("highway", TRAILS)
    is_narrow = roads.has_any("highway", FOOTWAYS) | (roads.dimensions == 2)
    shapes = np.concatenate([site.buildings, roads.shapes[counts]])
    reach = np.where(is_narrow, NEAR_FOOTWAY, NEAR_STREET)[counts]
    return _are_near(points, shapes, np.append(np.full(len(site.buildings), NEAR_BUILDING), reach))


def _are_near(points: Shapes, shapes: Shapes, distances: Floats | float) -> Bools:
    found = shapely.STRtree(points).query(shapes, "dwithin", distances)[1] if len(shapes) else np.empty(0, np.int64)
    return np.bincount(found, minlength=len(points)) > 0
