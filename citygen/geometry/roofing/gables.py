"""Turning the ends of a hipped roof's wings into gables."""

from typing import NamedTuple

import numpy as np

from citygen.arrays import Bools, Floats, Ints, count_groups, expand, reduce_groups, stacked, starts_of
from citygen.geometry.footprints import Footprints
from citygen.geometry.roofing.hips import Hips
from citygen.geometry.roofing.plane import at, dot, inward_normals, left_of, points_of, unit
from citygen.geometry.roofing.shapes import HALF_HIP
from citygen.geometry.roofing.sheet import Sheet, fold

MOST_EDGES = 7  # in one end; a more intricate end, such as an apse, stays hipped
OPPOSITE = -0.85  # the cosine between the normals of a wing's sides, which may then diverge by 32 degrees
NARROWEST = 0.9  # metres
SAME_WIDTH = 0.01  # metres
MOST_SAG = 0.05  # metres by which a gable may pull the hips beside it down
# As shares of the wing's width: how far back from the tip a gable may step, and how far off a side may wander.
DEEPEST_STEP, WANDER = 0.4, 0.04


class Ends(NamedTuple):
    """Runs of edges that close a wing. Every array is (ends,)."""

    before: Ints  # the side that leads to the run
    size: Ints  # how many edges it has

    def take(self, rows: Ints | Bools) -> "Ends":
        return Ends(self.before[rows], self.size[rows])


def with_gables(outlines: Footprints, hips: Hips, *, half_hipped: bool) -> tuple[Sheet, Ints]:
    """The roof with the sides of each wing carried on to its end, and an edge of each such end."""
    ends = _find_ends(outlines, hips)
    sheet, points = hips.sheet, points_of(outlines)
    end, edge = _edges_of(outlines, ends)
    after = _step(outlines, ends.before, ends.size + 1)
    end_of_facet = np.full(len(outlines.x), -1)
    end_of_facet[edge] = end

    def plane(sheet: Sheet, end_of_facet: Ints, slope: Floats, anchor: Floats) -> tuple[Floats, Floats]:
        """The sheet's heights and slopes, but within each end those of its plane, which is 0 at `anchor`."""
        node, of_node = _nodes_of_ends(sheet, end_of_facet)
        heights, slopes = sheet.z.copy(), sheet.slope.copy()
        heights[node] = dot(at(sheet.xy, node) - at(anchor, of_node), at(slope, of_node))
        slopes[:, end_of_facet >= 0] = at(slope, end_of_facet[end_of_facet >= 0])
        return heights, slopes

    first, second = (
        plane(sheet, end_of_facet, at(sheet.slope, side), at(points, corner))
        for side, corner in ((ends.before, outlines.next_point[ends.before]), (after, after))
    )
    sheet = fold(sheet._replace(z=first[0], slope=first[1]), *second, end_of_facet >= 0)

    if half_hipped and len(end):
        end_of_facet = end_of_facet.repeat(2)
        node, of_node = _nodes_of_ends(sheet, end_of_facet)
        tail, head = at(points, outlines.next_point[ends.before]), at(points, after)
        inward = left_of(unit(head - tail))
        ridge, tip = np.zeros(len(after)), np.zeros(len(after))
        np.maximum.at(ridge, of_node, sheet.z[node])
        np.minimum.at(tip, of_node, dot(at(sheet.xy, node) - at(tail, of_node), at(inward, of_node)))
        hip = plane(sheet, end_of_facet, inward, tail + inward * (tip - HALF_HIP * ridge))
        sheet = fold(sheet, *hip, end_of_facet >= 0)
    return sheet._replace(z=np.maximum(sheet.z, 0)), ends.before


def _nodes_of_ends(sheet: Sheet, end_of_facet: Ints) -> tuple[Ints, Ints]:
    """The columns node and end, with repeats."""
    end = end_of_facet[sheet.facet]
    return sheet.triangles[end >= 0].ravel(), end[end >= 0].repeat(3)


def _step(outlines: Footprints, edges: Ints, steps: Ints | int) -> Ints:
    """The edges that come `steps` later in their rings."""
    ring = outlines.ring_of_point[edges]
    first = outlines.ring_starts[ring]
    return np.asarray(first + (edges - first + steps) % outlines.ring_sizes[ring], np.int64)


def _edges_of(outlines: Footprints, ends: Ends) -> tuple[Ints, Ints]:
    """The columns end and edge."""
    end, steps = expand(np.ones_like(ends.size), ends.size)
    return end, _step(outlines, ends.before[end], steps)


def _find_ends(outlines: Footprints, hips: Hips) -> Ends:
    ends = _between_opposite_sides(outlines)
    ends = ends.take(_is_enclosed(outlines, ends, hips))
    normals, points = inward_normals(outlines), points_of(outlines)
    after = _step(outlines, ends.before, ends.size + 1)
    first, last = at(points, outlines.next_point[ends.before]), at(points, after)
    across = unit(at(normals, ends.before) - at(normals, after))
    width, inward = dot(last - first, across), left_of(across)

    # Each corner of an end lies near the tip or along a side.
    (end, edge), starts = _edges_of(outlines, ends), starts_of(ends.size)
    depth = dot(at(points, edge), at(inward, end))
    depth -= np.minimum(reduce_groups(np.minimum, depth, starts), dot(last, inward))[end]
    aside = _within_sides(outlines, ends.take(end), at(points, edge))
    fits = (aside > -WANDER * width[end]) & ((aside < WANDER * width[end]) | (depth < DEEPEST_STEP * width[end]))

    # Where ends compete, a whole stepped end beats one of its steps, and a narrow end beats a wide one.
    facing = count_groups(dot(at(normals, edge), at(inward, end)) > 0.5, starts)
    rows = np.flatnonzero((count_groups(~fits, starts) == 0) & (facing > 0))
    rows = rows[np.lexsort([np.rint(width[rows] / SAME_WIDTH), ends.size[rows], -facing[rows]])]
    return _without_rivals(outlines, ends.take(rows))


def _between_opposite_sides(outlines: Footprints) -> Ends:
    normals, points = inward_normals(outlines), points_of(outlines)
    ring_size = outlines.ring_sizes[outlines.ring_of_point]
    after, found = outlines.next_point, []
    for size in range(1, MOST_EDGES + 1):
        after = outlines.next_point[after]
        before = np.flatnonzero((dot(normals, at(normals, after)) < OPPOSITE) & (ring_size > size + 2))
        gap = at(points, after[before]) - at(points, outlines.next_point[before])
        before = before[np.minimum(dot(gap, at(normals, before)), -dot(gap, at(normals, after[before]))) > NARROWEST]
        found.append((before, np.full(len(before), size)))
    return Ends(*stacked(*found))


def _within_sides(outlines: Footprints, ends: Ends, xy: Floats) -> Floats:
    """(ends,) How far a point for each end lies within the nearer of its sides, which is the gabled roof's height."""
    normals, points = inward_normals(outlines), points_of(outlines)
    sides = ends.before, _step(outlines, ends.before, ends.size + 1)
    return np.asarray(np.minimum(*(dot(xy - at(points, side), at(normals, side)) for side in sides)))


def _is_enclosed(outlines: Footprints, ends: Ends, hips: Hips) -> Bools:
    """(ends,) Whether its facets meet only each other and the two sides, whose planes can then take their place."""
    facet, other = np.concatenate([hips.neighbours, hips.neighbours[::-1]], axis=1)
    counts = np.bincount(facet, minlength=len(outlines.x))
    end, edge = _edges_of(outlines, ends)
    row, meeting = expand(starts_of(counts)[edge], counts[edge])
    end, meeting = end[row], np.argsort(facet, kind="stable")[meeting]
    own, other, summit = ends.take(end), other[meeting], at(np.tile(hips.summits, 2), meeting)
    ring = outlines.ring_of_point[own.before]
    fits = (outlines.ring_of_point[other] == ring) & ((other - own.before) % outlines.ring_sizes[ring] <= own.size + 1)
    fits &= _within_sides(outlines, own, summit[:2]) > summit[2] - MOST_SAG
    return np.asarray(np.bincount(end[~fits], minlength=len(ends.size)) == 0)


def _without_rivals(outlines: Footprints, ends: Ends) -> Ends:
    """Ends taken in order, unless an earlier one has used their edges. Two ends may share a side."""
    count = len(ends.size)
    end, steps = expand(np.zeros(count, np.int64), ends.size + 1)
    corner = _step(outlines, ends.before[end], steps + 1)  # rivals have a corner in common
    is_open, is_taken = np.ones(count, bool), np.zeros(count, bool)
    while is_open.any():
        claim = np.full(len(outlines.x), count)
        np.minimum.at(claim, corner[is_open[end]], end[is_open[end]])
        is_taken |= is_open & (np.bincount(end[claim[corner] != end], minlength=count) == 0)
        is_used = np.zeros(len(outlines.x), bool)
        is_used[corner[is_taken[end]]] = True
        is_open[end[is_used[corner]]] = False
    return ends.take(is_taken)
