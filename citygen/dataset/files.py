"""Writing files that appear whole or not at all, and reading citygen's own JSON records back."""

import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, BinaryIO

from pydantic import TypeAdapter

WRITE_BUFFER = 1 << 20  # a tile's many small arrays take the kernel half as long when they come as one


@cache
def adapter(kind: Any) -> TypeAdapter[Any]:
    """The pydantic validator of a type, made once."""
    return TypeAdapter(kind)


def write_file(path: Path, buffers: Iterable[Any]) -> None:
    with path.open("wb", buffering=WRITE_BUFFER) as file:
        file.writelines(buffers)


@contextmanager
def whole_file(path: Path) -> Iterator[BinaryIO]:
    """A file that appears complete or not at all, even if two processes write it at once."""
    partial = path.with_name(f"{uuid.uuid4().hex}.partial")
    try:
        with partial.open("wb") as file:
            yield file
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_whole(path: Path, data: bytes) -> None:
    with whole_file(path) as file:
        file.write(data)


def read_record(path: Path, kind: Any) -> Any:
    """One of our own JSON files, or None if it is missing or damaged."""
    try:
        return adapter(kind).validate_json(path.read_bytes())
    except (OSError, ValueError):
        return None
