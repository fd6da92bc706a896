"""Parsing columns of OPL, libosmium's text format: https://osmcode.org/opl-file-format/

Tags are `name=Old%20%Mill,building=yes`, points are `n7x6.1y46.2,n8xy`, and members are `w3@outer,n7@`.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from citygen.arrays import Bools, Floats, Ints, count_groups, starts_of
from citygen.hashing import raw_bytes

BLOCK_BYTES = 4 << 20
POINT_COLUMNS = pa.schema({"id": pa.int64(), "x": pa.float64(), "y": pa.float64()})
POINTS_AS_TABLE = bytes.maketrans(b"nxy", b"\n  ")


class Points(NamedTuple):
    """The nodes of some ways, as a ragged array, without the nodes that the file lacks."""

    ids: Ints
    places: Floats  # (points, 2) longitude and latitude
    starts: Ints
    is_closed: Bools  # (ways,) whether a way ends at its first node, be that in the file or not
    is_cut: Bools  # (ways,) whether the file lacks some of its nodes


class Members(NamedTuple):
    """The members of some relations. All arrays are (members,)."""

    relation: Ints  # its row
    kind: np.ndarray  # "n", "w" or "r"
    ids: Ints
    role: np.ndarray


def read_objects(path: Path, fields: int) -> Iterator[tuple[pa.Array, pa.RecordBatch]]:
    """Blocks of a file whose lines have 4 fields (nodes) or 3: each object's kind, and its `id`, `tags` and `body`.

    The body of a node or way is its points, and that of a relation its members.
    """
    with path.open("rb") as file:
        while block := file.read(BLOCK_BYTES) + file.readline():
            block.decode()  # libosmium lets some faulty text through, and then its separators too
            ends = np.flatnonzero(np.frombuffer(block, np.uint8) <= ord(" "))  # of each field
            starts = np.append(0, ends[:-1] + 1)
            offsets = np.stack([starts, starts + 1, ends], axis=1).astype(np.int32)  # its letter, its text, a space
            pieces = pa.StringArray.from_buffers(offsets.size - 1, pa.py_buffer(offsets), pa.py_buffer(block))
            lines = np.arange(0, offsets.size, 3 * fields)
            letters, ids, tags, body = (pieces.take(lines + piece) for piece in (0, 1, 4, 7))
            if fields == 4:
                body = pc.binary_join_element_wise("n", ids, "x", body, "y", pieces.take(lines + 10), "")
            yield letters, pa.record_batch({"id": ids.cast(pa.int64()), "tags": tags, "body": body})


def read_points(bodies: pa.Array) -> Points:
    data, offsets = raw_bytes(bodies)
    starts = np.searchsorted(np.flatnonzero(data == ord("n")), offsets)
    text = b"\n" + data.tobytes().translate(POINTS_AS_TABLE, b",")
    table = csv.read_csv(
        pa.BufferReader(text),
        csv.ReadOptions(column_names=POINT_COLUMNS.names, use_threads=False),
        csv.ParseOptions(delimiter=" ", quote_char=False),
        csv.ConvertOptions(column_types=POINT_COLUMNS, null_values=[""]),
    )
    ids, x, y = (column.to_numpy() for column in table.columns)
    is_closed, has_two, is_there = np.zeros(len(bodies), bool), np.diff(starts) > 1, ~np.isnan(x)
    is_closed[has_two] = ids[starts[:-1][has_two]] == ids[starts[1:][has_two] - 1]
    counts, places = count_groups(is_there, starts), np.stack([x[is_there], y[is_there]], axis=1)
    return Points(ids[is_there], places, starts_of(counts), is_closed, counts < np.diff(starts))


def read_members(bodies: pa.Array) -> Members:
    lists = split_items(bodies)
    halves = pc.split_pattern(lists.flatten(), "@")
    names, roles = pc.list_element(halves, 0), pc.list_element(halves, 1).dictionary_encode()
    data, starts = raw_bytes(names)
    return Members(
        pc.list_parent_indices(lists).to_numpy(),
        data[starts[:-1]].astype(np.uint32).view("U1"),
        pc.binary_replace_slice(names, 0, 1, "").cast(pa.int64()).to_numpy(),
        np.array(roles.dictionary.to_pylist(), object)[roles.indices.to_numpy()],
    )


def has_tag(tags: pa.Array, pattern: str) -> Bools:
    """Whether each object has a tag whose whole `key=value` fits a regular expression."""
    return pc.match_substring_regex(tags, f"(?:^|,)(?:{pattern})(?:,|$)").to_numpy(zero_copy_only=False)


def tag_values(tags: pa.Array, key: str) -> pa.Array:
    """One tag's value for each object, or null."""
    values = pc.extract_regex(tags, f"(?:^|,){key}=(?P<value>[^,]*)").flatten()[0].dictionary_encode()
    return _unescaped(values.dictionary).take(values.indices)


def as_hstore(tags: pa.Array, without: tuple[str, ...]) -> pa.Array:
    """Each object's tags but those with some keys, as `"key"=>"value",...`; null if none is left."""
    lists = split_items(tags)
    encoded = lists.flatten().dictionary_encode()
    pairs, indices = encoded.dictionary, encoded.indices.to_numpy()
    is_kept = ~has_tag(pairs, f"(?:{'|'.join(without)})=.*")[indices]
    for old, new in ("\\", "\\\\"), ('"', '\\"'), ("=", '"=>"'):
        pairs = pc.replace_substring(pairs, old, new)
    pairs = pc.binary_join_element_wise('"', _unescaped(pairs), '"', "")
    counts = count_groups(is_kept, lists.offsets.to_numpy())
    kept = pa.ListArray.from_arrays(starts_of(counts), pairs.take(indices[is_kept]), mask=pa.array(counts == 0))
    return pc.binary_join(kept, ",")


def split_items(texts: pa.Array) -> pa.ListArray:
    """The items between commas. An empty text has none."""
    return pc.split_pattern(pc.if_else(pc.equal(texts, ""), None, texts), ",")


def _unescaped(texts: pa.Array) -> pa.Array:
    """Each `%20%` as its character. Between percent signs, plain text and codes take turns."""
    lists = pc.split_pattern(texts, "%")
    pieces, starts = lists.flatten(), lists.offsets.to_numpy()
    is_code = pa.array((np.arange(len(pieces)) - np.repeat(starts[:-1], np.diff(starts))) % 2 == 1)
    codes = pieces.filter(is_code).dictionary_encode()
    letters = [chr(min(int(code, 16), 0x10FFFF)).encode(errors="replace") for code in codes.dictionary.to_pylist()]
    pieces = pc.replace_with_mask(pieces, is_code, pa.array(letters, pa.string()).take(codes.indices))
    return pc.binary_join(pa.ListArray.from_arrays(starts, pieces), "")
