"""Short names for contents, by which a build knows what has changed."""

import json
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

import xxhash

BLOCK = 1 << 20


def digest_bytes(data: bytes) -> str:
    return xxhash.xxh3_64_hexdigest(data)


def digest_buffers(buffers: Iterable[Any]) -> tuple[int, str]:
    """The size and digest of the file that these buffers make."""
    size, hasher = 0, xxhash.xxh3_64()
    for buffer in buffers:
        size += memoryview(buffer).nbytes
        hasher.update(buffer)
    return size, hasher.hexdigest()


def digest_values(*values: object) -> str:
    """The digest of anything that JSON can hold."""
    return digest_bytes(json.dumps(values, sort_keys=True, default=str).encode())


def digest_file(path: Path) -> str:
    hasher = xxhash.xxh3_64()
    with path.open("rb") as file:
        while block := file.read(BLOCK):
            hasher.update(block)
    return hasher.hexdigest()


@cache
def digest_code(package: str = "") -> str:
    """The digest of citygen's own source, or of one folder of it."""
    files = sorted((Path(__file__).parent / package).rglob("*.py"), key=Path.as_posix)
    return digest_values([digest_bytes(file.read_bytes().replace(b"\r\n", b"\n")) for file in files])
