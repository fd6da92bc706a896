"""The tiles of tileset.json: what each shows, and its geometric error."""

import math
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, Literal
from urllib.parse import quote

from citygen.dataset.glb import Json
from citygen.digests import digest_values
from citygen.export.ledger import OutputFile
from citygen.export.request import ChosenTile, Export
from citygen.export.tileset.boxes import OrientedBox, joined_boxes
from citygen.export.tileset.content import content, tile_content
from citygen.export.tileset.globe import Globe
from citygen.export.tileset.prisms import PRISM, mesh_prisms
from citygen.export.tileset.quadtree import QuadNode
from citygen.export.tileset.summaries import TileSummary, read_prisms

# Clients refine where an error covers 16 pixels, unless told otherwise.
PLAIN_ERROR = 16.0  # metres, at least: so walls without windows show only where a pixel spans a metre
THINNED_ERROR = 1 / 32  # of its diagonal, at least: so a node that lacks buildings shows 512 pixels wide at most
MAX_CHILDREN = 8  # all of a tile's children must load before any shows


class TilesetBuilder:
    """Each method returns a tile of tileset.json, and adds the files that the tile names to `outputs`."""

    def __init__(self, export: Export, globe: Globe, shared: str) -> None:
        self.export, self.worker_export, self.globe, self.shared = export, export.for_workers(), globe, shared
        self.outputs: list[OutputFile] = []

    def root(self, trees: list[QuadNode]) -> Json:
        """The tile over all quadtrees. It has no content, so its error is the city's diagonal."""
        box = joined_boxes([tree.summary.box for tree in trees], self.globe)
        root = _tile(box, box.diagonal, list(map(self.node, trees)))
        return {"transform": self.globe.transform.T.ravel().tolist(), "refine": "REPLACE"} | root

    def node(self, node: QuadNode) -> Json:
        """The tile of a quadtree's node, which shows the node's prisms."""
        summary, tiles = node.summary, node.tiles
        if node.chosen or (not summary.missing and len(tiles) <= MAX_CHILDREN):  # quarters would show the same prisms
            children = [self.cell(*tile) for tile in tiles]
        else:
            children = list(map(self.node, node.quarters))
        tile = _tile(summary.box, _error(summary), children)
        if not summary.prisms:
            return tile
        make = partial(_far_content, self.worker_export, node.name, node.file, self.globe)
        return self._with_content(tile, f"far/{node.name}.glb", summary.digest, make)

    def cell(self, chosen: ChosenTile, summary: TileSummary) -> Json:
        """The tile of full detail, under a tile of low detail if the build has that."""
        tile = self._with_tile(_tile(summary.box, 0, []), chosen, "tile")
        if "lod" in chosen.sidecars:
            return self._with_tile(_tile(summary.box, summary.low_detail_error, [tile]), chosen, "lod")
        return tile

    def _with_tile(self, tile: Json, chosen: ChosenTile, kind: Literal["tile", "lod"]) -> Json:
        file = chosen.tile if kind == "tile" else chosen.sidecars[kind]
        make = partial(tile_content, self.worker_export, chosen, kind, self.globe)
        return self._with_content(tile, file.path, self.export.inputs(chosen), make)

    def _with_content(self, tile: Json, path: str, inputs: str, make: Callable[[], list[Any]]) -> Json:
        self.outputs.append(OutputFile(path, digest_values(self.shared, inputs), make))
        return {"content": {"uri": quote(path)}} | tile


def _error(summary: TileSummary) -> float:
    """The geometric error, in metres, of showing only a node's prisms."""
    diagonal = summary.box.diagonal
    thinned = max(min(summary.missing, diagonal), THINNED_ERROR * diagonal) if summary.missing else 0
    return max(PLAIN_ERROR, summary.prism_error, thinned)


def _tile(box: OrientedBox, error: float, children: list[Json]) -> Json:
    """A tile without content. Its error is raised to that of its children."""
    error = max([math.ceil(error * 10) / 10, *(child["geometricError"] for child in children)])
    return {"boundingVolume": box.to_json(), "geometricError": error} | ({"children": children} if children else {})


def _far_content(export: Export, name: str, summary: Path, globe: Globe) -> list[Any]:
    table = read_prisms(summary)
    scene = mesh_prisms(Path(name).name, table, export.manifest.origin)
    return content(scene, table.drop_columns(PRISM), export, globe)
