"""Between the scan and the cells: each building part finds its outline, and joins that outline's object and cell."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import shapely

from citygen.arrays import Bools, Ints, run_starts
from citygen.config.objects import Object
from citygen.dataset.tables import TAG
from citygen.digests import digest_values
from citygen.hashing import hash_text, mix
from citygen.pipeline.cells import LOOSE, object_of
from citygen.pipeline.extents import PLACE, Extents, Surroundings
from citygen.pipeline.findings import Findings
from citygen.pipeline.recipe import generator
from citygen.pipeline.selection import EXCLUDED_BY_ID, KIND, Kind, count_excluded
from citygen.pipeline.spill import ROW, Tally, read_cells, write_spill
from citygen.problems import Problems
from citygen.sources.crs import Projection
from citygen.sources.repair import load_footprints
from citygen.sources.tags import first_value
from citygen.sources.values import are_selected
from citygen.sources.wkb import read_wkb

ROWS_PER_TASK = 10_000
# The share of a part that must lie in its outline. A building that is tagged as a part too must lie well inside.
LEAST_INSIDE, LEAST_INSIDE_FOR_BOTH = 0.5, 0.8


@dataclass(frozen=True)
class Grouping:
    """What all tasks share."""

    objects: dict[int, Object]  # those that have parts, by number
    kin: dict[int, list[int]]  # for each, those that read the same source
    tags: list[str]
    projections: list[Projection]
    spills: list[Path]
    scratch: Path
    kept: Path | None

    def tasks(self, tally: Tally) -> Iterator["GroupTask"]:
        extents = Extents.of(self.spills)
        loose = extents.take(tally.keys[tally.keys >= LOOSE])
        contents = dict(zip(tally.keys.tolist(), tally.contents.tolist(), strict=True))
        around = [
            [other for other in (key, *near) if object_of(other) in self.kin[object_of(key)]]
            for key, near in zip(loose.keys.tolist(), loose.touching(extents), strict=True)
        ]
        rules = [(number, one.parent_tag, one.underground_tag) for number, one in self.objects.items()]
        starts = run_starts(np.cumsum(tally.features[tally.keys >= LOOSE]) // ROWS_PER_TASK).tolist()
        for cells in map(slice, starts, starts[1:]):
            inputs = [[(key, contents[key]) for key in near] for near in around[cells]]
            name = digest_values(inputs, rules, self.tags, self.projections, generator()) + ".json"
            yield GroupTask(self, loose.keys[cells], Surroundings.of(loose.boxes[cells].tolist(), around[cells]), name)


@dataclass(frozen=True)
class GroupTask:
    grouping: Grouping
    keys: Ints  # of loose rows
    surroundings: Surroundings
    name: str  # of its findings, after all that goes into them


def group(task: GroupTask) -> Findings:
    """Spills the task's rows again, under the keys that they are built with."""
    grouping = task.grouping
    if grouping.kept and (earlier := Findings.load(grouping.kept / task.name)):
        return earlier
    columns = [*ROW, *PLACE, "kind", *(TAG + tag for tag in grouping.tags)]
    rows = read_cells(grouping.spills, task.keys, columns)
    keys, parents = rows.column("key").to_numpy().copy(), np.zeros(len(rows), np.uint64)
    kinds = rows.column("kind").to_numpy()
    marks = kinds & ~KIND
    if others := task.surroundings.read(grouping.spills, columns):
        others = others.filter(_may_hold_parts(others, grouping))
        part, outline = _find_outlines(rows, others, grouping)
        keys[part], parents[part] = (others.column(name).to_numpy()[outline] for name in ("key", "contents"))
        marks[part] = (marks[part] & EXCLUDED_BY_ID) | (others.column("kind").to_numpy()[outline] & ~KIND)
    wanted = marks == 0
    rows, keys, parents, kinds = rows.filter(wanted), keys[wanted] & LOOSE - 1, parents[wanted], kinds[wanted] & KIND

    ids, points = hash_text(rows.column("id")), np.diff(read_wkb(rows.column("wkb")).feature_point_starts)
    found = Findings(excluded=count_excluded(marks))
    contents = mix(rows.column("contents").to_numpy() + parents)
    if len(rows):
        found.add(
            Findings(
                [(grouping.scratch / task.name).with_suffix(".arrow")],
                Tally(keys, np.ones_like(keys), points, contents, ids),
            )
        )
        placed = {name: rows.column(name) for name in columns} | {
            "key": keys,
            "id_hash": ids,
            "parent": parents,
            "kind": kinds,
        }
        write_spill(found.files[0], [pa.record_batch(placed)])
    found.save(grouping.scratch / task.name)
    return found


def _tags_of(rows: pa.RecordBatch, grouping: Grouping) -> dict[str, pa.Array]:
    return {tag: rows.column(TAG + tag) for tag in grouping.tags}


def _objects_of(rows: pa.RecordBatch) -> Ints:
    return object_of(rows.column("key").to_numpy())


def _may_hold_parts(rows: pa.RecordBatch, grouping: Grouping) -> Bools:
    allowed = rows.column("kind").to_numpy() & KIND != Kind.PART
    for number, settings in grouping.objects.items():
        allowed &= ~(
            (_objects_of(rows) == number) & are_selected(settings.underground_tag, _tags_of(rows, grouping), len(rows))
        )
    return allowed


def _find_outlines(parts: pa.RecordBatch, outlines: pa.RecordBatch, grouping: Grouping) -> tuple[Ints, Ints]:
    """The parts that have an outline, and which. One that a part names and overlaps wins, then a building that is no
    part itself, then the one that holds most of it, then the smallest."""
    names, kinds = pa.nulls(len(parts), pa.string()), parts.column("kind").to_numpy() & KIND
    for number, settings in grouping.objects.items():
        own = first_value(_tags_of(parts, grouping), settings.parent_tag, len(parts))
        names = pc.if_else(_objects_of(parts) == number, own, names)
    names = pc.if_else(pc.equal(names, parts.column("id")), None, names)
    names_one = pc.is_in(names, outlines.column("id")).to_numpy(zero_copy_only=False)
    seeking = np.flatnonzero(names_one | np.isin(kinds, [Kind.PART, Kind.BOTH]))
    if not (len(seeking) and len(outlines)):
        return seeking[:0], seeking[:0]

    small, large = (
        load_footprints(
            rows.column("wkb"), grouping.projections, rows.column("projection").to_numpy(), Problems(len(rows))
        ).to_shapely()
        for rows in (parts.take(seeking), outlines)
    )
    part, outline = shapely.STRtree(large).query(small, "intersects")
    area, outline_area = shapely.area(small)[part], shapely.area(large)[outline]
    share = shapely.area(shapely.intersection(small[part], large[outline])) / area
    part, is_both = seeking[part], outlines.column("kind").to_numpy()[outline] & KIND == Kind.BOTH
    fits = np.where(
        kinds[part] == Kind.BOTH,
        (share >= LEAST_INSIDE_FOR_BOTH) & (~is_both | (outline_area > area + 0.01)),
        (share >= LEAST_INSIDE) & (kinds[part] == Kind.PART),
    )
    is_named = (
        pc.equal(names.take(part), outlines.column("id").take(outline)).fill_null(False).to_numpy(zero_copy_only=False)
    )
    fits |= is_named & (share > 0.01)
    kin = [number * 2**16 + other for number, others in grouping.kin.items() for other in others]
    fits &= np.isin(_objects_of(parts)[part] * 2**16 + _objects_of(outlines)[outline], kin)
    size = np.round(np.where(is_both, -outline_area, outline_area), 2)  # of nested parts, the outermost is the outline
    order = np.lexsort(
        [outlines.column("contents").to_numpy()[outline], size, -np.round(share, 1), is_both, ~is_named, part]
    )
    order = order[fits[order]]
    best = order[np.unique(part[order], return_index=True)[1]]
    return part[best], outline[best]
