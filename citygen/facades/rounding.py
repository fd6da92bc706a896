"""What follows from corner rules: outlines that are bevelled to match, and the pieces that keep corners closed."""

import numpy as np

from citygen.arrays import Bools, Floats, Hashes, picked, stacked, starts_of
from citygen.facades.rules.corners import arcs
from citygen.facades.scopes import Plot, Rounding, Scopes
from citygen.geometry.faces import Faces, Surface
from citygen.geometry.footprints import Footprints
from citygen.hashing import mix

SAME_HEIGHT = 0.05
BELOW_GROUND = 0.02  # so that level ground hides the cap on a foundation


def settle_corners(plot: Plot, is_live: Bools) -> tuple[Rounding, Scopes]:
    """The corners that are cut off, and plain wall for those on which the two walls' rules did not agree."""
    none = (np.empty(0, np.int64), *np.empty((4, 0)), np.empty(0, np.int64))
    corners, gaps = (Rounding(*stacked(none, *listed)) for listed in (plot.corners, plot.gaps))
    corners, gaps = (Rounding(*picked(one, is_live[plot.frames.building[one.edge]])) for one in (corners, gaps))
    drawn, room = (_names(one.edge, one.bottom, one.top) for one in (corners, gaps))
    is_met = np.isin(drawn, room)
    alone, unfilled = (
        Rounding(*picked(corners, ~is_met & (corners.steps > 0))),
        Rounding(*picked(gaps, ~np.isin(room, drawn))),
    )
    outlines = plot.occluders.outlines
    before = outlines.previous_point[unfilled.edge]
    edge, x = np.append(alone.edge, before), np.append(0 * alone.size, outlines.edge_lengths[before] - unfilled.size)
    _, bottom, top, size, _, _ = stacked(alone, unfilled)
    patches = Scopes(edge, x, bottom, size, top - bottom, x + np.nan, x + np.nan, np.zeros(len(x), np.uint64))
    return Rounding(*picked(corners, is_met & (corners.steps > 0))), patches


def bevelled(outlines: Footprints, corners: Rounding, height: Floats) -> tuple[Footprints, Bools]:
    """With the corners cut off that are at each building's `height`, and which buildings had any."""
    building = outlines.feature_of_ring[outlines.ring_of_point][corners.edge]
    reach = np.flatnonzero(
        (corners.top > height[building] - SAME_HEIGHT) & (corners.bottom < height[building] + SAME_HEIGHT)
    )
    cut = Rounding(*picked(corners, reach[np.unique(corners.edge[reach], return_index=True)[1]]))
    counts = np.ones(len(outlines.x), np.int64)
    counts[cut.edge] = cut.steps + 1
    x, y, is_new = np.repeat(outlines.x, counts), np.repeat(outlines.y, counts), np.repeat(counts > 1, counts)
    x[is_new], y[is_new] = _points(outlines, cut)[1].T
    changed = np.isin(np.arange(len(outlines)), building[reach])
    return Footprints(
        x, y, starts_of(counts)[outlines.ring_starts], outlines.polygon_starts, outlines.feature_starts
    ), changed


def caps(outlines: Footprints, corners: Rounding, plot: Plot) -> Faces:
    """Level faces that close a cut corner, where the wall above or below it is square."""
    building, measures = plot.frames.building[corners.edge], plot.measures
    tops, bottoms = _names(corners.edge, corners.top), _names(corners.edge, corners.bottom)
    has_lid = ~np.isin(tops, bottoms) & (corners.top < measures.eave[building] - SAME_HEIGHT)
    is_lowest = corners.bottom < measures.bottom[building] + SAME_HEIGHT
    has_floor = ~np.isin(bottoms, tops) & ~(is_lowest & (measures.bottom > measures.level)[building])
    chosen = np.append(np.flatnonzero(has_lid), np.flatnonzero(has_floor))
    height = np.append(corners.top[has_lid], (corners.bottom - BELOW_GROUND * is_lowest)[has_floor])
    cut = Rounding(*picked(corners, chosen))
    faces_up = (np.arange(len(chosen)) >= has_lid.sum()) == (cut.turn > 0)

    corner, points = _points(outlines, cut)
    first = np.flatnonzero(corner[1:] == corner[:-1])
    corner = corner[first]
    plan = np.stack(
        [points[first], np.stack([outlines.x, outlines.y], axis=1)[cut.edge[corner]], points[first + 1]], axis=1
    )
    is_backwards = faces_up[corner] != (cut.turn[corner] > 0)
    plan[is_backwards] = plan[is_backwards, ::-1]
    vertex = np.repeat(corner, 3)
    return Faces(
        positions=np.column_stack([plan.reshape(-1, 2), height[vertex]]),
        normals=np.where(faces_up[vertex, None], 1.0, -1.0) * [0, 0, 1],
        uvs=(plan - plan[:, 1:2]).reshape(-1, 2),
        building=building[chosen][vertex],
        surface=np.full(len(vertex), Surface.WALL),
        triangles=np.arange(len(vertex)).reshape(-1, 3),
    )


def _points(outlines: Footprints, cut: Rounding) -> tuple[np.ndarray, Floats]:
    """The corner and the place of each point of the arcs, both ends included, in order."""
    corner, start, _, _ = arcs(cut.size, cut.turn, cut.steps)
    corner, start = (
        np.append(corner, np.arange(len(cut.edge))),
        np.vstack([start, np.stack([cut.size, 0 * cut.size], axis=1)]),
    )
    order = np.argsort(corner, kind="stable")
    edge, (along, left) = cut.edge[corner[order]], start[order].T
    dx, dy = (axis[edge] / outlines.edge_lengths[edge] for axis in outlines.edges)
    return corner[order], np.stack(
        [outlines.x[edge] + dx * along - dy * left, outlines.y[edge] + dy * along + dx * left], axis=1
    )


def _names(edge: np.ndarray, *heights: Floats) -> Hashes:
    """Equal for the same corner at the same heights."""
    names = mix(edge.astype(np.uint64))
    for height in heights:
        names = mix(names + np.floor(height * 100 + 0.37).astype(np.int64).view(np.uint64))
    return names
