"""The effects of corner rules on a building: outlines bevelled to match, and faces that keep cut corners closed."""

import numpy as np

from citygen.arrays import Bools, Floats, Hashes, stacked, starts_of
from citygen.facades.rules.corners import arcs
from citygen.facades.scopes import CutCorners, RuleContext, Scopes
from citygen.geometry.faces import Faces, FaceType
from citygen.geometry.footprints import Footprints
from citygen.hashing import mix

SAME_HEIGHT = 0.05
BELOW_GROUND = 0.02  # so that level ground hides the cap on a foundation


def match_corners(context: RuleContext, is_live: Bools) -> tuple[CutCorners, Scopes]:
    """Pairs each drawn corner with the room that the wall before it left, on the buildings of `is_live`.

    Returns the paired corners that are cut off, and scopes to fill with plain wall where the two walls disagree.
    """
    none = (np.empty(0, np.int64), *np.empty((4, 0)), np.empty(0, np.int64))
    corners, gaps = (CutCorners(*stacked(none, *listed)) for listed in (context.corners, context.gaps))
    corners, gaps = (one.take(is_live[context.frames.building[one.edge]]) for one in (corners, gaps))
    drawn, room = (_corner_keys(one.edge, one.bottom, one.top) for one in (corners, gaps))
    is_met = np.isin(drawn, room)
    alone, unfilled = corners.take(~is_met & (corners.steps > 0)), gaps.take(~np.isin(room, drawn))
    outlines = context.occluders.outlines
    before = outlines.previous_point[unfilled.edge]
    edge, x = np.append(alone.edge, before), np.append(0 * alone.size, outlines.edge_lengths[before] - unfilled.size)
    _, bottom, top, size, _, _ = stacked(alone, unfilled)
    patches = Scopes(edge, x, bottom, size, top - bottom, x + np.nan, x + np.nan, np.zeros(len(x), np.uint64))
    return corners.take(is_met & (corners.steps > 0)), patches


def bevelled(outlines: Footprints, corners: CutCorners, height: Floats) -> tuple[Footprints, Bools]:
    """The outlines with the corners cut off that reach each building's `height`, and which buildings changed."""
    building = outlines.feature_of_ring[outlines.ring_of_point][corners.edge]
    level = height[building]
    reach = np.flatnonzero((corners.top > level - SAME_HEIGHT) & (corners.bottom < level + SAME_HEIGHT))
    cut = corners.take(reach[np.unique(corners.edge[reach], return_index=True)[1]])
    counts = np.ones(len(outlines.x), np.int64)
    counts[cut.edge] = cut.steps + 1
    x, y, is_new = np.repeat(outlines.x, counts), np.repeat(outlines.y, counts), np.repeat(counts > 1, counts)
    x[is_new], y[is_new] = _arc_points(outlines, cut)[1].T
    changed = np.isin(np.arange(len(outlines)), building[reach])
    ring_starts = starts_of(counts)[outlines.ring_starts]
    return Footprints(x, y, ring_starts, outlines.polygon_starts, outlines.feature_starts), changed


def caps(outlines: Footprints, corners: CutCorners, context: RuleContext) -> Faces:
    """Horizontal faces that close a cut corner, where the wall above or below it is square."""
    building, measures = context.frames.building[corners.edge], context.measures
    tops, bottoms = _corner_keys(corners.edge, corners.top), _corner_keys(corners.edge, corners.bottom)
    has_top = ~np.isin(tops, bottoms) & (corners.top < measures.eave[building] - SAME_HEIGHT)
    is_lowest = corners.bottom < measures.bottom[building] + SAME_HEIGHT
    has_bottom = ~np.isin(bottoms, tops) & ~(is_lowest & (measures.bottom > measures.level)[building])
    chosen = np.append(np.flatnonzero(has_top), np.flatnonzero(has_bottom))
    height = np.append(corners.top[has_top], (corners.bottom - BELOW_GROUND * is_lowest)[has_bottom])
    cut = corners.take(chosen)
    faces_up = (np.arange(len(chosen)) >= has_top.sum()) == (cut.turn > 0)

    corner, points = _arc_points(outlines, cut)
    first = np.flatnonzero(corner[1:] == corner[:-1])
    corner = corner[first]
    tips = np.stack([outlines.x, outlines.y], axis=1)[cut.edge[corner]]
    plan = np.stack([points[first], tips, points[first + 1]], axis=1)
    is_backwards = faces_up[corner] != (cut.turn[corner] > 0)
    plan[is_backwards] = plan[is_backwards, ::-1]
    vertex = np.repeat(corner, 3)
    return Faces(
        positions=np.column_stack([plan.reshape(-1, 2), height[vertex]]),
        normals=np.where(faces_up[vertex, None], 1.0, -1.0) * [0, 0, 1],
        uvs=(plan - plan[:, 1:2]).reshape(-1, 2),
        building=building[chosen][vertex],
        surface=np.full(len(vertex), FaceType.WALL),
        triangles=np.arange(len(vertex)).reshape(-1, 3),
    )


def _arc_points(outlines: Footprints, cut: CutCorners) -> tuple[np.ndarray, Floats]:
    """The points of the cut corners' arcs, both ends included: the corner of each, and its position (points, 2)."""
    corner, start, _, _ = arcs(cut.size, cut.turn, cut.steps)
    corner = np.append(corner, np.arange(len(cut.edge)))
    start = np.vstack([start, np.stack([cut.size, 0 * cut.size], axis=1)])
    order = np.argsort(corner, kind="stable")
    edge, (along, left) = cut.edge[corner[order]], start[order].T
    dx, dy = (axis[edge] / outlines.edge_lengths[edge] for axis in outlines.edges)
    x, y = outlines.x[edge] + dx * along - dy * left, outlines.y[edge] + dy * along + dx * left
    return corner[order], np.stack([x, y], axis=1)


def _corner_keys(edge: np.ndarray, *heights: Floats) -> Hashes:
    """A hash for each corner, equal for the same edge and the same heights to a centimetre."""
    keys = mix(edge.astype(np.uint64))
    for height in heights:
        keys = mix(keys + np.floor(height * 100 + 0.37).astype(np.int64).view(np.uint64))
    return keys
