"""The city as one GLB that holds its images."""

import tempfile
from collections.abc import Iterator
from functools import partial
from typing import Any

from citygen.dataset import glb
from citygen.dataset.nodes import Node
from citygen.digests import digest_values
from citygen.errors import InputError, plural
from citygen.export.gltf.documents import open_document
from citygen.export.ledger import Ledger, Output
from citygen.export.looks import Looks
from citygen.export.request import Export
from citygen.export.scratch import replayed

PLACEMENT = "crs", "origin", "longitude", "latitude", "convergence"


def write(export: Export, ledger: Ledger) -> None:
    objects = {piece.tile.object for piece in export.pieces}
    images = [(file.path, file.digest) for file in export.manifest.textures if file.object in objects]
    inputs = digest_values(export.inputs(*export.pieces), images)
    ledger.write([Output(export.out.name, inputs, partial(_city, export, ledger))])


def _city(export: Export, ledger: Ledger) -> Iterator[Any]:
    """The JSON comes first in the file and is known last, so the binary data waits on the disk."""
    looks = Looks(export.textures)
    document = open_document(
        glb.MaterialSet(looks.materials, "", {}, export.manifest.attribution, True), export.options
    )
    document.extras = {key: getattr(export.manifest, key) for key in PLACEMENT} | {"ids": {}}
    with tempfile.TemporaryFile(dir=export.out.parent) as spool:  # the usual place may be in memory
        for done, piece in enumerate(export.pieces, 1):
            scene = export.scene(piece)
            numbers = [looks.number(material, piece.tile.object) for material in scene.materials]
            document.add([_placed(node, numbers, piece.name) for node in scene.nodes], scene.translation)
            if not export.options.node_per_building:
                document.extras["ids"][piece.name] = export.ids(piece)
            if document.size > glb.MOST_BYTES:
                raise _too_large(export, done)
            spool.writelines(document.buffers)
            document.buffers.clear()
            ledger.progress("Exporting", done, len(export.pieces))
        try:
            yield from document.to_buffers(export.out.stem)
        except glb.TooLargeError:
            raise _too_large(export, len(export.pieces)) from None
        yield from replayed(spool)


def _placed(node: Node, numbers: list[int], tile: str) -> Node:
    primitives = [one._replace(material=numbers[one.material]) for one in node.primitives]
    return node._replace(primitives=primitives, extras=(node.extras or {}) | {"tile": tile})


def _too_large(export: Export, tiles: int) -> InputError:
    smaller = "" if export.options.compress else ", add --compress"
    return InputError(
        f"{export.out}: a GLB ends at 4 GiB, which {tiles:,} of the {plural(len(export.pieces), 'tile')} fill. "
        f"Choose less with --area or --only{smaller}, or export as tiles or 3dtiles."
    )
