"""Tables as CSV files that a spreadsheet cannot take for a program."""

from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from citygen.errors import InputError

FORMULA = r"^(\s*[=+\-@]|[\t\r\n])"  # how a cell starts that a spreadsheet would evaluate


def write_csv(rows: pa.Table, path: Path) -> None:
    """Text is quoted, and gets an apostrophe before it if it starts like a formula."""
    columns = [
        pc.replace_substring_regex(column, FORMULA, r"'\1") if pa.types.is_string(column.type) else column
        for column in rows.columns
    ]
    try:
        with path.open("wb") as file:
            pyarrow.csv.write_csv(pa.table(columns, rows.column_names), file)
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror or error}. Choose another path.") from None
