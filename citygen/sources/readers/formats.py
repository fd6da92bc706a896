"""Telling a data set's format from its content, since portals name files as they please."""

import re
import shutil
from pathlib import Path
from typing import Literal

from citygen.sources.readers.geojson import is_lines
from citygen.sources.readers.layer import NoFootprintsError, OpenRequest, reading
from citygen.sources.readers.shapefile import part_of
from citygen.sources.readers.text import BLOCK, head_of, in_utf8, marked_encoding

Format = Literal["parquet", "osm", "table", "geojson", "geojsonl", "shapefile", "other"]

TABLE_SUFFIXES = {".csv", ".tsv", ".txt", ".wkt", ""}
GIS_JSON = re.compile(rb'"(features|geometry|coordinates|arcs|FeatureCollection)"')


def recognised(location: Path, opening: OpenRequest) -> tuple[Format, Path]:
    """The format, and a file with the suffix and encoding that its reader needs. GDAL tells the "other" apart."""
    if location.is_dir():
        return "other", location
    with reading(opening.path):
        start, suffix = head_of(location), location.suffix.lower()
        if start.startswith(b"PAR1"):
            return "parquet", location
        if b"OSMHeader" in start[:20]:
            return "osm", _named(location, ".pbf", opening)
        if start.startswith(b"SQLite format"):
            return "other", _named(location, ".gpkg", opening) if start[68:70] == b"GP" else location
        if suffix in (".shp", ".dbf", ".shx"):
            return "shapefile", part_of(location, ".shp")
        text = start.decode(marked_encoding(start) or "utf-8-sig", "replace").lstrip()
        if text.startswith(("{", "[", "\x1e")) and not (text[0] == "[" and suffix in TABLE_SUFFIXES):
            return _json(in_utf8(location, opening), opening)
        if re.match(r"(<[?!][^>]*>\s*)*<osm[\s>]", text):
            return "osm", _named(location, ".osm", opening)
        if suffix in TABLE_SUFFIXES and "\0" not in text[:20] and not text.startswith("<"):
            return "table", in_utf8(location, opening)
        if suffix == ".gml" and not location.with_suffix(".xsd").exists():  # GDAL would write a schema beside it
            return "other", Path(shutil.copyfile(location, opening.new_file(location.name)))
    return "other", location


def _json(location: Path, opening: OpenRequest) -> tuple[Format, Path]:
    if not GIS_JSON.search(head_of(location, BLOCK)):
        raise NoFootprintsError(f"{opening.path}: is JSON, but not GeoJSON. Export the footprints as GeoJSON.")
    if is_lines(location):
        return "geojsonl", _named(location, ".geojsonl", opening)
    return "geojson", _named(location, ".geojson", opening)


def _named(location: Path, suffix: str, opening: OpenRequest) -> Path:
    if location.suffix == suffix:
        return location
    renamed = opening.new_file(location.stem + suffix)
    return (
        location.replace(renamed)
        if location.is_relative_to(opening.scratch)
        else Path(shutil.copyfile(location, renamed))
    )
