"""The files that `elevation.points` stands for, found without laspy."""

from pathlib import Path

from citygen.errors import InputError
from citygen.sources.elevation.files import files_under

SUFFIXES = (".las", ".laz")  # in a folder or a glob. A file that is named outright may have any suffix.


def point_files(paths: list[Path], where: str) -> list[Path]:
    """The point clouds of some files, folders or globs, in order."""
    return sorted({file for path in paths for file in _expand(path, where)})


def _expand(path: Path, where: str) -> list[Path]:
    if path.is_file():
        return [path]
    empty = "holds no .las or .laz file. Unpack any archives. For the folders in it, use a glob: folder/**/*.laz."
    files, fault = files_under(path, empty, "no .las or .laz file matches.")
    if found := [one for one in files if one.suffix.lower() in SUFFIXES]:
        return found
    raise InputError(f"{where}: {path}: {fault}")
