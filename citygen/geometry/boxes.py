"""Rectangles on walls, and cutting some out of others."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from citygen.arrays import Bools, Floats, Ints, picked, stacked
from citygen.geometry.covers import SHORTEST, TOUCHING


class Boxes(NamedTuple):
    """Rectangles on walls, or on shells. Every array is (boxes,)."""

    on: Ints
    left: Floats
    right: Floats
    bottom: Floats
    top: Floats

    def take(self, boxes: Ints | Bools) -> "Boxes":
        return Boxes(*picked(self, boxes))


def subtract(
    pieces: Boxes, wall: Ints, cuts: Boxes, grow: Callable[[Boxes], Boxes] | None = None
) -> tuple[Boxes, Boxes]:
    """What the cuts leave of the pieces, and what they take.

    Cuts are on walls, and a piece is on `wall[piece.on]`. Each turn of the loop makes one cut on every wall.
    """
    cuts = cuts.take(np.lexsort([cuts.bottom, cuts.right, cuts.left, -cuts.top, cuts.on]))
    counts = np.bincount(cuts.on, minlength=wall.max(initial=0) + 1)
    firsts = np.cumsum(counts) - counts
    left_over, taken = [], [pieces.take(pieces.on[:0])]
    for turn in range(counts.max() + 1):
        is_done = counts[wall[pieces.on]] <= turn
        left_over.append(pieces.take(is_done))
        pieces = pieces.take(~is_done)
        cut = cuts.take(firsts[wall[pieces.on]] + turn)._replace(on=pieces.on)
        pieces, inside = _cut(pieces, grow(cut) if grow else cut)
        taken.append(inside)
    return Boxes(*stacked(*left_over)), Boxes(*stacked(*taken))


def _cut(pieces: Boxes, cut: Boxes) -> tuple[Boxes, Boxes]:
    """The rectangles round each piece's cut, and those within. None is thinner than the gap between neighbours."""
    on, left, right, bottom, top = pieces
    inner_left = np.where(cut.left < left + SHORTEST, left, cut.left)
    inner_right = np.where(cut.right > right - SHORTEST, right, cut.right)
    inner_bottom = np.where(cut.bottom < bottom + TOUCHING, bottom, cut.bottom)
    inner_top = np.where(cut.top > top - TOUCHING, top, cut.top)
    hits = (inner_right - inner_left >= np.minimum(TOUCHING, right - left)) & (
        inner_top - inner_bottom >= np.minimum(TOUCHING, top - bottom)
    )
    around = [
        (pieces, ~hits),
        (Boxes(on, left, right, bottom, inner_bottom), hits & (inner_bottom > bottom)),
        (Boxes(on, left, right, inner_top, top), hits & (inner_top < top)),
        (Boxes(on, left, inner_left, inner_bottom, inner_top), hits & (inner_left > left)),
        (Boxes(on, inner_right, right, inner_bottom, inner_top), hits & (inner_right < right)),
    ]
    inside = Boxes(on, inner_left, inner_right, inner_bottom, inner_top).take(hits)
    return Boxes(*stacked(*(boxes.take(np.flatnonzero(exists)) for boxes, exists in around))), inside
