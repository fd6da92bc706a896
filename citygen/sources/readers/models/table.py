"""A file that was read whole when it was opened, as a layer of rows in the scratch folder."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pyarrow as pa

from citygen.sources.readers.layer import BATCH_ROWS, WKB, BoundingBox, Layer, OpenRequest


@dataclass(frozen=True, kw_only=True)
class ConvertedLayer(Layer):
    """A range of the rows of an Arrow file."""

    location: Path
    first: int = 0

    def split(self, rows: int) -> list[Layer]:
        starts = range(0, self.rows, rows)
        return [replace(self, first=self.first + start, rows=min(rows, self.rows - start)) for start in starts]

    def batches(self, columns: list[str], box: BoundingBox | None, size: int = BATCH_ROWS) -> Iterator[pa.RecordBatch]:
        with pa.memory_map(str(self.location)) as file:
            table = pa.ipc.open_file(file).read_all().select([*columns, WKB]).slice(self.first, self.rows)
            for start in range(0, self.rows, size):
                chunks = table.slice(start, size).to_batches()
                yield pa.concat_batches(chunks)  # a copy, which holds nothing of the other rows


def save_rows(tables: Sequence[pa.Table], request: OpenRequest, **header: Any) -> ConvertedLayer:
    """Tables as one layer, without the columns that are empty. `header` has the layer's name, CRS and notes."""
    table = pa.concat_tables(tables, promote_options="default")
    columns = [name for name in table.column_names if name != WKB and table[name].null_count < len(table)]
    table, location = table.select([*columns, WKB]), request.new_file("rows.arrow")
    with pa.ipc.new_file(str(location), table.schema) as writer:
        writer.write_table(table)
    return ConvertedLayer(label=str(request.path), columns=tuple(columns), rows=len(table), location=location, **header)
