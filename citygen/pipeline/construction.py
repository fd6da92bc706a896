"""Cells as a pure function: rows and a recipe go in, and tiles and tables come out.

Several cells are built at once, since numpy is slow on small arrays. No step lets one building's
numbers depend on another cell's, so the bytes are the same however cells are grouped.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from citygen.arrays import Bytes, Floats, count_groups, parents_of, reduce_groups, run_starts, starts_of
from citygen.dataset.contents import TileContents
from citygen.dataset.manifest import SidecarKind
from citygen.dataset.nodes import primitives_of
from citygen.dataset.scene import Scene
from citygen.geometry.covers import Volumes
from citygen.materials.pictures import read_pixels
from citygen.pipeline.cells import cell_of, stem_of
from citygen.pipeline.collision import Colliders
from citygen.pipeline.features import Names, read_features
from citygen.pipeline.recipe import Recipe
from citygen.pipeline.tabulation import tabulate, without_unused
from citygen.themes.buildings.massing.assignment import MaterialAssignment, assign_materials, sample_detail
from citygen.themes.buildings.massing.buildings import Buildings
from citygen.themes.buildings.massing.meshing import mesh_buildings, mesh_volumes
from citygen.themes.buildings.massing.places import OverlayFeatures, Places

FLOAT32_REACH = 8000.0  # metres from the pivot within which float32 keeps half a millimetre
PIVOT_STEP = 1000.0


class BuiltCell(NamedTuple):
    rows: pa.RecordBatch  # its table
    contents: TileContents  # with no triangle if every feature was skipped
    translation: list[float]
    bounds: tuple[float, float, float, float]
    features: int  # that are built
    skipped: dict[str, int]  # by reason
    bases: list[str]
    companions: Mapping[SidecarKind, Callable[[], Scene]]  # made on demand, since an atlas is large
    rulesets: Sequence[str] = ()
    attached: int = 0
    repaired: int = 0
    defaulted: int = 0
    parts: int = 0
    skipped_parts: int = 0


class Context(NamedTuple):
    """What cells need besides their rows."""

    names: Names
    neighbours: Volumes | None  # None where nothing looks for them
    landmarks: OverlayFeatures


def build_cells(rows: pa.RecordBatch, context: Context, recipe: Recipe) -> Iterator[BuiltCell]:
    """Each cell of `rows`, which come from the spill, in key order."""
    names, neighbours, landmarks = context
    features = read_features(rows, names, recipe)
    buildings, problems = features.buildings, features.problems
    row_starts = run_starts(features.rows.column("key").to_numpy())
    keys = features.rows.column("key").to_numpy()[row_starts[:-1]].tolist()
    is_built, is_part = features.footprints.polygon_counts > 0, features.is_part
    starts = starts_of(is_built)[row_starts]

    cell, bounds = parents_of(np.diff(starts)), buildings.footprints.bounds
    low, high = (reduce_groups(np.minimum, bounds[:, :2], starts), reduce_groups(np.maximum, bounds[:, 2:], starts))
    pivots = _pivots(keys, low, high, recipe)
    places = Places(cell, np.arange(len(cell)) - starts[cell], pivots[cell])
    looks = _with_details(assign_materials(buildings.facts, buildings.traits, recipe.palette), buildings, recipe)
    given = buildings.ruleset  # one that is too much for a building is taken from it, and still counts
    volumes = None if neighbours is None else features.volumes(recipe).joined(neighbours)
    meshes, copies, triangles, attached, unmodelled = mesh_buildings(
        buildings, looks, recipe.catalogue, places, volumes, landmarks
    )
    if unmodelled.any():
        from citygen.facades.scopes import MOST_SCOPES

        buildings.facts.note(unmodelled, "defaulted", f"its ruleset makes over {MOST_SCOPES:,} scopes, so it is plain")
        buildings = buildings.without_rulesets(unmodelled)
        features = features._replace(buildings=buildings)
    table = tabulate(features, looks, places.feature, triangles, recipe)

    part_counts, skipped_parts = (count_groups(mask, row_starts).tolist() for mask in (is_part, is_part & ~is_built))
    contents = [TileContents(stem_of(key, recipe.name), [], [], recipe.settings.instancing) for key in keys]
    for one in copies:
        contents[one.tile].copies.append(one)
    for mesh in meshes:
        for index, primitive in primitives_of(mesh):
            contents[index].primitives.append(primitive)
    repaired, defaulted = (problems.count(action, row_starts) for action in ("repaired", "defaulted"))
    translations = np.stack(
        [pivots[:, 0] - recipe.origin[0], 0 * pivots[:, 0], recipe.origin[1] - pivots[:, 1]], axis=1
    )
    if recipe.is_shaped or recipe.is_modelled:  # eaves and trim stick out of the footprints
        (west, _, north), (east, _, south) = np.array([held.extent for held in contents]).transpose(1, 2, 0)
        low, high = (
            np.minimum(low, pivots + np.array([west, -south]).T),
            np.maximum(high, pivots + np.array([east, -north]).T),
        )
    extents = np.hstack([np.floor(low * 1000), np.ceil(high * 1000)]) / 1000
    attached = np.bincount(cell[attached], minlength=len(keys))
    rulesets = list(recipe.catalogue.facades.values())
    makers: dict[SidecarKind, Callable[[int, TileContents, list[float]], Scene]] = {}
    if recipe.settings.lod:
        from citygen.pipeline.low_detail import Baker

        plain = mesh_volumes(buildings, looks, recipe.catalogue, places, volumes)
        makers["lod"] = Baker(plain, recipe, recipe.settings.lod).scene
    if recipe.settings.collision:
        makers["collision"] = Colliders(features, places, recipe).scene
    for index, held in enumerate(contents):
        translation = (translations[index] + 0.0).tolist()
        span = slice(row_starts[index], row_starts[index + 1])
        own_rows = without_unused(table[span], recipe)
        count = int(starts[index + 1] - starts[index])
        used = set(given[starts[index] : starts[index + 1]].tolist() if rulesets else [])
        yield BuiltCell(
            rows=own_rows,
            contents=held,
            translation=translation,
            bounds=tuple(extents[index].tolist()),
            features=count,
            bases=recipe.palette.names_of(held.materials),
            rulesets=sorted({rulesets[number].digest for number in used if number >= 0}),
            attached=int(attached[index]),
            repaired=repaired[index],
            defaulted=defaulted[index],
            skipped=count_skipped(own_rows.filter(~is_part[span])) if count < len(own_rows) else {},
            parts=part_counts[index],
            skipped_parts=skipped_parts[index],
            companions={kind: partial(make, index, held, translation) for kind, make in makers.items()},
        )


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


def _with_details(looks: MaterialAssignment, buildings: Buildings, recipe: Recipe) -> MaterialAssignment:
    """A roof's detail takes the place of its tint, unless it has a colour of its own."""
    places, colours = buildings.footprints.centres[buildings.facts.root], looks.roof_colour.copy()
    for index in np.unique(looks.roof).tolist():
        roof, wearers = recipe.palette.materials[index], (looks.roof == index) & ~looks.has_roof_colour
        if detail := roof.maps.get("detail"):
            pixels = _detail_pixels(recipe.files[detail.name], detail.identity)
            colours[wearers, :3] = sample_detail(pixels, roof.detail_width, places[wearers])
    return looks._replace(roof_colour=colours)


@lru_cache(maxsize=128)
def _detail_pixels(path: Path, identity: str) -> Bytes:
    return read_pixels(path)


def count_skipped(rows: pa.RecordBatch) -> dict[str, int]:
    listed = rows.column("problems").flatten()
    reasons = listed.field("reason").filter(pc.equal(listed.field("action"), "skipped"))
    return dict(sorted(Counter(reasons.to_pylist()).items()))
