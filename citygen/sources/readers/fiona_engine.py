"""`engine: fiona`: the same layers as pyogrio's, read feature by feature."""

import json
import struct
from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from citygen.errors import InputError, missing_extra, some
from citygen.sources.readers.layer import WKB, Box, reading
from citygen.sources.wkb import TYPE_NAMES

if TYPE_CHECKING:
    from citygen.sources.readers.gdal import GdalLayer


def read_with_fiona(layer: "GdalLayer", columns: list[str], box: Box | None, size: int) -> Iterator[pa.RecordBatch]:
    try:
        import fiona
    except ImportError:
        raise missing_extra("`engine: fiona`", "fiona") from None
    options = {"layer": layer.layer, "encoding": layer.encoding, "allow_unsupported_drivers": True, **layer.options}
    with (
        reading(f"{layer.label} (through fiona)", fiona.errors.FionaError, ValueError),
        fiona.open(layer.location, **options) as source,
    ):
        types = source.schema["properties"]
        if lacking := [name for name in columns if name not in types and name != layer.fid]:
            raise InputError(f"{layer}: fiona cannot read its {some(lacking)}. Use `engine: pyogrio`.")
        features = source.filter(bbox=box, where=layer.where)
        while chunk := _next(features, size, layer):
            arrays = [
                _column(
                    [feature.properties[name] if name in types else feature.id for feature in chunk], types.get(name)
                )
                for name in columns
            ]
            wkb = pa.array([feature.geometry and _wkb(feature.geometry) for feature in chunk], pa.binary())
            yield pa.record_batch([*arrays, wkb], [*columns, WKB])


def _next(features: Iterator[Any], size: int, layer: "GdalLayer") -> list[Any]:
    try:
        return list(islice(features, size))
    except json.JSONDecodeError:
        raise InputError(
            f"{layer}: fiona cannot read a property that mixes numbers and text. Use `engine: pyogrio`."
        ) from None


def _column(values: list[Any], kind: str | None) -> pa.Array:
    try:
        return pa.array(values, pa.float32() if kind == "float32" else None)
    except pa.ArrowException:  # a JSON field that mixes numbers and text
        return pa.array([None if value is None else str(value) for value in values])


def _wkb(geometry: Any) -> bytes:
    """Written here, since shapely would refuse or close the broken rings that repair must see."""
    if geometry["type"] == "GeometryCollection":
        return _nest("GeometryCollection", [_wkb(part) for part in geometry["geometries"]])
    return _encode(geometry["type"], geometry["coordinates"])


def _encode(kind: str, coordinates: Any) -> bytes:
    if kind.startswith("Multi"):
        return _nest(kind, [_encode(kind.removeprefix("Multi"), part) for part in coordinates])
    if kind == "Polygon":
        return _nest(kind, [_points(ring) for ring in coordinates])
    header = struct.pack("<BI", 1, TYPE_NAMES.index(kind))
    return header + (_points([coordinates])[4:] if kind == "Point" else _points(coordinates))


def _nest(kind: str, parts: list[bytes]) -> bytes:
    return struct.pack("<BII", 1, TYPE_NAMES.index(kind), len(parts)) + b"".join(parts)


def _points(points: Any) -> bytes:
    return struct.pack("<I", len(points)) + np.array([point[:2] for point in points], "<f8").tobytes()
