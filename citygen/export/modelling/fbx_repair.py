"""Writing assimp's FBX again: whole, smaller, and without the time of its making.

assimp 5.2.5, which Debian 12 has, leaves out the empty record that ends each list, and no program reads such a file.
Nor does it deflate arrays, as the format allows, or notice that the disk is full.
"""

import errno
import mmap
import struct
import zlib
from collections.abc import Iterator
from pathlib import Path

HEADER_BYTES, FOOTER_ID_BYTES, FOOTER_END_BYTES, FOOTER_ALIGNMENT = 27, 16, 144, 16
RECORD = struct.Struct("<QQQB")  # where it ends, how many values it has, their bytes, and its name's bytes
EMPTY = bytes(RECORD.size)
ARRAY = struct.Struct("<cIII")  # its type, its length, its encoding and its bytes
ARRAY_TYPES, PLAIN, DEFLATED = b"fdli", 0, 1
WORTH_DEFLATING = 128  # bytes
FOOTER_END = bytes.fromhex("f85a8c6adef5d97eece90ce3758f290b")  # the last bytes of every binary FBX file
# The values of the header's CreationTimeStamp. This is the time that assimp itself gives as the file's CreationTime.
TIME_STAMP = {b"Year": 1970, b"Month": 1, b"Day": 1, b"Hour": 10, b"Minute": 0, b"Second": 0, b"Millisecond": 0}
INTEGER = struct.Struct("<ci")

FileSegment = bytes | slice  # new bytes, or a stretch of the old file


def repaired(path: Path) -> Iterator[bytes]:
    """The bytes of a binary FBX 7.5 file, with those records put in and its arrays deflated."""
    if path.stat().st_size < HEADER_BYTES + FOOTER_END_BYTES:
        raise _cut_short()
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        if data[-len(FOOTER_END) :] != FOOTER_END:
            raise _cut_short()
        parts: list[FileSegment] = [slice(HEADER_BYTES)]
        read, size = _copy_list(data, HEADER_BYTES, len(data), HEADER_BYTES, parts)
        footer = read + RECORD.size
        if len(data) - footer > FOOTER_ID_BYTES + FOOTER_ALIGNMENT + FOOTER_END_BYTES:
            raise _cut_short()
        padding = FOOTER_ALIGNMENT - (size + FOOTER_ID_BYTES) % FOOTER_ALIGNMENT
        parts += [slice(footer, footer + FOOTER_ID_BYTES), bytes(padding), slice(-FOOTER_END_BYTES, None)]
        for part in parts:
            yield data[part] if isinstance(part, slice) else part


def _copy_list(data: mmap.mmap, read: int, limit: int, size: int, parts: list[FileSegment]) -> tuple[int, int]:
    """Adds the records from `read` on, and an empty one. Returns how far the old file and the new one then reach."""
    while read < limit and data[read : read + RECORD.size] != EMPTY:
        end, count, value_bytes, name_bytes = RECORD.unpack_from(data, read)
        start, place = read + RECORD.size + name_bytes, len(parts)
        children = start + value_bytes
        if not children <= end <= limit:
            raise _cut_short()
        values = _deflated(data[start:children]) if count == 1 else data[start:children]
        if (name := data[read + RECORD.size : start]) in TIME_STAMP:
            values = INTEGER.pack(b"I", TIME_STAMP[name])
        parts += [b"", slice(read + RECORD.size, start), values]
        size += start - read + len(values)
        if children < end or not count:
            _, size = _copy_list(data, children, end, size, parts)
        parts[place], read = RECORD.pack(size, count, len(values), name_bytes), end
    parts.append(EMPTY)
    return read, size + RECORD.size


def _cut_short() -> OSError:
    return OSError(errno.ENOSPC, "assimp wrote only part of the FBX, probably because the disk is full")


def _deflated(value: bytes) -> bytes:
    """A record's value, deflated if it is a long uncompressed array."""
    if len(value) < WORTH_DEFLATING or value[0] not in ARRAY_TYPES:
        return value
    kind, length, encoding, _ = ARRAY.unpack_from(value)
    if encoding != PLAIN:
        return value
    packed = zlib.compress(memoryview(value)[ARRAY.size :], 1)
    return ARRAY.pack(kind, length, DEFLATED, len(packed)) + packed
