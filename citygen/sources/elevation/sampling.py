"""A grid's bilinear surface at points, and exactly along outlines.

An outline is cut wherever it crosses a row or column of pixel centres, so that one formula holds along each subsegment.
"""

from typing import NamedTuple

import numpy as np

from citygen.arrays import Bools, Floats, Ints, expand
from citygen.sources.elevation.grids import RasterGrid
from citygen.sources.elevation.reader import OUTSIDE, WindowReader

TOUCHING = 0.5 + 1e-6  # pixels from a centre: an outline along the very edge of a raster lies on it
CORNERS = ((0, 0), (1, 0), (0, 1), (1, 1))  # u and v, in the order of `WindowReader.squares`


class OutlineSegments(NamedTuple):
    """Lines in the build's CRS, short enough to be straight in any other."""

    feature: Ints
    ends: Floats  # (2, 2, segments) x and y, of the start and the end
    on_raster: Bools  # whether it lies on a grid that was tried, and had no data

    def take(self, chosen: Bools | Ints) -> "OutlineSegments":
        return OutlineSegments(self.feature[chosen], self.ends[..., chosen], self.on_raster[chosen])


class HeightProfile(NamedTuple):
    """The terrain along subsegments of outlines. Every array is (subsegments,), and in metres but for `feature`."""

    feature: Ints
    length: Floats
    lowest: Floats
    highest: Floats
    mean: Floats


class Subsegments(NamedTuple):
    """Parts of segments, from and to a share of the way along."""

    segment: Ints
    start: Floats
    end: Floats

    def take(self, chosen: Bools | Ints) -> "Subsegments":
        return Subsegments(self.segment[chosen], self.start[chosen], self.end[chosen])

    def span(self, ends: Floats) -> tuple[Floats, Floats]:
        """Each subsegment's start and end on one axis, from the segments' `ends` (2, segments) on that axis."""
        first, extent = ends[0].take(self.segment), (ends[1] - ends[0]).take(self.segment)
        return first + self.start * extent, first + self.end * extent


def profile_along(
    segments: OutlineSegments, grid: RasterGrid, reader: WindowReader
) -> tuple[HeightProfile, OutlineSegments]:
    """The profile where the grid has data, and the segments that are left.

    A point has a height if the pixel that it lies in has one.
    """
    count = len(segments.feature)
    x, y = segments.ends.reshape(2, -1)
    u, v = (part.reshape(2, count) for part in grid.locate(x, y, np.tile(np.arange(count), 2)))
    near = grid.meets(u.min(axis=0), v.min(axis=0), u.max(axis=0), v.max(axis=0))
    whole = Subsegments(np.flatnonzero(near), np.zeros(near.sum()), np.ones(near.sum()))
    subsegments = _cut(_cut(whole, u)[0], v)[0]
    columns, rows = (np.floor(np.add(*subsegments.span(axis)) / 2).astype(np.int64) for axis in (u, v))
    corners = reader.squares(grid, columns, rows, 2)  # (4, subsegments)
    has_height, on_raster = np.ones(len(columns), bool), np.ones(len(columns), bool)

    is_ragged = ~np.logical_and.reduce(np.isfinite(corners))
    if is_ragged.any():  # the data ends halfway between two centres, so cut there too
        subsegments, first_parents = _cut(subsegments, u + 0.5, is_ragged)
        subsegments, parents = _cut(subsegments, v + 0.5, is_ragged[first_parents])
        parents = first_parents[parents]
        columns, rows, corners = columns[parents], rows[parents], corners[:, parents]
        lies_in = _lies_in(np.add(*subsegments.span(u)) / 2 - columns, np.add(*subsegments.span(v)) / 2 - rows)
        has_height = (lies_in & np.isfinite(corners)).any(axis=0)
        on_raster = (lies_in & (corners != OUTSIDE)).any(axis=0)

    found, missed = subsegments.take(has_height), subsegments.take(~has_height)
    within = np.array(found.span(u)) - columns[has_height], np.array(found.span(v)) - rows[has_height]
    dx, dy = segments.ends[:, 1] - segments.ends[:, 0]
    lengths = np.sqrt(dx * dx + dy * dy)[found.segment] * (found.end - found.start)
    profile = HeightProfile(segments.feature[found.segment], lengths, *_measure(corners[:, has_height], *within))
    far = segments.take(~near)
    return profile, OutlineSegments(
        np.concatenate([far.feature, segments.feature[missed.segment]]),
        np.concatenate([far.ends, np.array([missed.span(axis) for axis in segments.ends])], axis=2),
        np.concatenate([far.on_raster, segments.on_raster[missed.segment] | on_raster[~has_height]]),
    )


def heights_at(x: Floats, y: Floats, grids: tuple[RasterGrid, ...], reader: WindowReader) -> Floats:
    """(points,) The height from the first grid that has data: else NaN on nodata, or OUTSIDE."""
    heights = np.full(len(x), OUTSIDE)
    for grid in grids:
        left = np.flatnonzero(~np.isfinite(heights))
        u, v = grid.locate(x[left], y[left], np.arange(len(left)))
        near = grid.meets(u, v, u, v)
        left, u, v = left[near], u[near], v[near]
        columns, rows = np.floor(u).astype(np.int64), np.floor(v).astype(np.int64)
        found = _bilinear(reader.squares(grid, columns, rows, 2), u - columns, v - rows)
        heights[left] = np.where(found == OUTSIDE, heights[left], found)
    return heights


def _bilinear(corners: Floats, u: Floats, v: Floats) -> Floats:
    """Interpolate `corners` (4, points). A point has a height if the pixel that it lies in has data."""
    known, lies_in = np.isfinite(corners), _lies_in(u, v)
    weights = np.array([(u if i else 1 - u) * (v if j else 1 - v) for i, j in CORNERS]) * known
    with np.errstate(invalid="ignore"):
        heights = sum(weights * np.where(known, corners, 0)) / sum(weights)
    missing = np.where((lies_in & (corners != OUTSIDE)).any(axis=0), np.nan, OUTSIDE)
    return np.where((lies_in & known).any(axis=0), heights, missing)


def _lies_in(u: Floats, v: Floats) -> np.ndarray:
    """(4, points) Whether each point, at `u`, `v` between four centres, lies in the pixel of each of CORNERS."""
    return np.array([(abs(u - i) < TOUCHING) & (abs(v - j) < TOUCHING) for i, j in CORNERS])


def _cut(subsegments: Subsegments, ends: Floats, chosen: Bools | bool = True) -> tuple[Subsegments, Ints]:
    """Cut wherever one coordinate, `ends` (2, segments), is whole. Also gives each new subsegment's parent."""
    start, end = subsegments.span(ends)
    sign = np.where(end < start, -1.0, 1.0)
    start, end = start * sign, end * sign
    first = np.floor(start)
    counts = np.maximum((np.ceil(end) - first) * chosen, 1).astype(np.int64)
    parents, lines = expand(first.astype(np.int64), counts)
    share_per_pixel = (subsegments.end - subsegments.start) / np.where(counts > 1, end - start, np.inf)
    starts = subsegments.start[parents] + np.maximum(lines - start[parents], 0) * share_per_pixel[parents]
    stops = np.roll(starts, -1)
    stops[np.cumsum(counts) - 1] = subsegments.end
    return Subsegments(subsegments.segment[parents], starts, stops), parents


def _measure(corners: Floats, u: Floats, v: Floats) -> tuple[Floats, Floats, Floats]:
    """Lowest, highest and mean heights along subsegments from `u[0]`, `v[0]` to `u[1]`, `v[1]` between four centres.

    Along a subsegment, the weighted sum of the heights and the sum of the weights are both quadratic.
    The height is their quotient, and the numerator of its derivative is quadratic too.
    """
    known = np.isfinite(corners)
    base = np.where(known, corners, np.inf).min(axis=0)  # level ground then comes out exactly level
    n0, n1, n2 = _quadratic(np.where(known, corners - base, 0), u, v)
    d0, d1, d2 = _quadratic(known.astype(np.float64), u, v)

    def height(t: Floats | float) -> Floats:
        return (n0 + t * (n1 + t * n2)) / (d0 + t * (d1 + t * d2))

    a, b, c = n2 * d1 - n1 * d2, n2 * d0 - n0 * d2, n1 * d0 - n0 * d1  # a t² + 2 b t + c
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        q = -(b + np.copysign(np.sqrt(b * b - a * c), b))
        turning = [np.fmin(np.fmax(root, 0), 1) for root in (q / a, c / q)]
    heights = [height(0.0), height(1.0), *map(height, turning)]
    mean = (heights[0] + 4 * height(0.5) + heights[1]) / 6
    return base + np.min(heights, axis=0), base + np.max(heights, axis=0), base + mean


def _quadratic(corners: Floats, u: Floats, v: Floats) -> tuple[Floats, Floats, Floats]:
    """The coefficients of 1, t and t² in a bilinear surface along a line."""
    along_u, along_v = corners[1] - corners[0], corners[2] - corners[0]
    twist = corners[3] - corners[2] - along_u
    du, dv = u[1] - u[0], v[1] - v[0]
    slope_u, slope_v = along_u + twist * v[0], along_v + twist * u[0]
    return corners[0] + slope_u * u[0] + along_v * v[0], slope_u * du + slope_v * dv, twist * du * dv
