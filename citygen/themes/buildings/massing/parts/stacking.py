"""Finds the parts of one building that lie over each other, at a cost that grows only with their number."""

from collections.abc import Iterator

import numpy as np
import shapely

from citygen.arrays import Bools, Floats, Ints, Shapes

LARGEST_ROUND = 64  # parts of each building that are looked at in one round
MOST_COMPARED = 64  # parts with which one part is compared, at least, before the search for it ends
MANY_POINTS = 256  # in a polygon that is too slow to cut once for each part
SAMPLES = 12  # along each side of a part's box, where its share of such a polygon is estimated


def nearby_siblings(
    shapes: Shapes, root: Ints, is_open: Bools, among: Ints, order: list[Floats]
) -> Iterator[tuple[Ints, Ints]]:
    """Rounds of pairs: an open part, and a part of `among` in the same building whose box meets its own.

    `among` comes a few at a time, sorted by the keys `order` as `np.lexsort` does. Between rounds, the caller clears
    `is_open` for the parts that have their answer. A thousand copies of one part are thus done after one round.
    """
    among = among[np.lexsort([*(key[among] for key in order), root[among]])]
    rank = np.arange(len(among)) - np.searchsorted(root[among], root[among])  # within its building
    start = 0
    while is_open.any() and start <= rank.max(initial=-1):
        end = start + min(start + 1, LARGEST_ROUND)
        parts, others = np.flatnonzero(is_open), among[(rank >= start) & (rank < end)]
        part, other = shapely.STRtree(shapes[others]).query(shapes[parts])
        pairs = np.array([parts[part], others[other]])[:, np.lexsort([other, part])]
        yield tuple(pairs[:, root[pairs[0]] == root[pairs[1]]])
        start = end


def shared_areas(first: Shapes, second: Shapes) -> Floats:
    """The area that each pair of polygons has in common. It is an estimate where one has very many points."""
    counts = shapely.get_num_coordinates([first, second])
    is_swapped, is_slow = counts[0] > counts[1], counts.max(axis=0) > MANY_POINTS
    areas = np.zeros(len(first))
    areas[~is_slow] = shapely.area(shapely.intersection(first[~is_slow], second[~is_slow]))
    if is_slow.any():
        simple, detailed = np.where(is_swapped, [second, first], [first, second])[:, is_slow]
        shapely.prepare([simple, detailed])
        boxes = shapely.bounds([simple, detailed])  # (2, pairs, 4)
        low, high = boxes[..., :2].max(axis=0), boxes[..., 2:].min(axis=0)
        size = np.maximum(high - low, 0)
        steps = (np.indices((SAMPLES, SAMPLES)).reshape(2, -1).T + 0.5) / SAMPLES
        inside = np.zeros(len(simple))
        for step in steps:
            x, y = (low + step * size).T
            inside += shapely.contains_xy(simple, x, y) & shapely.contains_xy(detailed, x, y)
        areas[is_slow] = size.prod(axis=1) * inside / len(steps)
    return areas
