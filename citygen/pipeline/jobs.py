"""The second pass: read some cells back from the spill, build them, and stage the files that differ."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from citygen.arrays import keep_freed_memory
from citygen.digests import digest_buffers
from citygen.errors import InputError
from citygen.export.glb import TooLargeError
from citygen.export.tables import TAG, write_table
from citygen.pipeline.cells import cell_of
from citygen.pipeline.construction import BuiltCell, build_cells
from citygen.pipeline.differences import Edit, edits_between, old_rows
from citygen.pipeline.folder import RECEIPTS, write_file, write_whole
from citygen.pipeline.manifest import File, Table, Tile
from citygen.pipeline.recipe import Recipe
from citygen.pipeline.spill import read_cells

BATCH_POINTS = 34_000  # cells are built together up to this size, which keeps arrays in the cache


@dataclass(frozen=True)
class Order:
    """One cell that the source calls for."""

    key: int
    object: str
    stem: str
    inputs: str
    members: str
    features: int
    points: int
    repeated_ids: list[int]

    @property
    def table_path(self) -> str:
        return f"tables/{self.stem}.arrow"

    @property
    def tile_path(self) -> str:
        return f"tiles/{self.stem}.glb"


@dataclass(frozen=True)
class Outcome:
    """A cell's files, and the run that staged those that differ from the folder's."""

    table: Table
    tile: Tile | None
    run: str = ""
    edits: list[Edit] = field(default_factory=list)

    @property
    def files(self) -> list[File]:
        return [self.tile, self.table] if self.tile else [self.table]


@dataclass(frozen=True)
class Job:
    recipe: Recipe
    orders: list[Order]  # in key order
    spills: list[Path]
    standing: dict[str, str]  # the digest of each of their files that need not be written again
    run: Path | None  # where to stage; None for a dry run
    compare_with: Path | None  # the folder, if edits are wanted


def run_job(job: Job) -> list[Outcome]:
    keep_freed_memory()
    columns = ["id", "shape", "contents", "projection", "wkb", *(TAG + tag for tag in job.recipe.tags)]
    rows = read_cells(job.spills, np.array([order.key for order in job.orders]), columns)
    outcomes: list[Outcome] = []
    for orders in in_groups(job.orders, BATCH_POINTS):
        count = sum(order.features for order in orders)
        batch, rows = rows[:count], rows[count:]
        repeated = np.array([name for order in orders for name in order.repeated_ids], np.uint64)
        try:
            cells = build_cells(batch, repeated, job.recipe)
            done = [_stage(order, cell, job) for order, cell in zip(orders, cells, strict=True)]
        except TooLargeError as error:
            raise too_large(max(orders, key=lambda order: order.points), error.args[0], job.recipe) from None
        if job.run:  # the receipt lets a later build take over what this one had finished
            receipt = [{"table": vars(one.table), "tile": one.tile and vars(one.tile)} for one in done]
            write_whole(job.run / RECEIPTS / f"{orders[0].key}.json", json.dumps(receipt).encode())
        outcomes += done
    return outcomes


def in_groups(orders: list[Order], points: int) -> Iterator[list[Order]]:
    """Consecutive orders that together have about this many points."""
    group: list[Order] = []
    total = 0
    for order in orders:
        if group and total + order.points > points:
            yield group
            group, total = [], 0
        group.append(order)
        total += order.points
    if group:
        yield group


def too_large(order: Order, size: int, recipe: Recipe) -> InputError:
    length = recipe.settings.split_length
    smaller = max(10, length / 2 / (size / 2**32) ** 0.5) if length else 1000
    return InputError(
        f"{order.tile_path}: its {order.features:,} buildings come to over 4 GiB, which a GLB cannot hold. "
        f'Give "{recipe.name}" a split_length of {min(1000, smaller):.0f} or less.'
    )


def _stage(order: Order, cell: BuiltCell, job: Job) -> Outcome:
    def store(path: str, buffers: list[Any]) -> dict[str, Any]:
        size, digest = digest_buffers(buffers)
        if job.run and job.standing.get(path) != digest:
            write_file(job.run / path, buffers)
        return {"object": order.object, "path": path, "bytes": size, "digest": digest, "cell": cell_of(order.key)}

    tile = None
    if cell.glb:
        tile = Tile(
            **store(order.tile_path, cell.glb), bounds=cell.bounds, buildings=cell.buildings, triangles=cell.triangles
        )
    table = Table(
        **store(order.table_path, [write_table(cell.rows)]),
        tile=tile.path if tile else None,
        inputs=order.inputs,
        members=order.members,
        features=order.features,
        repaired=cell.repaired,
        defaulted=cell.defaulted,
        skipped=cell.skipped,
        bases=cell.bases,
    )
    edits = []
    if job.compare_with and job.standing.get(table.path) != table.digest:
        old = old_rows(job.compare_with / table.path)
        edits = edits_between(old, pa.table(cell.rows))
    return Outcome(table, tile, job.run.name if job.run else "", edits)
