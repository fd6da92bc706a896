"""From a source to its layers, whatever the format."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from citygen.config.document import missing_file
from citygen.errors import InputError
from citygen.sources.paths import is_data
from citygen.sources.readers import geojson, shapefile
from citygen.sources.readers.archives import unpacked
from citygen.sources.readers.formats import recognised
from citygen.sources.readers.gdal import list_layers, open_gdal
from citygen.sources.readers.layer import Layer, NoFootprintsError, OpenRequest, choose_layer

MIXED = "Unknown"  # the geometry type of a format that does not state one
OPENERS: dict[str, Callable[[Path, str, OpenRequest], Layer]] = {
    "geojson": geojson.open_collection,
    "geojsonl": geojson.open_lines,
    "shapefile": shapefile.open_shapefile,
}


class Entry(NamedTuple):
    geometry_type: str
    open: Callable[[], Layer]
    is_folder: bool = False  # of a KML file, where folders sort the features and do not tell them apart


def open_file(opening: OpenRequest) -> list[Layer]:
    """The named layer, else those that hold the buildings. One of many files may hold none."""
    try:
        entries = list_entries(opening)
        return [entries[name].open() for name in chosen(entries, opening, str(opening.path))]
    except InputError as error:
        if opening.among_others and (isinstance(error, NoFootprintsError) or not is_data(opening.path)):
            return []
        raise


def chosen(entries: dict[str, Entry], opening: OpenRequest, label: str) -> list[str]:
    if entries and opening.layer is None and all(entry.is_folder for entry in entries.values()):
        return list(entries)
    types = {name: entry.geometry_type for name, entry in entries.items()}
    if opening.among_others and opening.layer is None:  # beside footprints, a layer of lines is streets
        types = {name: kind for name, kind in types.items() if "Line" not in kind}
    return [choose_layer(label, types, opening.layer, opening.setting, opening.remedy)]


def list_entries(opening: OpenRequest) -> dict[str, Entry]:
    """All layers of a file or archive that have geometry."""
    if not opening.location.exists():
        raise InputError(f"{opening.path}: {missing_file(opening.path)}")
    data_sets, entries = unpacked(opening), dict[str, Entry]()
    if len(data_sets) == 1:
        return _entries(next(iter(data_sets.values())), opening)
    for name, location in data_sets.items():
        with suppress(NoFootprintsError):
            inner = _entries(location, opening)
            entries |= {name if len(inner) == 1 else f"{name}/{layer}": entry for layer, entry in inner.items()}
    return entries


def _entries(location: Path, opening: OpenRequest) -> dict[str, Entry]:
    kind, location = recognised(location, opening)
    opener = OPENERS.get(kind, open_gdal)
    if kind == "parquet":
        from citygen.sources.readers.parquet import open_parquet

        return _sole(location, open_parquet(location, opening))
    if kind == "table":
        return _sole(location, _open_table(location, opening))
    if kind == "osm":
        from citygen.sources.readers.osm import in_order, open_osm

        opener, location = open_osm, in_order(location, opening)
    if kind == "shapefile":
        shapefile.check_whole(location, opening)
    types, is_kml = list_layers(location, opening.path), location.suffix.lower() == ".kml"
    return {name: Entry(types[name], partial(opener, location, name, opening), is_kml) for name in types}


def _open_table(location: Path, opening: OpenRequest) -> Layer:
    from citygen.sources.readers.coordinates import open_points
    from citygen.sources.readers.delimited import open_delimited

    try:
        return open_delimited(location, opening)
    except NoFootprintsError:
        if not opening.wants_points:
            raise
    if layer := open_points(location, opening):
        return layer
    raise InputError(
        f"{opening.path}: not a GIS file, nor a table of points. Name its columns lon and lat, or x and y."
    )


def _sole(location: Path, layer: Layer) -> dict[str, Entry]:
    return {location.stem: Entry(MIXED, lambda: layer)}
