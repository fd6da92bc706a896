"""The second pass: read some cells back from the spill, build them, and stage the files that differ."""

import json
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from citygen.arrays import keep_freed_memory
from citygen.dataset.files import write_file, write_whole
from citygen.dataset.folder import RECEIPTS
from citygen.dataset.glb import MOST_BYTES, TooLargeError, write_glb
from citygen.dataset.manifest import Table, Tile, TileSidecar
from citygen.dataset.tables import write_table
from citygen.digests import digest_buffers
from citygen.errors import InputError
from citygen.geometry.covers import Volumes
from citygen.pipeline.cells import cell_of
from citygen.pipeline.construction import BuiltCell, Context, build_cells
from citygen.pipeline.differences import edits_between, old_rows
from citygen.pipeline.neighbours import Neighbours, columns_for, find_neighbours, names_in
from citygen.pipeline.recipe import Recipe
from citygen.pipeline.spill import read_cells
from citygen.pipeline.tasks import Job, Order, Outcome, in_groups
from citygen.themes.buildings.massing.places import OverlayFeatures

if TYPE_CHECKING:
    from citygen.pipeline.scenery.recipe import Scenery

BATCH_POINTS = 34_000  # cells are built together up to this size, which keeps arrays in the cache
MODELLED_COST = 4  # how much smaller a batch with rulesets is
SAMPLE_ROWS = 40


def run_job(job: Job) -> list[Outcome]:
    keep_freed_memory()
    outcomes: list[Outcome] = []
    for orders, cells in _batches(job, find_neighbours(job)):
        try:
            done = [_stage(order, cell, job) for order, cell in zip(orders, cells, strict=True)]
        except TooLargeError as error:
            raise too_large(max(orders, key=lambda order: order.points), error.args[0], job.recipe) from None
        if job.run:  # the receipt lets a later build take over what this one had finished
            receipt = [one.receipt for one in done]
            write_whole(job.run / RECEIPTS / f"{orders[0].key}.json", json.dumps(receipt).encode())
        outcomes += done
    return outcomes


def _batches(job: Job, neighbours: Neighbours | None) -> Iterator[tuple[list[Order], Iterable[BuiltCell]]]:
    recipe = job.recipe
    if not isinstance(recipe, Recipe):
        near = neighbours or Neighbours(Volumes.none(), np.empty(0, np.int64))
        yield from (([order], [recipe.build(order, near.of([order]).outlines)]) for order in job.orders)
        return
    rows = read_cells(job.spills, np.array([order.key for order in job.orders]), columns_for(recipe, job))
    for orders in in_groups(job.orders, BATCH_POINTS // (MODELLED_COST if recipe.catalogue.facades else 1)):
        count = sum(order.features for order in orders)
        batch, rows = rows[:count], rows[count:]
        yield orders, build_cells(batch, _context(orders, neighbours and neighbours.of(orders)), recipe)


def sample_size(recipe: Recipe, job: Job) -> tuple[int, int]:
    """The bytes that some features of the job's largest cell come to, as if they stood alone, and their number."""
    order = max(job.orders, key=lambda order: order.features)
    rows = read_cells(job.spills, np.array([order.key]), columns_for(recipe, job))
    rows = rows.take(np.argsort(rows.column("contents").to_numpy())[:SAMPLE_ROWS])
    [cell] = build_cells(rows, _context([order], Volumes.none()), recipe)
    return cell.contents.size, len(rows)


def _context(orders: list[Order], neighbours: Volumes | None) -> Context:
    return Context(names_in(orders), neighbours, OverlayFeatures.join([order.landmarks for order in orders]))


def too_large(order: Order, size: int, recipe: "Recipe | Scenery") -> InputError:
    length = recipe.split_length
    what = f"its {order.features:,} buildings come to" if order.features else "it comes to"
    smaller = max(10, length / 2 / (size / 2**32) ** 0.5) if length else 1000
    return InputError(
        f"{order.tile_path}: {what} over 4 GiB, which a GLB cannot hold. "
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
        glb = write_glb(order.stem, cell.translation, cell.contents.nodes(), recipe.material_set)
        tile = Tile(
            **store(order.tile_path, glb),
            cell=place,
            bounds=cell.bounds,
            features=cell.features,
            triangles=triangles,
            kind=recipe.kind,
        )
        for kind, make in cell.companions.items():
            if (scene := make()).nodes:
                stored = store(order.companion_path(kind), scene.to_glb(recipe.material_set))
                texel = (scene.nodes[0].extras or {}).get("texel")
                companions.append(
                    TileSidecar(**stored, kind=kind, tile=tile.path, triangles=scene.triangles, texel=texel)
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
    if job.compare_with and recipe.kind != "terrain" and job.standing.get(table.path) != table.digest:
        old = old_rows(job.compare_with / table.path)
        edits = edits_between(
            old, pa.table(cell.rows), decided=not isinstance(recipe, Recipe) or bool(recipe.dem or recipe.overriding)
        )
    return Outcome(table, tile, companions, job.run.name if job.run else "", edits)
