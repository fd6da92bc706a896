"""Tiles as binary glTF 2.0, straight from a mesh's arrays."""

import struct
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

import numpy as np
from pydantic_core import to_json

from citygen.geometry.mesh import Mesh
from citygen.materials.material import WHITE, Image, MapKind, Material

UNSIGNED_BYTE, UNSIGNED_SHORT, UNSIGNED_INT, FLOAT = 5121, 5123, 5125, 5126
VERTICES, INDICES = 34962, 34963
SAMPLER = {"magFilter": 9729, "minFilter": 9987, "wrapS": 10497, "wrapT": 10497}  # trilinear, repeating
MOST_SHORT_VERTICES = 65535  # index 65,535 itself is reserved
MOST_BYTES = 2**32 - 1

Json = dict[str, Any]
_quoted = lru_cache(maxsize=4096)(quote)


class TooLargeError(Exception):
    """The tile does not fit a GLB's 32-bit length."""


class Primitive(NamedTuple):
    material: int
    attributes: tuple[np.ndarray, ...]  # in the order of ATTRIBUTES
    triangles: np.ndarray
    extent: list[list[float]]
    features: int


class Node(NamedTuple):
    name: str
    primitives: list[Primitive]
    is_solid: bool = False
    instances: dict[str, np.ndarray] | None = None  # their primitives have no feature ids of their own


INSTANCING = ["EXT_mesh_gpu_instancing", "EXT_instance_features"]
ATTRIBUTES: dict[str, Json] = {
    "POSITION": {"componentType": FLOAT, "type": "VEC3"},
    "NORMAL": {"componentType": FLOAT, "type": "VEC3"},
    "TEXCOORD_0": {"componentType": FLOAT, "type": "VEC2"},
    "COLOR_0": {"componentType": UNSIGNED_BYTE, "type": "VEC4", "normalized": True},
    "_FEATURE_ID_0": {"componentType": FLOAT, "type": "SCALAR"},
}


@dataclass(frozen=True)
class Wardrobe:
    """What all tiles of one object share."""

    materials: list[Material]
    texture_folder: str  # as seen from a tile
    embedded: Mapping[str, Path] | None  # each image's file by its name, if images go into the tiles
    copyright: str

    def uri(self, image: Image) -> str:
        return _quoted(f"{self.texture_folder}/{image.name}")


def primitives_of(mesh: Mesh) -> Iterator[tuple[int, Primitive]]:
    """Each part of the mesh, with its tile."""
    vertex_starts, triangle_starts = mesh.vertex_starts.tolist(), mesh.triangle_starts.tolist()
    arrays = mesh.positions, mesh.normals, mesh.uvs, mesh.colors, mesh.features
    parts = zip(mesh.tile.tolist(), mesh.material.tolist(), mesh.extents.tolist(), strict=True)
    for part, (tile, material, extent) in enumerate(parts):
        attributes = tuple(array[vertex_starts[part] : vertex_starts[part + 1]] for array in arrays)
        triangles = mesh.triangles[triangle_starts[part] : triangle_starts[part + 1]]
        features = 1 + int(np.count_nonzero(attributes[-1][1:] != attributes[-1][:-1]))
        if len(triangles):
            yield tile, Primitive(material, attributes, triangles, extent, features)


def by_material(primitives: list[Primitive]) -> list[Primitive]:
    """One node's primitives in order, with those of one material joined."""
    alike = defaultdict[int, list[Primitive]](list)
    for one in primitives:
        alike[one.material].append(one)
    return [_joined(alike[material]) for material in sorted(alike)]


def _joined(primitives: list[Primitive]) -> Primitive:
    if len(primitives) == 1:
        return primitives[0]
    attributes = tuple(map(np.concatenate, zip(*(one.attributes for one in primitives), strict=True)))
    firsts = accumulate((len(one.attributes[0]) for one in primitives), initial=0)
    triangles = np.concatenate(
        [one.triangles + np.uint32(first) for one, first in zip(primitives, firsts, strict=False)]
    )
    lows, highs = zip(*(one.extent for one in primitives), strict=True)
    features = int(np.count_nonzero(np.bincount(attributes[-1].astype(np.int64))))
    return Primitive(
        primitives[0].material, attributes, triangles, [list(map(min, *lows)), list(map(max, *highs))], features
    )


def write_glb(name: str, translation: list[float], nodes: list[Node], wardrobe: Wardrobe) -> list[Any]:
    """A tile's file, as buffers to be written one after another."""
    document = _Document(wardrobe)
    meshes = [{"name": node.name, "primitives": list(map(document.primitive, node.primitives))} for node in nodes]
    placed = [
        {"name": node.name, "mesh": mesh, "translation": translation} | document.marks(node)
        for mesh, node in enumerate(nodes)
    ]
    instancing = INSTANCING * any(node.instances for node in nodes)
    content = {
        "asset": {"version": "2.0", "generator": "citygen"} | _unless_empty(copyright=wardrobe.copyright),
        "extensionsUsed": ["EXT_mesh_features", *instancing],
        **_unless_empty(extensionsRequired=instancing[:1]),
        "scene": 0,
        "scenes": [{"name": name, "nodes": list(range(len(nodes)))}],
        "nodes": placed,
        "meshes": meshes,
        "materials": document.materials,
        **_unless_empty(
            textures=[{"sampler": 0, "source": index} for index in range(len(document.images))],
            samplers=[SAMPLER] if document.images else [],
            images=document.images,
        ),
        "accessors": document.accessors,
        "bufferViews": document.views,
        "buffers": [{"byteLength": document.size}],
    }
    text = to_json(content)  # several times as fast as the json module
    text += b" " * (-len(text) % 4)
    length = 28 + len(text) + document.size
    if length > MOST_BYTES:
        raise TooLargeError(length)
    header = struct.pack("<4sIII4s", b"glTF", 2, length, len(text), b"JSON")
    return [header + text + struct.pack("<I4s", document.size, b"BIN\0"), *document.buffers]


def _unless_empty(**entries: object) -> Json:
    return {key: value for key, value in entries.items() if value}


class _Document:
    """The lists of a glTF file as they grow. Each method adds an entry and returns what refers to it."""

    def __init__(self, wardrobe: Wardrobe) -> None:
        self.wardrobe = wardrobe
        self.materials: list[Json] = []
        self.images: list[Json] = []
        self.accessors: list[Json] = []
        self.views: list[Json] = []
        self.buffers: list[Any] = []
        self.numbers: dict[int, int] = {}  # of the materials, by their index in the wardrobe
        self.size = 0

    def primitive(self, primitive: Primitive) -> Json:
        attributes = {
            name: self.accessor(array, kind, VERTICES)
            for (name, kind), array in zip(ATTRIBUTES.items(), primitive.attributes, strict=False)
        }
        positions = self.accessors[attributes["POSITION"]]
        positions["min"], positions["max"] = primitive.extent
        short = positions["count"] <= MOST_SHORT_VERTICES
        indices = primitive.triangles.ravel().astype(np.uint16 if short else np.uint32, copy=False)
        kind = {"componentType": UNSIGNED_SHORT if short else UNSIGNED_INT, "type": "SCALAR"}
        ids = {"featureIds": [{"featureCount": primitive.features, "attribute": 0}]}
        return {
            "attributes": attributes,
            "indices": self.accessor(indices, kind, INDICES),
            "material": self.material_number(primitive.material),
        } | ({"extensions": {"EXT_mesh_features": ids}} if primitive.features else {})

    def marks(self, node: Node) -> Json:
        marks: Json = {"extras": {"collision": True}} if node.is_solid else {}
        if node.instances:
            attributes = {
                name: self.accessor(
                    array, {"componentType": FLOAT, "type": f"VEC{array.shape[1]}" if array.ndim > 1 else "SCALAR"}
                )
                for name, array in node.instances.items()
            }
            ids = {"featureIds": [{"featureCount": len(np.unique(node.instances["_FEATURE_ID_0"])), "attribute": 0}]}
            marks["extensions"] = dict(zip(INSTANCING, [{"attributes": attributes}, ids], strict=True))
        return marks

    def material_number(self, index: int) -> int:
        if index not in self.numbers:
            self.numbers[index] = self.material(self.wardrobe.materials[index])
        return self.numbers[index]

    def accessor(self, array: np.ndarray, kind: Json, target: int = 0) -> int:
        view = self.view(np.ascontiguousarray(array).data, **({"target": target} if target else {}))
        self.accessors.append({"bufferView": view, "count": len(array), **kind})
        return len(self.accessors) - 1

    def view(self, data: memoryview, **more: int) -> int:
        self.views.append({"buffer": 0, "byteOffset": self.size, "byteLength": data.nbytes, **more})
        self.buffers.append(data)
        if padding := -data.nbytes % 4:
            self.buffers.append(bytes(padding))
        self.size += data.nbytes + padding
        return len(self.views) - 1

    def material(self, material: Material) -> int:
        def slot(name: str, kind: MapKind) -> Json:
            return {name: {"index": self.image(material.maps[kind])}} if kind in material.maps else {}

        surface = {"metallicFactor": material.metallic, "roughnessFactor": material.roughness}
        entry: Json = {
            "name": material.name,
            "pbrMetallicRoughness": surface
            | ({} if material.color == WHITE else {"baseColorFactor": [*material.color, 1]})
            | slot("baseColorTexture", "albedo")
            | slot("metallicRoughnessTexture", "roughness"),
            **slot("normalTexture", "normal"),
            **slot("emissiveTexture", "emissive"),
        }
        if "emissive" in material.maps:
            entry["emissiveFactor"] = [1, 1, 1]
        if detail := material.maps.get("detail"):
            entry["extras"] = {
                "detail": detail.name,
                "detail_uri": self.wardrobe.uri(detail),
                "detail_width": material.detail_width,
            }
        self.materials.append(entry)
        return len(self.materials) - 1

    def image(self, image: Image) -> int:
        stem, _, suffix = image.name.rpartition(".")
        if self.wardrobe.embedded is None:
            self.images.append({"name": stem, "uri": self.wardrobe.uri(image)})
        else:
            view = self.view(memoryview(self.wardrobe.embedded[image.name].read_bytes()))
            self.images.append(
                {"name": stem, "bufferView": view, "mimeType": "image/png" if suffix == "png" else "image/jpeg"}
            )
        return len(self.images) - 1
