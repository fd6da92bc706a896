"""The table of the points, lines and polygons that the scan had to skip, so that `problems` lists them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pyarrow.compute as pc
import shapely

from citygen.dataset.contents import TileContents
from citygen.partition.cells import SKIPPED, UNPLACED
from citygen.partition.results import Partition
from citygen.partition.spill import read_rows
from citygen.problems import Problems
from citygen.themes.planning import ThemePlan
from citygen.themes.tiling import BuiltCell, CellTask


@dataclass(frozen=True)
class SkippedTask(CellTask):
    """The skipped features of one object. The engine builds this cell itself, which has a table and no tile."""

    def build(self) -> BuiltCell:
        rows = read_rows([self.rows], ["id", "shape", "fault", "wkb"])
        rows = rows.take(pc.sort_indices(rows, [(name, "ascending") for name in ("id", "shape", "fault")]))
        problems = Problems(len(rows))
        problems.places = shapely.bounds(shapely.from_wkb(rows["wkb"]))[:, :2]
        problems.add(np.arange(len(rows)), "skipped", rows["fault"])
        table = self.tiler.table(np.full((len(rows), 4), np.nan), problems, id=rows["id"], shape=rows["shape"])
        return BuiltCell(table, TileContents(self.stem, [], [], False), [0.0] * 3, (0.0,) * 4)


def with_skipped(plan: ThemePlan, partitions: Mapping[str, Partition]) -> ThemePlan:
    """The plan, with a task for each object whose query, of the same name, has skipped features."""
    found = ((tiler, partitions[tiler.name].rows_of(SKIPPED)) for tiler in plan.tilers if tiler.name in partitions)
    added = [SkippedTask(tiler, UNPLACED, rows) for tiler, rows in found if rows.features]
    order = [tiler.name for tiler in plan.tilers]
    return replace(plan, tasks=sorted([*added, *plan.tasks], key=lambda task: order.index(task.tiler.name)))
