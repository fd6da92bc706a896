"""Clears carriageways where two levels overlap at one height, as where a bridge ends in a junction or a ramp leaves it.

Each level is meshed alone, so ranks do not keep the sidewalks of one off the carriageways of another.
"""

from dataclasses import replace

import numpy as np
import shapely
from scipy.spatial import KDTree

from citygen.arrays import Floats, Ints, Shapes, equal_pairs, run_starts
from citygen.hashing import hash_text
from citygen.themes.ground.grading.field import Grading
from citygen.themes.ground.grading.profiles import SEGMENT, Profiles, Traffic
from citygen.themes.ground.layout import Layout, Rank, RankedSurfaces
from citygen.themes.ground.site import Site

ALIKE = 1.2  # metres of height within which two ways are taken to meet
APART = 2.5  # metres of height, at any of its corners, from which an overlap is a crossing instead
BESIDE = 4.0  # metres from a carriageway within which its sidewalk lies
LAP = 0.02  # metres by which two levels still overlap, so that no crack opens between them


def without_overlaps(layout: Layout, site: Site) -> Layout:
    """The layout, with the carriageways of each level cut out of the other levels where they meet.

    Of two carriageways on the ground or on bridges, the lower level's stays.
    """
    surfaces, (places, reaches) = layout.surfaces, _meetings(site.profiles)
    if not len(places):
        return layout
    levels, ranks = np.divmod(surfaces.rank, Rank.BRIDGE)
    is_road = (ranks >= Rank.ROAD) & (ranks < Rank.ISLAND)
    is_track = (ranks >= Rank.RAIL) & (ranks < Rank.ROAD)
    rows = np.flatnonzero(((levels != 0) | (ranks >= Rank.PATH)) & ~is_track)
    zones = shapely.box(*(places - reaches[:, None]).T, *(places + reaches[:, None]).T)
    rows = rows[np.unique(shapely.STRtree(surfaces.shapes[rows]).query(zones)[1])]
    roads = rows[is_road[rows]]
    road, row = shapely.STRtree(surfaces.shapes[rows]).query(surfaces.shapes[roads])
    road, row = roads[road], rows[row]
    gives_way = (levels[row] != levels[road]) & (~is_road[row] | (levels[row] > levels[road]) & (levels[road] >= 0))
    road, row = road[gives_way], row[gives_way]

    used, which = np.unique(road, return_inverse=True)
    cutters = shapely.buffer(surfaces.shapes[used], -LAP, join_style="mitre")
    shapely.prepare(cutters)
    pairs = np.flatnonzero(shapely.intersects(cutters[which], surfaces.shapes[row]))
    cutters, road, row = cutters[which[pairs]], road[pairs], row[pairs]
    overlaps, pair = shapely.get_parts(shapely.intersection(cutters, surfaces.shapes[row]), return_index=True)
    xy, overlap = shapely.get_coordinates(overlaps, return_index=True)
    both = np.append(road[pair[overlap]], row[pair[overlap]])
    one, other = _heights(site, surfaces.take(both), np.tile(xy, (2, 1))).reshape(2, -1)
    met = np.flatnonzero(np.bincount(overlap, ~(abs(one - other) < APART), len(overlaps)) == 0)
    cuts = shapely.intersection(cutters[pair[met]], shapely.buffer(overlaps[met], 0.1, join_style="mitre"))
    return replace(layout, surfaces=replace(surfaces, shapes=_cut(surfaces.shapes, row[pair[met]], cuts)))


def _meetings(profiles: Profiles) -> tuple[Floats, Floats]:
    """Where streets meet ways of another level: the places, and how far each reaches."""
    middles, heights = profiles.ends.mean(axis=1), profiles.heights.mean(axis=1)
    off, streets = np.flatnonzero(profiles.level != 0), np.flatnonzero(profiles.traffic == Traffic.ROAD)
    widest = 2 * profiles.half.max(initial=0) + BESIDE
    near = KDTree(middles[off]).sparse_distance_matrix(KDTree(middles), widest + SEGMENT, output_type="ndarray")
    one, other = off[near["i"]], near["j"]
    meets = (profiles.level[one] != profiles.level[other]) & (abs(heights[one] - heights[other]) < ALIKE)
    meets &= near["v"] < np.hypot(profiles.half[one] + profiles.half[other] + BESIDE, SEGMENT)
    meets &= np.isin(one, streets) | np.isin(other, streets)
    found = np.unique(one[meets])
    return middles[found], profiles.half[found] + BESIDE


def _heights(site: Site, surfaces: RankedSurfaces, xy: Floats) -> Floats:
    """The height of each surface's way at its point, or NaN."""
    grading, heights = Grading(site.profiles), np.full(len(xy), np.nan)
    ways, levels = np.zeros(len(xy), np.int64), surfaces.rank // Rank.BRIDGE
    for features in (site.roads, site.rails):
        order = np.argsort(features.feature)
        own, row = equal_pairs(features.feature[order], surfaces.feature)
        ways[own] = hash_text(features.rows["id"].take(order[row]).combine_chunks()).view(np.int64)
    for level in np.unique(levels).tolist():
        heights[levels == level] = grading.street(xy[levels == level], ways[levels == level], int(level))
    return heights


def _cut(shapes: Shapes, rows: Ints, cuts: Shapes) -> Shapes:
    """The shapes, with each cut taken out of its row."""
    shapes, order = shapes.copy(), np.argsort(rows, kind="stable")
    is_area = shapely.get_type_id(cuts) != shapely.GeometryType.GEOMETRYCOLLECTION
    cuts = np.where(is_area, cuts, shapely.buffer(np.where(is_area, np.array(None), cuts), 0))[order]
    rows = rows[order]
    starts = run_starts(rows)
    turn = np.arange(len(rows)) - np.repeat(starts[:-1], np.diff(starts))
    for number in range(turn.max(initial=-1) + 1):
        shapes[rows[turn == number]] = shapely.difference(shapes[rows[turn == number]], cuts[turn == number])
    return shapes
