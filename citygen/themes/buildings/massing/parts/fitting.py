"""Fits building parts and their outline together. `root` is each part's outline, and any other building itself."""

import numpy as np
import shapely

from citygen.arrays import Bools, Floats, Ints, Shapes, run_starts
from citygen.geometry.footprints import Footprints
from citygen.geometry.outlines import cleaned
from citygen.themes.buildings.massing.heights import TaggedHeights
from citygen.themes.buildings.massing.parts.slivers import without_slivers
from citygen.themes.buildings.massing.parts.stacking import MOST_COMPARED, nearby_siblings, shared_areas

MAX_UNCOVERED = 0.1  # the share of an outline that its parts may leave, and still replace it
SAME_LEVEL = 0.5  # metres within which two heights, or two edges, count as one
MIN_SUPPORTED = 0.1  # the share of a raised part that lower parts must lie under, to hold it up
MAX_HANGING = 0.35  # the share of an outline that passages and overhangs may take


def extend_guessed_parts(footprints: Footprints, root: Ints, tagged: TaggedHeights) -> TaggedHeights:
    """Extends a raised part with no height to the top of any part that it starts inside, as a dome in a tower."""
    is_part = root != np.arange(len(root))
    is_open = is_part & tagged.is_guessed & (tagged.bottom > 0)
    if not is_open.any():
        return tagged
    shapes, top, compared = footprints.to_shapely(), tagged.top.copy(), np.zeros(len(root))
    highest_start = group_maximum(np.where(is_open, tagged.bottom, np.nan), root)
    known = np.flatnonzero(is_part & ~tagged.is_guessed & (tagged.bottom <= highest_start))
    shapely.prepare(shapes[known])
    for part, other in nearby_siblings(shapes, root, is_open, known, [-tagged.top]):
        part, other = np.array([part, other])[:, tagged.bottom[other] <= tagged.bottom[part]]
        around = shapely.contains_xy(shapes[other], *footprints.centres[part].T)
        np.maximum.at(top, part[around], tagged.top[other[around]])
        np.add.at(compared, part, 1)
        is_open[part[around | (compared[part] >= MOST_COMPARED)]] = False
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
    shapes, areas = footprints.to_shapely(), footprints.areas
    loose = _unsupported(shapes, areas, root, tagged.bottom, raised)
    within = shared_areas(shapes[loose], shapes[root[loose]])
    is_large = np.bincount(root[loose], within, len(root)) > MAX_HANGING * areas
    outlines, outline = np.unique(root[loose], return_inverse=True)
    shapely.prepare(rims := shapely.boundary(shapes[outlines]))
    is_inner = ~shapely.dwithin(rims[outline], shapes[loose], SAME_LEVEL)
    rests[loose] = (is_large[root[loose]] | is_inner) & (within >= MIN_SUPPORTED * areas[loose])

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


def _unsupported(shapes: Shapes, areas: Floats, root: Ints, bottom: Floats, raised: Ints) -> Ints:
    """The `raised` parts that have too little of their building's lower parts under them."""
    is_open, (held, compared) = np.isin(np.arange(len(root)), raised), np.zeros((2, len(root)))
    is_lower = (root != np.arange(len(root))) & (bottom < group_maximum(np.where(is_open, bottom, np.nan), root))
    for part, other in nearby_siblings(shapes, root, is_open, np.flatnonzero(is_lower), [-areas, bottom]):
        part, other = np.array([part, other])[:, bottom[other] < bottom[part]]
        np.add.at(held, part, shared_areas(shapes[part], shapes[other]))
        np.add.at(compared, part, 1)
        is_open &= (held < MIN_SUPPORTED * areas) & (compared < MOST_COMPARED)
    return np.flatnonzero(is_open)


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
    rest[is_replaced] = None
    return footprints.replace_features(outlines, cleaned(without_slivers(rest)))


def _without(wholes: Shapes, parts: Shapes, starts: Ints) -> Shapes:
    """Each of `wholes`, less its own group of `parts`."""
    return shapely.difference(wholes, [shapely.union_all(group) for group in np.split(parts, starts[1:-1])])


def group_maximum(values: Floats, root: Ints) -> Floats:
    """For each building, the greatest value in its group. NaN counts only where there is nothing else."""
    greatest = values.copy()
    parts = np.flatnonzero(root != np.arange(len(root)))
    np.fmax.at(greatest, root[parts], values[parts])
    return greatest[root]
