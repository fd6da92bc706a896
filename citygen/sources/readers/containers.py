"""Telling a file's format from its content, and getting it out of archives and other text encodings."""

import bz2
import codecs
import gzip
import json
import lzma
import mmap
import re
import shutil
import struct
import zipfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from citygen.errors import InputError
from citygen.sources.paths import LAST_RESORTS, SUFFIXES
from citygen.sources.readers.layer import Opening, reading, unreadable

BLOCK = 1 << 20
# Real footprints shrink 5 to 50 times, the most in Shapefiles' padded tables.
MOST_EXPANSION, ALWAYS_ALLOWED = 200, 256 << 20
COMPRESSIONS: dict[bytes, Callable[..., Any]] = {b"\x1f\x8b": gzip.open, b"BZh": bz2.open, b"\xfd7zXZ": lzma.open}
ARCHIVE_ERRORS = zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, RuntimeError, NotImplementedError
TABLE_SUFFIXES = {".csv", ".tsv", ".txt", ".wkt", ""}
BOMS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
GEOMETRY_KEY = re.compile(rb'"geometry"\s*:')
UNMARKED_WINDOWS = "cp1252"


def unpacked(opening: Opening) -> dict[str, Path]:
    """The data sets in a file, by name: itself, what it decompresses to, or an archive's members."""
    location = opening.location
    if location.is_dir():
        return {location.stem: location}
    with reading(opening.path, *ARCHIVE_ERRORS):
        start = _head(location)
        if not start.strip():
            raise InputError(f"{opening.path}: is empty. Give a file of building footprints.")
        budget = max(ALWAYS_ALLOWED, MOST_EXPANSION * location.stat().st_size)
        if start.startswith(b"PK") and location.suffix.lower() not in (".xlsx", ".ods"):
            return _extracted(opening, budget)
        for magic, opener in COMPRESSIONS.items():
            if start.startswith(magic):
                with opener(location, "rb") as packed, _new(opening, location.stem).open("wb") as plain:
                    while block := packed.read(BLOCK):
                        _refuse_beyond(plain.tell() + len(block), budget, opening)
                        plain.write(block)
                location = opening.scratch / location.stem
    return {location.stem: location}


def recognised(location: Path, opening: Opening) -> tuple[str, Path]:
    """A data set's kind, and a file of it with the suffix and encoding that its reader needs.

    The kind is parquet, osm, table, geojson, geojsonl, shapefile or, for all that GDAL can tell apart, other.
    """
    if location.is_dir():
        return "other", location
    with reading(opening.path):
        start = _head(location)
        if start.startswith(b"PAR1"):
            return "parquet", location
        if b"OSMHeader" in start[:20]:
            return "osm", _as(location, ".pbf", opening)
        if start.startswith(b"SQLite format"):
            is_package = start[68:70] == b"GP" or location.suffix.lower() == ".gpkg"
            return "other", _as(location, ".gpkg", opening) if is_package else location
        if location.suffix.lower() in (".shp", ".dbf", ".shx"):
            return "shapefile", _sibling(location, ".shp")
        text = start.decode(_by_mark(start) or "utf-8-sig", "replace").lstrip()
        if text.startswith(("{", "\x1e")):
            location = _in_utf8(location, opening)
            return (
                ("geojsonl", _as(location, ".geojsonl", opening))
                if _is_lines(location)
                else ("geojson", _as(location, ".geojson", opening))
            )
        if re.match(r"(<[?!][^>]*>\s*)*<osm[\s>]", text):
            return "osm", _as(location, ".osm", opening)
        if location.suffix.lower() in TABLE_SUFFIXES and "\0" not in text[:20] and not text.startswith("<"):
            return "table", _in_utf8(location, opening)
    return "other", location


def count_lines(location: Path, opening: Opening) -> int:
    """The features in a file of GeoJSON lines."""
    count, last = 0, b"{}"
    for count, last in enumerate(_lines(location), 1):  # noqa: B007
        pass
    if not _is_json(last):
        raise unreadable(opening.path, "its last line is cut off")
    return count


def count_features(location: Path, seen: int) -> int:
    """The entries of a GeoJSON collection, which is parsed only if it may have more than were `seen`."""
    with location.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        if sum(1 for _ in GEOMETRY_KEY.finditer(content)) <= seen:
            return seen
    try:
        return len(json.loads(location.read_bytes(), object_hook=lambda member: member.get("features")))
    except (ValueError, TypeError, RecursionError):  # GDAL is more lenient than Python
        return seen


def shapefile_encoding(location: Path, opening: Opening) -> str | None:
    """None where the file names its own. Raises if a part is missing or cut short, which GDAL would let pass."""
    parts = {suffix: _sibling(location, suffix) for suffix in (".shp", ".shx", ".dbf")}
    for suffix, part in parts.items():
        if not part.is_file():
            raise InputError(
                f"{opening.path}: {part.name} is missing. Keep a Shapefile's .shp, .shx and .dbf together."
            )
        head = _head(part).ljust(100, b"\xff")
        rows, header, width = struct.unpack_from("<IHH", head, 4)
        if part.stat().st_size < (
            header + rows * width if suffix == ".dbf" else 2 * struct.unpack_from(">I", head, 24)[0]
        ):
            raise unreadable(opening.path, f"{part.name} is cut off")
    language = head[29]  # 0 is unset, and 87 is the writer's default
    if opening.encoding or _sibling(location, ".cpg").is_file() or language not in (0, 87):
        return opening.encoding
    return "UTF-8" if _is_utf8(parts[".dbf"], header) else UNMARKED_WINDOWS


def _extracted(opening: Opening, budget: int) -> dict[str, Path]:
    with zipfile.ZipFile(opening.location) as archive:
        _refuse_beyond(sum(member.file_size for member in archive.infolist()), budget, opening)
        archive.extractall(folder := _new(opening, "archive"))  # it drops ".." and drives from the names
    paths = [
        path for path in sorted(folder.rglob("*")) if not path.name.startswith(".") and "__MACOSX" not in path.parts
    ]
    for suffixes in (SUFFIXES - {".zip"}, LAST_RESORTS | {".gml", ".tab"}):
        if found := [path for path in paths if path.suffix.lower() in suffixes]:
            distinct = len({path.stem for path in found}) == len(found)
            return {path.stem if distinct else path.relative_to(folder).as_posix(): path for path in found}
    raise InputError(f"{opening.path}: holds no GIS file. Give a file of building footprints.")


def _refuse_beyond(size: int, budget: int, opening: Opening) -> None:
    if size > budget:
        raise InputError(
            f"{opening.path}: expands to over {MOST_EXPANSION} times its size. If you trust it, unpack it yourself."
        )


def _new(opening: Opening, name: str) -> Path:
    opening.scratch.mkdir(exist_ok=True)
    return opening.scratch / name


def _head(location: Path) -> bytes:
    with location.open("rb") as file:
        return file.read(4096)


def _sibling(location: Path, suffix: str) -> Path:
    upper = location.with_suffix(suffix.upper())
    return upper if upper.exists() and not location.with_suffix(suffix).exists() else location.with_suffix(suffix)


def _as(location: Path, suffix: str, opening: Opening) -> Path:
    """Readers go by a file's suffix."""
    if location.suffix == suffix:
        return location
    renamed = _new(opening, location.stem + suffix)
    return (
        location.replace(renamed)
        if location.is_relative_to(opening.scratch)
        else Path(shutil.copyfile(location, renamed))
    )


def _by_mark(start: bytes) -> str | None:
    return next((name for mark, name in BOMS.items() if start.startswith(mark)), None)


def _is_utf8(location: Path, offset: int = 0) -> bool:
    decoder = codecs.getincrementaldecoder("utf-8")()
    with location.open("rb") as file:
        file.seek(offset)
        try:
            while block := file.read(BLOCK):
                decoder.decode(block)
        except UnicodeDecodeError:
            return False
    return True


def _in_utf8(location: Path, opening: Opening) -> Path:
    encoding = _by_mark(_head(location)) or opening.encoding
    if not encoding and _is_utf8(location):
        return location
    (copy := _new(opening, "utf-8") / location.name).parent.mkdir(exist_ok=True)
    with (
        location.open(encoding=encoding or UNMARKED_WINDOWS, errors="replace", newline="") as given,
        copy.open("w", encoding="utf-8", newline="") as written,
    ):
        shutil.copyfileobj(given, written, BLOCK)
    return copy


def _lines(location: Path, most: int = -1) -> Iterator[bytes]:
    with location.open("rb") as file:
        while line := file.readline(most):
            if line := line.removeprefix(codecs.BOM_UTF8).strip(b"\x1e \t\r\n"):
                yield line


def _is_json(line: bytes) -> bool:
    try:
        return isinstance(json.loads(line), dict)
    except (ValueError, RecursionError):
        return False


def _is_lines(location: Path) -> bool:
    """Whether the first line is a whole object, and more follow."""
    lines = _lines(location, 16 * BLOCK)
    first = next(lines, b"")
    return next(lines, None) is not None and _is_json(first)
