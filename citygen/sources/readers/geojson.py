"""GeoJSON and GeoJSON lines. GDAL reads them, but passes over entries and ids without a word."""

import json
import mmap
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from citygen.decoding import BLOCK_BYTES
from citygen.sources.readers.formats import file_with_suffix
from citygen.sources.readers.gdal import GdalLayer, open_gdal
from citygen.sources.readers.layer import Layer, NoFootprintsError, OpenRequest, unreadable
from citygen.sources.readers.text import head_of

LONGEST_LINE = 16 * BLOCK_BYTES
GEOJSON_KEY = re.compile(rb'"(features|geometry|coordinates|arcs|FeatureCollection)"')
GEOMETRY_KEY = re.compile(rb'"geometry"\s*:')
FEATURES_KEY = re.compile(r'"features"\s*:\s*\[\s*')


def as_geojson(location: Path, request: OpenRequest) -> Path:
    """A JSON file under the suffix by which GDAL picks its driver: .geojson, or .geojsonl for a feature a line."""
    if not GEOJSON_KEY.search(head_of(location, BLOCK_BYTES)):
        raise NoFootprintsError(f"{request.path}: is JSON, but not GeoJSON. Export the footprints as GeoJSON.")
    return file_with_suffix(location, ".geojsonl" if _is_lines(location) else ".geojson", request)


def _is_lines(location: Path) -> bool:
    """Whether the first line is a whole object, and more follow."""
    lines = _lines(location, LONGEST_LINE)
    first = next(lines, b"")
    return next(lines, None) is not None and _parsed(first) is not None


def open_lines(location: Path, name: str, request: OpenRequest) -> Layer:
    """Open GeoJSON lines, and count the lines so that those that GDAL drops are listed."""
    count, last = 0, b"{}"
    for line in _lines(location):
        count, last = count + 1, line
    if _parsed(last) is None:
        raise unreadable(request.path, "its last line is cut off")
    return replace(_with_ids(open_gdal(location, name, request), _parsed(next(_lines(location)))), expected=count)


def open_collection(location: Path, name: str, request: OpenRequest) -> Layer:
    """Open a GeoJSON document, and count its features so that those that GDAL drops are listed."""
    layer = open_gdal(location, name, request, DATE_AS_STRING="YES")  # so that tags stay as typed
    start, first = head_of(location, BLOCK_BYTES).decode(errors="replace"), None
    if features := FEATURES_KEY.search(start):
        with suppress(ValueError, RecursionError):
            first = json.JSONDecoder().raw_decode(start, features.end())[0]
    return replace(_with_ids(layer, first), expected=_count_entries(location, layer.rows))


def _with_ids(layer: GdalLayer, first: object) -> GdalLayer:
    """GDAL takes a feature's whole-number id as its row id, and makes no column of it."""
    if isinstance(first, dict) and type(first.get("id")) is int and "id" not in layer.columns:
        return replace(layer, columns=(*layer.columns, "id"), fid="id")
    return layer


def _count_entries(location: Path, seen: int) -> int:
    """The number of entries in `features`. The file is parsed only if it may have more than GDAL has `seen`."""
    with location.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        if sum(1 for _ in GEOMETRY_KEY.finditer(content)) <= seen:
            return seen
    try:
        return len(json.loads(location.read_bytes(), object_hook=lambda member: member.get("features")))
    except (ValueError, TypeError, RecursionError):  # GDAL is more lenient than Python
        return seen


def _lines(location: Path, most: int = -1) -> Iterator[bytes]:
    with location.open("rb") as file:
        while line := file.readline(most):
            if line := line.strip(b"\x1e \t\r\n"):
                yield line


def _parsed(line: bytes) -> object:
    with suppress(ValueError, RecursionError):
        return json.loads(line)
    return None
