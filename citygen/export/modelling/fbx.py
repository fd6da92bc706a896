"""Binary FBX, which the assimp program converts from a GLB that is made to suit it."""

import errno
import os
import shutil
import signal
import subprocess
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from citygen.dataset.glb import GltfWriter, MaterialSet, TooLargeError
from citygen.dataset.nodes import FEATURE, Primitive
from citygen.digests import digest_values
from citygen.errors import CitygenError, InputError
from citygen.export.ledger import Ledger, OutputFile
from citygen.export.modelling.fbx_repair import repaired
from citygen.export.modelling.flattening import flat_scene
from citygen.export.modelling.texture_exporter import TextureExporter
from citygen.export.names import NodeNames, with_digest
from citygen.export.request import Export
from citygen.export.scratch import scratch_beside
from citygen.materials.images import to_srgb
from citygen.materials.material import WHITE, Image, MapKind, Material

CENTIMETRES = 100  # FBX's own unit, and the one that assimp declares
MAX_NAME_BYTES = 990  # assimp holds 1,023, and a name may gain an ending
MAX_CREDIT_CHARACTERS = 250  # of up to 4 bytes each
NEARLY_FULL = 1 << 20  # free bytes
PASSED_MAPS: tuple[MapKind, ...] = ("normal", "emissive")  # as they are; assimp has no place for roughness


def write(export: Export, ledger: Ledger) -> None:
    program = shutil.which("assimp")
    if not program:
        raise InputError(
            "fbx needs the program assimp, which is not on the PATH. Install it "
            "(`apt install assimp-utils` or `brew install assimp`), or export as glb, obj or usd."
        )
    textures = TextureExporter(export, ledger)
    materials = [_for_assimp(textures, name) for name in textures.materials]
    ledger.write(list(textures.images.values()))
    names = NodeNames(export, _spelled)
    inputs = digest_values(export.inputs(*export.tiles), names.owners, textures.names, materials)
    with scratch_beside(export.out) as scratch:
        if not ledger.is_current(export.out.name, inputs):
            _write_glb(export, textures, materials, names, scratch / "city.glb")
            _convert(program, scratch)
        ledger.write([OutputFile(export.out.name, inputs, partial(repaired, scratch / "city.fbx"))])


def _spelled(name: str) -> str:
    """A name that assimp passes on whole. It would cut a name at a NUL, and drop one that is too long."""
    return name.replace("\0", "_").encode()[:MAX_NAME_BYTES].decode(errors="ignore")


def _for_assimp(textures: TextureExporter, name: str) -> Material:
    """The material with only the maps and values that assimp converts rightly."""
    material = textures.materials[name]
    paths = {kind: textures.copy(material.maps[kind]) for kind in PASSED_MAPS if kind in material.maps}
    if "albedo" in material.maps:
        paths["albedo"] = textures.albedo(name)
    return replace(
        material,
        name=name,
        maps={kind: Image(path.rpartition("/")[2], Path(path), path) for kind, path in paths.items()},
        color=WHITE if "albedo" in paths else material.color,
        roughness=1,  # assimp marks any other as a full reflector, which Blender shows as metal
    )


def _write_glb(
    export: Export, textures: TextureExporter, materials: list[Material], names: NodeNames, path: Path
) -> None:
    writer = GltfWriter(MaterialSet(materials, textures.folder, None, ""))
    numbers = {name: number for number, name in enumerate(textures.materials)}
    for chosen in export.tiles:
        scene = flat_scene(export, chosen)
        used = [numbers[textures.names[chosen.name][material.name]] for material in scene.materials]
        nodes = names.named(scene.map_primitives(partial(_in_centimetres, used)).nodes, chosen)
        writer.add(nodes, [CENTIMETRES * metres for metres in scene.translation])
    taken = {node["name"] for node in writer.nodes}
    for mesh in writer.meshes:  # assimp gives a mesh of several materials a node for each: "12-0", "12-1" and so on
        count = len(mesh["primitives"])
        if count > 1 and any(f"{mesh['name']}-{number}" in taken for number in range(count)):
            mesh["name"] = with_digest(mesh["name"], mesh["name"])
    # assimp writes no metadata, so an empty node carries the credit. Without it, a lone tile would lose its place.
    writer.nodes.append({"name": " ".join(export.manifest.attribution.split())[:MAX_CREDIT_CHARACTERS] or "citygen"})
    try:
        buffers = writer.to_buffers(export.out.stem)
    except TooLargeError:
        raise InputError(
            f"{export.out}: over 4 GiB is too much for assimp. Choose less with --area or --only."
        ) from None
    with path.open("wb") as file:
        file.writelines(buffers)


def _in_centimetres(materials: list[int], primitive: Primitive) -> Primitive:
    """The primitive in FBX's units and sRGB. `materials` maps the tile's material indices to the export's."""
    arrays = {name: array for name, array in primitive.attributes.items() if name != FEATURE}
    colours = np.column_stack([to_srgb(arrays["COLOR_0"]) / 255, np.ones(len(arrays["COLOR_0"]))]).astype(np.float32)
    changed = {"POSITION": arrays["POSITION"] * np.float32(CENTIMETRES), "COLOR_0": colours}
    return Primitive(materials[primitive.material], arrays | changed, primitive.triangles)


def _convert(program: str, scratch: Path) -> None:
    command = [program, "export", "city.glb", "city.fbx"]
    result = subprocess.run(command, cwd=scratch, capture_output=True, text=True, errors="replace")
    if os.name == "posix" and result.returncode == -signal.SIGXFSZ:
        raise OSError(errno.EFBIG, os.strerror(errno.EFBIG))
    if result.returncode or not (scratch / "city.fbx").is_file():
        if shutil.disk_usage(scratch).free < NEARLY_FULL:  # assimp then aborts with no word of the cause
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        said = " ".join((result.stdout + result.stderr).strip().splitlines()[-2:])
        raise CitygenError(
            f"assimp wrote no FBX (status {result.returncode}): {said} "
            "If it ran out of memory, choose less with --area or --only."
        )
