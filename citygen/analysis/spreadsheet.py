"""Tables as CSV files that a spreadsheet cannot take for a program."""

from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from citygen.errors import InputError

FORMULA = r"^(\s*[=+\-@]|[\t\r\n])"  # how a cell starts that a spreadsheet would evaluate


def csv_bytes(rows: pa.Table, *, with_header: bool = True) -> bytes:
    """Text and column names are quoted, and get an apostrophe before them if they start like a formula."""
    columns = [_as_text(column) if pa.types.is_string(column.type) else column for column in rows.columns]
    names, sink = _as_text(pa.array(rows.column_names, pa.string())).to_pylist(), pa.BufferOutputStream()
    pyarrow.csv.write_csv(pa.table(columns, names), sink, pyarrow.csv.WriteOptions(include_header=with_header))
    return sink.getvalue().to_pybytes()


def write_csv(rows: pa.Table, path: Path) -> None:
    try:
        path.write_bytes(csv_bytes(rows))
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror or error}. Choose another path.") from None


def _as_text(texts: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    return pc.replace_substring_regex(texts, FORMULA, r"'\1")
