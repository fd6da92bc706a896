"""Heights for the voids of a terrain model, such as those that lidar leaves under buildings and water.

A pixel is interpolated between the nearest heights along its row and along its column, and the result is smoothed.
That reproduces a plane, and gives each pixel the same height in whichever window it is read.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from citygen.arrays import Floats, Ints

WIDEST_VOID = 2000.0  # metres from the ground on one side to the ground on the other
FRINGE = 10.0  # metres that ground on one side only, as on a shore, is carried into a void
SMOOTHING = 8  # passes, each of which reaches one pixel further
FIRST_STRIP, WIDEST_STRIP = 32, 512  # pixels that are read at once in the search for a void's end

ReadWindow = Callable[[int, int, int, int], Floats]  # left, top, right and bottom -> (rows, columns)


def filled_window(read: ReadWindow, pixel: float, left: int, top: int, right: int, bottom: int) -> Floats:
    """A window of `read`, with heights in place of NaN where the ground around gives one. `pixel` is in metres."""
    left, top, right, bottom = left - SMOOTHING, top - SMOOTHING, right + SMOOTHING, bottom + SMOOTHING
    heights, inner = read(left, top, right, bottom), np.s_[SMOOTHING:-SMOOTHING, SMOOTHING:-SMOOTHING]
    if np.isnan(heights[inner]).any():
        rows, columns = np.nonzero(np.isnan(heights))
        reach = int(WIDEST_VOID / pixel)
        along_rows = _void_ends(read, heights, left, top, rows, columns, reach)
        along_columns = _void_ends(partial(_transposed, read), heights.T, top, left, columns, rows, reach)
        distances, ends = np.stack([along_rows, along_columns], axis=1)
        heights[rows, columns] = _interpolate(distances, ends, reach, FRINGE / pixel)
        _smooth(heights, rows, columns)
    return np.ascontiguousarray(heights[inner])


def _transposed(read: ReadWindow, left: int, top: int, right: int, bottom: int) -> Floats:
    return read(top, left, bottom, right).T


def _void_ends(read: ReadWindow, heights: Floats, left: int, top: int, rows: Ints, columns: Ints, reach: int) -> Floats:
    """(2, 2, pixels) The distance to the nearest height in each pixel's row, and that height; leftwards and rightwards.

    The distance is infinite where the search, which goes `reach` pixels beyond the window, finds none.
    """
    width = heights.shape[1]
    found = np.empty((2, 2, len(rows)))
    for side, (way, edge, at) in enumerate([(-1, left, columns), (1, left + width, width - 1 - columns)]):
        inwards = heights[:, ::-way]  # from that edge
        is_known = np.isfinite(inwards)
        last = np.maximum.accumulate(np.where(is_known, np.arange(width, dtype=np.int32), -1), axis=1)[rows, at]
        found[:, side] = at - last, inwards[rows, last]
        beyond = np.flatnonzero(last < 0)
        open_rows, row_of = np.unique(rows[beyond], return_inverse=True)
        found[:, side, beyond] = _search(read, top + open_rows, edge, way, reach)[:, row_of]
        found[0, side, beyond] += at[beyond]
    return found


def _search(read: ReadWindow, rows: Ints, edge: int, way: int, reach: int) -> Floats:
    """(2, rows) How many pixels beyond a window's `edge` each of the sorted rows first has a height, and the height."""
    found, pending = np.tile([[np.inf], [0.0]], len(rows)), np.arange(len(rows))
    searched, width = 0, FIRST_STRIP
    while len(pending) and searched < reach:
        left, right = sorted([edge + way * searched, edge + way * (searched + width)])
        top, bottom = int(rows[pending[0]]), int(rows[pending[-1]]) + 1
        strip = read(left, top, right, bottom)[rows[pending] - top, ::way]
        is_known = np.isfinite(strip)
        has_height = is_known.any(axis=1)
        first = is_known[has_height].argmax(axis=1)
        found[:, pending[has_height]] = searched + first + 1, strip[has_height, first]
        pending, searched, width = pending[~has_height], searched + width, min(2 * width, WIDEST_STRIP)
    return found


def _interpolate(distances: Floats, ends: Floats, reach: int, fringe: float) -> Floats:
    """(pixels,) Heights or NaN, from the `distances` to the void's `ends`, both (2 axes, 2 sides, pixels)."""
    before, after = distances[:, 0], distances[:, 1]
    weights = (before + after <= reach) / (before * after)
    with np.errstate(invalid="ignore"):
        linear = ends[:, 0] + (ends[:, 1] - ends[:, 0]) * np.where(weights > 0, before / (before + after), 0)
        heights = (weights * linear).sum(axis=0) / weights.sum(axis=0)
        is_open = np.isnan(heights)
        distances, ends = distances[..., is_open].reshape(4, -1), ends[..., is_open].reshape(4, -1)
        weights = (distances <= fringe) / distances**2
        heights[is_open] = sum(weights * ends) / sum(weights)
    return heights


def _smooth(heights: Floats, rows: Ints, columns: Ints) -> None:
    """Averages the filled pixels with their four neighbours, in place, to soften the streaks along rows and columns."""
    flat, width, is_known = heights.reshape(-1), heights.shape[1], np.pad(np.isfinite(heights), 1)
    is_surrounded = is_known[1:-1, 1:-1] & is_known[:-2, 1:-1] & is_known[2:, 1:-1]
    is_surrounded &= is_known[1:-1, :-2] & is_known[1:-1, 2:]
    pixels = (rows * width + columns)[is_surrounded[rows, columns]]
    neighbours = [pixels + step for step in (-width, -1, 1, width)]
    for _ in range(SMOOTHING):
        flat[pixels] = sum(map(flat.take, neighbours), flat.take(pixels)) / 5
