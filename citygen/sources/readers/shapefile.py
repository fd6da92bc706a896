"""Shapefiles: checks for missing or truncated files, and the code page, which GDAL would take for Latin-1."""

import struct
from dataclasses import replace
from pathlib import Path

from citygen.decoding import GUESSED, detect_file_encoding
from citygen.errors import InputError
from citygen.sources.readers.gdal import open_gdal
from citygen.sources.readers.layer import Layer, OpenRequest, unreadable
from citygen.sources.readers.text import guessed_encoding_note, head_of

DBF_HEADER = 32  # bytes before the descriptions of the columns
NO_LANGUAGE = 0, 87  # in a .dbf's header: unset, and the writer's default


def sibling_file(location: Path, suffix: str) -> Path:
    """The Shapefile's file with this suffix, in lower or upper case."""
    lower, upper = location.with_suffix(suffix), location.with_suffix(suffix.upper())
    return upper if upper.exists() and not lower.exists() else lower


def check_complete(location: Path, request: OpenRequest) -> None:
    """Raise unless the .shp, .shx and .dbf exist, and are as long as their headers say."""
    for suffix in (".shp", ".shx", ".dbf"):
        if not (part := sibling_file(location, suffix)).is_file():
            advice = "Keep a Shapefile's .shp, .shx and .dbf together."
            raise InputError(f"{request.path}: {part.name} is missing. {advice}")
        head = head_of(part).ljust(100, b"\xff")
        rows, header, width = struct.unpack_from("<IHH", head, 4)
        (words,) = struct.unpack_from(">I", head, 24)
        if part.stat().st_size < (max(header, DBF_HEADER) + rows * width if suffix == ".dbf" else 2 * words):
            raise unreadable(request.path, f"{part.name} is cut off")


def open_shapefile(location: Path, name: str, request: OpenRequest) -> Layer:
    """GDAL decodes the .dbf, and is told the encoding if neither a .cpg nor the .dbf's header names one."""
    table = sibling_file(location, ".dbf")
    header_size, language = struct.unpack_from("<H19xB", head_of(table), 8)
    if request.encoding or sibling_file(location, ".cpg").is_file() or language not in NO_LANGUAGE:
        return open_gdal(location, name, request, request.encoding)
    is_guessed = detect_file_encoding(table, offset=header_size) == GUESSED
    layer = open_gdal(location, name, request, "cp1252" if is_guessed else "UTF-8")
    return replace(layer, notes=(guessed_encoding_note(request),) if is_guessed else ())
