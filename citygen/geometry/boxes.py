"""Which bounding boxes meet. A box is west, south, east and north."""

import numpy as np
import shapely

from citygen.arrays import Bools, Floats, Ints


def do_meet(one: Floats, other: Floats) -> Bools:
    """Whether boxes (..., 4) overlap or touch, pair by pair."""
    return np.asarray(((one[..., :2] <= other[..., 2:]) & (one[..., 2:] >= other[..., :2])).all(axis=-1))


def meeting(boxes: Floats, others: Floats) -> tuple[Ints, Ints]:
    """Every pair that meets, as positions in `boxes` (n, 4) and in `others` (m, 4)."""
    one, other = shapely.STRtree(shapely.box(*others.T)).query(shapely.box(*boxes.T))
    return one, other


def meeting_in_groups(boxes: Floats, groups: Ints, others: Floats, other_groups: Ints) -> tuple[Ints, Ints]:
    """The pairs of `meeting` whose boxes have the same group, sorted.

    The groups are moved apart for the search, so those that lie on one spot cost no more than any others.
    """
    if not (len(boxes) and len(others)):
        return groups[:0], groups[:0]
    step = (np.ptp(np.concatenate([boxes, others])[:, ::2]) + 1) * np.array([1.0, 0, 1, 0])
    one, other = meeting(boxes + groups[:, None] * step, others + other_groups[:, None] * step)
    kept = np.flatnonzero(do_meet(boxes[one], others[other]))  # moving them rounds their sides
    kept = kept[np.lexsort([other[kept], one[kept]])]
    return one[kept], other[kept]


def boxes_around(points: np.ndarray) -> Floats:
    """The bounding box of each row of points. (n, k, 2) -> (n, 4)"""
    return np.hstack([points.min(axis=1), points.max(axis=1)]).astype(float)
