"""The GLB files of a tileset."""

from typing import Any, Literal

import pyarrow as pa

from citygen.dataset.glb import MaterialSet, TooLargeError
from citygen.dataset.scene import Scene
from citygen.errors import InputError
from citygen.export.gltf.documents import open_document
from citygen.export.request import Export, Piece
from citygen.export.tileset.globe import Globe
from citygen.export.tileset.images import with_shared_images
from citygen.export.tileset.placing import placed
from citygen.export.tileset.properties import numbered_by_row, properties_of, with_properties

NO_MARKUP = str.maketrans("<>", "\u2039\u203a")  # CesiumJS shows a credit as HTML, and splits it at an entity's ";"


def tile_content(export: Export, piece: Piece, kind: Literal["tile", "lod"], globe: Globe) -> list[Any]:
    """A bake keeps its own images inside it."""
    rows = export.rows(piece)
    scene = numbered_by_row(export.scene(piece, kind), rows)
    if kind == "tile":
        scene = scene._replace(materials=list(map(with_shared_images, scene.materials)))
    return content(scene, properties_of(rows, piece.tile.object), export, globe, f"../textures/{piece.tile.object}")


def content(scene: Scene, properties: pa.Table, export: Export, globe: Globe, texture_folder: str = "") -> list[Any]:
    scene = placed(scene, globe)
    credit = export.manifest.attribution.translate(NO_MARKUP)
    document = open_document(MaterialSet(scene.materials, texture_folder, None, credit), export.options)
    document.add(scene.nodes, scene.translation)
    try:
        return with_properties(document.to_buffers(scene.name), properties)
    except TooLargeError:
        raise InputError(f"{scene.name}: is over 4 GiB. Build again with a smaller split_length.") from None
