"""The city as one GLB that holds its images."""

import tempfile
from collections.abc import Iterator
from functools import partial
from typing import Any

from citygen.dataset import glb
from citygen.dataset.nodes import Node
from citygen.digests import digest_values
from citygen.errors import InputError, plural
from citygen.export.gltf.compression import open_writer
from citygen.export.ledger import Ledger, OutputFile
from citygen.export.materials import MaterialRegistry
from citygen.export.request import Export
from citygen.export.scratch import replayed

PLACEMENT = "crs", "origin", "longitude", "latitude", "convergence"


def write(export: Export, ledger: Ledger) -> None:
    objects = {chosen.tile.object for chosen in export.tiles}
    images = [(file.path, file.digest) for file in export.manifest.textures if file.object in objects]
    inputs = digest_values(export.inputs(*export.tiles), images)
    ledger.write([OutputFile(export.out.name, inputs, partial(_city, export, ledger))])


def _city(export: Export, ledger: Ledger) -> Iterator[Any]:
    """The JSON comes first in the file and is known last, so the binary data waits on the disk."""
    registry = MaterialRegistry(export.textures)
    material_set = glb.MaterialSet(registry.materials, "", {}, export.manifest.attribution, shares_images=True)
    writer = open_writer(material_set, export.options.compress)
    writer.extras = {key: getattr(export.manifest, key) for key in PLACEMENT} | {"ids": {}}
    with tempfile.TemporaryFile(dir=export.out.parent) as spool:  # the usual place may be in memory
        for done, chosen in enumerate(export.tiles, 1):
            scene = export.scene(chosen)
            numbers = [registry.number(material, chosen.tile.object) for material in scene.materials]
            writer.add([_placed(node, numbers, chosen.name) for node in scene.nodes], scene.translation)
            if not export.options.node_per_building:
                writer.extras["ids"][chosen.name] = export.ids(chosen)
            if writer.size > glb.MAX_BYTES:
                raise _too_large(export, done)
            spool.writelines(writer.buffers)
            writer.buffers.clear()
            ledger.progress("Exporting", done, len(export.tiles))
        try:
            yield from writer.to_buffers(export.out.stem)
        except glb.TooLargeError:
            raise _too_large(export, len(export.tiles)) from None
        yield from replayed(spool)


def _placed(node: Node, numbers: list[int], tile: str) -> Node:
    primitives = [one._replace(material=numbers[one.material]) for one in node.primitives]
    return node._replace(primitives=primitives, extras=(node.extras or {}) | {"tile": tile})


def _too_large(export: Export, written: int) -> InputError:
    smaller = "" if export.options.compress else ", add --compress"
    return InputError(
        f"{export.out}: a GLB ends at 4 GiB, which {written:,} of the {plural(len(export.tiles), 'tile')} fill. "
        f"Choose less with --area or --only{smaller}, or export as tiles or 3dtiles."
    )
