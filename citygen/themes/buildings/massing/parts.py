"""Fits building parts and their outline together. `root` is each part's outline, and any other building itself."""

import numpy as np
import shapely

from citygen.arrays import Bools, Floats, Ints, Shapes, equal_pairs, run_starts
from citygen.geometry.footprints import Footprints
from citygen.geometry.outlines import cleaned
from citygen.themes.buildings.massing.heights import TaggedHeights

MAX_UNCOVERED = 0.1  # the share of an outline that its parts may leave, and still replace it
SLIVER = 0.15  # metres: half the width of a strip that parts leave by being drawn a little inside their outline
SAME_LEVEL = 0.5  # metres within which two heights, or two edges, count as one
MIN_SUPPORTED = 0.1  # the share of a raised part that lower parts must lie under, to hold it up
MAX_HANGING = 0.35  # the share of an outline that passages and overhangs may take


def extend_guessed_parts(footprints: Footprints, root: Ints, tagged: TaggedHeights) -> TaggedHeights:
    """Extends a raised part with no height to the top of any part that it starts inside, as a dome in a tower."""
    is_part = root != np.arange(len(root))
    unsure = np.flatnonzero(is_part & tagged.is_guessed & (tagged.bottom > 0))
    if not len(unsure):
        return tagged
    which, other = _siblings(root, unsure, np.flatnonzero(is_part & ~tagged.is_guessed))
    part = unsure[which]
    around = shapely.contains_xy(footprints.take(other).to_shapely(), *footprints.centres[part].T)
    around &= tagged.bottom[other] <= tagged.bottom[part]
    top = tagged.top.copy()
    np.maximum.at(top, part[around], tagged.top[other[around]])
    return tagged._replace(top=top)


def support_raised_parts(
    footprints: Footprints, root: Ints, tagged: TaggedHeights, may_hang: Bools
) -> tuple[TaggedHeights, Bools]:
    """The heights, with outlines brought to meet the raised parts that rest on them, and which parts do so.

    A raised part with no part under it is a passage or an overhang only if it lies at the outline's rim and covers
    little of it. Otherwise it rests on the outline, unless that `may_hang`. For example, if a 30 m outline has one part
    in its middle from 20 m to 30 m, the outline ends at 20 m.
    """
    is_part, rests = root != np.arange(len(root)), np.zeros(len(root), bool)
    raised = np.flatnonzero(is_part & (tagged.bottom > tagged.bottom[root]) & ~may_hang[root])
    if not len(raised):
        return tagged, rests
    which, other = _siblings(root, raised, np.flatnonzero(is_part))
    is_under = tagged.bottom[other] < tagged.bottom[raised[which]]
    shapes, areas = footprints.to_shapely(), footprints.areas
    held = shapely.area(shapely.intersection(shapes[raised[which[is_under]]], shapes[other[is_under]]))
    loose = raised[np.bincount(which[is_under], held, len(raised)) < MIN_SUPPORTED * areas[raised]]
    outline = shapes[root[loose]]
    hanging = np.bincount(root[loose], shapely.area(shapely.intersection(shapes[loose], outline)), len(root))
    is_large = hanging > MAX_HANGING * areas
    rests[loose] = is_large[root[loose]] | ~shapely.dwithin(shapes[loose], shapely.boundary(outline), SAME_LEVEL)

    # An outline's own height is often the whole group's. It then ends where its top parts start.
    part, whole = np.flatnonzero(rests), root[rests]
    bottom, outline_top = tagged.bottom[part], tagged.top[whole]
    is_top = (tagged.top[part] >= outline_top - SAME_LEVEL) & (bottom < outline_top)
    is_top &= is_large[whole] | (bottom >= outline_top / 2)
    meets = is_top | (tagged.is_guessed[whole] & (is_large[whole] | (bottom > outline_top)))
    underside = np.full(len(root), np.nan)
    np.fmin.at(underside, whole[meets], bottom[meets])
    is_met = ~np.isnan(underside)
    height, top = (np.where(is_met, underside, values) for values in (tagged.height, tagged.top))
    rests[raised] |= is_large[root[raised]]
    return tagged._replace(floors=np.where(is_met, np.nan, tagged.floors), height=height, top=top), rests


def _siblings(root: Ints, parts: Ints, among: Ints) -> tuple[Ints, Ints]:
    """Pairs of a position in `parts`, and one of `among` in the same group."""
    among = among[np.argsort(root[among], kind="stable")]
    which, position = equal_pairs(root[among], root[parts])
    return which, among[position]


def uncovered_outlines(
    footprints: Footprints, root: Ints, tagged: TaggedHeights, may_cover: Bools, is_pitched: Bools
) -> Footprints:
    """The footprints to build. An outline loses what its parts cover, and is dropped if little is left.

    Only parts that `may_cover` count, and none that stands on top of the outline.
    """
    on_top = tagged.bottom >= tagged.top[root] - SAME_LEVEL
    parts = np.flatnonzero((root != np.arange(len(root))) & may_cover & ~on_top)
    if not len(parts):
        return footprints
    parts = parts[np.argsort(root[parts], kind="stable")]
    starts = run_starts(root[parts])
    outlines = root[parts[starts[:-1]]]
    shapes, wholes = footprints.take(parts).to_shapely(), footprints.take(outlines).to_shapely()
    rest = _without(wholes, shapes, starts)
    is_replaced = shapely.area(rest) <= MAX_UNCOVERED * shapely.area(wholes)

    # A pitched roof runs on into a tower that rises through it, instead of sloping down all round the tower.
    rises_through = is_pitched[root[parts]] & (tagged.bottom[parts] <= tagged.bottom[root[parts]])
    rises_through &= tagged.top[parts] > tagged.top[root[parts]] + SAME_LEVEL
    if rises_through.any():
        shapes[rises_through] = None
        rest = _without(wholes, shapes, starts)
    rest = shapely.buffer(shapely.buffer(rest, -SLIVER, join_style="mitre"), SLIVER, join_style="mitre") & rest
    rest[is_replaced] = None
    return footprints.replace_features(outlines, cleaned(rest))


def _without(wholes: Shapes, parts: Shapes, starts: Ints) -> Shapes:
    """Each of `wholes`, less its own group of `parts`."""
    return shapely.difference(wholes, [shapely.union_all(group) for group in np.split(parts, starts[1:-1])])


def group_maximum(values: Floats, root: Ints) -> Floats:
    """For each building, the greatest value in its group. NaN counts only where there is nothing else."""
    greatest = values.copy()
    parts = np.flatnonzero(root != np.arange(len(root)))
    np.fmax.at(greatest, root[parts], values[parts])
    return greatest[root]
