"""An export's working files: its lock, and the data that is written later or by programs that need a path."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

from filelock import FileLock, Timeout

from citygen.config.models import fold
from citygen.digests import BLOCK, digest_values
from citygen.errors import InputError


@contextmanager
def locked(path: Path, shown: Path) -> Iterator[None]:
    """Refuse other exports to `path`, which errors call `shown`. The lock ends with the process, even a killed one.

    Afterwards the lock's file is removed, and so are the folders that were made for it, if they are empty.
    """
    created = [folder for folder in path.parents if not folder.exists()]
    file = path.with_name(f".citygen-{digest_values(fold(path.name))}.lock")
    path.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(file)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise InputError(f"{shown}: another export is writing here. Wait for it, or use another -o.") from None
    try:
        yield
    finally:
        with suppress(OSError):  # before the release, after which it may be another export's lock
            file.unlink()
        lock.release()
        with suppress(OSError):
            for folder in created:
                folder.rmdir()


@contextmanager
def scratch_beside(path: Path) -> Iterator[Path]:
    """A folder on the export's own disk, since the system's temporary one may be small."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=working_prefix(path), dir=path.parent) as folder:
        yield Path(folder)


def clear_scratch(path: Path) -> None:
    """Remove the temporary folders that a killed export to this path left."""
    for folder in path.parent.glob(f"{working_prefix(path)}*"):
        shutil.rmtree(folder, ignore_errors=True)


def working_prefix(path: Path) -> str:
    """How the working files of an export to `path` begin, which tells them from those of other exports beside it."""
    return f".citygen-{digest_values(path.name)}-"


def chunks_of(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        yield from replayed(file)


def replayed(file: IO[bytes]) -> Iterator[bytes]:
    """An open file's bytes from its start, in blocks."""
    file.seek(0)
    while chunk := file.read(BLOCK):
        yield chunk
