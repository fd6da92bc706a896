"""CSV with a column of WKT or hexadecimal WKB, as spreadsheets and databases write it."""

import csv
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice, pairwise, zip_longest
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import shapely

from citygen.arrays import Shapes
from citygen.decoding import decode_text
from citygen.errors import InputError
from citygen.sources.curves import straightened
from citygen.sources.readers.layer import (
    BATCH_ROWS,
    WKB,
    BoundingBox,
    Layer,
    NoFootprintsError,
    OpenRequest,
    reading,
    unreadable,
)
from citygen.sources.wkb import placeholder_wkb, read_shapes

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
SPLIT_EWKT = re.compile(r"[\t|]SRID=\d+$", re.I)  # a row that was split at the semicolon of its EWKT
HEX = re.compile(r"(?:\\x)?(0[01](?:[0-9a-f]{2}){20,})", re.I)
CURVED = re.compile("CURVE|CIRCULAR|SURFACE", re.I)
LARGEST_IN_DEGREES = 0.05  # the side of a typical footprint; a side in metres is far larger
GEOMETRY_NAME = re.compile("geom|wk[tb]|shape|footprint|polygon|outline", re.I)
OTHER_SRID = placeholder_wkb("its SRID is not that of the first row")
NOT_WKT = placeholder_wkb("the geometry cell is not readable WKT")


@dataclass(frozen=True, kw_only=True)
class DelimitedLayer(Layer):
    """The rows of a CSV file in UTF-8."""

    location: Path
    delimiter: str
    header: tuple[str, ...]
    first_row: int
    geometry: int  # the column's index
    srid: int  # that of the first row; 0 if it states none

    def batches(self, columns: list[str], box: BoundingBox | None, size: int = BATCH_ROWS) -> Iterator[pa.RecordBatch]:
        with csv_rows(self.location, self.delimiter, self.label) as reader:
            rows = filter(lambda row: self._holds_a_feature(row, reader.line_num), islice(reader, self.first_row, None))
            while chunk := list(islice(rows, size)):
                cells = list(zip_longest(self.header, *chunk, fillvalue=""))  # by column
                arrays = [pa.array(cells[self.header.index(name)][1:], pa.string()) for name in columns]
                yield pa.record_batch([*arrays, self.wkb(cells)], [*columns, WKB])

    def wkb(self, cells: list[tuple[str, ...]]) -> pa.Array:
        """Each row's geometry. `cells` holds a tuple for each column: its name, then its cells."""
        texts = cells[self.geometry][1:]
        has_other_srid = np.array([_srid(text) not in (0, self.srid) for text in texts])
        return pc.if_else(has_other_srid, OTHER_SRID, _to_wkb(texts))

    def _holds_a_feature(self, row: list[str], line: int) -> bool:
        """False for a blank row or a repeated header. Raises if the row is wider than the header."""
        refuse_if_wider(row, self.header, self.delimiter, self.label, line)
        return any(map(str.strip, row)) and tuple(map(str.strip, row)) != self.header


def refuse_if_wider(row: list[str], header: Sequence[str], delimiter: str, label: object, line: int) -> list[str]:
    """The row, unless it has a filled cell beyond the header."""
    if any(cell.strip() for cell in row[len(header) :]):
        raise InputError(
            f"{label}:{line}: has {len(row)} cells under {len(header)} column names. "
            f"Put quotes round any cell that holds {delimiter!r}."
        )
    return row


def open_delimited(location: Path, request: OpenRequest) -> DelimitedLayer:
    """Find the delimiter, header and geometry column of a file in UTF-8. Title rows are passed over."""
    delimiter, head, found = _find_geometry(location, request)
    _refuse_if_cut(location, request)
    top = _header_row(head, found, request)
    header = column_names(head[top], request)
    cells = {column: [head[row][column] for row in rows] for column, rows in found.items() if column < len(header)}
    areas = [column for column in cells if shapely.area(_shapes(cells[column])).sum() > 0] or list(cells)
    geometry = next((column for column in areas if GEOMETRY_NAME.search(header[column])), areas[0])
    crs, is_guessed = _crs(cells[geometry], request)
    choice = f'{request.path} has several columns of polygons, and "{header[geometry]}" is read.'
    return DelimitedLayer(
        label=str(request.path),
        crs=crs,
        crs_is_guessed=is_guessed,
        columns=tuple(name for index, name in enumerate(header) if name and index != geometry),
        notes=(choice,) if len(areas) > 1 else (),
        location=location,
        delimiter=delimiter,
        header=header,
        first_row=top + 1,
        geometry=geometry,
        srid=_srid(cells[geometry][0]),
    )


def first_rows(location: Path, request: OpenRequest) -> Iterator[tuple[str, list[list[str]]]]:
    """Each possible delimiter, with the file's first rows as split by that delimiter.

    Callers take the delimiter that isolates a geometry or the names of coordinates. `csv.Sniffer` counts characters
    instead, and gives up or errs on files with a title row, or with commas and semicolons in their WKT.
    """
    for delimiter in DELIMITERS:
        with csv_rows(location, delimiter, request.path, strict=False) as reader:
            head = [list(map(str.strip, row)) for row in islice(reader, HEAD_ROWS)]
        yield delimiter, head


def _find_geometry(location: Path, request: OpenRequest) -> tuple[str, list[list[str]], dict[int, list[int]]]:
    """The delimiter, the first rows, and for each column the rows in which it holds a geometry."""
    for delimiter, head in first_rows(location, request):
        found: dict[int, list[int]] = {}
        for row, cells in enumerate(head):
            for column, (before, cell) in enumerate(pairwise(["", *cells])):
                if (WKT.fullmatch(cell) or HEX.fullmatch(cell)) and not SPLIT_EWKT.search(before):
                    found.setdefault(column, []).append(row)
        if found:
            return delimiter, head, found
    raise NoFootprintsError(
        f"{request.path}: not a GIS file, nor a table with a column of WKT. "
        'Give a file of footprints; in a CSV, each is a quoted cell such as "POLYGON ((...))".'
    )


def _header_row(head: list[list[str]], found: dict[int, list[int]], request: OpenRequest) -> int:
    """The first row that names the geometry and is about as wide as the data; a title is narrower."""
    column, (first, *_) = next(iter(found.items()))
    width = sum(map(bool, head[first]))
    named = [row for row in range(first) if len(head[row]) > column and head[row][column]]
    for row in (row for row in named if 2 * sum(map(bool, head[row])) > width or row == named[-1]):
        return named[-1] if len(head[first]) == 1 and GEOMETRY_NAME.search(head[named[-1]][0]) else row
    raise InputError(f"{request.path}: has no row of column names. Add one above the data.")


@contextmanager
def csv_rows(location: Path, delimiter: str, label: object, strict: bool = True) -> Iterator[Any]:
    """A `csv.reader` whose errors name the file and the line."""
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_CELL))
    with reading(label), location.open(encoding="utf-8", newline="") as file:
        reader = csv.reader(file, delimiter=delimiter, skipinitialspace=True, strict=strict)
        try:
            yield reader
        except csv.Error as error:
            where = f"{label}:{reader.line_num}"
            raise InputError(f"{where}: {error}. Check its quotes, and that the file is whole.") from None


def _refuse_if_cut(location: Path, request: OpenRequest) -> None:
    """A table has no end mark, but a geometry that was cut leaves its brackets open."""
    with location.open("rb") as file:
        file.seek(max(location.stat().st_size - TAIL_BYTES, 0))
        last = file.read().rpartition(b"\n")[2]
    if b"((" in last and last.count(b"(") > last.count(b")"):
        raise unreadable(request.path, "its last line is cut off")


def _srid(cell: str) -> int:
    """The SRID in a cell of EWKT or hexadecimal EWKB; 0 if there is none."""
    if stated := re.match(r"\s*SRID=(\d{1,9});", cell, re.I):
        return int(stated[1])
    flagged = re.match(r"(?:\\x)?01[0-9a-f]{6}[26ae]0([0-9a-f]{8})", cell, re.I)
    return int.from_bytes(bytes.fromhex(flagged[1]), "little") if flagged else 0


def _shapes(cells: list[str]) -> Shapes:
    shapes = read_shapes(_to_wkb(tuple(cells)))
    return shapes[~shapely.is_missing(shapes)]


def column_names(cells: list[str], request: OpenRequest) -> tuple[str, ...]:
    for name in filter(None, cells):
        if cells.count(name) > 1:
            raise InputError(f'{request.path}: has two columns called "{name}". Rename one.')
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


def _crs(cells: list[str], request: OpenRequest) -> tuple[str | None, bool]:
    """The CRS, from a .prj beside the file or from the geometry cells; and whether the CRS is a guess."""
    if (prj := request.location.with_suffix(".prj")).is_file():
        return decode_text(prj.read_bytes())[0], False
    if srid := _srid(cells[0]):
        return f"EPSG:{srid}", False
    bounds = shapely.bounds(_shapes(cells))
    bounds = bounds[np.isfinite(bounds).all(axis=1)]
    in_range = len(bounds) and (np.abs(bounds) <= [180, 90] * 2).all()
    if in_range and np.median(bounds[:, 2:] - bounds[:, :2]) < LARGEST_IN_DEGREES:
        return "EPSG:4326", True
    return None, False
