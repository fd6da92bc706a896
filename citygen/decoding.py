"""Turning the bytes of users' files into text.

The encoding is that of a byte-order mark, else the declared encoding, else UTF-8 if that fits, else Windows-1252.
Windows-1252 is only a guess, so callers warn about it.
"""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

BLOCK_BYTES = 1 << 20


class TextEncoding(NamedTuple):
    """A codec's name, and what it is known from."""

    name: str
    is_stated: bool = False  # by a byte-order mark or the user; a stated Windows-1252 is unequal to GUESSED


PLAIN_UTF8, GUESSED = TextEncoding("utf-8"), TextEncoding("windows-1252")


def detect_encoding(data: bytes, declared: str | None = None) -> TextEncoding:
    """The encoding of some bytes. A stated encoding holds even if a damaged character does not fit it."""
    if data.isascii() and not declared:
        return PLAIN_UTF8
    from bs4 import UnicodeDammit

    # Any bytes fit Latin-1, so the library never goes on to a statistical detector, which reads Genève as Genčve.
    found = UnicodeDammit(data, user_encodings=[PLAIN_UTF8.name, GUESSED.name, "latin-1"])
    if stated := found.detector.sniffed_encoding or declared:
        return TextEncoding(stated, is_stated=True)
    return PLAIN_UTF8 if found.original_encoding == PLAIN_UTF8.name else GUESSED


def detect_file_encoding(path: Path, declared: str | None = None, offset: int = 0) -> TextEncoding:
    """The encoding of a file from `offset` on. Only one block is in memory at a time."""
    with path.open("rb") as file:
        file.seek(offset)
        while block := file.read(BLOCK_BYTES):
            for _ in range(3):  # so that the block ends with a whole UTF-8 character
                block += file.read(1) if b"\x80" <= file.peek(1)[:1] <= b"\xbf" else b""
            if (encoding := detect_encoding(block, declared)) != PLAIN_UTF8:
                return encoding
    return PLAIN_UTF8


def decode_text(data: bytes, declared: str | None = None) -> tuple[str, TextEncoding]:
    """The text without its byte-order mark, and its encoding. A byte that does not fit becomes U+FFFD."""
    if not declared:
        with suppress(UnicodeDecodeError):  # the same answer, without an import that would slow every rebuild
            return data.decode("utf-8-sig"), PLAIN_UTF8
    encoding = detect_encoding(data, declared)
    return data.decode(encoding.name, "replace").removeprefix("\ufeff"), encoding
