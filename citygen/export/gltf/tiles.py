"""A folder laid out like a build, for the chosen area and with the options applied."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa

from citygen.dataset.glb import MaterialSet, TooLargeError
from citygen.dataset.glb_reader import open_glb
from citygen.dataset.manifest import MANIFEST, File, Table, Texture, Tile, TileSidecar
from citygen.dataset.tables import write_table
from citygen.digests import digest_file, digest_values
from citygen.errors import InputError
from citygen.export.gltf.documents import open_document
from citygen.export.ledger import Ledger, Output
from citygen.export.request import Export, Kind, Options, Piece
from citygen.export.reshaping import merged

Listed = TypeVar("Listed", bound=File)


def write(export: Export, ledger: Ledger) -> None:
    pieces, light = [_without_empty(export, piece) for piece in export.pieces], export.for_workers()
    outputs = []
    for piece in pieces:
        inputs = export.inputs(piece)
        files: list[tuple[Kind, File]] = [("tile", piece.tile), *piece.companions.items()]
        outputs += [Output(file.path, inputs, partial(_glb, light, piece, kind, file)) for kind, file in files]
        outputs.append(Output(piece.table.path, inputs, partial(_table, light, piece)))
    textures = _worn(export, pieces)
    outputs += [Output(file.path, file.digest, partial(_copy, export.folder / file.path)) for file in textures]
    ledger.write(outputs)
    inputs = digest_values([(one.path, one.inputs) for one in outputs], export.manifest.objects)
    ledger.write([Output(MANIFEST, inputs, partial(_manifest, export, pieces, textures))])


def _without_empty(export: Export, piece: Piece) -> Piece:
    """Without the companions of which the area leaves nothing."""
    if piece.features is None:
        return piece
    kept = {kind: file for kind, file in piece.companions.items() if export.scene(piece, kind).nodes}
    return piece._replace(companions=kept)


def _worn(export: Export, pieces: list[Piece]) -> list[Texture]:
    paths = set[Path]()
    for file in (file for piece in pieces for file in (piece.tile, *piece.companions.values())):
        with open_glb(export.folder, file.path) as glb:
            uris = {image.get("uri") for image in glb.document.get("images", [])}
            uris |= {one.get("extras", {}).get("detail_uri") for one in glb.document.get("materials", [])}
            paths |= {glb.beside(uri) for uri in uris if uri}
    names = {(path.parent.name, path.name) for path in paths}
    return [file for file in export.manifest.textures if tuple(file.path.split("/")[1:]) in names]


def _copy(path: Path) -> list[bytes]:
    return [path.read_bytes()]


def _glb(export: Export, piece: Piece, kind: Kind, file: File) -> list[Any]:
    scene = export.scene(piece, kind)
    material_set = MaterialSet(scene.materials, f"../textures/{file.object}", None, export.manifest.attribution)
    document = open_document(
        material_set, Options() if kind == "collision" else export.options
    )  # rounding would dent it
    document.add(scene.nodes, scene.translation)
    try:
        return document.to_buffers(scene.name)
    except TooLargeError:
        remedy = "Choose less with --area, or build with a smaller split_length"
        raise InputError(f"{file.path}: these options take it past a GLB's 4 GiB. {remedy}.") from None


def _table(export: Export, piece: Piece) -> list[Any]:
    return [write_table(pa.concat_batches(export.rows(piece).to_batches()))]


def _manifest(export: Export, pieces: list[Piece], textures: list[Texture]) -> list[bytes]:
    def measured(file: Listed) -> Listed:
        path = export.out / file.path
        return replace(file, bytes=path.stat().st_size, digest=digest_file(path))

    objects = {piece.tile.object for piece in pieces}
    manifest = replace(
        export.manifest,
        objects={name: settings for name, settings in export.manifest.objects.items() if name in objects},
        tiles=[measured(_tile(export, piece)) for piece in pieces],
        companions=[measured(_companion(export, piece, one)) for piece in pieces for one in piece.companions.values()],
        tables=[measured(_table_entry(piece)) for piece in pieces],
        textures=list(map(measured, textures)),
        reports=[],
        export={name: value for name, value in export.options._asdict().items() if name != "geoid"},
    )
    return [manifest.to_bytes()]


def _tile(export: Export, piece: Piece) -> Tile:
    if piece.features is None:
        return piece.tile
    scene = merged(replace(export, options=Options()).scene(piece))
    ends = np.concatenate([one.extent for node in scene.nodes for one in node.primitives]) + scene.translation
    places = ends[:, [0, 2]] * [1, -1] + export.manifest.origin
    west, south, east, north = np.hstack([np.floor(places.min(axis=0) * 1000), np.ceil(places.max(axis=0) * 1000)])
    bounds = float(west / 1000), float(south / 1000), float(east / 1000), float(north / 1000)
    cut, count = replace(piece.tile, bounds=bounds, triangles=scene.triangles), len(piece.features)
    return replace(cut, features=count)


def _companion(export: Export, piece: Piece, file: TileSidecar) -> TileSidecar:
    return file if piece.features is None else replace(file, triangles=export.scene(piece, file.kind).triangles)


def _table_entry(piece: Piece) -> Table:
    """With no fingerprints, so that no build takes these tiles for its own."""
    count = piece.tile.features if piece.features is None else len(piece.features)
    unlisted = replace(piece.table, features=count, skipped={}, parts=0, skipped_parts=0)
    return replace(unlisted, inputs="", members="")
