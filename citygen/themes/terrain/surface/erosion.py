"""Valleys cut by running water, on a coarse map of the whole land.

Ground is the steeper the less water crosses it. So each point is lowered to the height that the easiest climb
from any other point reaches, which is a shortest path. Those paths are the streams of the next round.
"""

import numpy as np
from scipy import ndimage, sparse
from scipy.sparse.csgraph import dijkstra

from citygen.arrays import Floats, Ints
from citygen.hashing import mix, uniform

NEIGHBOURS = [(down, across) for down in (-1, 0, 1) for across in (-1, 0, 1) if down or across]
ROUNDS = {8: 3, 4: 3, 2: 2, 1: 1}  # on every eighth point first, so that long rivers form cheaply
CONCAVITY = 0.42  # slope falls with this power of the area drained, as in real rivers
ROUGHNESS = 0.5  # how much the rock's hardness varies, which keeps streams off the grid's lines
SPRING = 50.0  # points that must drain through one before it holds a stream


def eroded(heights: Floats, steepest: Floats, seed: int) -> Floats:
    """`heights`, with valleys cut into them.

    Both arrays are square, with a side of 8 n + 1. `steepest` is the rise between two points where no stream runs.
    """
    drained: Floats = np.zeros((1, 1))
    for stride, rounds in ROUNDS.items():
        land, limit = heights[::stride, ::stride], steepest[::stride, ::stride] * stride
        keys = mix(np.array([seed], np.uint64), stride) ^ np.arange(land.size, dtype=np.uint64)
        limit = limit * (1 + ROUGHNESS * (2 * uniform(keys, 0).reshape(land.shape) - 1))
        drained = np.broadcast_to(drained, land.shape)
        for _ in range(rounds):
            cut, receivers = _lowered(land, limit * (1 + drained / SPRING) ** -CONCAVITY)
            drained = _drainage(receivers).reshape(land.shape) * stride**2
        drained = _finer(drained, receivers)
    return ndimage.gaussian_filter(cut, 0.5, mode="nearest")


def _lowered(land: Floats, rises: Floats) -> tuple[Floats, Ints]:
    """The heights, lowered until no step exceeds `rises`, and the flat index of the point that each drains to.

    A point with no lower neighbour drains to `land.size`.
    """
    count, side = land.size, len(land)
    points = np.pad(np.arange(count, dtype=np.int32).reshape(land.shape), 1, mode="edge")
    around = np.stack([points[1 + i : 1 + i + side, 1 + j : 1 + j + side].ravel() for i, j in NEIGHBOURS], axis=1)
    lengths = np.sqrt(np.square(NEIGHBOURS).sum(axis=1))
    floor = land.min() - 1  # one more node leads to every point, by a climb of its own height
    costs = np.append(rises.ravel()[around] * lengths, land - floor)
    ends = np.append(around, np.arange(count, dtype=np.int32))
    starts = np.append(np.arange(count + 1) * len(NEIGHBOURS), len(ends)).astype(np.int32)
    cut = dijkstra(sparse.csr_matrix((costs, ends, starts), (count + 1,) * 2), indices=count)[:count] + floor
    falls = (cut[:, None] - cut[around]) / lengths
    receivers = np.where(falls.max(axis=1) > 0, around[np.arange(count), falls.argmax(axis=1)], count)
    return cut.reshape(land.shape), receivers


def _drainage(receivers: Ints) -> Floats:
    """How many other points drain through each point. Every pass doubles the distance that water has run."""
    count = len(receivers)
    receivers, totals = np.append(receivers, count), np.ones(count + 1)
    while (receivers < count).any():
        totals += np.bincount(receivers, totals, count + 1)
        receivers = receivers[receivers]
    return totals[:count] - 1


def _finer(drained: Floats, receivers: Ints) -> Floats:
    """The drainage on a map of twice the resolution, with its streams unbroken."""
    side, sources = len(drained), np.flatnonzero(receivers < drained.size)
    finer = np.zeros((2 * side - 1,) * 2)
    halfway = np.add(np.divmod(sources, side), np.divmod(receivers[sources], side))
    np.maximum.at(finer, tuple(halfway), drained.ravel()[sources])
    finer[::2, ::2] = drained
    return finer
