"""Where a city's triangles, draw calls, bytes and texture memory go.

One rule covers all that is shared: a row counts in full whatever it uses, and the total counts each thing once.
"""

from collections import defaultdict
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from citygen.analysis.tile_costs import COSTS, Cost, TileCosts
from citygen.dataset.glb_reader import open_glb
from citygen.dataset.manifest import Manifest, Table, Tile, refuse_compressed
from citygen.dataset.tables import read_table
from citygen.errors import InputError, suggest
from citygen.parallel.workers import LocalWorkers

LABELS = {  # the columns that name a row
    "object": ("object",),
    "tile": ("tile", "object"),
    "material": ("material", "object"),
    "building": ("id", "object", "tile"),
}
LOW, ATLASES = "lod_", "(low detail)"  # the second stands for the materials of all the atlases
BATCH = 250  # tiles in one task; fewer are read before another process could start


class Stats(NamedTuple):
    rows: pa.Table  # the costliest first
    total: dict[str, int]


class _MeasuredFile(NamedTuple):
    path: str  # of the tile, or of its low detail
    tile: Tile
    table: Table | None
    is_instanced: bool  # the low detail of instances keeps its materials; any other is baked into atlases


class _Batch(NamedTuple):
    first: str  # its first tile
    total: Cost
    groups: dict[tuple[str, ...], Cost]  # by the values of LABELS
    buildings: pa.Table


def measure(folder: Path, manifest: Manifest, by: str, sort: str = "triangles") -> Stats:
    """The costs, in a row for each object, tile, material or building. Only solid kinds count as buildings.

    A city with low detail has those costs too, in columns that start with LOW.
    """
    for key, value, known in (("by", by, tuple(LABELS)), ("sort", sort, COSTS)):
        if value not in known:
            raise InputError(f'{key}: cannot be "{value}".{suggest(str(value), known, listing="Choose from")}')
    if by == "building":
        refuse_compressed(folder, manifest)
    tables = {table.tile: table for table in manifest.tables}
    files = {
        tile.path: _MeasuredFile(tile.path, tile, tables.get(tile.path), manifest.traits(tile.kind).instanced)
        for tile in manifest.tiles
        if by != "building" or manifest.traits(tile.kind).solid
    }
    rows, total = _measure(folder, manifest, by, list(files.values()))
    if lods := [files[one.tile]._replace(path=one.path) for one in manifest.lods if one.tile in files]:
        low, low_total = _measure(folder, manifest, by, lods)
        low = low.drop_columns("instances").rename_columns({name: LOW + name for name in COSTS if name != "instances"})
        total |= {LOW + name: count for name, count in low_total.items() if LOW + name in low.column_names}
        order = [(key, "ascending") for key in LABELS[by]]
        rows = rows.join(low, list(LABELS[by]), join_type="full outer").sort_by(order)
        rows = pa.table({name: rows[name].fill_null(0) if name in total else rows[name] for name in rows.column_names})
    return Stats(rows.take(np.argsort(-rows[sort].to_numpy(), kind="stable")), total)


def _measure(folder: Path, manifest: Manifest, by: str, tiles: list[_MeasuredFile]) -> Stats:
    tasks = [tiles[start : start + BATCH] for start in range(0, len(tiles), BATCH)]
    with closing(LocalWorkers(None if len(tasks) > 1 else 1)) as workers:
        batches = sorted(workers.map(partial(_measure_batch, folder, by), tasks), key=lambda batch: batch.first)
    total = Cost()
    groups = defaultdict[tuple[str, ...], Cost](Cost, {(name,): Cost() for name in manifest.objects if by == "object"})
    for batch in batches:
        total.add(batch.total)
        for labels, cost in batch.groups.items():
            groups[labels].add(cost)
    listed = [dict(zip(LABELS[by], key, strict=True)) | cost.figures() for key, cost in sorted(groups.items())]
    rows = pa.concat_tables([pa.Table.from_pylist(listed, _schema(by)), *(batch.buildings for batch in batches)])
    return Stats(rows, total.figures())


def _schema(by: str) -> pa.Schema:
    return pa.schema(dict.fromkeys(LABELS[by], pa.string()) | dict.fromkeys(COSTS, pa.int64()))


def _measure_batch(folder: Path, by: str, tiles: list[_MeasuredFile]) -> _Batch:
    total, groups, memory = Cost(), defaultdict[tuple[str, ...], Cost](Cost), dict[str, int]()
    buildings = [_schema(by).empty_table()]
    for path, entry, table, is_instanced in tiles:
        with open_glb(folder, path) as glb:
            tile = TileCosts(glb, memory)
            total.add(whole := tile.whole())
            if by == "building":
                buildings += [_building_rows(folder, table, tile)] if table else []
            elif by == "material":
                for name, cost in tile.materials():
                    groups[name if path == entry.path or is_instanced else ATLASES, entry.object].add(cost)
            else:
                groups[(entry.path, entry.object) if by == "tile" else (entry.object,)].add(whole)
    return _Batch(tiles[0].path, total, groups, pa.concat_tables(buildings).combine_chunks())


def _building_rows(folder: Path, table: Table, tile: TileCosts) -> pa.Table:
    rows = read_table(folder / table.path).select(["id", "feature"])
    rows = rows.drop_null() if rows["feature"].null_count else rows
    features = rows["feature"].to_numpy()
    costs = tile.features(int(features.max(initial=-1)) + 1)
    places = [pa.repeat(pa.scalar(text, pa.string()), len(rows)) for text in (table.object, table.tile)]
    return pa.table([rows["id"], *places, *(costs[name][features] for name in COSTS)], schema=_schema("building"))
