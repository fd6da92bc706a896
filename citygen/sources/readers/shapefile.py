"""Shapefiles: what GDAL would let pass or guess wrongly."""

import struct
from dataclasses import replace
from pathlib import Path

from citygen.decoding import GUESSED, detect_file_encoding
from citygen.errors import InputError
from citygen.sources.readers.gdal import open_gdal
from citygen.sources.readers.layer import Layer, OpenRequest, unreadable
from citygen.sources.readers.text import guessed_encoding_note, head_of

NO_LANGUAGE = 0, 87  # in a .dbf's header: unset, and the writer's default


def part_of(location: Path, suffix: str) -> Path:
    lower, upper = location.with_suffix(suffix), location.with_suffix(suffix.upper())
    return upper if upper.exists() and not lower.exists() else lower


def check_whole(location: Path, request: OpenRequest) -> None:
    for suffix in (".shp", ".shx", ".dbf"):
        if not (part := part_of(location, suffix)).is_file():
            raise InputError(
                f"{request.path}: {part.name} is missing. Keep a Shapefile's .shp, .shx and .dbf together."
            )
        head = head_of(part).ljust(100, b"\xff")
        rows, header, width = struct.unpack_from("<IHH", head, 4)
        (words,) = struct.unpack_from(">I", head, 24)
        if part.stat().st_size < (header + rows * width if suffix == ".dbf" else 2 * words):
            raise unreadable(request.path, f"{part.name} is cut off")


def open_shapefile(location: Path, name: str, request: OpenRequest) -> Layer:
    """GDAL decodes the .dbf, and is told the encoding if neither a .cpg nor the .dbf's header names one."""
    table = part_of(location, ".dbf")
    header_size, language = struct.unpack_from("<H19xB", head_of(table), 8)
    if request.encoding or part_of(location, ".cpg").is_file() or language not in NO_LANGUAGE:
        return open_gdal(location, name, request, request.encoding)
    is_guessed = detect_file_encoding(table, offset=header_size) == GUESSED
    layer = open_gdal(location, name, request, "cp1252" if is_guessed else "UTF-8")
    return replace(layer, notes=(guessed_encoding_note(request),) if is_guessed else ())
