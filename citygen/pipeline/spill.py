"""The partition on disk: selected rows sorted by cell, so that any cell can be read back alone."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from citygen.arrays import Bools, Hashes, Ints, equal_pairs, picked, ranges, reduce_groups, run_starts, stacked
from citygen.dataset.files import whole_file
from citygen.pipeline.cells import LOOSE

# More columns hold the same rows' id hashes, keys and contents in id order, for finding ids that repeat.
ID_INDEX = ["sorted_id", "sorted_id_key", "sorted_id_contents"]
ROW = ["id", "shape", "contents", "projection", "wkb"]  # what every row has, besides its key and its tags
LACKING = {"parent": pa.uint64(), "kind": pa.int8()}  # the types of columns that a spill may lack; else text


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

    def where(self, mask: Bools) -> "Tally":
        return Tally(*picked(self, mask))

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


def read_cells(paths: Sequence[Path], keys: Ints, columns: list[str], only: Hashes | None = None) -> pa.RecordBatch:
    """The rows of these cells, sorted by key. With `only`, just those that have these contents."""
    found, names = [], ["key", *columns]
    for rows in each_spill(paths):
        first, end = (np.searchsorted(rows.column("key").to_numpy(), keys, side) for side in ("left", "right"))
        wanted = ranges(first, end - first)
        if only is not None:
            wanted = wanted[np.isin(rows.column("contents").to_numpy()[wanted], only)]
        if len(wanted):
            present = set(rows.schema.names)
            taken = rows.select([name for name in names if name in present]).take(wanted)
            blank = {kind: pa.nulls(len(wanted), kind) for kind in (pa.string(), *LACKING.values())}
            arrays = [
                taken.column(name) if name in present else blank[LACKING.get(name, pa.string())] for name in names
            ]
            found.append(pa.record_batch(arrays, names))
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
    for rows in each_spill(share.paths):
        columns = [rows.column(name).to_numpy() for name in ID_INDEX]
        span = slice(np.searchsorted(columns[0], least, "left"), np.searchsorted(columns[0], most, "right"))
        is_final = columns[1][span] < LOOSE
        parts.append([column[span][is_final] for column in columns])
    ids, keys, contents = stacked(*parts)
    order = np.argsort(ids)
    pairs = np.flatnonzero(ids[order[1:]] == ids[order[:-1]])
    first, second = order[pairs], order[pairs + 1]
    repeats = np.isin(ids, ids[first[(contents[first] != contents[second]) | (keys[first] != keys[second])]])
    return keys[repeats], ids[repeats]


def find_ids(paths: Sequence[Path], hashes: Hashes) -> list[tuple[int, int]]:
    """For each row that has one of these ids, which one, and the row's key."""
    found: list[tuple[int, int]] = []
    for rows in each_spill(paths):
        ids, keys = (rows.column(name).to_numpy() for name in ID_INDEX[:2])
        which, row = equal_pairs(ids, hashes)
        found += zip(which.tolist(), keys[row].tolist(), strict=True)
    return [(which, key) for which, key in found if key < LOOSE]


def each_spill(paths: Sequence[Path]) -> Iterator[pa.RecordBatch]:
    for path in paths:
        with pa.memory_map(os.fsencode(path)) as file:
            yield pa.ipc.open_file(file).get_batch(0)
