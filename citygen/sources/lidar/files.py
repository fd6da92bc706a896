"""The files that `elevation.points` stands for, found without laspy."""

import glob
from pathlib import Path

from citygen.config.document import missing_file
from citygen.errors import InputError

SUFFIXES = (".las", ".laz")  # in a folder or a glob. A file that is named outright may have any suffix.


def point_files(paths: list[Path], where: str) -> list[Path]:
    """The point clouds of some files, folders or globs, in order."""
    return sorted({file for path in paths for file in _expand(path, where)})


def _expand(path: Path, where: str) -> list[Path]:
    if path.is_file():
        return [path]
    if path.is_dir():
        candidates = list(path.iterdir())
        fault = "holds no .las or .laz file. Unpack any archives. For the folders in it, use a glob: folder/**/*.laz."
    elif glob.has_magic(str(path)):
        candidates = [Path(match) for match in glob.glob(str(path), recursive=True)]  # noqa: PTH207 (it is absolute)
        fault = "no .las or .laz file matches. Check the pattern."
    else:
        candidates, fault = [], missing_file(path)
    if found := [one for one in candidates if one.suffix.lower() in SUFFIXES and one.name[0] != "." and one.is_file()]:
        return found
    raise InputError(f"{where}: {path}: {fault}")
