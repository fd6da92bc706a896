"""All that the viewer may ask of a build folder. The server, the widget and the one-file page share these routes.

city           the description of the city, as JSON
version        changes with the manifest
file/PATH      a tile, its low detail, or a texture that the manifest lists
rows/PATH      a table that the manifest lists, as JSON columns; `soil` is one flat list for all its rows
find/TEXT      the buildings and trees with this id, or with the text in their id or name
"""

from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from pydantic_core import to_json

from citygen.dataset.manifest import MANIFEST, Manifest, open_manifest, refuse_compressed
from citygen.digests import digest_values
from citygen.errors import InputError
from citygen.view.opening import opening_area

MOST_FOUND = 8
UNSHOWN = ["geometry", "shape"]


class NotServedError(InputError):
    """The route names nothing of this build."""


@dataclass(frozen=True)
class Edition:
    """The city as one manifest has it."""

    manifest: Manifest
    version: str

    @cached_property
    def files(self) -> set[str]:
        return {file.path for file in (*self.manifest.tiles, *self.manifest.lods, *self.manifest.textures)}

    @cached_property
    def tables(self) -> set[str]:
        return {table.path for table in self.manifest.tables}


class Site:
    def __init__(self, folder: Path) -> None:
        folder, manifest = open_manifest(folder)
        refuse_compressed(folder, manifest)
        self.folder = folder.resolve()
        self._edition = Edition(manifest, self.version())

    def version(self) -> str:
        try:
            status = (self.folder / MANIFEST).stat()
        except OSError:
            return ""
        return f"{status.st_mtime_ns}-{status.st_size}-{status.st_ino}"

    @property
    def edition(self) -> Edition:
        if (version := self.version()) != self._edition.version:
            self._edition = Edition(open_manifest(self.folder)[1], version)
        return self._edition

    def answer(self, route: str) -> bytes:
        kind, _, rest = route.partition("/")
        if route == "version":
            return self.version().encode()
        edition = self.edition
        if route == "city":
            return to_json(describe(self.folder, edition))
        if kind == "file" and rest in edition.files:
            try:
                return self._inside(rest).read_bytes()
            except OSError:
                raise NotServedError(f"{rest} is missing. Run citygen build again to restore it.") from None
        if kind == "rows" and rest in edition.tables:
            return to_json(_columns(self._inside(rest)), inf_nan_mode="null")
        if kind == "find":
            return to_json(self._find(edition.manifest, rest))
        raise NotServedError("This city has no such file.")

    def _inside(self, path: str) -> Path:
        if not (file := (self.folder / path).resolve()).is_relative_to(self.folder):
            raise NotServedError(f"{path} is a link out of the build folder. Put the file itself there.")
        return file

    def _find(self, manifest: Manifest, text: str) -> list[dict[str, Any]]:
        from citygen.analysis.search import NAME, search

        return [
            {"id": one.id, "table": one.table.path, "name": one.row.to_pylist()[0].get(NAME)}
            for one in search(self.folder, manifest, text, MOST_FOUND)
        ]


def _columns(path: Path) -> dict[str, list[Any]]:
    import numpy as np

    from citygen.dataset.tables import read_table

    table = read_table(path).drop_columns(UNSHOWN)
    if "soil" not in table.column_names:
        return table.to_pydict()
    samples = table["soil"].combine_chunks().flatten().flatten().to_numpy(zero_copy_only=False).reshape(-1, 3)
    known = samples[np.isfinite(samples).all(axis=1)].astype(float).round(2)  # centimetres keep the JSON short
    return table.drop_columns("soil").to_pydict() | {"soil": known.ravel().tolist()}


def describe(folder: Path, edition: Edition) -> dict[str, Any]:
    manifest = edition.manifest
    tiles = {tile.path: tile for tile in manifest.tiles}
    lods = {one.tile: {"tile": one.path, "triangles": one.triangles, "digest": one.digest} for one in manifest.lods}
    fading = {one.object for one in manifest.lods if one.texel is not None}
    kinds = {table.object: table.kind for table in manifest.tables}

    @cache
    def looks(name: str, *bases: str) -> str:
        worn = tuple(f"textures/{name}/{base}" for base in bases)
        return digest_values([one.digest for one in manifest.textures if one.path.startswith(worn)])

    cells = []
    for table in manifest.tables:
        tile, low = tiles.get(table.tile or ""), lods.get(table.tile or "")
        cells.append(
            {"object": table.object, "cell": table.cell, "table": table.path, "tile": tile and tile.path}
            | {"digest": f"{table.digest} {tile and tile.digest} {low} {looks(table.object, *table.bases)}", "low": low}
            | ({"bounds": tile.bounds, "buildings": tile.buildings, "triangles": tile.triangles} if tile else {})
        )
    return {
        "version": edition.version,
        **{key: getattr(manifest, key) for key in ("origin", "latitude", "convergence", "attribution")},
        "objects": [
            {"name": name, "kind": kinds.get(name, "buildings"), "side": settings.get("split_length")}
            | {"bays": _bays(settings), "levels": bool(settings.get("levels")), "fades": name in fading}
            for name, settings in manifest.objects.items()
        ],
        "cells": cells,
        "texel": max((one.texel or 0 for one in manifest.lods), default=0),
        "opening": opening_area(folder, manifest),
        "textures": {one.path: one.digest for one in manifest.textures},
        "texturesDigest": digest_values(manifest.objects),  # stands for the images that are inside tiles
    }


def _bays(settings: dict[str, Any]) -> dict[str, tuple[int, int]]:
    """How many rooms a built-in texture shows across and up, so that each can have its own lamp."""
    from citygen.materials.builtin.layout import Band
    from citygen.materials.builtin.spec import Storeys

    floor = settings.get("floor_height", 3.0)
    ground_floor = settings.get("ground_floor_height") or floor
    storeys = Storeys(
        settings.get("ground_floor_offset", 1.0), ground_floor, floor, settings.get("floors_per_texture", 1)
    )
    bands = {"lower": Band.lower(storeys), "upper": Band.upper(storeys)}
    return {name: (band.columns, len(band.storeys)) for name, band in bands.items()}
