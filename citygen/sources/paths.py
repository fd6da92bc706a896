"""The files that a SOURCE stands for, found without opening them."""

import glob
from collections.abc import Collection
from pathlib import Path

from citygen.config.document import missing_file
from citygen.errors import InputError

# What counts as data in a folder. These keep it all in the files that `files_of` finds.
SUFFIXES = {
    ".gpkg",
    ".sqlite",
    ".shp",
    ".zip",
    ".geojson",
    ".geojsonl",
    ".fgb",
    ".gdb",
    ".parquet",
    ".geoparquet",
    ".geojsons",
    ".ndjson",
    ".jsonl",
    ".pbf",
    ".osm",
    ".kml",
}
PACKED_SUFFIXES = {".gz", ".bz2", ".xz", ".kmz"}
LAST_RESORTS = {".json", ".csv", ".tsv"}  # as often something else, so they count only where nothing else does
SIDECARS = (".dbf", ".shx", ".prj", ".cpg", ".csvt")


def expand(source: Path, other_uses: Collection[Path] = ()) -> list[Path]:
    """The data sets of a file, a folder or a glob, in order. `other_uses` are not looked for."""
    if source.is_dir() and source.suffix.lower() != ".gdb":
        found = [path for path in source.iterdir() if _holds_data(path)]
        found = found or [path for path in source.iterdir() if path.suffix.lower() in LAST_RESORTS]
        fault = "holds no GIS file. Name the file, or use a glob such as folder/**/*.gpkg."
    elif source.exists():
        return [source]
    else:
        matches = map(Path, glob.glob(str(source), recursive=True))  # noqa: PTH207 (Path.glob takes no absolute pattern)
        found = [path for path in matches if path.suffix.lower() not in SIDECARS]
        fault = "no file matches. Check the pattern." if glob.has_magic(str(source)) else missing_file(source)
    others = {path.resolve() for path in other_uses}
    if found := sorted(path for path in found if path.resolve() not in others):
        return found
    raise InputError(f"{source}: {fault}")


def _holds_data(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES | PACKED_SUFFIXES and not path.name.startswith(".")


def files_of(path: Path) -> list[Path]:
    """All of one data set: a folder's files, a Shapefile's parts, or a database with its log of edits."""
    if path.is_dir():
        return sorted(file for file in path.iterdir() if file.is_file())
    beside = [path.with_suffix(spelling) for suffix in SIDECARS for spelling in (suffix, suffix.upper())]
    return [file for file in (path, path.with_name(f"{path.name}-wal"), *beside) if file.is_file()]
