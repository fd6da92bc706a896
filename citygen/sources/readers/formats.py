"""Telling a data set's format from its content, since portals name files as they please."""

import re
import shutil
from pathlib import Path
from typing import Literal

from citygen.decoding import decode_text
from citygen.errors import InputError
from citygen.sources.readers.layer import OpenRequest, reading
from citygen.sources.readers.shapefile import sibling_file
from citygen.sources.readers.text import head_of

SourceFormat = Literal["parquet", "osm", "table", "json", "citygml", "cityjson", "shapefile", "other"]

TABLE_SUFFIXES = {".csv", ".tsv", ".txt", ".wkt", ""}


def detect_format(location: Path, request: OpenRequest) -> tuple[SourceFormat, Path]:
    """The format, and a file with the suffix that its reader needs. GDAL tells the "other" formats apart."""
    if location.is_dir():
        return "other", location
    with reading(request.path):
        start, suffix = head_of(location), location.suffix.lower()
        if start.startswith(b"PAR1"):
            return "parquet", location
        if start.startswith(b"LASF") and b"\0" in start:
            advice = "Give footprints as the source, and name this file under elevation.points in a config."
            raise InputError(f"{request.path}: is a point cloud. {advice}")
        if b"OSMHeader" in start[:20]:
            return "osm", file_with_suffix(location, ".pbf", request)
        if start.startswith(b"SQLite format"):
            return "other", file_with_suffix(location, ".gpkg", request) if start[68:70] == b"GP" else location
        if suffix in (".shp", ".dbf", ".shx"):
            return "shapefile", sibling_file(location, ".shp")
        text = decode_text(start, request.encoding)[0].lstrip()
        if text.startswith(("{", "[", "\x1e")) and not (text[0] == "[" and suffix in TABLE_SUFFIXES):
            return "json", location
        if re.match(r"(<!--.*?-->|<[?!][^>]*>|[^<])*+<([\w.-]+:)?CityModel[\s>]", text, re.DOTALL):
            return "citygml", location
        if re.match(r"(<[?!][^>]*>\s*)*<osm[\s>]", text):
            return "osm", file_with_suffix(location, ".osm", request)
        if suffix in TABLE_SUFFIXES and "\0" not in text[:20] and not text.startswith("<"):
            return "table", location
        if suffix == ".gml" and not location.with_suffix(".xsd").exists():  # GDAL would write a schema beside it
            return "other", Path(shutil.copyfile(location, request.new_file(location.name)))
    return "other", location


def file_with_suffix(location: Path, suffix: str, request: OpenRequest) -> Path:
    """The file under a name with this suffix. A scratch file is moved, and a user's file is copied."""
    if location.suffix == suffix:
        return location
    move = shutil.move if location.is_relative_to(request.scratch) else shutil.copyfile
    return Path(move(location, request.new_file(location.stem + suffix)))
