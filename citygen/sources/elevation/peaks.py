"""The highest terrain inside outlines. A bilinear surface peaks only at the centres of pixels."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from citygen.arrays import Bools, Floats, Ints, expand, reduce_groups, run_starts, starts_of
from citygen.sources.elevation.grids import RasterGrid
from citygen.sources.elevation.reader import WindowReader

if TYPE_CHECKING:
    from citygen.geometry.footprints import Footprints

PIXELS_AT_ONCE = 1 << 19


def inner_peaks(footprints: "Footprints", grids: Sequence[RasterGrid], reader: WindowReader) -> Floats:
    """(features,) NaN where no centre with a height lies inside. Edges must be short enough to project straight."""
    peaks = np.full(len(footprints), np.nan)
    for index, grid in enumerate(grids):
        features, rows, firsts, counts = _runs(footprints, grid)
        for batch in batches(counts, PIXELS_AT_ONCE):
            run, columns = expand(firsts[batch], counts[batch])
            row = rows[batch][run]
            heights = reader.squares(grid, columns, row, 1)[0]
            counted = np.isfinite(heights)
            if index:
                counted[counted] = ~_has_data(grids[:index], *grid.place(columns[counted], row[counted]), reader)
            highest = reduce_groups(np.fmax, np.where(counted, heights, np.nan), starts_of(counts[batch]), np.nan)
            np.fmax.at(peaks, features[batch], highest)
    return peaks


def batches(costs: Floats | Ints, budget: int) -> Iterator[slice]:
    """Consecutive slices that each cost about `budget`, or hold one element."""
    return (slice(*ends) for ends in pairwise(run_starts(np.cumsum(costs) // budget)))


def _runs(footprints: "Footprints", grid: RasterGrid) -> tuple[Ints, Ints, Ints, Ints]:
    """The runs of pixels whose centres lie inside: each one's feature, row, first column and length."""
    starts = footprints.polygon_point_starts
    polygon = footprints.polygon_of_ring[footprints.ring_of_point]
    u, v = grid.locate(footprints.x, footprints.y, starts[polygon])
    sides = (reduce_groups(side, axis, starts) for side in (np.minimum, np.maximum) for axis in (u, v))
    start = np.flatnonzero(grid.meets(*sides)[polygon])
    end = footprints.next_point[start]

    left, top, right, bottom = grid.extent
    first, last = np.ceil(np.sort([v[start], v[end]], axis=0)).clip(top, bottom).astype(np.int64)
    edge, rows = expand(first, last - first)
    start, end = start[edge], end[edge]
    crossings = u[start] + (rows - v[start]) / (v[end] - v[start]) * (u[end] - u[start])
    order = np.lexsort((crossings, rows, polygon[start]))
    enter, leave = np.ceil(crossings[order]).clip(left, right).astype(np.int64).reshape(-1, 2).T
    return footprints.feature_of_polygon[polygon[start[order[::2]]]], rows[order[::2]], enter, leave - enter


def _has_data(grids: Sequence[RasterGrid], x: Floats, y: Floats, reader: WindowReader) -> Bools:
    found = np.zeros(len(x), bool)
    for grid in grids:
        u, v = grid.locate(x, y, np.arange(len(x)))
        near = grid.meets(u, v, u, v) & ~found
        columns, rows = (np.floor(part[near] + 0.5).astype(np.int64) for part in (u, v))
        found[near] = np.isfinite(reader.squares(grid, columns, rows, 1)[0])
    return found
