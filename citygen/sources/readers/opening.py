"""From a source to its layers, whatever the format."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from citygen.config.document import missing_file
from citygen.errors import InputError
from citygen.sources.readers import containers
from citygen.sources.readers.gdal import list_layers, open_gdal
from citygen.sources.readers.layer import Layer, Opening, choose_layer

MIXED = "Unknown"  # the geometry type of a format that does not state one


class Entry(NamedTuple):
    geometry_type: str
    open: Callable[[], Layer]
    is_folder: bool = False  # of a KML file, where folders sort the features and do not tell them apart


def open_file(opening: Opening) -> list[Layer]:
    """The named layer, else those that hold the buildings."""
    entries = catalogue(opening)
    return [entries[name].open() for name in chosen(entries, opening, str(opening.path))]


def chosen(entries: dict[str, Entry], opening: Opening, label: str) -> list[str]:
    if entries and opening.layer is None and all(entry.is_folder for entry in entries.values()):
        return list(entries)
    types = {name: entry.geometry_type for name, entry in entries.items()}
    return [choose_layer(label, types, opening.layer, opening.setting)]


def catalogue(opening: Opening) -> dict[str, Entry]:
    """All layers of a file or archive that have geometry."""
    if not opening.location.exists():
        raise InputError(f"{opening.path}: {missing_file(opening.path)}")
    data_sets, entries = containers.unpacked(opening), dict[str, Entry]()
    for name, location in data_sets.items():
        inner = _entries(location, opening)
        if len(data_sets) > 1:
            inner = {name if len(inner) == 1 else f"{name}/{layer}": entry for layer, entry in inner.items()}
        entries |= inner
    return entries


def _entries(location: Path, opening: Opening) -> dict[str, Entry]:
    kind, location = containers.recognised(location, opening)
    if kind == "parquet":
        from citygen.sources.readers.parquet import open_parquet

        return {location.stem: Entry(MIXED, partial(open_parquet, location, opening))}
    if kind == "table":
        from citygen.sources.readers.delimited import open_delimited

        return {location.stem: Entry(MIXED, partial(open_delimited, location, opening))}
    opener: Callable[[Path, str, Opening], Layer] = open_gdal
    if kind == "osm":
        from citygen.sources.readers.osm import in_order, open_osm

        opener, location = open_osm, in_order(location, opening)
    elif kind == "shapefile":
        opener = partial(open_gdal, encoding=containers.shapefile_encoding(location, opening))
    elif kind == "geojson":
        opener = _open_collection
    elif kind == "geojsonl":
        return {location.stem: Entry(MIXED, partial(_open_lines, location, opening))}
    is_kml = location.suffix.lower() == ".kml"
    types = list_layers(location, opening.path)
    return {name: Entry(types[name], partial(opener, location, name, opening), is_kml) for name in types}


def _open_collection(location: Path, name: str, opening: Opening) -> Layer:
    """GDAL passes over an entry whose type is not exactly "Feature", so they are counted here."""
    layer = open_gdal(location, name, opening)
    return replace(layer, expected=containers.count_features(location, layer.rows))


def _open_lines(location: Path, opening: Opening) -> Layer:
    """GDAL passes over a line that it cannot parse, so they are counted here."""
    lines = containers.count_lines(location, opening)
    return replace(open_gdal(location, location.stem, opening), expected=lines)
