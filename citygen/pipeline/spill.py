"""The partition on disk: selected rows sorted by cell, so that any cell can be read back alone."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from citygen.arrays import Hashes, Ints, ranges, reduce_groups, run_starts, stacked
from citygen.pipeline.folder import whole_file

# More columns hold the same rows' id hashes, keys and contents in id order, for finding ids that repeat.
ID_INDEX = ["sorted_id", "sorted_id_key", "sorted_id_contents"]


class Tally(NamedTuple):
    """Sums over each cell's rows, which do not depend on their order. Every array is (cells,)."""

    keys: Ints
    features: Ints
    points: Ints
    contents: Hashes
    members: Hashes

    @classmethod
    def empty(cls) -> "Tally":
        counts, hashes = np.empty(0, np.int64), np.empty(0, np.uint64)
        return cls(counts, counts, counts, hashes, hashes)

    def merge(self, other: "Tally") -> "Tally":
        keys, *columns = stacked(self, other)
        order = np.argsort(keys)
        starts = run_starts(keys[order])
        return Tally(keys[order[starts[:-1]]], *(reduce_groups(np.add, column[order], starts) for column in columns))


def write_spill(path: Path, batches: list[pa.RecordBatch]) -> None:
    """Each batch has the columns `key`, `id_hash` and `contents`."""
    rows = pa.concat_batches(batches)
    batches.clear()
    ids, keys, contents = (rows.column(name).to_numpy() for name in ("id_hash", "key", "contents"))
    by_id = np.argsort(ids)
    rows = rows.drop_columns("id_hash").take(np.argsort(keys))
    for name, column in zip(ID_INDEX, (ids, keys, contents), strict=True):
        rows = rows.append_column(name, pa.array(column[by_id]))
    with whole_file(path) as file, pa.ipc.new_file(file, rows.schema) as writer:
        writer.write_batch(rows)


def read_cells(paths: Sequence[Path], keys: Ints, columns: list[str]) -> pa.RecordBatch:
    """The rows of these cells, sorted by key."""
    found = []
    for rows in _opened(paths):
        sorted_keys = rows.column("key").to_numpy()
        first, end = (np.searchsorted(sorted_keys, keys, side) for side in ("left", "right"))
        if (end > first).any():  # another layer's spill may lack these columns
            found.append(rows.select(["key", *columns]).take(ranges(first, end - first)))
    rows = pa.concat_batches(found)
    return rows.take(np.argsort(rows.column("key").to_numpy(), kind="stable"))


class IdShare(NamedTuple):
    """One of several equal shares of all id hashes."""

    paths: Sequence[Path]
    number: int
    shares: int


def find_repeats(share: IdShare) -> tuple[Ints, Hashes]:
    """The key and id hash of each row that shares its id with a different row, among a share of the ids."""
    least, most = (np.uint64(2**64 * (share.number + side) // share.shares - side) for side in (0, 1))
    parts = []
    for rows in _opened(share.paths):
        columns = [rows.column(name).to_numpy() for name in ID_INDEX]
        span = slice(np.searchsorted(columns[0], least, "left"), np.searchsorted(columns[0], most, "right"))
        parts.append([column[span].copy() for column in columns])
    ids, keys, contents = stacked(*parts)
    order = np.argsort(ids)
    pairs = np.flatnonzero(ids[order[1:]] == ids[order[:-1]])
    first, second = order[pairs], order[pairs + 1]
    repeats = np.isin(ids, ids[first[(contents[first] != contents[second]) | (keys[first] != keys[second])]])
    return keys[repeats], ids[repeats]


def _opened(paths: Sequence[Path]) -> Iterator[pa.RecordBatch]:
    for path in paths:
        with pa.memory_map(os.fsencode(path)) as file:
            yield pa.ipc.open_file(file).get_batch(0)
