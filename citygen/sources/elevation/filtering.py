"""A ground filter: which pixels of a surface are bare ground, and which are buildings, trees or cars.

Narrow objects are found by opening the surface with ever larger squares, as in the simple morphological filter of
Pingel, Clarke and McBride (2013). Wider ones, such as halls, are whatever can only be reached by climbing a wall.
"""

import numpy as np
from scipy import ndimage
from scipy.sparse import coo_array
from scipy.sparse.csgraph import breadth_first_order, connected_components

from citygen.arrays import Bools, Ints, Singles

LARGEST_RADIUS = 18.0  # metres from the middle of the largest square to its side
# An object drops by more than ROUGHNESS + SLOPE * radius from one square to the next. A hilltop sinks little by little.
ROUGHNESS, SLOPE = 0.3, 0.15
WALL = 2.0  # metres between neighbouring pixels; also the most that a drop need be
PIT_DEPTH, PIT_WINDOW = 1.5, 11  # a false echo lies so many metres below all else in a square of so many pixels
BUMP, BUMP_WINDOW = 0.2, 9  # metres above the mean of a square of so many pixels
# A plateau is ground if the window's edge cuts it for a share of the length of its walls. The share is larger for
# short walls, up to an allowance in pixels, so that a building in a corner of the data is not taken for a terrace.
OPEN_SHARE, CORNER_SHARE, CORNER_ALLOWANCE = 0.75, 0.35, 128


def bare_ground(lowest: Singles, pixel: float) -> Bools:
    """Which pixels are ground. `lowest` is (rows, columns), NaN where nothing was measured; `pixel` is in metres."""
    is_ground, heights = np.zeros(lowest.shape, bool), _without_pits(lowest)
    for part in ndimage.find_objects(np.isfinite(heights).astype(np.uint8)):  # the box round the data, if there is any
        is_empty = np.isnan(heights[part])
        nearest = ndimage.distance_transform_edt(is_empty, return_distances=False, return_indices=True)
        is_narrow, opened = _narrow_objects(heights[part][tuple(nearest)], pixel)
        is_low = ~is_empty & ~is_narrow & _reached_without_climbing(opened, max(WALL, pixel))
        is_ground[part] = is_low & ~_bumps(heights[part], is_low)
    return is_ground


def _narrow_objects(surface: Singles, pixel: float) -> tuple[Bools, Singles]:
    """Which pixels lie on an object that the largest square does not fit on, and the surface without those objects."""
    largest = max(1, round(LARGEST_RADIUS / pixel))
    eroded = surface = np.pad(surface, largest, mode="reflect")
    is_object, inner = np.zeros(surface.shape, bool), np.s_[largest:-largest, largest:-largest]
    for radius in range(1, largest + 1):
        eroded = _spread(np.minimum, eroded, 1)
        opened = _spread(np.maximum, eroded, radius)
        is_object |= surface - opened > min(ROUGHNESS + SLOPE * radius * pixel, WALL)
        surface = opened
    return is_object[inner], surface[inner]


def _bumps(heights: Singles, is_low: Bools) -> Bools:
    """The pixels that stand above the low pixels round them by more than the slope explains, as hedges do."""
    sums, counts = (ndimage.uniform_filter(np.where(is_low, one, np.float64(0)), BUMP_WINDOW) for one in (heights, 1))
    mean = sums / np.maximum(counts, BUMP_WINDOW**-2)
    rise = np.hypot(ndimage.sobel(mean, 0), ndimage.sobel(mean, 1)) / 8  # from one pixel to the next
    return heights - mean > BUMP + rise * BUMP_WINDOW / 3


def _spread(extreme: np.ufunc, values: Singles, radius: int) -> Singles:
    """The minimum or maximum of the square round each pixel. It is several times as fast as scipy's filters."""
    values, side = np.pad(values, radius, mode="edge"), 1
    while step := min(side, 2 * radius + 1 - side):
        values = extreme(values[step:], values[:-step])
        values, side = extreme(values[:, step:], values[:, :-step]), side + step
    return values


def _without_pits(lowest: Singles) -> Singles:
    heights = np.where(np.isnan(lowest), np.inf, lowest)
    for _ in range(2):  # a pit may hide a shallower one
        is_lowest = heights == _spread(np.minimum, heights, PIT_WINDOW // 2)
        others = _spread(np.minimum, np.where(is_lowest, np.inf, heights), PIT_WINDOW // 2)
        is_alone = ndimage.uniform_filter(is_lowest.astype(np.float32), PIT_WINDOW) * PIT_WINDOW**2 < 2.5
        heights[is_lowest & is_alone & np.isfinite(others) & (heights + PIT_DEPTH < others)] = np.inf
    return np.where(np.isinf(heights), np.nan, heights)


def _reached_without_climbing(surface: Singles, wall: float) -> Bools:
    """Which pixels can be reached from the ground at the window's edge by going down walls, but never up one."""
    index, heights = np.arange(surface.size, dtype=np.int32).reshape(surface.shape), surface.ravel()
    first = np.concatenate([index[:-1].ravel(), index[:, :-1].ravel()])
    second = np.concatenate([index[1:].ravel(), index[:, 1:].ravel()])
    rise = heights[second] - heights[first]
    is_wall = abs(rise) > wall
    count, plateau = connected_components(_graph(first[~is_wall], second[~is_wall], surface.size), directed=False)
    sides = plateau[first[is_wall]], plateau[second[is_wall]]
    upper, lower = np.where(rise[is_wall] < 0, sides, sides[::-1])
    edge = np.bincount(plateau[np.concatenate([index[0], index[-1], index[:, 0], index[:, -1]])], minlength=count)
    walls = np.bincount(upper[(edge[lower] > 0) & (upper != lower)], minlength=count)  # those round a pit do not count
    starts = np.flatnonzero(edge > OPEN_SHARE * walls + np.minimum(CORNER_SHARE * walls, CORNER_ALLOWANCE))
    outside = np.full(len(starts), count)  # one more node, which leads to all of the starts
    steps = _graph(np.concatenate([upper, outside]), np.concatenate([lower, starts]), count + 1)
    return np.isin(plateau, breadth_first_order(steps, count, return_predecessors=False)).reshape(surface.shape)


def _graph(start: Ints, end: Ints, nodes: int) -> coo_array:
    return coo_array((np.ones(len(start)), (start.astype(np.int32), end.astype(np.int32))), shape=(nodes, nodes))
