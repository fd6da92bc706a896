"""The second pass: read some cells back from the spill, build them, and stage the files that differ."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pyarrow as pa

from citygen.arrays import Ints, keep_freed_memory
from citygen.config.shaping import Override
from citygen.digests import digest_buffers
from citygen.errors import InputError
from citygen.geometry.covers import Volumes
from citygen.massing.places import NO_LANDMARKS, Landmarks
from citygen.pipeline.cells import cell_of, object_of
from citygen.pipeline.construction import BuiltCell, Context, build_cells
from citygen.pipeline.differences import Edit, edits_between, old_rows
from citygen.pipeline.extents import Surroundings
from citygen.pipeline.features import Names, read_features
from citygen.pipeline.folder import RECEIPTS, write_file, write_whole
from citygen.pipeline.manifest import POSTFIXES, Companion, CompanionKind, File, Table, Tile
from citygen.pipeline.recipe import Recipe
from citygen.pipeline.spill import ROW, read_cells
from citygen.storage.glb import MOST_BYTES, TooLargeError, write_glb
from citygen.storage.tables import TAG, write_table

if TYPE_CHECKING:
    from citygen.pipeline.scenery.recipe import Scenery

BATCH_POINTS = 34_000  # cells are built together up to this size, which keeps arrays in the cache
MODELLED_COST = 4  # how much smaller a batch with rulesets is
SAMPLE_ROWS = 40


@dataclass(frozen=True)
class Order:
    """One cell that the source calls for."""

    key: int
    object: str
    stem: str
    inputs: str
    members: str = ""
    features: int = 0
    points: int = 0  # which stand for the work that it takes
    repeated_ids: list[int] = field(default_factory=list)
    overrides: dict[str, Override] = field(default_factory=dict)
    box: list[float] | None = None  # how far its features reach, if they look for neighbours
    around: list[int] = field(default_factory=list)  # the keys of the other cells within that reach
    landmarks: Landmarks = NO_LANDMARKS

    @property
    def table_path(self) -> str:
        return f"tables/{self.stem}.arrow"

    @property
    def tile_path(self) -> str:
        return f"tiles/{self.stem}.glb"

    def companion_path(self, kind: CompanionKind) -> str:
        return f"tiles/{self.stem}{POSTFIXES[kind]}.glb"

    @property
    def paths(self) -> list[str]:
        """Of all the files that it may have."""
        return [self.tile_path, self.table_path, *map(self.companion_path, POSTFIXES)]


@dataclass(frozen=True)
class Outcome:
    """A cell's files, and the run that staged those that differ from the folder's."""

    table: Table
    tile: Tile | None
    companions: list[Companion] = field(default_factory=list)
    run: str = ""
    edits: list[Edit] = field(default_factory=list)

    @property
    def files(self) -> list[File]:
        return [self.tile, *self.companions, self.table] if self.tile else [self.table]

    @property
    def receipt(self) -> dict[str, Any]:
        companions = list(map(vars, self.companions))
        return {"table": vars(self.table), "tile": self.tile and vars(self.tile), "companions": companions}


@dataclass(frozen=True)
class Job:
    recipe: "Recipe | Scenery"
    orders: list[Order]  # in key order
    near: list[Order]  # the cells that they reach
    others: dict[int, Recipe]  # of those cells' objects, by number
    spills: list[Path]
    standing: dict[str, str]  # the digest of each of their files that need not be written again
    run: Path | None  # where to stage; None for a dry run
    compare_with: Path | None  # the folder, if edits are wanted


def run_job(job: Job) -> list[Outcome]:
    keep_freed_memory()
    outcomes: list[Outcome] = []
    for orders, cells in _batches(job, _neighbours(job)):
        try:
            done = [_stage(order, cell, job) for order, cell in zip(orders, cells, strict=True)]
        except TooLargeError as error:
            raise too_large(max(orders, key=lambda order: order.points), error.args[0], job.recipe) from None
        if job.run:  # the receipt lets a later build take over what this one had finished
            receipt = [one.receipt for one in done]
            write_whole(job.run / RECEIPTS / f"{orders[0].key}.json", json.dumps(receipt).encode())
        outcomes += done
    return outcomes


def _batches(job: Job, neighbours: "_Neighbours | None") -> Iterator[tuple[list[Order], Iterable[BuiltCell]]]:
    recipe = job.recipe
    if not isinstance(recipe, Recipe):
        near = neighbours or _Neighbours(Volumes.none(), np.empty(0, np.int64))
        yield from (([order], [recipe.build(order, near.of([order]).outlines)]) for order in job.orders)
        return
    rows = read_cells(job.spills, np.array([order.key for order in job.orders]), _columns(recipe, job))
    for orders in in_groups(job.orders, BATCH_POINTS // (MODELLED_COST if recipe.catalogue.facades else 1)):
        count = sum(order.features for order in orders)
        batch, rows = rows[:count], rows[count:]
        yield orders, build_cells(batch, _context(orders, neighbours and neighbours.of(orders)), recipe)


def sample_size(recipe: Recipe, job: Job) -> tuple[int, int]:
    """The bytes that some features of the job's largest cell come to, as if they stood alone, and their number."""
    order = max(job.orders, key=lambda order: order.features)
    rows = read_cells(job.spills, np.array([order.key]), _columns(recipe, job))
    rows = rows.take(np.argsort(rows.column("contents").to_numpy())[:SAMPLE_ROWS])
    [cell] = build_cells(rows, _context([order], Volumes.none()), recipe)
    return cell.contents.size, len(rows)


def _context(orders: list[Order], neighbours: Volumes | None) -> Context:
    return Context(_names(orders), neighbours, Landmarks.join([order.landmarks for order in orders]))


def _columns(recipe: Recipe, job: Job) -> list[str]:
    has_neighbours = any(order.box for order in job.orders)
    more = [*(["reach"] if has_neighbours else []), *(["kind", "parent"] if recipe.settings._has_parts else [])]
    return [*ROW, *more, *(TAG + tag for tag in recipe.tags)]


def _names(orders: list[Order]) -> Names:
    repeated = np.array([name for order in orders for name in order.repeated_ids], np.uint64)
    return Names(repeated, {name: override for order in orders for name, override in order.overrides.items()})


class _Neighbours(NamedTuple):
    """The buildings that stand near the borders of a job's cells, with the key of each."""

    volumes: Volumes
    keys: Ints

    def of(self, orders: list[Order]) -> Volumes:
        """Those that these cells reach, and do not hold themselves."""
        reached = {key for order in orders for key in order.around} - {order.key for order in orders}
        return self.volumes.take(np.flatnonzero(np.isin(self.keys, list(reached))))


def _neighbours(job: Job) -> _Neighbours | None:
    if not (seeking := [order for order in job.orders if order.box]):
        return None
    volumes, keys = Volumes.none(), [np.empty(0, np.int64)]
    for number, recipe in job.others.items():
        around = [[key for key in order.around if object_of(key) == number] for order in seeking]
        surroundings = Surroundings.of([order.box or [] for order in seeking], around)
        if rows := surroundings.read(job.spills, _columns(recipe, job)):
            features = read_features(rows, _names(job.near), recipe)
            volumes = volumes.joined(features.volumes(recipe))
            keys.append(features.rows.column("key").to_numpy()[features.built])
    return _Neighbours(volumes, np.concatenate(keys))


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


def too_large(order: Order, size: int, recipe: "Recipe | Scenery") -> InputError:
    length = recipe.split_length
    smaller = max(10, length / 2 / (size / 2**32) ** 0.5) if length else 1000
    return InputError(
        f"{order.tile_path}: its {recipe.kind} come to over 4 GiB, which a GLB cannot hold. "
        f'Give "{recipe.name}" a split_length of {min(1000, smaller):.0f} or less.'
    )


def _stage(order: Order, cell: BuiltCell, job: Job) -> Outcome:
    def store(path: str, buffers: list[Any]) -> dict[str, Any]:
        size, digest = digest_buffers(buffers)
        if job.run and job.standing.get(path) != digest:
            write_file(job.run / path, buffers)
        return {"object": order.object, "path": path, "bytes": size, "digest": digest}

    tile, companions, place = None, [], cell_of(order.key)
    recipe = job.recipe
    if triangles := cell.contents.triangles:
        if cell.contents.copies and cell.contents.size > MOST_BYTES:
            raise TooLargeError(cell.contents.size)
        glb = write_glb(order.stem, cell.translation, cell.contents.nodes(), recipe.wardrobe)
        tile = Tile(
            **store(order.tile_path, glb),
            cell=place,
            bounds=cell.bounds,
            buildings=cell.features * (recipe.kind == "buildings"),
            triangles=triangles,
            kind=recipe.kind,
            trees=cell.features * (recipe.kind == "trees"),
        )
        for kind, make in cell.companions.items():
            if (scene := make()).nodes:
                stored = store(order.companion_path(kind), scene.to_glb(recipe.wardrobe))
                texel = (scene.nodes[0].extras or {}).get("texel")
                companions.append(
                    Companion(**stored, kind=kind, tile=tile.path, triangles=scene.triangles, texel=texel)
                )
    table = Table(
        **store(order.table_path, [write_table(cell.rows)]),
        cell=place,
        tile=tile.path if tile else None,
        inputs=order.inputs,
        members=order.members,
        features=len(cell.rows) - cell.parts,
        parts=cell.parts,
        skipped_parts=cell.skipped_parts,
        repaired=cell.repaired,
        defaulted=cell.defaulted,
        skipped=cell.skipped,
        bases=cell.bases,
        rulesets=list(cell.rulesets),
        attached=cell.attached,
        kind=recipe.kind,
    )
    edits = []
    if job.compare_with and job.standing.get(table.path) != table.digest:
        old = old_rows(job.compare_with / table.path)
        edits = edits_between(
            old, pa.table(cell.rows), decided=not isinstance(recipe, Recipe) or bool(recipe.dem or recipe.overriding)
        )
    return Outcome(table, tile, companions, job.run.name if job.run else "", edits)
