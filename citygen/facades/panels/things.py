"""Random positions on panels for the `things` that hang there, clear of the window, the edges and each other."""

import numpy as np

from citygen.arrays import Bools, Floats, Hashes
from citygen.hashing import mix, uniform

CLEARANCE = 0.06  # metres
TRIES = 24


def find_places(sizes: Floats, taken: list[Floats], wanted: Bools, size: Floats, seeds: Hashes) -> Floats:
    """(panels, 4) Left, bottom, right and top of a thing of `size` on each wanted panel; NaN where none fits.

    `sizes` (panels, 2) are the panels' own. `taken` are rectangles to avoid, each array shaped like the result.
    """
    boxes, room = np.full((len(sizes), 4), np.nan), sizes - size - 2 * CLEARANCE
    seeking = np.flatnonzero(wanted & (room >= 0).all(axis=1))
    for attempt in range(TRIES):
        draws = np.stack([uniform(mix(seeds[seeking], attempt), axis) for axis in (0, 1)], axis=1)
        # Room is mostly along the edges, so a third of the draws go to each end.
        low = CLEARANCE + room[seeking] * (draws * 3 - 1 if attempt % 2 else draws).clip(0, 1)
        is_free = np.ones(len(seeking), bool)
        for others in taken:
            overlaps = (low < others[seeking, 2:] + CLEARANCE) & (low + size > others[seeking, :2] - CLEARANCE)
            is_free &= ~overlaps.all(axis=1)
        boxes[seeking[is_free]] = np.hstack([low, low + size])[is_free]
        seeking = seeking[~is_free]
    return boxes
