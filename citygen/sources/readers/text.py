"""Giving readers a text file in UTF-8, whatever encoding it was saved in."""

from pathlib import Path

from citygen.decoding import BLOCK_BYTES, GUESSED, PLAIN_UTF8, detect_file_encoding
from citygen.sources.readers.layer import OpenRequest


def head_of(location: Path, size: int = 4096) -> bytes:
    """The first bytes of a file."""
    with location.open("rb") as file:
        return file.read(size)


def guessed_encoding_note(request: OpenRequest) -> str:
    return (
        f"{request.path} is not UTF-8 and names no encoding, so it is read as Windows-1252. "
        "If its text looks wrong, set source.encoding, such as CP1251 or GBK, or save it as UTF-8."
    )


def in_utf8(location: Path, request: OpenRequest) -> tuple[Path, tuple[str, ...]]:
    """The file, or a copy in UTF-8 with no byte-order mark; and warnings about its encoding."""
    encoding = detect_file_encoding(location, request.encoding)
    if encoding == PLAIN_UTF8:
        return location, ()
    copy, notes = request.new_file(location.name), tuple[str, ...]()
    with location.open(encoding=encoding.name, errors="replace", newline="") as given, copy.open("wb") as written:
        written.write(given.read(1).removeprefix("\ufeff").encode())
        while text := given.read(BLOCK_BYTES):
            written.write(text.encode())
            if "\ufffd" in text:
                notes = (f"{request.path} has characters that are not {encoding.name}. Check source.encoding.",)
    return copy, (guessed_encoding_note(request),) if encoding == GUESSED else notes
