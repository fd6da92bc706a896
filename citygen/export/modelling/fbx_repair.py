"""assimp 5.2.5, which Debian 12 has, leaves out the empty record that ends each list. No program reads such a file."""

import mmap
import struct
from collections.abc import Iterator
from pathlib import Path

from citygen.export.scratch import chunks_of

HEADER_BYTES, FOOTER_ID_BYTES, FOOTER_END_BYTES, FOOTER_ALIGNMENT = 27, 16, 144, 16
RECORD = struct.Struct("<QQQB")  # where it ends, how many values it has, their bytes, and its name's bytes
EMPTY = bytes(RECORD.size)

Part = bytes | slice  # new bytes, or a stretch of the old file


def repaired(path: Path) -> Iterator[bytes]:
    """The bytes of a binary FBX 7.5 file, with those records put in if they are missing."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        first_end = RECORD.unpack_from(data, HEADER_BYTES)[0]
        if data[first_end - RECORD.size : first_end] == EMPTY:
            yield from chunks_of(path)
            return
        parts: list[Part] = [slice(HEADER_BYTES)]
        read, size = _copy_list(data, HEADER_BYTES, len(data), HEADER_BYTES, parts)
        footer = read + RECORD.size
        padding = FOOTER_ALIGNMENT - (size + FOOTER_ID_BYTES) % FOOTER_ALIGNMENT
        parts += [slice(footer, footer + FOOTER_ID_BYTES), bytes(padding), slice(-FOOTER_END_BYTES, None)]
        for part in parts:
            yield data[part] if isinstance(part, slice) else part


def _copy_list(data: mmap.mmap, read: int, limit: int, size: int, parts: list[Part]) -> tuple[int, int]:
    """Adds the records from `read` on, and an empty one. Returns how far the old file and the new one then reach."""
    while read < limit and data[read : read + RECORD.size] != EMPTY:
        end, count, value_bytes, name_bytes = RECORD.unpack_from(data, read)
        children, place = read + RECORD.size + name_bytes + value_bytes, len(parts)
        parts += [b"", slice(read + RECORD.size, children)]
        size += children - read
        if children < end or not count:
            _, size = _copy_list(data, children, end, size, parts)
        parts[place], read = RECORD.pack(size, count, value_bytes, name_bytes), end
    parts.append(EMPTY)
    return read, size + RECORD.size
