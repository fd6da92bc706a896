"""Which tiles and buildings an export takes."""

import tempfile
from collections.abc import Iterable, Iterator, Sequence
from os import PathLike
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import shapely

from citygen.arrays import Ints
from citygen.dataset.manifest import Manifest
from citygen.dataset.tables import footprints_of, read_table
from citygen.errors import InputError, suggest
from citygen.export.request import Piece
from citygen.sources.areas import Area, box_in_degrees, load_area

AreaLike = Sequence[float] | str | PathLike[str] | None


def choose(folder: Path, manifest: Manifest, area: AreaLike, only: str | Iterable[str] | None) -> list[Piece]:
    names = [only] if isinstance(only, str) else list(only or manifest.objects)
    for name in names:
        if name not in manifest.objects:
            hint = suggest(str(name), manifest.objects, listing="Its objects are")
            raise InputError(f'--only: {folder} has no object "{name}".{hint}')
    if manifest.export:
        raise InputError(f"{folder}: is an export, not a build. Export from the folder that citygen build wrote.")
    tables, companions = {table.tile: table for table in manifest.tables}, manifest.sidecars_by_tile()
    pieces = [
        Piece(tile, tables[tile.path], {one.kind: one for one in companions.get(tile.path, [])})
        for tile in manifest.tiles
        if tile.object in names
    ]
    if not pieces:
        raise InputError(f"{folder}: has no tile to export. Run citygen build first.")
    if area is not None and not (pieces := list(_within(folder, pieces, _open_area(area).to_crs(manifest.crs)))):
        place = f"longitude {manifest.longitude:.3f}, latitude {manifest.latitude:.3f}"
        raise InputError(
            f"--area: holds nothing of {folder}, which lies near {place}. The order is west,south,east,north."
        )
    return pieces


def _open_area(area: Sequence[float] | str | PathLike[str]) -> Area:
    is_box = isinstance(area, str) and "," in area and not Path(area).exists()
    if isinstance(area, str | PathLike) and not is_box:
        setting: list[float] | Path = Path(area)
    else:
        setting = box_in_degrees(area.split(",") if isinstance(area, str) else area, "--area")
    with tempfile.TemporaryDirectory(prefix="citygen-") as scratch:
        return load_area(setting, "--area", Path(scratch))


def _within(folder: Path, pieces: list[Piece], area: Area) -> Iterator[Piece]:
    """By the rule of a config's `area`. Terrain comes in whole tiles, so that nothing is left in the air."""
    for piece in pieces:
        box = shapely.box(*piece.tile.bounds)
        if area.shape.contains(box) or (piece.tile.kind == "terrain" and area.shape.intersects(box)):
            yield piece
        elif area.shape.intersects(box):
            rows = read_table(folder / piece.table.path)
            rows = rows.filter(rows["feature"].is_valid())
            inside = area.holds(footprints_of(rows))[_outlines(rows)]
            if rows["triangles"].to_numpy()[inside].any():
                yield piece if inside.all() else piece._replace(features=np.flatnonzero(inside).tolist())


def _outlines(rows: pa.Table) -> Ints:
    """The row that decides for each: a part's outline, or its own."""
    own = np.arange(len(rows))
    if "parent" not in rows.column_names:
        return own
    found = pc.index_in(rows["parent"], rows["id"]).fill_null(-1).to_numpy()
    return np.where(found < 0, own, found)
