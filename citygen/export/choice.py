"""Which tiles and buildings an export takes."""

import tempfile
from collections.abc import Iterable, Iterator, Sequence
from os import PathLike
from pathlib import Path

import numpy as np
import shapely

from citygen.errors import InputError, suggest
from citygen.export.request import Piece
from citygen.pipeline.manifest import Manifest
from citygen.sources.areas import Area, box_in_degrees, load_area
from citygen.storage.tables import footprints_of, read_table

AreaLike = Sequence[float] | str | PathLike[str] | None


def choose(folder: Path, manifest: Manifest, area: AreaLike, only: str | Iterable[str] | None) -> list[Piece]:
    names = [only] if isinstance(only, str) else list(only or manifest.objects)
    for name in names:
        if name not in manifest.objects:
            hint = suggest(str(name), manifest.objects, listing="Its objects are")
            raise InputError(f'--only: {folder} has no object "{name}".{hint}')
    tables, companions = {table.tile: table for table in manifest.tables}, manifest.companions_by_tile()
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
    """By the rule of a config's `area`."""
    for piece in pieces:
        box = shapely.box(*piece.tile.bounds)
        if area.shape.contains(box):
            yield piece
        elif area.shape.intersects(box):
            rows = read_table(folder / piece.table.path)
            inside = area.holds(footprints_of(rows.filter(rows["feature"].is_valid())))
            if inside.any():
                yield piece if inside.all() else piece._replace(features=np.flatnonzero(inside).tolist())
