"""Which stretches of a shore slope to the water. The others are quays, which need no surface of their own."""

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
REACH = 50.0  # beyond the cell, up to which shores are judged

FOOTWAYS = ["footway", "cycleway", "steps"]
TRAILS = ["path", "track", "bridleway"]


def banks(site: Site, areas: Features) -> RankedSurfaces:
    """The banks, rocks and beaches round some areas of water."""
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
    beaches = site.landcover.shapes[np.isin(site.landcover.words("natural"), ["beach", "sand"])]
    is_beach = _are_near(middles, beaches, NEAR_BEACH)
    is_sloped = is_beach | ~_are_built_up(site, middles)
    if not is_sloped.any():
        return RankedSurfaces()

    groups, group = np.unique((2 * area + is_beach)[is_sloped], return_inverse=True)
    order = np.argsort(group, kind="stable")
    shores = shapely.multilinestrings(shapely.linestrings(pieces[is_sloped][order]), indices=group[order])
    shores, group = shapely.get_parts(shapely.line_merge(shores, directed=True), return_index=True)
    is_kept = (shapely.length(shores) >= SHORTEST) | shapely.is_closed(shores)
    shores, (area, is_beach) = shapely.simplify(shores[is_kept], 1e-6), np.divmod(groups[group[is_kept]], 2)
    is_sea = finishes(areas)[area] == Finish.WATER_SEA
    return RankedSurfaces(
        strips(shores, np.full(len(shores), UNDER_WATER), np.select([is_beach == 1, is_sea], [BEACH, ROCKS], BANK)),
        areas.feature[area],
        np.select([is_beach == 1, is_sea], [Finish.COVER_SAND, Finish.TERRAIN_ROCK], Finish.TERRAIN_BANK),
        Rank.BANK + is_beach,
        is_sloped=True,
    )


def _meet(starts: Floats, ends: Floats, box: Floats) -> Bools:
    """Whether each segment's bounds meet the box."""
    return ((np.maximum(starts, ends) >= box[:2]) & (np.minimum(starts, ends) <= box[2:])).all(axis=1)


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
    kind = roads.words("highway")
    counts = (roads.dimensions > 0) & ~roads.has("bridge") & ~roads.has("tunnel") & ~np.isin(kind, TRAILS)
    is_narrow = np.isin(kind, FOOTWAYS) | (roads.dimensions == 2)
    shapes = np.concatenate([site.buildings, roads.shapes[counts]])
    reach = np.where(is_narrow, NEAR_FOOTWAY, NEAR_STREET)[counts]
    return _are_near(points, shapes, np.append(np.full(len(site.buildings), NEAR_BUILDING), reach))


def _are_near(points: Shapes, shapes: Shapes, distances: Floats | float) -> Bools:
    found = shapely.STRtree(points).query(shapes, "dwithin", distances)[1] if len(shapes) else np.empty(0, np.int64)
    return np.bincount(found, minlength=len(points)) > 0
