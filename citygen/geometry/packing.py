"""Packing rectangles into an atlas."""

import numpy as np

from citygen.arrays import Ints, starts_of


def pack(sizes: Ints, width: int) -> tuple[Ints, int]:
    """Shelf packing: the top left corner of each of `sizes` (rectangles, 2), and the atlas's height, in pixels.

    Rectangles go in rows, the tallest first. No rectangle may be wider than `width`.
    """
    order = np.lexsort([-sizes[:, 0], -sizes[:, 1]])
    run, corners = starts_of(sizes[order, 0]), np.empty_like(sizes)
    first = height = 0
    while first < len(order):  # once for each row
        end = max(int(np.searchsorted(run, run[first] + width, "right")) - 1, first + 1)
        corners[order[first:end], 0], corners[order[first:end], 1] = run[first:end] - run[first], height
        height += int(sizes[order[first], 1])
        first = end
    return corners, height
