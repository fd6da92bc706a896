"""What building parts leave of their outline, and how high a part without a height must be to show."""

import numpy as np
import shapely

from citygen.arrays import Bools, Floats, Ints, Shapes, expand, run_starts
from citygen.geometry.footprints import Footprints
from citygen.geometry.outlines import cleaned
from citygen.massing.heights import Stated

MOST_UNCOVERED = 0.1  # the share of an outline that its parts may leave, and still replace it
SLIVER = 0.15  # half the width of a strip that parts leave by being drawn a little inside their outline
SAME_LEVEL = 0.5


def lifted(footprints: Footprints, root: Ints, stated: Stated) -> Stated:
    """A raised part with no height reaches the top of any part that it starts inside, as a dome does its tower."""
    is_part = root != np.arange(len(root))
    unsure = np.flatnonzero(is_part & stated.is_guessed & (stated.bottom > 0))
    if not len(unsure):
        return stated
    known = np.flatnonzero(is_part & ~stated.is_guessed)
    known = known[np.argsort(root[known], kind="stable")]
    first, end = (np.searchsorted(root[known], root[unsure], side) for side in ("left", "right"))
    which, position = expand(first, end - first)
    part, other = unsure[which], known[position]
    around = shapely.contains_xy(footprints.take(other).to_shapely(), *footprints.centres[part].T)
    around &= stated.bottom[other] <= stated.bottom[part]
    stature = stated.stature.copy()
    np.maximum.at(stature, part[around], stated.stature[other[around]])
    return stated._replace(stature=stature)


def remainders(footprints: Footprints, root: Ints, stated: Stated, is_whole: Bools, is_pitched: Bools) -> Footprints:
    """The footprints to build: of an outline, what its parts leave. One that `is_whole` is a part as well."""
    on_top = stated.bottom >= stated.stature[root] - SAME_LEVEL
    parts = np.flatnonzero((root != np.arange(len(root))) & ~is_whole[root] & ~on_top)
    if not len(parts):
        return footprints
    parts = parts[np.argsort(root[parts], kind="stable")]
    starts = run_starts(root[parts])
    outlines = root[parts[starts[:-1]]]
    shapes, wholes = footprints.take(parts).to_shapely(), footprints.take(outlines).to_shapely()
    rest = _without(wholes, shapes, starts)
    is_replaced = shapely.area(rest) <= MOST_UNCOVERED * shapely.area(wholes)

    # A pitched roof runs on into a tower that rises through it, instead of sloping down all round the tower.
    rises_through = is_pitched[root[parts]] & (stated.bottom[parts] <= stated.bottom[root[parts]])
    rises_through &= stated.stature[parts] > stated.stature[root[parts]] + SAME_LEVEL
    if rises_through.any():
        shapes[rises_through] = None
        rest = _without(wholes, shapes, starts)
    rest = shapely.buffer(shapely.buffer(rest, -SLIVER, join_style="mitre"), SLIVER, join_style="mitre") & rest
    rest[is_replaced] = None
    return footprints.replace_features(outlines, cleaned(rest))


def _without(wholes: Shapes, parts: Shapes, starts: Ints) -> Shapes:
    return shapely.difference(wholes, [shapely.union_all(group) for group in np.split(parts, starts[1:-1])])


def group_maximum(values: Floats, root: Ints) -> Floats:
    """For each building, the greatest value in its group. NaN counts only where there is nothing else."""
    greatest = values.copy()
    parts = np.flatnonzero(root != np.arange(len(root)))
    np.fmax.at(greatest, root[parts], values[parts])
    return greatest[root]
