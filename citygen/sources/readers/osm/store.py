"""The objects of an OpenStreetMap file, as Arrow files in a scratch folder."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa

from citygen.arrays import Ints

OBJECTS = pa.schema({"id": pa.int64(), "tags": pa.string(), "body": pa.string()})  # see `opl.read_objects`


@dataclass(frozen=True)
class Store:
    """Tables in numbered blocks, each block a file.

    `nodes` (those with tags), `ways`, `relations` and `member_nodes` have the columns of OBJECTS, and each block is
    sorted by id. `relations.py` adds `areas`, `parents` and `replaced`.
    """

    folder: Path

    def blocks(self, table: str) -> list[Path]:
        return sorted(self.folder.glob(f"{table}-*.arrow"))

    def add(self, table: str, rows: pa.RecordBatch) -> None:
        if len(rows):
            write_block(self.folder / f"{table}-{len(self.blocks(table)):06}.arrow", rows)

    def read(self, table: str) -> Iterator[pa.RecordBatch]:
        return map(read_block, self.blocks(table))

    def take(self, table: str, ids: Ints) -> pa.RecordBatch:
        """The row of each id, or a row of nulls."""
        found, rows, total = [pa.RecordBatch.from_pylist([], OBJECTS)], np.full(len(ids), -1), 0
        order = np.argsort(ids)
        ascending = ids[order]
        for block in self.read(table) if len(ids) else []:
            own = block["id"].to_numpy()
            wanted = order[np.searchsorted(ascending, own[0]) : np.searchsorted(ascending, own[-1], "right")]
            at = np.searchsorted(own, ids[wanted])
            is_here = own[at] == ids[wanted]
            found.append(block.take(at[is_here]))
            rows[wanted[is_here]] = total + np.arange(len(found[-1]))
            total += len(found[-1])
        return pa.concat_batches(found).take(pa.array(rows, mask=rows < 0))


def write_block(path: Path, rows: pa.RecordBatch) -> None:
    with pa.OSFile(str(path), "wb") as file, pa.ipc.new_file(file, rows.schema) as writer:
        writer.write_batch(rows)


def read_block(path: Path) -> pa.RecordBatch:
    with pa.memory_map(str(path)) as file:
        return pa.ipc.open_file(file).get_batch(0)
