"""A table's rows as the features' properties, by EXT_structural_metadata."""

import re
import struct
from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa
from pydantic_core import from_json, to_json

from citygen.dataset.glb import MOST_BYTES, Json, TooLargeError
from citygen.dataset.glb_reader import CHUNK_HEADER, HEADER
from citygen.dataset.nodes import FEATURE
from citygen.dataset.scene import Scene
from citygen.dataset.tables import EXTRAS, SCHEMA, TAG

EXTENSION, CLASS = "EXT_structural_metadata", "feature"
ALIGNMENT = 8
NO_NUMBER = -(2**31)
PRIVATE = {"feature", "shape", "triangles"}
RESERVED = {"object", *SCHEMA.names, *EXTRAS}


def properties_of(rows: pa.Table, object_name: str) -> pa.Table:
    """The columns of text and numbers that describe a feature."""
    plain = (pa.types.is_string, pa.types.is_signed_integer, pa.types.is_floating)
    names = [one.name for one in rows.schema if one.name not in PRIVATE and any(test(one.type) for test in plain)]
    return rows.select(names).append_column("object", pa.repeat(object_name, len(rows)))


def numbered_by_row(scene: Scene, rows: pa.Table) -> Scene:
    """With each feature id as the number of its row. They differ where an area has left features out."""
    features = rows["feature"].to_numpy() if len(rows) else np.empty(0)
    if not len(features) or features[-1] == len(features) - 1:
        return scene

    def renumbered(columns: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        if FEATURE not in columns:
            return columns
        return columns | {FEATURE: np.searchsorted(features, columns[FEATURE]).astype(np.float32)}

    nodes = [
        node._replace(
            primitives=[one._replace(attributes=renumbered(one.attributes)) for one in node.primitives],
            instances=node.instances and renumbered(node.instances),
        )
        for node in scene.nodes
    ]
    return scene._replace(nodes=nodes)


def with_properties(glb: Iterable[Any], properties: pa.Table) -> list[Any]:
    """A finished GLB, compressed or not, with a property table that its feature ids point into."""
    data = memoryview(b"".join(glb))
    if not len(properties):
        return [data]
    end = HEADER.size + HEADER.unpack_from(data)[3]
    document = from_json(bytes(data[HEADER.size : end]))
    binary = _Binary(data[end + CHUNK_HEADER :], document["bufferViews"])
    described, stored = {}, {}
    for key, name in property_keys(properties.column_names).items():
        if column := _column(properties[name].combine_chunks(), binary):
            described[key], stored[key] = {"name": name.removeprefix(TAG)} | column[0], column[1]
    document.setdefault("extensionsUsed", []).append(EXTENSION)
    document.setdefault("extensions", {})[EXTENSION] = {
        "schema": {"id": "citygen", "classes": {CLASS: {"properties": described}}},
        "propertyTables": [{"class": CLASS, "count": len(properties), "properties": stored}],
    }
    for owner in [*document["nodes"], *(one for mesh in document["meshes"] for one in mesh["primitives"])]:
        for extension in owner.get("extensions", {}).values():
            for ids in extension.get("featureIds", []):
                ids["propertyTable"] = 0
    document["buffers"][0]["byteLength"] = binary.size
    text = to_json(document)
    text += b" " * (-(HEADER.size + len(text)) % ALIGNMENT)
    if (length := HEADER.size + len(text) + CHUNK_HEADER + binary.size) > MOST_BYTES:
        raise TooLargeError(length)
    head = HEADER.pack(b"glTF", 2, length, len(text), b"JSON")
    return [head, text, struct.pack("<I4s", binary.size, b"BIN\0"), *binary.buffers]


def property_keys(columns: list[str]) -> dict[str, str]:
    """Each column by its property id, which holds only ASCII letters, digits and underscores.

    >>> list(property_keys(["height", "tag:height", "tag:addr:street", "tag:3d"]))
    ['height', 'tag_3d', 'addr_street', 'tag_height']
    """
    keys = {name: name for name in columns if not name.startswith(TAG)}
    for name in sorted(name for name in columns if name.startswith(TAG)):
        key = re.sub(r"[^A-Za-z0-9_]", "_", name.removeprefix(TAG))
        while key in keys or key in RESERVED or not key[:1].isalpha():
            key = f"tag_{key}"
        keys[key] = name
    return keys


class _Binary:
    """A binary chunk as it grows."""

    def __init__(self, data: memoryview, views: list[Json]) -> None:
        self.buffers: list[Any] = []
        self.views, self.size = views, 0
        self._append(data)

    def view(self, array: np.ndarray) -> int:
        self.views.append({"buffer": 0, "byteOffset": self.size, "byteLength": array.nbytes})
        self._append(array.data)
        return len(self.views) - 1

    def _append(self, data: memoryview) -> None:
        padding = -data.nbytes % ALIGNMENT
        self.buffers += [data, bytes(padding)]
        self.size += data.nbytes + padding


def _column(values: pa.Array, binary: _Binary) -> tuple[Json, Json] | None:
    """How the schema describes it and how the table stores it, unless it holds nothing."""
    if values.null_count == len(values):
        return None
    if pa.types.is_string(values.type):
        _, offsets, text = pa.concat_arrays([values.fill_null("")]).buffers()  # a copy starts at 0
        starts = np.frombuffer(offsets, "<u4", len(values) + 1)
        if not starts[-1]:
            return None  # no buffer view may be empty
        stored = {
            "values": binary.view(np.frombuffer(text, np.uint8, starts[-1])),
            "stringOffsets": binary.view(starts),
        }
        return {"type": "STRING", "noData": ""}, stored
    kind, dtype = (
        ("INT32", "<i4") if values.type.bit_width <= 32 and pa.types.is_integer(values.type) else ("FLOAT64", "<f8")
    )
    numbers = values.to_numpy(zero_copy_only=False).astype(float)
    numbers = np.where(np.isfinite(numbers), numbers, NO_NUMBER).astype(dtype)
    return {"type": "SCALAR", "componentType": kind, "noData": NO_NUMBER}, {"values": binary.view(numbers)}
