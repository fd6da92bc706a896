"""Makes the features of a cell's `Site` from its spilled rows."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import shapely

from citygen.arrays import Bools, Floats, Ints, Shapes, run_starts
from citygen.config.ground import GROUND_KEYS
from citygen.dataset.tables import TAG
from citygen.hashing import hash_text
from citygen.partition.spill import CellRows, read_rows
from citygen.problems import Problems
from citygen.sources.tag_pairs import TagPairs
from citygen.themes.ground.reading.spilling import NODE_LIST, NOTES
from citygen.themes.ground.site import Features

TEXTS = pa.list_(pa.string())
SCHEMA = pa.schema(
    {"id": pa.string(), "kind": pa.int8(), "whole": pa.uint64(), "shape": pa.uint64(), "node_ids": NODE_LIST}
    | dict.fromkeys(["area", "angle", "home_x", "home_y"], pa.float64())
    | {"tag_keys": TEXTS, "tag_values": TEXTS, "wkb": pa.large_binary()}
)


@dataclass(frozen=True)
class SparseFeatures(Features):
    """Features whose rows have a column only for the tags that some of them have."""

    def text(self, tag: str) -> pa.Array:
        is_there = self.rows.schema.get_field_index(TAG + tag) >= 0
        return super().text(tag) if is_there else pa.nulls(len(self), pa.string())


def rows_by_cell(*partitions: Sequence[CellRows]) -> defaultdict[int, list[pa.RecordBatch]]:
    """By key, the spilled rows of some cells of each partition. Its spills are opened once for them all."""
    found = defaultdict[int, list[pa.RecordBatch]](list)
    for cells in filter(None, ([one for one in cells if one.features] for cells in partitions)):
        rows = read_rows(cells, SCHEMA.names)
        keys = rows["key"].to_numpy()
        for start, end in pairwise(run_starts(keys).tolist()):
            found[int(keys[start])].append(rows[start:end].select(SCHEMA.names))
    return found


class CellFeatures(NamedTuple):
    """The parts of all the features near one cell, in order of key and id."""

    rows: pa.Table  # with the columns of SCHEMA, but for `wkb`
    shapes: Shapes
    feature: Ints  # (parts,) the number of each one's feature
    firsts: Ints  # (features,) the first part of each

    @classmethod
    def of(cls, batches: Sequence[pa.RecordBatch]) -> "CellFeatures":
        """From a cell's spilled rows. A part that two files of the source both hold is kept once."""
        rows = pa.Table.from_batches(batches, SCHEMA).combine_chunks()
        texts = [pc.binary_join(rows[name].combine_chunks(), "\0") for name in ("tag_keys", "tag_values")]
        columns = {name: rows[name] for name in ("kind", "id", "whole")}
        columns |= {"tags": hash_text(pc.binary_join_element_wise(*texts, "\0"))}
        columns |= {"shape": rows["shape"], "piece": hash_text(rows["wkb"].combine_chunks())}
        order = pc.sort_indices(pa.table(columns), [(name, "ascending") for name in columns]).to_numpy()
        hashes = np.stack([np.asarray(column, np.uint64)[order] for name, column in columns.items() if name != "id"])
        differs = np.ones(hashes.shape, bool)
        differs[:, 1:] = hashes[:, 1:] != hashes[:, :-1]
        is_new_part = differs.any(axis=0)
        rows, is_first = rows.take(order[is_new_part]), differs[:3, is_new_part].any(axis=0)
        shapes = shapely.from_wkb(rows["wkb"].to_numpy())
        return cls(rows.drop_columns("wkb"), shapes, np.cumsum(is_first) - 1, np.flatnonzero(is_first))

    @property
    def homes(self) -> Floats:
        """(features, 2) A point on each."""
        return np.stack([self.rows[name].to_numpy()[self.firsts] for name in ("home_x", "home_y")], axis=1)

    def tags(self, parts: Ints) -> dict[str, pa.Array]:
        """The tags that any of these parts has."""
        return {tag: values for tag, values in self._pairs(parts).columns().items() if tag not in NOTES.values()}

    def _pairs(self, parts: Ints) -> TagPairs:
        return TagPairs.from_lists(
            *(self.rows[name].combine_chunks().take(parts) for name in ("tag_keys", "tag_values"))
        )

    def by_key(self, is_used: Bools, problems: Problems) -> list[Features]:
        """Some of the features, for each of GROUND_KEYS."""
        kinds, found = self.rows["kind"].to_numpy(), list[Features]()
        tags = self._pairs(self.firsts)
        for action, tag in NOTES.items():
            noted = np.flatnonzero(tags.have(tag))
            problems.add(noted, action, tags.column(tag).take(noted))
        is_used = is_used & ~tags.have(NOTES["skipped"])
        for kind in range(len(GROUND_KEYS)):
            parts = np.flatnonzero((kinds == kind) & is_used[self.feature])
            columns = {name: self.rows[name].take(parts) for name in ("id", "shape", "area", "angle", "node_ids")}
            columns |= {TAG + tag: values for tag, values in self.tags(parts).items()}
            found.append(SparseFeatures(pa.table(columns), self.shapes[parts], self.feature[parts], problems))
        return found
