"""Laying a grammar's panels along walls and up floors."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from citygen.arrays import Floats, Ints, expand, first_in_groups, picked, reduce_groups, stacked, starts_of
from citygen.facades.panels.grammar import SIDES, Grammar, Item
from citygen.facades.panels.schema import Panels
from citygen.geometry.footprints import Footprints

MOST_STRETCH = 1.1
TOLERANCE = 0.02  # metres by which panels may be too wide for a wall or too tall for a building
MICRON = 1e-6  # widths add up in whole ones, which no other wall's can disturb
FILLER = -1  # in place of a layout
LEAST_FRONT = 0.25  # the share of the longest edge that one must have, to be the front for a bearing


class Fitted(NamedTuple):
    """Panels and filler, which together cover their walls. Every array is (pieces,)."""

    wall: Ints
    floor: Ints
    layout: Ints
    x: Floats  # from the wall's left end
    z: Floats  # from the ground
    width: Floats
    height: Floats


class _Row(NamedTuple):
    """One side's panels in the order that they join a growing wall: each item once, then the groups in turn."""

    layouts: Ints
    items: Ints
    ends: Ints  # the width so far after each, in microns
    once: int  # how many come before the groups repeat
    whole: Ints  # the counts after which no group is broken


@dataclass(frozen=True)
class Fitter:
    settings: Panels
    grammar: Grammar

    @cached_property
    def widths(self) -> Floats:
        return np.array([layout.width for layout in self.settings.layouts])

    @cached_property
    def heights(self) -> Floats:
        return np.array([layout.height for layout in self.settings.layouts])

    def floor_height(self, floor: int | None) -> float:
        """That of the tallest panel on it."""
        return max(
            self.heights[one]
            for side in range(len(SIDES))
            for item in self.grammar.side(side, floor)
            for one in item.panels
        )

    def levels(self, floors: int) -> Floats:
        """(floors + 1,) The height of each floor above the ground, and of the attic."""
        heights = np.full(floors, self.floor_height(None))
        for floor in (floor for floor in self.grammar.replacements if floor < floors):
            heights[floor] = self.floor_height(floor)
        return self.settings.basement + np.append(0, np.cumsum(heights))

    def floors_in(self, height: Floats) -> Ints:
        """The whole floors under a height."""
        most = int(np.max(height, initial=0) / self.heights.min()) + 1
        return np.maximum(0, np.searchsorted(self.levels(most), height + TOLERANCE, "right") - 1)

    def snap(self, side: int, length: float) -> float:
        """The length of a side and its opposite in whole groups: at least one of each, and no more than fit."""
        rows = [self._row(self.grammar.side(number), length) for number in (side, side + 2)]
        whole = rows[0].ends[rows[0].whole]
        fitting = whole[whole * MICRON <= length + TOLERANCE].max(initial=whole[0])
        return float(max(fitting, rows[1].ends[rows[1].once]) * MICRON)

    def fit(self, lengths: Floats, sides: Ints, floors: Ints) -> Fitted:
        """On walls of these lengths, sides and numbers of floors."""
        levels = self.levels(int(floors.max(initial=0)))
        special = [floor for floor in sorted(self.grammar.replacements) if floor < len(levels) - 1]
        usual = np.setdiff1d(np.arange(len(levels) - 1), special)
        tables = [(*np.empty((3, 0), np.int64), *np.empty((4, 0)))]
        for listed, floor in [(usual, None), *((np.array([floor]), floor) for floor in special)]:
            for side in range(len(SIDES)):
                walls = np.flatnonzero(sides == side)
                wall, layout, x, width = self._along(self.grammar.side(side, floor), lengths[walls])
                counts = np.searchsorted(listed, floors[walls[wall]])
                piece, storey = expand(np.zeros_like(counts), counts)
                storey = listed[storey]
                tables.append(
                    (
                        walls[wall[piece]],
                        storey,
                        layout[piece],
                        x[piece],
                        levels[storey],
                        width[piece],
                        np.diff(levels)[storey],
                    )
                )
        return self._topped(Fitted(*stacked(*tables)))

    def _topped(self, fitted: Fitted) -> Fitted:
        """With filler over each panel that is lower than its floor, and in order."""
        own = np.where(fitted.layout == FILLER, fitted.height, self.heights[fitted.layout])
        low = np.flatnonzero(own < fitted.height - MICRON)
        above = Fitted(*picked(fitted, low))
        above = above._replace(layout=0 * low + FILLER, z=above.z + own[low], height=above.height - own[low])
        fitted = Fitted(*stacked(fitted._replace(height=own), above))
        return Fitted(*picked(fitted, np.lexsort([fitted.z, fitted.x, fitted.floor, fitted.wall])))

    def _row(self, items: list[Item], length: float) -> _Row:
        """Long enough for a wall of this length."""
        groups = [(number, item) for number, item in enumerate(items) if item.repeats]
        cycle = sum(self.widths[one] for _, item in groups for one in item.panels)
        order = [*enumerate(items), *groups * (int(length / cycle) + 1 if groups else 0)]
        counts = np.array([len(item.panels) for _, item in order])
        layouts = np.array([one for _, item in order for one in item.panels])
        ends = starts_of(np.rint(self.widths[layouts] / MICRON).astype(np.int64))
        whole = np.cumsum(counts)[len(items) - 1 :]
        return _Row(layouts, np.repeat([number for number, _ in order], counts), ends, int(whole[0]), whole)

    def _along(self, items: list[Item], lengths: Floats) -> tuple[Ints, Ints, Floats, Floats]:
        """The wall, layout, place and width of each piece of one floor.

        Whole groups serve if they stretch to the wall. Otherwise the next group gives as many panels as fit.
        """
        row = self._row(items, lengths.max(initial=0))
        counts = np.searchsorted(row.ends, (lengths + TOLERANCE) / MICRON, "right") - 1
        whole = np.append(0, row.whole)[np.searchsorted(row.whole, counts, "right")]
        counts = np.where(row.ends[whole] * MICRON * MOST_STRETCH >= lengths, whole, counts)
        total = row.ends[counts] * MICRON
        stretch = np.minimum(MOST_STRETCH, lengths / np.maximum(total, MICRON))
        margin = np.where(counts > 0, (lengths - total * stretch) / 2, lengths)

        wall, panel = expand(np.zeros_like(counts), counts)
        panel = panel[np.lexsort([panel, row.items[panel], wall])]
        run = starts_of(np.diff(row.ends)[panel])
        x = margin[wall] + (run[:-1] - run[starts_of(counts)[wall]]) * MICRON * stretch[wall]
        left, right = np.flatnonzero(margin > MICRON), np.flatnonzero((margin > MICRON) & (counts > 0))
        pieces = stacked(
            (wall, row.layouts[panel], x, np.diff(run) * MICRON * stretch[wall]),
            (left, 0 * left + FILLER, 0.0 * left, margin[left]),
            (right, 0 * right + FILLER, (lengths - margin)[right], margin[right]),
        )
        return pieces[0], pieces[1], pieces[2], pieces[3]


def bearings_of(outlines: Footprints) -> Floats:
    """(edges,) The way that each wall faces, in radians clockwise from the grid's north."""
    return np.arctan2(outlines.edges[1], -outlines.edges[0])


def sides_of(outlines: Footprints, bearing: Floats | None = None, favoured: np.ndarray | None = None) -> Ints:
    """(edges,) Into SIDES. The front is the outer wall that is `favoured`, or best faces `bearing`, or is longest."""
    starts, sizes, faces = outlines.feature_point_starts, np.diff(outlines.feature_point_starts), bearings_of(outlines)

    def greatest(values: Floats) -> Floats:
        return np.repeat(reduce_groups(np.maximum, values, starts), sizes)

    worth = (outlines.edge_lengths * ~outlines.is_hole[outlines.ring_of_point]).round(2)
    if bearing is not None:
        facing = 2 + np.cos(faces - np.repeat(bearing, sizes)).round(3)
        worth = np.where(worth >= LEAST_FRONT * greatest(worth), facing * 1e9 + worth, 0)
    worth = worth if favoured is None else worth + 1e12 * favoured
    front = np.repeat(first_in_groups(worth == greatest(worth), starts), sizes)
    return np.floor((faces - faces[front]) / (np.pi / 2) + 0.5 + 1e-9).astype(np.int64) % len(SIDES)
