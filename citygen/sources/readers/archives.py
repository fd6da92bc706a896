"""Getting data sets out of zips and compressed files."""

import bz2
import gzip
import lzma
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from citygen.decoding import BLOCK_BYTES
from citygen.errors import InputError
from citygen.sources.paths import is_data_set
from citygen.sources.readers.layer import NoFootprintsError, OpenRequest, reading
from citygen.sources.readers.text import head_of

# Real footprints shrink 5 to 50 times, the most in Shapefiles' padded tables.
MAX_EXPANSION, ALWAYS_ALLOWED = 200, 256 << 20
ZIP_MARKS = b"PK\x03\x04", b"PK\x05\x06"
COMPRESSIONS: dict[bytes, Callable[..., Any]] = {b"\x1f\x8b": gzip.open, b"BZh": bz2.open, b"\xfd7zXZ": lzma.open}
ERRORS = zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, RuntimeError, NotImplementedError


def unpacked(request: OpenRequest) -> dict[str, Path]:
    """The data sets in a file, by name: itself, what it decompresses to, or an archive's members."""
    location = request.location
    if location.is_dir():
        return {location.stem: location}
    with reading(request.path, *ERRORS):
        start = head_of(location)
        if not start.strip():
            raise InputError(f"{request.path}: is empty. Give a file of building footprints.")
        budget = max(ALWAYS_ALLOWED, MAX_EXPANSION * location.stat().st_size)
        if start.startswith(ZIP_MARKS) and location.suffix.lower() not in (".xlsx", ".ods"):
            return _extracted(request, budget)
        for magic, opener in COMPRESSIONS.items():
            if start.startswith(magic):
                location = request.new_file(location.stem)
                with opener(request.location, "rb") as packed, location.open("wb") as plain:
                    while block := packed.read(BLOCK_BYTES):
                        _refuse_beyond(plain.tell() + len(block), budget, request)
                        plain.write(block)
    return {location.stem: location}


def _extracted(request: OpenRequest, budget: int) -> dict[str, Path]:
    with zipfile.ZipFile(request.location) as archive:
        _refuse_beyond(sum(member.file_size for member in archive.infolist()), budget, request)
        archive.extractall(folder := request.new_file("archive"))  # it drops ".." and drives from the names
    found = [path for path in sorted(folder.rglob("*")) if is_data_set(path)]
    if not found:
        raise NoFootprintsError(f"{request.path}: holds no GIS file. Give a file of building footprints.")
    distinct = len({path.stem for path in found}) == len(found)
    return {path.stem if distinct else path.relative_to(folder).as_posix(): path for path in found}


def _refuse_beyond(size: int, budget: int, request: OpenRequest) -> None:
    if size > budget:
        advice = "If you trust it, unpack it yourself."
        raise InputError(f"{request.path}: expands to over {MAX_EXPANSION} times its size. {advice}")
