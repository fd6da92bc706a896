"""The step of a plan that surveys one cell of buildings."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pyarrow as pa

from citygen.arrays import run_starts, starts_of, widened
from citygen.partition.derived import DerivedTable
from citygen.partition.extents import Extents
from citygen.partition.spill import CellRows, read_rows
from citygen.problems import Problems
from citygen.sources.crs import Projection
from citygen.sources.elevation import HeightSource
from citygen.sources.elevation.surface import SurfaceSource
from citygen.sources.repair import load_footprints
from citygen.themes.buildings.selection import FOOTPRINTS
from citygen.themes.buildings.survey.columns import COLUMNS
from citygen.themes.buildings.tiler_base import BuildingTilerBase
from citygen.themes.planning import Handle, PlanContext
from citygen.themes.tiling import CellTask

SAMPLES_AT_ONCE = 100_000  # roughly; each takes about 2 kB while it is fitted
LEAST_COST = 200  # samples that a footprint counts for, however few it has


@dataclass(frozen=True)
class SurveyStep:
    """Measures every footprint of a cell, whatever its tags say."""

    rows: CellRows
    projections: list[Projection]
    has_parts: bool
    surface: Handle[SurfaceSource]
    ground: Handle[HeightSource]

    def run(self) -> pa.Table:
        from citygen.themes.buildings.survey.measuring import measure
        from citygen.themes.buildings.survey.sampling import gather_samples

        rows = read_rows([self.rows], ["contents", "projection", "wkb", *["parent"] * self.has_parts])
        rows = rows.take(np.unique(rows["contents"].to_numpy(), return_index=True)[1])
        footprints = load_footprints(rows["wkb"], self.projections, rows["projection"].to_numpy(), Problems(len(rows)))
        built = np.flatnonzero(footprints.polygon_counts)
        footprints, contents = footprints.take(built), rows["contents"].to_numpy()[built]
        parents = rows["parent"].to_numpy()[built] if self.has_parts else contents
        surface, tables = self.surface.value, [COLUMNS.empty_table()]
        samples = gather_samples(footprints.to_shapely(), np.where(parents == 0, contents, parents), surface)
        counts = np.bincount(samples.owner, minlength=len(built))
        starts, batch = starts_of(counts), np.cumsum(np.maximum(counts, LEAST_COST)) // SAMPLES_AT_ONCE
        for first, end in pairwise(run_starts(batch)):
            own = samples.take(np.arange(starts[first], starts[end]))
            own = own._replace(owner=own.owner - first)
            tables.append(measure(footprints.take(np.arange(first, end)), own, self.ground.value, surface.spacing))
        return pa.concat_tables(tables).append_column("contents", pa.array(contents))


def survey_tables(context: PlanContext, tasks: list[CellTask]) -> dict[int, DerivedTable]:
    """The survey of each cell whose object uses lidar, by the cell's key; none if the config has no surface."""
    if not context.surface:
        return {}
    wanted = {
        task.key: (task, task.tiler)
        for task in tasks
        if isinstance(task.tiler, BuildingTilerBase) and task.tiler.settings.lidar and task.payload.ground
    }
    keys, boxes = Extents.of(context.partitions[FOOTPRINTS].spills).take(list(wanted))
    steps, boxes = {}, widened(boxes, 1.0)  # samples are thinned in squares that reach past an outline
    for key, surface in zip(keys.tolist(), context.heights_under(boxes, context.surface), strict=True):
        task, tiler = wanted[key]
        assert surface
        steps[key] = SurveyStep(task.rows, tiler.projections, tiler.settings._has_parts, surface, task.payload.ground)
    tables = context.derive(steps, "Measuring buildings")
    if fault := _fault_of_all(tables.values()):
        context.warnings.append(
            f"{context.surface.where}: no building can be measured. For most, {fault}. "
            "If it is meant only for the ground, set `lidar: false` on the objects."
        )
    return tables


def _fault_of_all(tables: Iterable[DerivedTable]) -> str | None:
    """The commonest reason why a footprint is not measured, if none at all is."""
    faults = Counter[str]()
    for column in (table.read()["lidar:fault"] for table in tables):
        if column.null_count:
            return None
        faults.update({one["values"]: one["counts"] for one in column.value_counts().to_pylist()})
    return max(sorted(faults), key=faults.__getitem__, default=None)
