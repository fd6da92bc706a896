"""A layer with the columns of a joined table. The table lies in one file, which each worker maps into memory."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from citygen.arrays import Ints
from citygen.hashing import hash_text
from citygen.sources.columns import with_tag_names
from citygen.sources.ids import given_ids, hash_shapes, read_ids, with_suffix
from citygen.sources.readers.layer import BATCH_ROWS, WKB, BoundingBox, Layer
from citygen.sources.readers.part_lines import as_areas
from citygen.sources.solids.flattening import flatten_solids, with_unit
from citygen.sources.solids.units import AxisUnits
from citygen.sources.tags import as_text, read_tag
from citygen.sources.wkb import read_wkb

KEY_HASH = "\0key"  # the column by which the file of joined rows is sorted


@dataclass(frozen=True, kw_only=True)
class KeyReader:
    """Reads the key of each feature of one layer: a tag, or the id that a build gives the feature."""

    tag: str | None
    matches: dict[str, str]  # the column of each tag that the key is read from
    id_tags: list[str]
    layer_name: str
    units: AxisUnits
    are_lines: bool  # whether the features are closed lines that stand for areas
    with_suffixes: bool  # whether the table has ids such as 7#3fa9c2d1, which tell apart features of one id

    def read(self, batch: pa.RecordBatch) -> list[pa.Array]:
        """The keys that each row answers to, the most exact first. The batch has the columns of `matches`."""
        batch = with_tag_names(batch, self.matches)
        if self.tag:
            return [read_tag(batch, self.tag)]
        ids = given_ids(batch, self.id_tags, self.layer_name)
        if not (ids.null_count or self.with_suffixes):
            return [ids]
        wkb = as_areas(batch.column(WKB)) if self.are_lines else batch.column(WKB)
        wkb = flatten_solids(pa.record_batch([wkb], [WKB]), self.units).column(WKB)
        shapes = hash_shapes(read_wkb(wkb), wkb)
        ids = read_ids(batch, self.id_tags, self.layer_name, shapes)
        return [with_suffix(ids, shapes), ids] if self.with_suffixes else [ids]


def distinct_keys(task: tuple[Layer, KeyReader, BoundingBox | None]) -> pa.Array:
    """The keys of a layer's features, or of those in a box."""
    layer, reader, box = task
    batches = layer.batches(list(dict.fromkeys(reader.matches.values())), box)
    return pc.unique(pa.chunked_array([keys for one in batches for keys in reader.read(one)], pa.string())).drop_null()


def write_joined_rows(path: Path, keys: pa.Array, table: pa.Table, rows: Ints) -> None:
    """Store, for each of the features' `keys`, its row of the table."""
    parts = [hash_text(keys[start : start + BATCH_ROWS]) for start in range(0, len(keys), BATCH_ROWS)]
    hashes = np.concatenate([np.empty(0, np.uint64), *parts])
    order = np.argsort(hashes)
    columns = [column.take(rows[order]).combine_chunks() for column in table.columns]
    batch = pa.record_batch([pa.array(hashes[order]), *columns], [KEY_HASH, *table.column_names])
    with path.open("wb") as file, pa.ipc.new_file(file, batch.schema) as writer:
        writer.write_batch(batch)


@dataclass(frozen=True, kw_only=True)
class JoinedLayer(Layer):
    """A layer, and a table's columns besides its own. Where both have a column, a filled cell of the table wins.

    The column `marker` can be read too. It is null for a feature that the table has no row for, and otherwise a
    struct that says, for each joined column that was read, whether the table filled it.
    """

    base: Layer
    reader: KeyReader
    location: Path  # of what `write_joined_rows` wrote
    joined: dict[str, str]  # the table's name for each column that it gives
    in_metres: tuple[str, ...] = ()  # the columns whose bare numbers get that unit
    number: int  # in the config's `join`
    table_name: str

    @property
    def marker(self) -> str:
        return f"\0join {self.number} {self.table_name}"

    def split(self, rows: int) -> list[Layer]:
        return [replace(self, base=piece, rows=piece.rows) for piece in self.base.split(rows)]

    def batches(self, columns: list[str], box: BoundingBox | None, size: int = BATCH_ROWS) -> Iterator[pa.RecordBatch]:
        added = {self.marker, *self.joined.keys() - set(self.base.columns)}
        own = dict.fromkeys([*(name for name in columns if name not in added), *self.reader.matches.values()])
        with pa.memory_map(os.fsencode(self.location)) as file:
            table = pa.ipc.open_file(file).get_batch(0)
            for batch in self.base.batches(list(own), box, size):
                rows = pc.coalesce(*(_find_rows(table, keys) for keys in self.reader.read(batch)))
                cells = {name: table[self.joined[name]].take(rows) for name in columns if name in self.joined}
                cells |= {name: _in_metres(cells[name]) for name in self.in_metres if name in cells}
                filled = {KEY_HASH: rows.is_valid()} | {name: one.is_valid() for name, one in cells.items()}
                cells |= {name: pc.coalesce(cells[name], as_text(batch[name])) for name in cells if name in own}
                cells[self.marker] = pa.StructArray.from_arrays(filled.values(), list(filled), mask=rows.is_null())
                names = [*columns, WKB]
                yield pa.record_batch([cells[name] if name in cells else batch[name] for name in names], names)


def joins_of(layer: Layer) -> list[JoinedLayer]:
    """The joins that a layer has, in the config's order."""
    return [*joins_of(layer.base), layer] if isinstance(layer, JoinedLayer) else []


def _in_metres(lengths: pa.Array) -> pa.Array:
    return pc.if_else(pc.match_substring_regex(lengths, r"^[\d.,]+$"), with_unit(lengths), lengths)


def _find_rows(table: pa.RecordBatch, keys: pa.Array) -> pa.Array:
    """Each key's row in the file of joined rows; null if it has none."""
    stored, hashes = table[KEY_HASH].to_numpy(), hash_text(keys)
    first, end = (np.searchsorted(stored, hashes, side) for side in ("left", "right"))
    return pa.array(first, mask=first == end)
