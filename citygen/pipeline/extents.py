"""How far each cell's features reach, and so which cells and rows lie near which.

A spill's row knows its place only roughly, as a square that surely holds it. That is enough to hand a cell all its
neighbours, and a few more.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import shapely

from citygen.arrays import Bools, Floats, Ints, equal_pairs, reduce_groups, run_starts, stacked
from citygen.geometry.covers import AGAINST
from citygen.pipeline.spill import each_spill, read_cells

PLACE = ["east", "north", "reach"]  # columns: the square's middle, and half its side
VAST = 1500.0  # a feature that reaches further is a slip, and would make a whole city one cell's neighbours


class Extents(NamedTuple):
    keys: Ints  # (cells,) ascending
    boxes: Floats  # (cells, 4) NaN for a cell with nothing in reach

    @classmethod
    def of(cls, spills: Sequence[Path], most: float = VAST) -> "Extents":
        found = cls(np.empty(0, np.int64), np.empty((0, 4)))
        pieces = [cls(rows.column("key").to_numpy(), boxes_of(rows, most))._merged() for rows in each_spill(spills)]
        keys, boxes = stacked(found, *pieces)
        order = np.argsort(keys)
        return cls(keys[order], boxes[order])._merged()

    def _merged(self) -> "Extents":
        starts = run_starts(self.keys) if len(self.keys) else np.zeros(1, np.int64)
        sides = [reduce_groups(np.fmin, self.boxes[:, :2], starts), reduce_groups(np.fmax, self.boxes[:, 2:], starts)]
        return Extents(self.keys[starts[:-1]], np.hstack(sides))

    def take(self, keys: Ints | list[int]) -> "Extents":
        return Extents(np.asarray(keys, np.int64), self.boxes[np.searchsorted(self.keys, keys)])

    def touching(self, others: "Extents") -> list[list[int]]:
        """For each cell, the keys of the other cells that it reaches, in order."""
        one, other = shapely.STRtree(shapely.box(*others.boxes.T)).query(shapely.box(*self.boxes.T))
        found: list[list[int]] = [[] for _ in self.keys]
        for cell, key in sorted(zip(one.tolist(), others.keys[other].tolist(), strict=True)):
            if key != self.keys[cell]:
                found[cell].append(key)
        return found


class Surroundings(NamedTuple):
    """What some cells need of others. Both arrays have a row for each pair of a cell and one that it reaches."""

    keys: Ints  # of the one that is reached
    boxes: Floats  # of the one that reaches

    @classmethod
    def of(cls, boxes: Sequence[Sequence[float]], around: Sequence[Sequence[int]]) -> "Surroundings":
        keys = np.array([key for listed in around for key in listed], np.int64)
        return cls(keys, np.repeat(np.reshape(boxes, (-1, 4)), [len(listed) for listed in around], axis=0))

    def read(self, spills: Sequence[Path], columns: list[str]) -> pa.RecordBatch | None:
        """The rows in reach, each with the rest of its group, in key order."""
        if not len(self.keys):
            return None
        places = read_cells(spills, np.unique(self.keys), [*PLACE, "contents", "parent"])
        keys, boxes = places.column("key").to_numpy(), boxes_of(places)
        pair, row = equal_pairs(keys, self.keys)
        for axis in (0, 1):
            near = (boxes[:, axis][row] <= self.boxes[:, axis + 2][pair]) & (
                boxes[:, axis + 2][row] >= self.boxes[:, axis][pair]
            )
            pair, row = pair[near], row[near]
        contents = places.column("contents").to_numpy()
        groups = places.column("parent").fill_null(0).to_numpy()
        groups = np.where(groups == 0, contents, groups)
        wanted = np.isin(groups, groups[row])
        return read_cells(spills, np.unique(keys[wanted]), columns, contents[wanted]) if len(row) else None


def boxes_of(rows: pa.RecordBatch, most: float = VAST) -> Floats:
    """(rows, 4) NaN for those that have no place, or reach further than `most`."""
    east, north, reach = (rows.column(name).to_numpy() for name in PLACE)
    reach = np.where(reach <= most, reach + AGAINST, np.nan)
    return np.stack([east - reach, north - reach, east + reach, north + reach], axis=1)


def are_in_reach(rows: pa.RecordBatch) -> Bools:
    return rows.column("reach").to_numpy() <= VAST
