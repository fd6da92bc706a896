"""Straight lines between the ends of whole bridges and tunnels, which may be longer than any block can see."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from scipy import sparse

from citygen.arrays import Floats, Ints, parents_of
from citygen.partition.derived import DerivedTable
from citygen.sources.elevation import HeightSource
from citygen.themes.ground.grading.fitting import solver, squares
from citygen.themes.ground.grading.profiles import Traffic
from citygen.themes.ground.grading.ways import Ways

HELD, LOOSE = 10.0, 1e-8  # how firmly the terrain holds a span's end, and any other point of it


class SpanHeights(NamedTuple):
    """A height for each point of some bridges and tunnels."""

    nodes: Ints  # ascending
    heights: Floats

    def at(self, nodes: Ints) -> Floats:
        """The heights of these nodes, or NaN."""
        at = np.searchsorted(self.nodes, nodes)
        return np.where(np.append(self.nodes, 0)[at] == nodes, np.append(self.heights, np.nan)[at], np.nan)


def settle_spans(tables: Sequence[DerivedTable], terrain: HeightSource, boxes: Floats) -> list[SpanHeights]:
    """For each box (n, 4), the bridges and tunnels among the tables' ways that cross its edge."""
    ways = Ways.from_table(pa.concat_tables(one.filter(one["level"].to_numpy() != 0) for one in _read(tables)))
    if not len(ways.classes):
        return [SpanHeights(np.empty(0, np.int64), np.empty(0))] * len(boxes)
    nodes, one, node, uses = np.unique(ways.nodes, True, True, True)
    row, is_end = parents_of(np.diff(ways.starts)), np.zeros(len(nodes), bool)
    is_walked = np.bincount(node, ways.classes.traffic[row] != Traffic.FOOT) == 0
    for ground in (Ways.from_table(table.filter(table["level"].to_numpy() == 0)) for table in _read(tables)):
        is_end |= np.isin(nodes, ground.take(ground.classes.traffic != Traffic.FOOT).nodes)
        is_end |= np.isin(nodes, ground.nodes) & is_walked
    tips = np.r_[ways.starts[:-1], ways.starts[1:] - 1]
    is_end[node[tips[(uses[node[tips]] == 1) & (ways.classes.level[row[tips]] > 0)]]] = True

    first = np.flatnonzero(row[1:] == row[:-1])
    identity = sparse.eye_array(len(nodes), format="csr")
    lengths = np.maximum(np.hypot(*(ways.points[first + 1] - ways.points[first]).T), 0.1)
    form = squares(identity[node[first + 1]] - identity[node[first]], ways.classes.weight[row[first]] / lengths)
    natural = terrain.heights(*ways.points[one].T)
    pull = np.where(np.isnan(natural), LOOSE**1.5, np.where(is_end, HELD, LOOSE))
    heights = solver(form + sparse.diags_array(pull))(pull * np.nan_to_num(natural)).round(2) + 0.0

    found, bounds = [], ways.boxes
    for box in boxes:
        is_inside = ((bounds[:, :2] > box[:2] + 10) & (bounds[:, 2:] < box[2:] - 10)).all(axis=1)
        own = np.unique(node[(ways.meeting(box) & ~is_inside)[row]])
        found.append(SpanHeights(nodes[own], heights[own]))
    return found


def _read(tables: Sequence[DerivedTable]) -> Iterator[pa.Table]:
    return (table.read() for table in tables)
