"""Temporary files, for data that is written later and for libraries and programs that write only to a path."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

from citygen.digests import BLOCK, digest_values


@contextmanager
def scratch_beside(path: Path) -> Iterator[Path]:
    """A folder on the export's own disk, since the system's temporary one may be small."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=_prefix(path), dir=path.parent) as folder:
        yield Path(folder)


def clear_scratch(path: Path) -> None:
    """Remove the temporary folders that a killed export to this path left."""
    for folder in path.parent.glob(f"{_prefix(path)}*"):
        shutil.rmtree(folder, ignore_errors=True)


def _prefix(path: Path) -> str:
    return f".citygen-{digest_values(path.name)}-"


def chunks_of(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        yield from replayed(file)


def replayed(file: IO[bytes]) -> Iterator[bytes]:
    """An open file's bytes from its start, in blocks."""
    file.seek(0)
    while chunk := file.read(BLOCK):
        yield chunk
