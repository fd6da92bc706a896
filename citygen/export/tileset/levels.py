"""The tiles of tileset.json: what each shows, and its geometric error."""

import math
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, Literal
from urllib.parse import quote

from citygen.dataset.glb import Json
from citygen.digests import digest_values
from citygen.export.ledger import Output
from citygen.export.request import Export, Piece
from citygen.export.tileset.boxes import Box, joined_boxes
from citygen.export.tileset.content import content, tile_content
from citygen.export.tileset.globe import Globe
from citygen.export.tileset.prisms import PRISM, mesh_prisms
from citygen.export.tileset.quadtree import Square, sketch_path
from citygen.export.tileset.sketches import TileSummary, read_prisms

# Clients refine where an error covers 16 pixels, unless told otherwise.
PLAIN_ERROR = 16.0  # metres, at least: so walls without windows show only where a pixel spans a metre
THINNED_ERROR = 1 / 32  # of its diagonal, at least: so a square that lacks buildings shows 512 pixels wide at most
MOST_CHILDREN = 8  # all of a tile's children must load before any shows


class Levels:
    """Each method returns a tile, and adds the files that it names to `outputs`."""

    def __init__(self, export: Export, globe: Globe, shared: str) -> None:
        self.export, self.light, self.globe, self.shared = export, export.for_workers(), globe, shared
        self.outputs: list[Output] = []

    def root(self, trees: list[Square]) -> Json:
        """It shows nothing itself, so its error is all of the city."""
        box = joined_boxes([tree.sketch.box for tree in trees], self.globe)
        root = _tile(box, box.diagonal, list(map(self.square, trees)))
        return {"transform": self.globe.transform.T.ravel().tolist(), "refine": "REPLACE"} | root

    def square(self, square: Square) -> Json:
        sketch, tiles = square.sketch, square.tiles
        if square.piece or (not sketch.missing and len(tiles) <= MOST_CHILDREN):  # quarters would show the same prisms
            children = [self.cell(*tile) for tile in tiles]
        else:
            children = list(map(self.square, square.quarters))
        tile = _tile(sketch.box, _error(sketch), children)
        if not sketch.prisms:
            return tile
        make = partial(_far_content, self.light, square.name, self.globe)
        return self._with_content(tile, f"far/{square.name}.glb", sketch.digest, make)

    def cell(self, piece: Piece, sketch: TileSummary) -> Json:
        tile = self._with_tile(_tile(sketch.box, 0, []), piece, "tile")
        if "lod" in piece.companions:
            return self._with_tile(_tile(sketch.box, sketch.low_detail_error, [tile]), piece, "lod")
        return tile

    def _with_tile(self, tile: Json, piece: Piece, kind: Literal["tile", "lod"]) -> Json:
        file = piece.tile if kind == "tile" else piece.companions[kind]
        make = partial(tile_content, self.light, piece, kind, self.globe)
        return self._with_content(tile, file.path, self.export.inputs(piece), make)

    def _with_content(self, tile: Json, path: str, inputs: str, make: Callable[[], list[Any]]) -> Json:
        self.outputs.append(Output(path, digest_values(self.shared, inputs), make))
        return {"content": {"uri": quote(path)}} | tile


def _error(sketch: TileSummary) -> float:
    """Of showing only its prisms, if it has any."""
    diagonal = sketch.box.diagonal
    thinned = max(min(sketch.missing, diagonal), THINNED_ERROR * diagonal) if sketch.missing else 0
    return max(PLAIN_ERROR, sketch.misfit, thinned)


def _tile(box: Box, error: float, children: list[Json]) -> Json:
    """Its error is no less than any child's."""
    error = max([math.ceil(error * 10) / 10, *(child["geometricError"] for child in children)])
    return {"boundingVolume": box.to_json(), "geometricError": error} | ({"children": children} if children else {})


def _far_content(export: Export, name: str, globe: Globe) -> list[Any]:
    table = read_prisms(export.out / sketch_path(name))
    scene = mesh_prisms(Path(name).name, table, export.manifest.origin)
    return content(scene, table.drop_columns(PRISM), export, globe)
