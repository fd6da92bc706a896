"""Strips along lines, whose shape at a point depends on nothing but the nearest segments.

A buffer would not do: GEOS simplifies a line first, so its result changes with the place at which the line was cut.
"""

import numpy as np
import shapely

from citygen.arrays import Floats, Ints, Shapes, run_starts

SHARPEST = 0.5  # one plus the cosine of the sharpest turn that is mitred, and not bevelled


def segments(lines: Shapes) -> tuple[Floats, Floats, Ints]:
    """The start (n, 2), end (n, 2) and line (n,) of each segment that has a length."""
    points, line = shapely.get_coordinates(lines, return_index=True)
    is_segment = (line[1:] == line[:-1]) & (points[1:] != points[:-1]).any(axis=1)
    return points[:-1][is_segment], points[1:][is_segment], line[1:][is_segment]


def strips(lines: Shapes, left: Floats, right: Floats) -> Shapes:
    """For each line, the area from `left` metres on its left to `right` metres on its right, with flat ends."""
    starts, ends, line = segments(lines)
    found = np.full(len(lines), shapely.Polygon(), object)
    if not len(line):
        return found
    along = (ends - starts) / np.hypot(*(ends - starts).T)[:, None]
    normals, runs = np.column_stack([-along[:, 1], along[:, 0]]), run_starts(line)
    first, last = runs[:-1], runs[1:] - 1
    is_closed = (starts[first] == ends[last]).all(axis=1)
    before, after = np.arange(len(line)) - 1, np.arange(len(line)) + 1
    before[first], after[last] = np.where(is_closed, last, first), np.where(is_closed, first, last)
    left, right, corners = left[line, None], right[line, None], []
    for points, others in (starts, normals[before]), (ends, normals[after]):
        bends = 1 + (normals * others).sum(axis=1, keepdims=True)
        mitres = np.where(bends < SHARPEST, normals, (normals + others) / np.maximum(bends, SHARPEST))
        corners += [points + mitres * left, points - mitres * right]
    is_sharp = bends[:, 0] < SHARPEST
    bevels = np.stack([*corners[2:], ends + others * left, ends - others * right], axis=1)[is_sharp]
    order = np.argsort(line := np.append(line, line[is_sharp]), kind="stable")
    quads, line = np.concatenate([np.stack(corners, axis=1), bevels])[order], line[order]
    quads = shapely.convex_hull(shapely.linestrings(quads))
    is_area = shapely.get_dimensions(quads) == 2
    shapely.multipolygons(quads[is_area], indices=line[is_area], out=found)
    return shapely.union_all(found[:, None], axis=1)
