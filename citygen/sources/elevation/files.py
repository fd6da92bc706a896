"""The files that `elevation.dem` stands for, found without opening them."""

import glob
from pathlib import Path

from citygen.config.document import missing_file
from citygen.errors import InputError

# Formats that hold their own heights. Others, such as VRT, can name any file or address.
GEOTIFF = (".tif", ".tiff")
SRTM = (".hgt", ".hgt.zip")
ADDED_SUFFIXES = (".aux.xml", ".msk")
SWAPPED_SUFFIXES = (".tfw", ".tifw", ".tiffw", ".wld", ".prj")


def dem_files(paths: list[Path], where: str) -> list[Path]:
    """The rasters of some files, folders or globs, in order."""
    if not paths:
        raise InputError(f"{where}: names no file. Give a GeoTIFF or SRTM file, a folder or a glob.")
    return sorted({file for path in paths for file in _expand(path, where)})


def dem_inputs(files: list[Path]) -> list[Path]:
    """The rasters, and the files beside them that affect their heights."""
    suffixes = ADDED_SUFFIXES + SWAPPED_SUFFIXES
    return sorted({*files, *(found for file in files if not is_srtm(file) for found in sidecars(file, *suffixes))})


def is_srtm(path: Path) -> bool:
    return path.name.lower().endswith(SRTM)


def sidecars(path: Path, *suffixes: str) -> list[Path]:
    """The files beside a raster that have these suffixes."""
    names = [(path.stem if suffix in SWAPPED_SUFFIXES else path.name, suffix) for suffix in suffixes]
    candidates = (path.with_name(stem + spelling) for stem, suffix in names for spelling in (suffix, suffix.upper()))
    return [candidate for candidate in candidates if candidate.is_file()]


def _expand(path: Path, where: str) -> list[Path]:
    if path.is_dir():
        candidates = list(path.iterdir())
        fault = "holds no .tif, .hgt or .hgt.zip file. For the folders within it, use a glob such as folder/**/*.tif."
    elif path.exists():
        candidates = [path]
        if path.suffix.lower() == ".vrt":
            fault = "a VRT is not read, as it can name any file or address. Give its tiles' folder or a glob instead."
        else:
            fault = "is not a GeoTIFF (.tif) or an SRTM tile (.hgt, .hgt.zip). Convert it: gdal_translate IN OUT.tif"
    elif glob.has_magic(str(path)):
        candidates = [Path(match) for match in glob.glob(str(path), recursive=True)]  # noqa: PTH207 (it is absolute)
        fault = "no .tif, .hgt or .hgt.zip file matches. Check the pattern."
    else:
        candidates, fault = [], missing_file(path)
    visible = (file for file in candidates if file == path or not file.name.startswith("."))
    if found := [file for file in visible if file.name.lower().endswith(GEOTIFF + SRTM) and file.is_file()]:
        return found
    raise InputError(f"{where}: {path}: {fault}")
