"""Triangles for the walls of solids under a roof with valleys, where a fan from one corner would cross the notches."""

import numpy as np

from citygen.arrays import Bools, Floats, Ints, run_starts
from citygen.geometry.footprints import Footprints
from citygen.geometry.roofing.plane import at, cross, dot, norm, points_of
from citygen.geometry.roofing.welded import WeldedRoof
from citygen.geometry.triangulation import triangulate

MIN_OVERLAP = 0.002  # metres by which a triangle of a fan is turned over; less is lost in rounding


def notched_walls(
    outlines: Footprints, roof: WeldedRoof, edge: Ints, depth: Floats, first_node: int
) -> tuple[Bools, Ints, Ints]:
    """Which rim segments lie over a notched wall, those walls' triangles (n, 3), and each triangle's edge.

    `edge` (segments,) is the edge under each, and `depth` (segments,) the wall's height below the roof. In the
    triangles, the ground's points have the numbers of the outlines' points, and the roof's start at `first_node`.
    """
    corner, way = at(points_of(outlines), edge), at(np.array(outlines.edges), edge) / outlines.edge_lengths[edge]
    left, right = (np.array([dot(at(roof.xy, node) - corner, way), roof.z[node] + depth]) for node in roof.rim.T)
    is_notched = np.isin(edge, edge[cross(left, right) > MIN_OVERLAP * norm(right)])
    own = np.flatnonzero(is_notched)
    if not len(own):
        return is_notched, np.empty((0, 3), np.int64), own

    # Each wall's ring runs along the ground, up to the right end of its last segment, and back along the roof.
    own = own[np.lexsort([-left[0, own], edge[own]])]
    starts = run_starts(edge[own])
    last, walls = own[starts[:-1]], np.arange(len(starts))
    before, zero = starts[:-1].repeat(3), np.zeros(len(last))

    def rings(tops: np.ndarray, *others: np.ndarray) -> np.ndarray:
        return np.insert(tops, before, np.column_stack(others).ravel())

    along, up = (
        rings(left[0, own], zero, right[0, last], right[0, last]),
        rings(left[1, own], zero, zero, right[1, last]),
    )
    rim = roof.rim + first_node
    points = rings(rim[own, 0], edge[last], outlines.next_point[edge[last]], rim[last, 1])
    triangles, wall = triangulate(Footprints(along, up, starts + 3 * walls, walls, walls))
    return is_notched, points[triangles], edge[last][wall]
