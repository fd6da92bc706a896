"""Files that are costly to make, such as a decompressed point cloud, shared by all workers and kept between builds."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from citygen.digests import digest_file, digest_values

SUFFIX, CHECKSUM, POINTER = ".cache", ".checksum", ".pointer"


@dataclass(frozen=True)
class FileCache:
    """Makes each file when it is first needed, unless the last build left one with the same key."""

    scratch: Path  # for this build's files
    previous: Path | None  # the folder with the last build's
    version: str  # of the code that makes them

    def get(self, name: str, key: Callable[[], object], write: Callable[[BinaryIO], None]) -> Path:
        """The file that is called `name` in this build. `key` gives all that decides what `write` puts into it."""
        from filelock import FileLock

        pointer = self.scratch / f"{name}{POINTER}"  # holds the file's path, once the file is whole
        if not pointer.exists():
            with FileLock(pointer.with_suffix(".lock")):
                if not pointer.exists():
                    path = self._find_or_write(digest_values(name, key(), self.version) + SUFFIX, write)
                    (partial := pointer.with_suffix(".part")).write_bytes(bytes(path))
                    partial.replace(pointer)
        return _target(pointer)

    def used(self) -> list[Path]:
        """The files that this build has asked for, with their checksums."""
        files = list(map(_target, self.scratch.glob(f"*{POINTER}")))
        return [*files, *(file.with_suffix(CHECKSUM) for file in files)]

    def _find_or_write(self, name: str, write: Callable[[BinaryIO], None]) -> Path:
        if self.previous and _is_whole(self.previous / name):
            return self.previous / name
        with (path := self.scratch / name).open("wb") as file:
            write(file)
        path.with_suffix(CHECKSUM).write_bytes(digest_file(path).encode())
        return path


def _target(pointer: Path) -> Path:
    return Path(os.fsdecode(pointer.read_bytes()))


def _is_whole(path: Path) -> bool:
    try:
        return path.with_suffix(CHECKSUM).read_bytes() == digest_file(path).encode()
    except OSError:
        return False
