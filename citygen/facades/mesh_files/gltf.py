"""Reading a user's GLB."""

import base64
import io
import json
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np

from citygen.arrays import Floats
from citygen.errors import InputError
from citygen.facades.mesh_files.contents import FileMaterial, FilePrimitive, beside
from citygen.materials.material import MapKind

MAX_NODES = 100_000  # also ends a cycle of nodes
COMPRESSIONS = ("KHR_draco_mesh_compression", "EXT_meshopt_compression", "KHR_mesh_quantization", "KHR_texture_basisu")


def glb_chunks(data: bytes) -> tuple[dict[str, Any], bytes]:
    """The JSON, and the binary chunk with its header."""
    magic, version, _, length = struct.unpack_from("<4sIII", data)
    if (magic, version) != (b"glTF", 2):
        raise ValueError("not glTF 2")
    return json.loads(data[20 : 20 + length]), data[20 + length :]


def read_glb(path: Path) -> tuple[list[FileMaterial], list[FilePrimitive]]:
    from trimesh.exchange.gltf import load_glb

    header, binary = glb_chunks(path.read_bytes())
    for extension in header.get("extensionsRequired", []):
        if extension in COMPRESSIONS:
            raise InputError(f"it needs {extension}. Export it again without compression.")
    if any("uri" in buffer for buffer in header.get("buffers", [])):
        raise InputError("its geometry is outside the GLB. Export it again as one binary file.")
    if not header.get("meshes"):
        return [], []
    entries = header.get("materials", [])
    materials = [*(_read_material(path, header, binary[8:], entry) for entry in entries), FileMaterial()]

    # trimesh gets materials that hold nothing but their number. Without one, a primitive would lose its UVs.
    header.pop("images", None)
    header["materials"] = [{"name": str(index)} for index in range(len(materials))]
    for mesh in header["meshes"]:
        for primitive in mesh["primitives"]:
            primitive.setdefault("material", len(materials) - 1)
    for node in header.get("nodes", []):
        node.pop("camera", None)
    text = json.dumps(header).encode()
    text += b" " * (-len(text) % 4)
    start = struct.pack("<4sIII4s", b"glTF", 2, 20 + len(text) + len(binary), len(text), b"JSON")
    scene = load_glb(io.BytesIO(start + text + binary))

    parts = []
    for geometry, matrix in _placed(scene):
        if "faces" in geometry:  # not points or lines
            colors = geometry["visual"].vertex_attributes.get("color")
            if colors is not None and colors.dtype.kind == "u":
                colors = colors / np.iinfo(colors.dtype).max
            parts.append(FilePrimitive(int(geometry["visual"].material.name), geometry, colors, matrix))
    return materials, parts


def _placed(scene: dict[str, Any]) -> Iterator[tuple[dict[str, Any], Floats]]:
    """Each geometry of a scene, with the product of its nodes' matrices."""
    children: dict[str, list[dict[str, Any]]] = {}
    for edge in scene["graph"]:
        children.setdefault(edge["frame_from"], []).append(edge)
    waiting = [(edge, np.eye(4)) for edge in children.get(scene["base_frame"], [])]
    for _ in range(MAX_NODES):
        if not waiting:
            return
        edge, above = waiting.pop()
        matrix = above @ edge["matrix"]
        if "geometry" in edge:
            yield scene["geometry"][edge["geometry"]], matrix
        waiting += [(child, matrix) for child in children.get(edge["frame_to"], [])]
    raise InputError(f"it has over {MAX_NODES:,} nodes, or a cycle of them. Join its objects and export it again.")


def _read_material(path: Path, header: dict[str, Any], binary: bytes, entry: dict[str, Any]) -> FileMaterial:
    def source(slot: dict[str, Any]) -> Path | bytes:
        texture = header["textures"][slot["index"]]
        if "source" not in texture:
            raise InputError("it has a texture that is neither PNG nor JPEG. Export it again with those.")
        image = header["images"][texture["source"]]
        if "bufferView" in image:
            view = header["bufferViews"][image["bufferView"]]
            return binary[view.get("byteOffset", 0) :][: view["byteLength"]]
        uri = image["uri"]
        return base64.b64decode(uri.partition(",")[2]) if uri.startswith("data:") else beside(path, unquote(uri))

    pbr = entry.get("pbrMetallicRoughness", {})
    slots: dict[MapKind, Any] = {
        "albedo": pbr.get("baseColorTexture"),
        "normal": entry.get("normalTexture"),
        "roughness": pbr.get("metallicRoughnessTexture"),
        "emissive": entry.get("emissiveTexture"),
    }
    red, green, blue, _ = pbr.get("baseColorFactor", [1, 1, 1, 1])
    maps = {kind: source(slot) for kind, slot in slots.items() if slot}
    name = str(entry.get("name", ""))
    return FileMaterial(name, (red, green, blue), pbr.get("roughnessFactor", 1), pbr.get("metallicFactor", 1), maps)
