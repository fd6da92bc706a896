"""From a source to its layers, whatever the format."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from citygen.config.document import missing_file
from citygen.errors import InputError
from citygen.sources.paths import is_data
from citygen.sources.readers import geojson, shapefile
from citygen.sources.readers.archives import unpacked
from citygen.sources.readers.formats import detect_format
from citygen.sources.readers.gdal import list_layers, open_gdal
from citygen.sources.readers.layer import Layer, NoFootprintsError, OpenRequest, choose_layer, reading
from citygen.sources.readers.models.opening import (
    check_has_buildings,
    is_cityjson,
    open_kml,
    open_model,
    without_labels,
)
from citygen.sources.readers.text import in_utf8

MIXED = "Unknown"  # the geometry type of a format that does not state one


class LayerEntry(NamedTuple):
    """A layer that a file lists, and that is not yet open."""

    geometry_type: str
    open: Callable[[], Layer]
    is_folder: bool = False  # a KML folder or a city model's tile, which is read together with its like


def open_file(request: OpenRequest) -> list[Layer]:
    """Open the named layer, else the layers that hold the buildings. A file of a folder or glob may give none."""
    try:
        entries = list_entries(request)
        return [entries[name].open() for name in choose_layers(entries, request, str(request.path))]
    except InputError as error:
        if request.among_others and (isinstance(error, NoFootprintsError) or not is_data(request.path)):
            return []
        raise


def choose_layers(entries: dict[str, LayerEntry], request: OpenRequest, label: str) -> list[str]:
    """The names of the layers to read: one layer, all the folders of a KML file, or all the tiles of a city model."""
    if entries and request.layer is None and all(entry.is_folder for entry in entries.values()):
        return list(entries)
    types = {name: entry.geometry_type for name, entry in entries.items()}
    if request.among_others and request.layer is None:  # beside footprints, a layer of lines is streets
        types = {name: kind for name, kind in types.items() if "Line" not in kind}
    return [choose_layer(label, types, request.layer, request.setting, request.remedy)]


def list_entries(request: OpenRequest) -> dict[str, LayerEntry]:
    """All layers of a file or archive that have geometry."""
    if not request.location.exists():
        raise InputError(f"{request.path}: {missing_file(request.path)}")
    data_sets, entries = unpacked(request), dict[str, LayerEntry]()
    if len(data_sets) == 1:
        return _entries(next(iter(data_sets.values())), request)
    for name, location in data_sets.items():
        with suppress(NoFootprintsError):
            inner = _entries(location, request)
            entries |= {name if len(inner) == 1 else f"{name}/{layer}": entry for layer, entry in inner.items()}
    return entries


def _entries(location: Path, request: OpenRequest) -> dict[str, LayerEntry]:
    """The layers of one data set, by name."""
    kind, location = detect_format(location, request)
    opener: Callable[[Path, str, OpenRequest], Layer] = open_gdal
    with reading(request.path):
        location, notes = in_utf8(location, request) if kind in ("table", "json") else (location, ())
        kind = "cityjson" if kind == "json" and is_cityjson(location) else kind
        if kind == "json":
            location = geojson.as_geojson(location, request)
            opener = geojson.open_lines if location.suffix == ".geojsonl" else geojson.open_collection

    if kind in ("citygml", "cityjson"):
        check_has_buildings(location, request)
        return {"Building": LayerEntry("Solid", partial(open_model, location, kind, notes, request), is_folder=True)}
    if kind in ("parquet", "table"):
        from citygen.sources.readers.parquet import open_parquet

        layer = (open_parquet if kind == "parquet" else _open_table)(location, request)
        return {location.stem: LayerEntry(MIXED, lambda: replace(layer, notes=notes + layer.notes))}
    if kind == "osm":
        from citygen.sources.readers.osm.layers import GEOMETRY_TYPES
        from citygen.sources.readers.osm.opening import open_osm

        return {
            name: LayerEntry(one, partial(open_osm, location, name, request)) for name, one in GEOMETRY_TYPES.items()
        }
    if kind == "shapefile":
        shapefile.check_complete(location, request)
        opener = shapefile.open_shapefile

    def open_layer(name: str) -> Layer:
        layer = opener(location, name, request)
        layer = open_kml(layer, location, request) if is_kml else layer
        return replace(layer, notes=notes + layer.notes)

    if is_kml := location.suffix.lower() == ".kml":
        location = without_labels(location, request)
    types = list_layers(location, request.path)
    return {name: LayerEntry(types[name], partial(open_layer, name), is_kml) for name in types}


def _open_table(location: Path, request: OpenRequest) -> Layer:
    """A CSV file's column of geometry, else its columns of coordinates if the request wants points."""
    from citygen.sources.readers.coordinates import open_points
    from citygen.sources.readers.delimited import open_delimited

    try:
        return open_delimited(location, request)
    except NoFootprintsError:
        if not request.wants_points:
            raise
    return open_points(location, request)
