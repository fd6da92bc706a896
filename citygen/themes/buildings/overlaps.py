"""Which outlines may hold each part, and how much of it they hold, in time that grows as the input does."""

import numpy as np
import shapely

from citygen.arrays import Floats, Hashes, Ints, Shapes, expand, run_starts, stacked, starts_of, take_rows

MAX_DEPTH = 32  # a part is compared with outlines until their boxes have covered its own this many times
STEPS = 8  # coverage is counted in eighths of the part's box, rounded up
OUTLINES_AT_ONCE = 64
PIECE_POINTS = 128  # an outline with more points, and with many parts, is cut into pieces
PARTS_PER_PIECE = 8


def candidate_pairs(parts: Shapes, outlines: Shapes, share: float) -> tuple[Ints, Ints]:
    """Positions of parts, and of the outlines whose size and box let them hold `share` of the part.

    Outlines come in order of preference. In a heap of footprints, each part keeps only the first: see MAX_DEPTH.
    """
    boxes, outline_boxes = shapely.bounds(parts), shapely.bounds(outlines)
    box_areas, outline_areas = _shared_areas(boxes, boxes), shapely.area(outlines)
    needed = 0.999 * share * shapely.area(parts)
    left, found = np.full(len(parts), MAX_DEPTH * STEPS), [[np.empty(0, np.int64)] * 2]
    seeking, tree, wasted = np.arange(len(parts)), shapely.STRtree(parts), 0
    for first in range(0, len(outlines), OUTLINES_AT_ONCE):
        outline, part = tree.query(outlines[first : first + OUTLINES_AT_ONCE])
        part, outline = seeking[part], first + outline
        order = np.flatnonzero(outline_areas[outline] >= needed[part])  # a wide part may span any number of houses
        order = order[np.lexsort([outline[order], part[order]])]
        part, outline = part[order], outline[order]
        shared = _shared_areas(boxes[part], outline_boxes[outline])
        costs = np.maximum(np.ceil(STEPS * shared / box_areas[part]), 1).astype(np.int64)
        spent, starts = starts_of(costs), run_starts(part)
        is_kept = spent[:-1] - np.repeat(spent[starts[:-1]], np.diff(starts)) < left[part]
        found.append(take_rows([part, outline], is_kept & (shared >= needed[part])))
        np.subtract.at(left, part, costs)
        if (wasted := wasted + int(np.count_nonzero(~is_kept))) > len(seeking):
            seeking = np.flatnonzero(left > 0)
            tree, wasted = shapely.STRtree(parts[seeking]), 0
    part, outline = stacked(*found)
    return part, outline


def shares_inside(parts: Shapes, outlines: Shapes, part: Ints, outline: Ints) -> Floats:
    """(pairs,) The share of each pair's part that lies in its outline."""
    pairs = np.bincount(outline, minlength=len(outlines))
    is_cut = (shapely.get_num_coordinates(outlines) > PIECE_POINTS) & (pairs > PARTS_PER_PIECE)
    inside, plain = np.zeros(len(part)), ~is_cut[outline]
    inside[plain] = _areas_inside(parts[part[plain]], outlines[outline[plain]])
    order, starts = np.argsort(outline, kind="stable"), starts_of(pairs)
    for one in np.flatnonzero(is_cut):
        own = order[starts[one] : starts[one + 1]]
        pieces = _pieces(outlines[one], pairs[one] // PARTS_PER_PIECE)
        which, piece = shapely.STRtree(pieces).query(parts[part[own]])
        inside[own] = np.bincount(which, _areas_inside(parts[part[own[which]]], pieces[piece]), len(own))
    return np.round(inside / shapely.area(parts)[part], 6)  # so that cutting never tips a comparison


def box_gaps(first: Floats, second: Floats) -> Floats:
    """(n, 2) How far apart boxes (n, 4) lie along each axis; negative where they overlap."""
    return np.maximum(first[:, :2], second[:, :2]) - np.minimum(first[:, 2:], second[:, 2:])


def _shared_areas(first: Floats, second: Floats) -> Floats:
    return np.minimum(box_gaps(first, second), 0).prod(axis=1)


def _areas_inside(parts: Shapes, outlines: Shapes) -> Floats:
    shapely.prepare(outlines)
    areas, crosses = shapely.area(parts), ~shapely.contains_properly(outlines, parts)
    areas[crosses] = shapely.area(shapely.intersection(parts[crosses], outlines[crosses]))
    return areas


def _pieces(outline: shapely.Geometry, halvings: int) -> Shapes:
    """The outline, halved along its longer side until the pieces are simple, or up to `halvings` times in all."""
    done, pieces = [], np.array([outline])
    while len(pieces) and (halvings := halvings - len(pieces)) >= 0:
        bounds, rows = shapely.bounds(pieces), np.arange(len(pieces))
        axis, low, high = (bounds[:, 2:] - bounds[:, :2]).argmax(axis=1), bounds.copy(), bounds.copy()
        low[rows, axis + 2] = high[rows, axis] = (bounds[rows, axis] + bounds[rows, axis + 2]) / 2
        halves = shapely.intersection(np.tile(pieces, 2), shapely.box(*np.concatenate([low, high]).T))
        pieces = shapely.get_parts(halves)
        pieces = pieces[shapely.area(pieces) > 0]
        is_simple = shapely.get_num_coordinates(pieces) <= PIECE_POINTS
        done.append(pieces[is_simple])
        pieces = pieces[~is_simple]
    return np.concatenate([*done, pieces])


def named_pairs(names: Hashes, ids: Hashes) -> tuple[Ints, Ints]:
    """Positions of parts, and of the outlines whose id they name. An id that very many outlines share names none."""
    order = np.argsort(ids, kind="stable")
    first, end = (np.searchsorted(ids[order], names, side) for side in ("left", "right"))
    part, at = expand(first, (end - first) * (end - first <= MAX_DEPTH))
    return part, order[at]
