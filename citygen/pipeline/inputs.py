"""The files that a build reads, known without opening them."""

from pathlib import Path
from typing import Any

from citygen.config.models import Config
from citygen.digests import digest_code, digest_file, digest_values
from citygen.materials.material import Family

SIDECARS = (".dbf", ".shx", ".prj", ".cpg", ".csvt")
# These formats keep all their data in the files that `data_files` finds. Others may refer to anything.
SELF_CONTAINED = {
    ".gpkg",
    ".sqlite",
    ".shp",
    ".zip",
    ".geojson",
    ".json",
    ".fgb",
    ".gdb",
    ".parquet",
    ".pbf",
    ".osm",
    ".csv",
}


def data_paths(source: Any, config: Config) -> list[Path]:
    """The sources and area files."""
    own = [settings.source.path if settings.source else None for settings in config.objects]
    main = [source] if isinstance(source, Path) and not all(own) else []
    return list(dict.fromkeys([*main, *filter(None, own), *config._area_files]))


def data_files(path: Path) -> list[Path]:
    """All of one source: a folder's files, a Shapefile's parts, or a database with its log of edits."""
    if path.is_dir():
        return sorted(file for file in path.iterdir() if file.is_file())
    beside = [path.with_suffix(spelling) for suffix in SIDECARS for spelling in (suffix, suffix.upper())]
    return [file for file in (path, path.with_name(f"{path.name}-wal"), *beside) if file.is_file()]


def data_size(source: Any, config: Config) -> int:
    return sum(file.stat().st_size for path in data_paths(source, config) for file in data_files(path))


def digest_request(
    source: Any, config: Config, families: list[list[Family]], selected: set[str], only: bool
) -> str | None:
    """A digest of all that a build depends on, or None if that cannot be known without reading the source."""
    paths = data_paths(source, config)
    if not isinstance(source, Path) or any(path.suffix.lower() not in SELF_CONTAINED for path in paths):
        return None
    try:
        data = [[(file.name, digest_file(file)) for file in data_files(path)] for path in paths]
    except OSError:  # the reader will say what is wrong
        return None
    return digest_values(data, config.model_dump(mode="json"), families, sorted(selected), only, digest_code())
