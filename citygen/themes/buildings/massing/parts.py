"""What building parts leave of their outline, and how high a part without a height must be to show."""

import numpy as np
import shapely

from citygen.arrays import Bools, Floats, Ints, Shapes, equal_pairs, run_starts
from citygen.geometry.footprints import Footprints
from citygen.geometry.outlines import cleaned
from citygen.themes.buildings.massing.heights import TaggedHeights

MOST_UNCOVERED = 0.1  # the share of an outline that its parts may leave, and still replace it
SLIVER = 0.15  # half the width of a strip that parts leave by being drawn a little inside their outline
SAME_LEVEL = 0.5
LEAST_HELD = 0.1  # the share of a raised part that lower parts must lie under, to hold it up
MOST_HANGING = 0.35  # the share of an outline that passages and overhangs may take


def lifted(footprints: Footprints, root: Ints, stated: TaggedHeights) -> TaggedHeights:
    """A raised part with no height reaches the top of any part that it starts inside, as a dome does its tower."""
    is_part = root != np.arange(len(root))
    unsure = np.flatnonzero(is_part & stated.is_guessed & (stated.bottom > 0))
    if not len(unsure):
        return stated
    which, other = _siblings(root, unsure, np.flatnonzero(is_part & ~stated.is_guessed))
    part = unsure[which]
    around = shapely.contains_xy(footprints.take(other).to_shapely(), *footprints.centres[part].T)
    around &= stated.bottom[other] <= stated.bottom[part]
    stature = stated.stature.copy()
    np.maximum.at(stature, part[around], stated.stature[other[around]])
    return stated._replace(stature=stature)


def carried(footprints: Footprints, root: Ints, stated: TaggedHeights, may_hang: Bools) -> tuple[TaggedHeights, Bools]:
    """Which raised parts rest on their outline, and the outlines' heights brought to meet them.

    A raised part with no part under it is a passage or an overhang only if it lies at the outline's rim, and leaves
    most of the outline standing. Otherwise the outline is what lies under it, unless that `may_hang`.
    """
    is_part, rests = root != np.arange(len(root)), np.zeros(len(root), bool)
    raised = np.flatnonzero(is_part & (stated.bottom > stated.bottom[root]) & ~may_hang[root])
    if not len(raised):
        return stated, rests
    which, other = _siblings(root, raised, np.flatnonzero(is_part))
    is_under = stated.bottom[other] < stated.bottom[raised[which]]
    shapes, areas = footprints.to_shapely(), footprints.areas
    held = shapely.area(shapely.intersection(shapes[raised[which[is_under]]], shapes[other[is_under]]))
    loose = raised[np.bincount(which[is_under], held, len(raised)) < LEAST_HELD * areas[raised]]
    outline = shapes[root[loose]]
    hanging = np.bincount(root[loose], shapely.area(shapely.intersection(shapes[loose], outline)), len(root))
    is_large = hanging > MOST_HANGING * areas
    rests[loose] = is_large[root[loose]] | ~shapely.dwithin(shapes[loose], shapely.boundary(outline), SAME_LEVEL)

    # An outline's own height is often the whole group's. It then ends where its top parts start.
    part, whole = np.flatnonzero(rests), root[rests]
    is_top = (stated.stature[part] >= stated.stature[whole] - SAME_LEVEL) & (
        stated.bottom[part] < stated.stature[whole]
    )
    is_top &= is_large[whole] | (stated.bottom[part] >= stated.stature[whole] / 2)
    meets = is_top | (stated.is_guessed[whole] & (is_large[whole] | (stated.bottom[part] > stated.stature[whole])))
    underside = np.full(len(root), np.nan)
    np.fmin.at(underside, whole[meets], stated.bottom[part[meets]])
    is_met = ~np.isnan(underside)
    height, stature = (np.where(is_met, underside, values) for values in (stated.height, stated.stature))
    rests[raised] |= is_large[root[raised]]
    return stated._replace(floors=np.where(is_met, np.nan, stated.floors), height=height, stature=stature), rests


def _siblings(root: Ints, parts: Ints, among: Ints) -> tuple[Ints, Ints]:
    """Pairs of a position in `parts`, and one of `among` in the same group."""
    among = among[np.argsort(root[among], kind="stable")]
    which, position = equal_pairs(root[among], root[parts])
    return which, among[position]


def remainders(
    footprints: Footprints, root: Ints, stated: TaggedHeights, may_cover: Bools, is_pitched: Bools
) -> Footprints:
    """The footprints to build: of an outline, what its parts leave."""
    on_top = stated.bottom >= stated.stature[root] - SAME_LEVEL
    parts = np.flatnonzero((root != np.arange(len(root))) & may_cover & ~on_top)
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
