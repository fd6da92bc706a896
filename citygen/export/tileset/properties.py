"""A table's rows as the features' properties, by EXT_structural_metadata."""

import re
from typing import Any

import numpy as np
import pyarrow as pa

from citygen.dataset.glb import GltfWriter, Json
from citygen.dataset.nodes import FEATURE
from citygen.dataset.scene import Scene
from citygen.dataset.tables import OPTIONAL_COLUMNS, SCHEMA, TAG

EXTENSION, CLASS = "EXT_structural_metadata", "feature"
ALIGNMENT = 8
NO_NUMBER = -(2**31)
PRIVATE = {"feature", "shape", "triangles", "height_source"}
RESERVED = {"object", *SCHEMA.names, *OPTIONAL_COLUMNS} - {"height_source"}


def properties_of(rows: pa.Table, object_name: str) -> pa.Table:
    """The columns of text and numbers that describe a feature."""
    plain = (pa.types.is_string, pa.types.is_signed_integer, pa.types.is_floating)
    names = [one.name for one in rows.schema if one.name not in PRIVATE and any(test(one.type) for test in plain)]
    return rows.select(names).append_column("object", pa.repeat(object_name, len(rows)))


def numbered_by_row(scene: Scene, rows: pa.Table) -> Scene:
    """The scene with each feature id changed to its row's number. They differ where an area left features out."""
    features = rows["feature"].to_numpy() if len(rows) else np.empty(0)
    if not len(features) or features[-1] == len(features) - 1:
        return scene

    def renumbered(columns: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        if FEATURE not in columns:
            return columns
        return columns | {FEATURE: np.searchsorted(features, columns[FEATURE]).astype(np.float32)}

    nodes = [node._replace(instances=node.instances and renumbered(node.instances)) for node in scene.nodes]
    return scene._replace(nodes=nodes).map_primitives(lambda one: one._replace(attributes=renumbered(one.attributes)))


def with_properties(writer: GltfWriter, name: str, properties: pa.Table) -> list[Any]:
    """The buffers of a finished GLB, compressed or not, with a property table that its feature ids point into."""
    if not len(properties):
        return writer.to_buffers(name)
    writer.alignment = ALIGNMENT
    writer.pad()
    described, stored = {}, {}
    for key, title in property_keys(properties.column_names).items():
        if column := _column(properties[title].combine_chunks(), writer):
            described[key], stored[key] = {"name": title.removeprefix(TAG)} | column[0], column[1]
    for owner in [*writer.nodes, *(one for mesh in writer.meshes for one in mesh["primitives"])]:
        for extension in owner.get("extensions", {}).values():
            for ids in extension.get("featureIds", []):
                ids["propertyTable"] = 0
    metadata = {
        "schema": {"id": "citygen", "classes": {CLASS: {"properties": described}}},
        "propertyTables": [{"class": CLASS, "count": len(properties), "properties": stored}],
    }
    content = writer.content(name)
    content.setdefault("extensionsUsed", []).append(EXTENSION)
    return writer.pack(content | {"extensions": {EXTENSION: metadata}})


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


def _column(values: pa.Array, writer: GltfWriter) -> tuple[Json, Json] | None:
    """Add a column's buffer views. Returns its entries in the schema and the property table, or None if empty."""
    if values.null_count == len(values):
        return None
    if pa.types.is_string(values.type):
        _, offsets, text = pa.concat_arrays([values.fill_null("")]).buffers()  # a copy starts at 0
        starts = np.frombuffer(offsets, "<u4", len(values) + 1)
        if not starts[-1]:
            return None  # no buffer view may be empty
        stored = {"values": writer.view(memoryview(text)[: starts[-1]]), "stringOffsets": writer.view(starts.data)}
        return {"type": "STRING", "noData": ""}, stored
    fits_int32 = pa.types.is_integer(values.type) and values.type.bit_width <= 32
    kind, dtype = ("INT32", "<i4") if fits_int32 else ("FLOAT64", "<f8")
    numbers = values.to_numpy(zero_copy_only=False).astype(float)
    numbers = np.where(np.isfinite(numbers), numbers, NO_NUMBER).astype(dtype)
    return {"type": "SCALAR", "componentType": kind, "noData": NO_NUMBER}, {"values": writer.view(numbers.data)}
