"""The files that a SOURCE stands for."""

import glob
from collections.abc import Collection
from pathlib import Path

from citygen.config.document import missing_file
from citygen.errors import InputError

# What counts as data in a folder or a zip. These formats keep all their data in the files that `files_of` finds.
SUFFIXES = {
    *(".gpkg", ".sqlite", ".shp", ".fgb", ".gdb", ".parquet", ".geoparquet", ".pbf", ".osm", ".kml", ".gml"),
    *(".geojson", ".geojsonl", ".geojsons", ".json", ".jsonl", ".ndjson", ".csv", ".tsv"),
    *(".citygml", ".cityjson", ".cityjsonl"),
}
ARCHIVES = {".zip", ".kmz", ".gz", ".bz2", ".xz"}
OWN_FILES = {"manifest.json", "problems.geojson"}  # in a build folder, which may lie among the sources
SIDECARS = (".dbf", ".shx", ".prj", ".cpg", ".csvt")


def expand_source(source: Path, other_uses: Collection[Path] = ()) -> list[Path]:
    """The data sets of a file, a folder or a glob, in order. A folder or glob leaves out `other_uses`."""
    if source.is_dir() and source.suffix.lower() != ".gdb":
        found = [path for path in source.iterdir() if is_data(path)]
        fault = "holds no GIS file. Name the file, or use a glob such as folder/**/*.gpkg."
    elif source.exists():
        return [source]
    else:
        matches = map(Path, glob.glob(str(source), recursive=True))  # noqa: PTH207 (Path.glob takes no absolute pattern)
        found = [path for path in matches if path.suffix.lower() not in SIDECARS]
        fault = "no file matches. Check the pattern." if glob.has_magic(str(source)) else missing_file(source)
    others = {path.resolve() for path in other_uses}
    found = [path for path in found if not (path.name in OWN_FILES and path.with_name(".citygen").is_dir())]
    if found := sorted(path for path in found if path.resolve() not in others):
        return found
    raise InputError(f"{source}: {fault}")


def is_data(path: Path) -> bool:
    """Whether a file in a folder counts as a data set or an archive."""
    return is_data_set(path) or (path.suffix.lower() in ARCHIVES and not path.name.startswith("."))


def is_data_set(path: Path) -> bool:
    """Whether a file counts as a data set, by its name. An .xml file is most often metadata, so its start decides."""
    if path.suffix.lower() == ".xml" and path.is_file():
        with path.open("rb") as file:
            return b"CityModel" in file.read(4096)
    return path.suffix.lower() in SUFFIXES and not path.name.startswith(".")


def files_of(path: Path) -> list[Path]:
    """The files of one data set: a folder's files, a Shapefile's parts, or a database with its log of edits."""
    if path.is_dir():
        return sorted(file for file in path.iterdir() if file.is_file())
    beside = [path.with_suffix(spelling) for suffix in SIDECARS for spelling in (suffix, suffix.upper())]
    return [file for file in (path, Path(f"{path.resolve()}-wal"), *beside) if file.is_file()]
