"""The surface at single points."""

import numpy as np

from citygen.arrays import Floats
from citygen.sources.elevation.grids import Grid
from citygen.sources.elevation.outlines import CORNERS, TOUCHING
from citygen.sources.elevation.reader import OUTSIDE, Reader


def heights_at(x: Floats, y: Floats, grids: tuple[Grid, ...], reader: Reader) -> Floats:
    heights = np.full(len(x), OUTSIDE)
    for grid in grids:
        left = np.flatnonzero(~np.isfinite(heights))
        u, v = grid.locate(x[left], y[left], np.arange(len(left)))
        near = grid.meets(u, v, u, v)
        left, u, v = left[near], u[near], v[near]
        columns, rows = np.floor(u).astype(np.int64), np.floor(v).astype(np.int64)
        found = _between(reader.squares(grid, columns, rows, 2), u - columns, v - rows)
        heights[left] = np.where(found == OUTSIDE, heights[left], found)
    return heights


def _between(corners: Floats, u: Floats, v: Floats) -> Floats:
    """A point has a height if the pixel that it lies in has one."""
    known = np.isfinite(corners)
    lies_in = np.array([(abs(u - i) < TOUCHING) & (abs(v - j) < TOUCHING) for i, j in CORNERS])
    weights = np.array([(u if i else 1 - u) * (v if j else 1 - v) for i, j in CORNERS]) * known
    with np.errstate(invalid="ignore"):
        heights = sum(weights * np.where(known, corners, 0)) / sum(weights)
    missing = np.where((lies_in & (corners != OUTSIDE)).any(axis=0), np.nan, OUTSIDE)
    return np.where((lies_in & known).any(axis=0), heights, missing)
