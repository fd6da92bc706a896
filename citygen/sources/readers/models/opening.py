"""Telling a city model or extruded KML from other JSON and XML, without importing its reader."""

import mmap
import re
from dataclasses import replace
from pathlib import Path

from citygen.sources.readers.layer import GIVE_FOOTPRINTS, Layer, NoFootprintsError, OpenRequest
from citygen.sources.readers.text import head_of

JSON_KEYS = re.compile(rb'"(?:(CityObjects|CityJSON|CityJSONFeature)|features|coordinates)"')
BUILDING = re.compile(rb'Building(?:Part)?[\s>"]|B\0u\0i\0l\0d\0i\0n\0g')  # also in UTF-16
EXTRUDED = re.compile(rb"extrude>\s*(?:1|true)")
LABEL = re.compile(rb"<(Point|LineString)\b(?:[^<]|<(?!/?\1\b))*+</\1>")


def _search(pattern: re.Pattern[bytes], location: Path) -> tuple[bytes, ...] | None:
    """The groups of a pattern's first match in a file."""
    with location.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        match = pattern.search(content)
        return match.groups() if match else None


def is_cityjson(location: Path) -> bool:
    """Whether a JSON file names CityJSON's members before any of GeoJSON's."""
    return bool(head_of(location)) and any(_search(JSON_KEYS, location) or ())


def check_has_buildings(location: Path, request: OpenRequest) -> None:
    """Raise for a city model of other things, such as the roads or the relief in a city's archive."""
    if _search(BUILDING, location) is None:
        raise NoFootprintsError(f"{request.path}: is a city model with no Building. {GIVE_FOOTPRINTS}")


def open_model(location: Path, kind: str, notes: tuple[str, ...], request: OpenRequest) -> Layer:
    """The buildings of a CityGML or CityJSON file. `notes` are warnings to pass on."""
    from citygen.sources.readers.models.citygml import open_citygml
    from citygen.sources.readers.models.cityjson import open_cityjson

    is_unpacked = location != request.location  # an archive's tiles are told apart by their names
    name = "/".join(location.relative_to(request.scratch).parts[2:]) if is_unpacked else ""
    layer = (open_citygml if kind == "citygml" else open_cityjson)(location, name, request)
    return replace(layer, notes=notes + layer.notes)


def without_labels(location: Path, request: OpenRequest) -> Path:
    """A KML file, or a copy with no points and lines beside its extruded polygons, for which GDAL hides `extrude`."""
    if _search(EXTRUDED, location) is None or _search(LABEL, location) is None:
        return location
    placemarks = location.read_bytes().split(b"</Placemark>")
    kept = (LABEL.sub(b"", one) if b"<Polygon" in one and EXTRUDED.search(one) else one for one in placemarks)
    (copy := request.new_file(location.name)).write_bytes(b"</Placemark>".join(kept))
    return copy


def open_kml(layer: Layer, location: Path, request: OpenRequest) -> Layer:
    """A folder of a KML file, with the heights of its extruded polygons if it has any."""
    if _search(EXTRUDED, location) is None:
        return layer
    from citygen.sources.readers.models.kml import with_extrusions

    return with_extrusions(layer, request)
