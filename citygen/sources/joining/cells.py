"""Tables in CSV files and spreadsheets, where the row of column names may lie under a title."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import islice, zip_longest
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from citygen.errors import InputError
from citygen.sources.columns import normalised_name
from citygen.sources.readers.delimited import HEAD_ROWS, column_names, csv_rows, first_rows, refuse_if_wider
from citygen.sources.readers.gdal import read_attributes
from citygen.sources.readers.layer import BATCH_ROWS, OpenRequest
from citygen.sources.tags import as_text

# What spreadsheets, R and databases write in a cell that has no value.
NO_VALUE = ["#N/A", "N/A", "n/a", "NA", "NULL", "null", "NaN", "nan", "\\N"]


class TableEntry(NamedTuple):
    """A table that a file holds. Its rows are read only if it is chosen."""

    columns: Sequence[str]
    read: Callable[[], pa.Table]


def csv_entry(location: Path, key: str, request: OpenRequest) -> TableEntry:
    """A file in UTF-8, split by the delimiter that sets the name `key` apart among the most other names."""
    heads = dict(first_rows(location, request))
    delimiter = max(heads, key=lambda one: max((_header_rank(row, key) for row in heads[one]), default=(False, 0)))
    top, header = _header(heads[delimiter], key)

    def read() -> pa.Table:
        chunks: list[list[pa.Array]] = [[] for _ in header]
        with csv_rows(location, delimiter, request.path) as reader:
            rows = (
                row
                if len(row) <= len(header)
                else refuse_if_wider(row, header, delimiter, request.path, reader.line_num)
                for row in islice(reader, top + 1, None)
            )
            while chunk := list(islice(rows, BATCH_ROWS)):
                for column, cells in zip(chunks, zip_longest(header, *chunk, fillvalue=""), strict=False):
                    column.append(pa.array(cells[1:], pa.string()))
        return _named([pa.chunked_array(column, pa.string()) for column in chunks], header, key, request)

    return TableEntry(header, read)


def sheet_entry(location: Path, sheet: str, key: str, request: OpenRequest) -> TableEntry:
    """A sheet with every cell as the text that the file holds, so that `007` keeps its zeros beside `7`."""
    cells = read_attributes(location, sheet, request, HEADERS="DISABLE", FIELD_TYPES="STRING")
    head = [[(cell or "").strip() for cell in row.values()] for row in cells[:HEAD_ROWS].to_pylist()]
    top, header = _header(head, key)
    return TableEntry(
        header, partial(_named, list(map(_short_decimals, cells[top + 1 :].columns)), header, key, request)
    )


def _short_decimals(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """A workbook stores the number 3.4 as 3.3999999999999999. This gives it back as it was typed."""
    is_long = pc.match_substring_regex(column, r"^-?\d{1,6}\.\d{11,}$")
    return pc.coalesce(text_column(pc.if_else(is_long, column, None).cast(pa.float64())), column)


def _header_rank(row: list[str], key: str) -> tuple[bool, int]:
    return normalised_name(key) in map(normalised_name, filter(None, row)), sum(map(bool, row))


def _header(head: list[list[str]], key: str) -> tuple[int, list[str]]:
    """The index and cells of the first of the widest rows that name the key; else of the widest rows of all."""
    return max(enumerate(head), key=lambda pair: _header_rank(pair[1], key), default=(0, []))


def _named(columns: list[pa.ChunkedArray], header: list[str], key: str, request: OpenRequest) -> pa.Table:
    """The columns that have a name, without repeats of the header, and with null for the words in NO_VALUE."""
    named = {name: one for name, one in zip(column_names(header, request), columns, strict=True) if name}
    table = pa.table({name: text_column(column) for name, column in named.items()})
    if len(named) < 2:
        raise InputError(f'{request.path}: has no column besides "{key}". Check that it has a delimiter, such as ",".')
    is_header = pc.and_(*(pc.equal(table[name], name).fill_null(False) for name in list(named)[:2]))
    table = table.filter(pc.invert(is_header))
    return pa.table({name: pc.if_else(pc.is_in(table[name], pa.array(NO_VALUE)), None, table[name]) for name in named})


def text_column(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """A column of any type as the text of tags."""
    return pa.chunked_array(map(as_text, column.chunks), pa.string())
