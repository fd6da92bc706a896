"""Laying a grammar's panels along walls and up floors."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from citygen.arrays import Floats, Ints, expand, first_in_groups, reduce_groups, stacked, starts_of, take_rows
from citygen.facades.panels.grammar import SIDES, Grammar, GrammarItem
from citygen.facades.panels.schema import Panels
from citygen.geometry.footprints import Footprints

MAX_STRETCH = 1.1
TOLERANCE = 0.02  # metres by which panels may be too wide for a wall or too tall for a building
MICRON = 1e-6  # widths add up in whole ones, which no other wall's can disturb
FILLER = -1  # in place of a layout
MIN_FRONT = 0.25  # the share of the longest edge that one must have, to be the front for a bearing


class FittedPanels(NamedTuple):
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
class PanelFitter:
    """Lays out the panels of one design. Lengths are in metres."""

    settings: Panels
    grammar: Grammar

    @cached_property
    def widths(self) -> Floats:
        return np.array([layout.width for layout in self.settings.layouts])

    @cached_property
    def heights(self) -> Floats:
        return np.array([layout.height for layout in self.settings.layouts])

    def floor_height(self, floor: int | None) -> float:
        """The height of the tallest panel on a floor. None stands for any floor without replacements."""
        items = (item for side in range(len(SIDES)) for item in self.grammar.side(side, floor))
        return max(self.heights[layout] for item in items for layout in item.panels)

    def levels(self, floors: int) -> Floats:
        """(floors + 1,) The height of each floor above the ground, and of the attic."""
        heights = np.full(floors, self.floor_height(None))
        for floor in (floor for floor in self.grammar.replacements if floor < floors):
            heights[floor] = self.floor_height(floor)
        return self.settings.basement + np.append(0, np.cumsum(heights))

    def floors_in(self, height: Floats) -> Ints:
        """How many whole floors fit under each height above the ground."""
        most = int(np.max(height, initial=0) / self.heights.min()) + 1
        return np.maximum(0, np.searchsorted(self.levels(most), height + TOLERANCE, "right") - 1)

    def snap(self, side: int, length: float) -> float:
        """The length nearest below `length` that whole groups make on a side, with at least one of each group.

        The result is also long enough for each item of the opposite side once.
        """
        rows = [self._row(self.grammar.side(number), length) for number in (side, side + 2)]
        whole = rows[0].ends[rows[0].whole]
        fitting = whole[whole * MICRON <= length + TOLERANCE].max(initial=whole[0])
        return float(max(fitting, rows[1].ends[rows[1].once]) * MICRON)

    def fit(self, lengths: Floats, sides: Ints, floors: Ints) -> FittedPanels:
        """The panels and filler for some walls. All three arrays are (walls,), and `sides` index SIDES."""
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
                indices = walls[wall[piece]], storey, layout[piece]
                tables.append((*indices, x[piece], levels[storey], width[piece], np.diff(levels)[storey]))
        return self._with_top_filler(FittedPanels(*stacked(*tables)))

    def _with_top_filler(self, fitted: FittedPanels) -> FittedPanels:
        """Adds filler over each panel that is lower than its floor, and sorts by wall, floor and position."""
        own = np.where(fitted.layout == FILLER, fitted.height, self.heights[fitted.layout])
        low = np.flatnonzero(own < fitted.height - MICRON)
        above = FittedPanels(*take_rows(fitted, low))
        above = above._replace(layout=0 * low + FILLER, z=above.z + own[low], height=above.height - own[low])
        fitted = FittedPanels(*stacked(fitted._replace(height=own), above))
        return FittedPanels(*take_rows(fitted, np.lexsort([fitted.z, fitted.x, fitted.floor, fitted.wall])))

    def _row(self, items: list[GrammarItem], length: float) -> _Row:
        """A side's panels, with its groups repeated often enough for a wall of this length."""
        groups = [(number, item) for number, item in enumerate(items) if item.repeats]
        cycle = sum(self.widths[one] for _, item in groups for one in item.panels)
        order = [*enumerate(items), *groups * (int(length / cycle) + 1 if groups else 0)]
        counts = np.array([len(item.panels) for _, item in order])
        layouts = np.array([one for _, item in order for one in item.panels])
        ends = starts_of(np.rint(self.widths[layouts] / MICRON).astype(np.int64))
        whole = np.cumsum(counts)[len(items) - 1 :]
        return _Row(layouts, np.repeat([number for number, _ in order], counts), ends, int(whole[0]), whole)

    def _along(self, items: list[GrammarItem], lengths: Floats) -> list[np.ndarray]:
        """The wall, layout, x and width of each panel or filler on one floor.

        Only whole groups are used if they can stretch to the wall's length. Otherwise the next group adds as many
        panels as fit. Filler takes what is left, at both ends.
        """
        row = self._row(items, lengths.max(initial=0))
        counts = np.searchsorted(row.ends, (lengths + TOLERANCE) / MICRON, "right") - 1
        whole = np.append(0, row.whole)[np.searchsorted(row.whole, counts, "right")]
        counts = np.where(row.ends[whole] * MICRON * MAX_STRETCH >= lengths, whole, counts)
        total = row.ends[counts] * MICRON
        stretch = np.minimum(MAX_STRETCH, lengths / np.maximum(total, MICRON))
        margin = np.where(counts > 0, (lengths - total * stretch) / 2, lengths)

        wall, panel = expand(np.zeros_like(counts), counts)
        panel = panel[np.lexsort([panel, row.items[panel], wall])]
        run = starts_of(np.diff(row.ends)[panel])
        x = margin[wall] + (run[:-1] - run[starts_of(counts)[wall]]) * MICRON * stretch[wall]
        left, right = np.flatnonzero(margin > MICRON), np.flatnonzero((margin > MICRON) & (counts > 0))
        return stacked(
            (wall, row.layouts[panel], x, np.diff(run) * MICRON * stretch[wall]),
            (left, 0 * left + FILLER, 0.0 * left, margin[left]),
            (right, 0 * right + FILLER, (lengths - margin)[right], margin[right]),
        )


def bearings_of(outlines: Footprints) -> Floats:
    """(edges,) The direction that each wall faces, in radians clockwise from grid north."""
    return np.arctan2(outlines.edges[1], -outlines.edges[0])


def sides_of(outlines: Footprints, bearing: Floats | None = None, favoured: np.ndarray | None = None) -> Ints:
    """(edges,) Each wall's index into SIDES, by its angle to its building's front.

    The front is a `favoured` (edges,) wall, or else the outer wall that best faces `bearing` (buildings,) in
    radians, or else the longest outer wall.
    """
    starts, sizes, faces = outlines.feature_point_starts, np.diff(outlines.feature_point_starts), bearings_of(outlines)

    def greatest(values: Floats) -> Floats:
        return np.repeat(reduce_groups(np.maximum, values, starts), sizes)

    score = (outlines.edge_lengths * ~outlines.is_hole[outlines.ring_of_point]).round(2)
    if bearing is not None:
        facing = 2 + np.cos(faces - np.repeat(bearing, sizes)).round(3)
        score = np.where(score >= MIN_FRONT * greatest(score), facing * 1e9 + score, 0)
    score = score if favoured is None else score + 1e12 * favoured
    front = np.repeat(first_in_groups(score == greatest(score), starts), sizes)
    return np.floor((faces - faces[front]) / (np.pi / 2) + 0.5 + 1e-9).astype(np.int64) % len(SIDES)
