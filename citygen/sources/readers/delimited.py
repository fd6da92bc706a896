"""CSV with a column of WKT or hexadecimal WKB, as spreadsheets and databases write it."""

import csv
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import shapely

from citygen.errors import InputError
from citygen.sources.curves import straightened
from citygen.sources.readers.layer import BATCH_ROWS, WKB, Box, Layer, Opening, reading, unreadable
from citygen.sources.wkb import stand_in

DELIMITERS = ",;\t|"
HEAD_ROWS = 200  # in which the header and a geometry must appear
LONGEST_CELL = 1 << 28
TAIL_BYTES = 1 << 20
SRID = r"(?:SRID=(\d+);)?"
WKT = re.compile(
    SRID
    + r"\s*(?:MULTI|CURVE|GEOMETRY)?(?:POLYGON|LINESTRING|POINT|SURFACE|COLLECTION)\s*(?:ZM?|M)?\s*(?:\(.*\)|EMPTY)",
    re.I | re.S,
)
HEX = re.compile(r"(?:\\x)?(0[01](?:[0-9a-f]{2}){20,})", re.I)
CURVED = re.compile("CURVE|CIRCULAR|SURFACE", re.I)
LARGEST_IN_DEGREES = 0.05  # a footprint; one in metres is far larger
NOT_WKT = stand_in("the geometry cell is not readable WKT")


@dataclass(frozen=True, kw_only=True)
class DelimitedLayer(Layer):
    location: Path
    delimiter: str
    header: tuple[str, ...]
    first_row: int
    geometry: int

    def batches(self, columns: list[str], box: Box | None, size: int = BATCH_ROWS) -> Iterator[pa.RecordBatch]:
        with _rows(self.location, self.delimiter, self.label) as reader:
            rows = filter(lambda row: self._holds_a_feature(row, reader.line_num), islice(reader, self.first_row, None))
            while chunk := list(islice(rows, size)):
                cells = list(zip_longest(self.header, *chunk, fillvalue=""))  # by column
                arrays = [pa.array(cells[self.header.index(name)][1:], pa.string()) for name in columns]
                yield pa.record_batch([*arrays, _to_wkb(cells[self.geometry][1:])], [*columns, WKB])

    def _holds_a_feature(self, row: list[str], line: int) -> bool:
        if any(cell.strip() for cell in row[len(self.header) :]):
            raise InputError(
                f"{self.label}:{line}: has {len(row)} cells under {len(self.header)} column names. "
                f"Put quotes round any cell that holds {self.delimiter!r}."
            )
        return any(map(str.strip, row)) and tuple(map(str.strip, row)) != self.header


def open_delimited(location: Path, opening: Opening) -> DelimitedLayer:
    """`location` is in UTF-8. Title rows above the header are passed over."""
    for delimiter in DELIMITERS:
        with _rows(location, delimiter, opening.path, strict=False) as reader:
            head = [list(map(str.strip, row)) for row in islice(reader, HEAD_ROWS)]
        found = [
            (row, column) for row, cells in enumerate(head) for column, cell in enumerate(cells) if _is_geometry(cell)
        ]
        if not found:
            continue
        geometry = next((column for row, column in found if "POLYGON" in head[row][column][:40].upper()), found[0][1])
        first = next(row for row, column in found if column == geometry)
        named = [row for row in range(first) if len(head[row]) > geometry and head[row][geometry]]
        if not named:
            raise InputError(f"{opening.path}: has no row of column names. Add one above the data.")
        top = max(named, key=lambda row: (sum(map(bool, head[row])), row))
        _refuse_if_cut(location, opening)
        header = _names(head[top], opening)
        crs, notes = _crs([head[row][column] for row, column in found if column == geometry], opening)
        columns = tuple(name for index, name in enumerate(header) if name and index != geometry)
        return DelimitedLayer(
            label=str(opening.path),
            crs=crs,
            columns=columns,
            notes=notes,
            location=location,
            delimiter=delimiter,
            header=header,
            first_row=top + 1,
            geometry=geometry,
        )
    raise InputError(
        f"{opening.path}: not a GIS file, nor a table with a column of WKT. "
        'Give a file of footprints; in a CSV, each is a quoted cell such as "POLYGON ((...))".'
    )


@contextmanager
def _rows(location: Path, delimiter: str, label: object, strict: bool = True) -> Iterator[Any]:
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_CELL))
    with reading(label), location.open(encoding="utf-8-sig", newline="") as file:
        reader = csv.reader(file, delimiter=delimiter, skipinitialspace=True, strict=strict)
        try:
            yield reader
        except csv.Error as error:
            raise InputError(
                f"{label}:{reader.line_num}: {error}. Check its quotes, and that the file is whole."
            ) from None


def _refuse_if_cut(location: Path, opening: Opening) -> None:
    """A table has no end mark, but a geometry that was cut leaves its brackets open."""
    with location.open("rb") as file:
        file.seek(max(location.stat().st_size - TAIL_BYTES, 0))
        last = file.read().rpartition(b"\n")[2]
    if b"((" in last and last.count(b"(") > last.count(b")"):
        raise unreadable(opening.path, "its last line is cut off")


def _is_geometry(cell: str) -> bool:
    return bool(WKT.fullmatch(cell) or HEX.fullmatch(cell))


def _names(cells: list[str], opening: Opening) -> tuple[str, ...]:
    for name in filter(None, cells):
        if cells.count(name) > 1:
            raise InputError(f'{opening.path}: has two columns called "{name}". Rename one.')
    return tuple(cells)


def _to_wkb(cells: tuple[str, ...]) -> pa.Array:
    texts = np.array([cell.strip().rpartition(";")[2] for cell in cells], object)
    curved = np.array([bool(CURVED.search(text, 0, 200)) for text in texts])
    shapes = shapely.from_wkt(np.where(curved, "", texts), on_invalid="fix")
    wkb = shapely.to_wkb(shapes)
    wkb[curved] = straightened(list(texts[curved]))
    for row in np.flatnonzero(np.equal(wkb, None) & (texts != "")):  # type: ignore[call-overload]
        digits = HEX.fullmatch(texts[row])
        wkb[row] = bytes.fromhex(digits[1]) if digits else NOT_WKT
    return pa.array(wkb, pa.binary())


def _crs(cells: list[str], opening: Opening) -> tuple[str | None, tuple[str, ...]]:
    """From a .prj beside the file, or the geometry itself. A CSV has no other place for one."""
    if (prj := opening.location.with_suffix(".prj")).is_file():
        return prj.read_text(errors="replace"), ()
    shapes = shapely.from_wkb(_to_wkb(tuple(cells)).to_numpy(zero_copy_only=False), on_invalid="ignore")
    stated = WKT.fullmatch(cells[0])
    srid = int(stated[1] or 0) if stated else shapely.get_srid(shapes[0])
    if srid > 0:
        return f"EPSG:{srid}", ()
    bounds = shapely.bounds(shapes)
    bounds = bounds[np.isfinite(bounds).all(axis=1)]
    if (
        len(bounds)
        and (np.abs(bounds) <= [180, 90] * 2).all()
        and np.median(bounds[:, 2:] - bounds[:, :2]) < LARGEST_IN_DEGREES
    ):
        return "EPSG:4326", (
            f"{opening.path} names no CRS, so it is read as longitude and latitude. Set source.crs if it is not.",
        )
    return None, ()
