"""Shapefiles: what GDAL would let pass or guess wrongly."""

import struct
from pathlib import Path

from citygen.errors import InputError
from citygen.sources.readers.gdal import open_gdal
from citygen.sources.readers.layer import Layer, OpenRequest, unreadable
from citygen.sources.readers.text import UNMARKED_WINDOWS, head_of, is_utf8

NO_LANGUAGE = 0, 87  # in a .dbf's header: unset, and the writer's default


def part_of(location: Path, suffix: str) -> Path:
    lower, upper = location.with_suffix(suffix), location.with_suffix(suffix.upper())
    return upper if upper.exists() and not lower.exists() else lower


def check_whole(location: Path, opening: OpenRequest) -> None:
    for suffix in (".shp", ".shx", ".dbf"):
        if not (part := part_of(location, suffix)).is_file():
            raise InputError(
                f"{opening.path}: {part.name} is missing. Keep a Shapefile's .shp, .shx and .dbf together."
            )
        head = head_of(part).ljust(100, b"\xff")
        rows, header, width = struct.unpack_from("<IHH", head, 4)
        (words,) = struct.unpack_from(">I", head, 24)
        if part.stat().st_size < (header + rows * width if suffix == ".dbf" else 2 * words):
            raise unreadable(opening.path, f"{part.name} is cut off")


def open_shapefile(location: Path, name: str, opening: OpenRequest) -> Layer:
    table, encoding = part_of(location, ".dbf"), opening.encoding
    head = head_of(table)
    if not encoding and not part_of(location, ".cpg").is_file() and head[29] in NO_LANGUAGE:
        encoding = "UTF-8" if is_utf8(table, offset=struct.unpack_from("<H", head, 8)[0]) else UNMARKED_WINDOWS
    return open_gdal(location, name, opening, encoding=encoding)
