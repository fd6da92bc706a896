"""Text files in whatever encoding they were saved."""

import codecs
import shutil
from pathlib import Path

from citygen.sources.readers.layer import OpenRequest

BLOCK = 1 << 20
MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
UNMARKED_WINDOWS = "cp1252"


def head_of(location: Path, size: int = 4096) -> bytes:
    with location.open("rb") as file:
        return file.read(size)


def marked_encoding(start: bytes) -> str | None:
    return next((name for mark, name in MARKS.items() if start.startswith(mark)), None)


def is_utf8(location: Path, offset: int = 0) -> bool:
    decoder = codecs.getincrementaldecoder("utf-8")()
    with location.open("rb") as file:
        file.seek(offset)
        try:
            while block := file.read(BLOCK):
                decoder.decode(block)
        except UnicodeDecodeError:
            return False
    return True


def in_utf8(location: Path, opening: OpenRequest) -> Path:
    """The file itself, or a copy."""
    encoding = marked_encoding(head_of(location)) or opening.encoding
    if not encoding and is_utf8(location):
        return location
    copy = opening.new_file(location.name)
    with (
        location.open(encoding=encoding or UNMARKED_WINDOWS, errors="replace", newline="") as given,
        copy.open("w", encoding="utf-8", newline="") as written,
    ):
        shutil.copyfileobj(given, written, BLOCK)
    return copy
