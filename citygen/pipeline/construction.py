"""Cells as a pure function: rows and a recipe go in, and tiles and tables come out.

Several cells are built at once, since numpy is slow on small arrays. No step lets one building's
numbers depend on another cell's, so the bytes are the same however cells are grouped.
"""

from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from citygen.arrays import Bytes, Floats, Hashes, Ints, parents_of, reduce_groups, run_starts, starts_of
from citygen.export.glb import Primitive, primitives_of, write_glb
from citygen.export.tables import TAG, make_table
from citygen.geometry.footprints import Footprints
from citygen.geometry.mesh import Mesh, Paint
from citygen.geometry.quads import mesh_shells
from citygen.geometry.roofs import Roofs, mesh_roofs
from citygen.geometry.shells import split_walls
from citygen.geometry.walls import find_walls
from citygen.hashing import hash_text
from citygen.massing.bands import stack_bands, texture_scales
from citygen.massing.heights import Heights, find_heights, guess_floors
from citygen.massing.looks import choose_families, sample_detail, tints
from citygen.materials.material import Role
from citygen.materials.pictures import read_pixels
from citygen.pipeline.cells import cell_of, stem_of
from citygen.pipeline.recipe import Recipe
from citygen.problems import Problems
from citygen.sources.ids import make_unique
from citygen.sources.repair import load_footprints
from citygen.sources.tags import first_value
from citygen.sources.values import Categories, without_codes

FLOAT32_REACH = 8000.0  # metres from the pivot within which float32 keeps half a millimetre
PIVOT_STEP = 1000.0


class BuiltCell(NamedTuple):
    rows: pa.RecordBatch  # its table
    glb: list[Any] | None  # None if every feature was skipped
    bounds: tuple[float, float, float, float]
    buildings: int
    triangles: int
    bases: list[str]
    repaired: int
    defaulted: int
    skipped: dict[str, int]


class _Buildings(NamedTuple):
    """The features that can be built. Every array is (buildings,)."""

    footprints: Footprints
    cell: Ints
    feature: Ints
    seed: Hashes
    heights: Heights
    family: Ints


def build_cells(rows: pa.RecordBatch, repeated_ids: Hashes, recipe: Recipe) -> Iterator[BuiltCell]:
    """Each cell of `rows`, which come from the spill, in key order."""
    rows, problems = _in_id_order(rows, repeated_ids)
    row_starts = run_starts(rows.column("key").to_numpy())
    keys = rows.column("key").to_numpy()[row_starts[:-1]].tolist()
    footprints = load_footprints(rows.column("wkb"), recipe.projections, rows.column("projection").to_numpy(), problems)
    footprints = _without_twins(footprints, rows, problems)
    is_built = footprints.polygon_counts > 0
    built, starts = np.flatnonzero(is_built), starts_of(is_built)[row_starts]

    stored = {name: rows.column(TAG + name) for name in recipe.tags}
    known = {name: without_codes(stored[name], recipe.settings.missing_values) for name in recipe.settings._tags}
    category = first_value(known, recipe.settings.category_tag, len(rows))
    seeds, tags = hash_text(rows.column("id"))[built], {name: tag.take(built) for name, tag in known.items()}
    standing, categories = footprints if is_built.all() else footprints.take(built), Categories(category.take(built))
    guessed = guess_floors(categories, standing.areas, seeds, recipe.settings)
    heights = find_heights(tags, guessed, built, recipe.settings, problems)
    family, cell = choose_families(categories, heights.floors, seeds, recipe.settings), parents_of(np.diff(starts))
    buildings = _Buildings(standing, cell, np.arange(len(built)) - starts[cell], seeds, heights, family)
    bounds = buildings.footprints.bounds
    low, high = (reduce_groups(np.minimum, bounds[:, :2], starts), reduce_groups(np.maximum, bounds[:, 2:], starts))
    pivots = _pivots(keys, low, high, recipe)
    meshes, triangles = _mesh(buildings, pivots, recipe)

    to_rows = pa.array(starts_of(is_built)[:-1], mask=~is_built)
    bases = recipe.settings._bases
    own = {
        "feature": pa.array(buildings.feature, pa.int32()),
        "material": pa.array(bases).take(buildings.family),
        "floors": pa.array(buildings.heights.floors, pa.int32()),
        "height": pa.array(buildings.heights.top),
        "base_z": pa.array(np.zeros(len(built))),
        "triangles": pa.array(triangles, pa.int32()),
    }
    columns = {"id": rows.column("id"), "category": category} | {name: one.take(to_rows) for name, one in own.items()}
    columns |= {"shape": rows.column("shape"), "problems": problems.by_row()}
    table = make_table(columns, stored, footprints, recipe.crs)

    primitives: list[list[Primitive]] = [[] for _ in keys]
    for mesh in meshes:
        for index, primitive in primitives_of(mesh):
            primitives[index].append(primitive)
    repaired, defaulted = (problems.count(action, row_starts) for action in ("repaired", "defaulted"))
    translations = np.stack(
        [pivots[:, 0] - recipe.origin[0], 0 * pivots[:, 0], recipe.origin[1] - pivots[:, 1]], axis=1
    )
    extents = np.hstack([np.floor(low * 1000), np.ceil(high * 1000)]) / 1000
    for index, key in enumerate(keys):
        parts = sorted(primitives[index], key=lambda primitive: primitive.material)
        own_rows = table[row_starts[index] : row_starts[index + 1]]
        count = int(starts[index + 1] - starts[index])
        name, translation = stem_of(key, recipe.name), (translations[index] + 0.0).tolist()
        yield BuiltCell(
            rows=own_rows,
            glb=write_glb(name, translation, parts, recipe.wardrobe) if parts else None,
            bounds=tuple(extents[index].tolist()),
            buildings=count,
            triangles=sum(len(part.triangles) for part in parts),
            bases=sorted({bases[part.material // len(Role)] for part in parts}),
            repaired=repaired[index],
            defaulted=defaulted[index],
            skipped=_skipped(own_rows) if count < len(own_rows) else {},
        )


def _in_id_order(rows: pa.RecordBatch, repeated_ids: Hashes) -> tuple[pa.RecordBatch, Problems]:
    """The rows with their final ids, sorted by key and id."""
    problems, given = Problems(len(rows)), rows.column("id")
    if len(repeated_ids):
        repeats = np.isin(hash_text(given), repeated_ids)
        unique = make_unique(given, repeats, *(rows.column(name).to_numpy() for name in ("shape", "contents")))
        rows = rows.set_column(rows.schema.get_field_index("id"), "id", unique)
    order = pc.sort_indices(rows, [("key", "ascending"), ("id", "ascending")]).to_numpy()
    if len(repeated_ids):
        listed = np.flatnonzero(repeats[order])
        problems.add(listed, "repaired", "the id repeats, so it got a suffix", given.take(order[listed]))
    return rows.take(order), problems


def _without_twins(footprints: Footprints, rows: pa.RecordBatch, problems: Problems) -> Footprints:
    """Skip each row that equals the one before in id, geometry and stored tags, as where two extracts overlap."""
    contents, keys = (rows.column(name).to_numpy() for name in ("contents", "key"))
    is_twin = np.append(False, (contents[1:] == contents[:-1]) & (keys[1:] == keys[:-1]))
    is_twin &= footprints.polygon_counts > 0
    problems.forget(is_twin)
    problems.add(np.flatnonzero(is_twin), "skipped", "the same feature twice")
    return footprints.keep_rings(~is_twin[footprints.feature_of_ring])


def _pivots(keys: list[int], low: Floats, high: Floats, recipe: Recipe) -> Floats:
    """(cells, 2) The point that a tile's vertices are relative to.

    It is the cell's centre, or the origin for a single mesh, so that edits do not move it. Only
    where that would cost precision does it follow the buildings.
    """
    length = recipe.settings.split_length or 0.0
    cells = map(cell_of, keys)
    steady = np.array([(np.array(cell) + 0.5) * length if cell else recipe.origin for cell in cells], float)
    reach = np.maximum(np.abs(low - steady), np.abs(high - steady)).max(axis=1, keepdims=True)
    return np.where(reach <= FLOAT32_REACH, steady, np.rint((low + high) / 2 / PIVOT_STEP) * PIVOT_STEP)


def _mesh(buildings: _Buildings, pivots: Floats, recipe: Recipe) -> tuple[list[Mesh], Ints]:
    """The walls and roofs, and each building's number of triangles."""
    settings, footprints, family = recipe.settings, buildings.footprints, buildings.family
    east, north = (np.repeat(axis[buildings.cell], np.diff(footprints.feature_point_starts)) for axis in pivots.T)
    local = footprints.moved(footprints.x - east, footprints.y - north)
    scales = texture_scales(recipe.families, settings)
    strengths = np.array([material.tint for material in recipe.materials])

    walls = find_walls(local, settings.corner_angle)
    shells = split_walls(walls, stack_bands(buildings.heights, family, scales, settings), settings.align)
    paint = Paint(buildings.cell, buildings.feature, tints(buildings.seed, strengths[family * len(Role)]))
    wall_mesh, wall_triangles = mesh_shells(walls, shells, paint)

    roof = family * len(Role) + Role.ROOF
    paint = paint._replace(color=_roof_colors(buildings, tints(buildings.seed, strengths[roof]), recipe))
    roof_mesh, roof_triangles = mesh_roofs(local, Roofs(buildings.heights.top, roof, scales.width[roof]), paint)
    return [wall_mesh, roof_mesh], wall_triangles + roof_triangles


def _roof_colors(buildings: _Buildings, colors: Bytes, recipe: Recipe) -> Bytes:
    """A roof's detail takes the place of its tint."""
    for index, family in enumerate(recipe.families):
        roof, wearers = family[Role.ROOF], buildings.family == index
        if (detail := roof.maps.get("detail")) and wearers.any():
            pixels = _detail_pixels(recipe.files[detail.name], detail.identity)
            colors[wearers, :3] = sample_detail(pixels, roof.detail_width, buildings.footprints.centres[wearers])
    return colors


@lru_cache(maxsize=32)
def _detail_pixels(path: Path, identity: str) -> Bytes:
    return read_pixels(path)


def _skipped(rows: pa.RecordBatch) -> dict[str, int]:
    listed = rows.column("problems").flatten()
    reasons = listed.field("reason").filter(pc.equal(listed.field("action"), "skipped"))
    return dict(sorted(Counter(reasons.to_pylist()).items()))
