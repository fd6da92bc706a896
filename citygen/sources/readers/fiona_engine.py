"""`engine: fiona`: the same layers as pyogrio's, read feature by feature."""

import json
import struct
from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa

from citygen.errors import InputError, missing_extra, short_list
from citygen.sources.readers.layer import WKB, Layer, reading
from citygen.sources.wkb import TYPE_NAMES

POLYGON_Z = 1003


def read_with_fiona(
    layer: Layer, opening: dict[str, Any], selection: dict[str, Any], columns: list[str], fid: str | None, size: int
) -> Iterator[pa.RecordBatch]:
    """Batches as `Layer.batches` gives them.

    `opening` holds the arguments of `fiona.open`, and `selection` those of `filter`. `fid` names the row id's column.
    """
    try:
        import fiona
    except ImportError:
        raise missing_extra("`engine: fiona`", "fiona") from None
    with (
        reading(f"{layer.label} (through fiona)", fiona.errors.FionaError, ValueError),
        fiona.open(**opening, allow_unsupported_drivers=True) as source,
    ):
        types = source.schema["properties"]
        if lacking := [name for name in columns if name not in types and name != fid]:
            raise _beyond_fiona(layer, f"its {short_list(lacking)}")
        features = source.filter(**selection)
        while chunk := _next(features, size, layer):
            values = {name: [row.properties[name] if name in types else row.id for row in chunk] for name in columns}
            arrays = [_column(values[name], types.get(name)) for name in columns]
            wkb = pa.array([feature.geometry and _wkb(feature.geometry) for feature in chunk], pa.binary())
            yield pa.record_batch([*arrays, wkb], [*columns, WKB])


def _next(features: Iterator[Any], size: int, layer: Layer) -> list[Any]:
    try:
        return list(islice(features, size))
    except json.JSONDecodeError:
        raise _beyond_fiona(layer, "a property that mixes numbers and text") from None


def _beyond_fiona(layer: Layer, what: str) -> InputError:
    return InputError(f"{layer}: fiona cannot read {what}. Use `engine: pyogrio`.")


def _column(values: list[Any], kind: str | None) -> pa.Array:
    try:
        return pa.array(values, pa.float32() if kind == "float32" else None)
    except pa.ArrowException:  # a JSON field that mixes numbers and text
        return pa.array([None if value is None else str(value) for value in values])


def _wkb(geometry: Any) -> bytes:
    """A GeoJSON-like geometry as WKB. Written here, since shapely would refuse or close the broken rings."""
    if geometry["type"] == "GeometryCollection":
        return _nest("GeometryCollection", [_wkb(part) for part in geometry["geometries"]])
    return _encode(geometry["type"], geometry["coordinates"])


def _encode(kind: str, coordinates: Any) -> bytes:
    if kind.startswith("Multi"):
        return _nest(kind, [_encode(kind.removeprefix("Multi"), part) for part in coordinates])
    if kind == "Polygon" and coordinates and all(len(point) > 2 for ring in coordinates for point in ring):
        return struct.pack("<BII", 1, POLYGON_Z, len(coordinates)) + b"".join(_points(ring, 3) for ring in coordinates)
    if kind == "Polygon":
        return _nest(kind, [_points(ring) for ring in coordinates])
    header = struct.pack("<BI", 1, TYPE_NAMES.index(kind))
    return header + (_points([coordinates])[4:] if kind == "Point" else _points(coordinates))


def _nest(kind: str, parts: list[bytes]) -> bytes:
    has_z = kind == "MultiPolygon" and bool(parts) and parts[0][1:5] == struct.pack("<I", POLYGON_Z)
    return struct.pack("<BII", 1, TYPE_NAMES.index(kind) + 1000 * has_z, len(parts)) + b"".join(parts)


def _points(points: Any, axes: int = 2) -> bytes:
    return struct.pack("<I", len(points)) + np.array([point[:axes] for point in points], "<f8").tobytes()
