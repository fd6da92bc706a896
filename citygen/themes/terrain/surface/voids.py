"""Fills the small voids of an elevation model, which would otherwise be holes in the ground."""

import numpy as np

from citygen.arrays import Floats
from citygen.sources.elevation import Dem

STEPS = 6  # pixels from a void's edge, within which it is bridged


def bridging_reach(dem: Dem) -> float:
    """Metres from a point to the furthest that `bridged` reads."""
    return STEPS * dem.grids[0].pixel


def bridged(dem: Dem, x: Floats, y: Floats) -> Floats:
    """Like `Dem.sample`, but interpolates a point on nodata that has heights within STEPS pixels on all four sides."""
    heights = dem.sample(x, y)
    void = np.flatnonzero(np.isnan(heights))
    sums, weights = np.zeros((2, len(void)))
    for east, north in ((1, 0), (-1, 0), (0, 1), (0, -1)):
        is_open = np.ones(len(void), bool)
        for metres in np.arange(1, STEPS + 1) * dem.grids[0].pixel if len(void) else ():
            left = np.flatnonzero(is_open)
            found = dem.sample(x[void[left]] + east * metres, y[void[left]] + north * metres)
            left, found = left[np.isfinite(found)], found[np.isfinite(found)]
            sums[left], weights[left], is_open[left] = sums[left] + found / metres, weights[left] + 1 / metres, False
        void, sums, weights = void[~is_open], sums[~is_open], weights[~is_open]
    heights[void] = sums / weights
    return heights
