"""The table of buildings as CSV with the footprints in WKT, and beside it the CRS and the columns' types."""

from collections.abc import Iterator
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc
import pyproj
import shapely

from citygen.analysis.building_table import GEOMETRY, OWN
from citygen.analysis.spreadsheet import csv_bytes
from citygen.errors import plural, short_list
from citygen.export.ledger import Ledger, OutputFile, text_output
from citygen.export.request import Export
from citygen.export.tables.rows import BuildingRows

BYTE_ORDER_MARK = "\ufeff".encode()  # without it, Excel does not read UTF-8
LONGEST_CELL = 32_767  # characters, in Excel
GDAL_TYPES = {pa.string(): "String", pa.int32(): "Integer", pa.float64(): "Real", pa.binary(): "WKT"}


def write(export: Export, ledger: Ledger) -> None:
    rows = BuildingRows.of(export, "csv")
    types = [GDAL_TYPES[field.type] for field in rows.schema()] + ["String"] * bool(export.manifest.attribution)
    outputs = [
        text_output(f"{export.out.stem}.prj", pyproj.CRS(export.manifest.crs).to_wkt()),
        text_output(f"{export.out.stem}.csvt", ",".join(types) + "\n"),
        OutputFile(export.out.name, rows.inputs, partial(_file, rows)),
    ]
    ledger.write(outputs)


def _file(rows: BuildingRows) -> Iterator[bytes]:
    export, too_long = rows.export, list[str]()
    yield BYTE_ORDER_MARK
    for number, (attributes, shapes) in enumerate(rows):
        texts = pa.array(shapely.to_wkt(shapes, rounding_precision=-1), pa.string())
        too_long += attributes["id"].filter(pc.greater(pc.binary_length(texts), LONGEST_CELL)).to_pylist()
        table = attributes.append_column(GEOMETRY, texts)
        if credit := export.manifest.attribution:
            table = table.append_column(rows.free_name("attribution", OWN), pa.repeat(credit, len(table)))
        yield csv_bytes(table, with_header=number == 0)
    if too_long:
        export.warnings.append(
            f"{export.out.name}: the geometry of {plural(len(too_long), 'building')} is longer than a cell in Excel "
            f"may be: {short_list(too_long)}. Other programs read it whole."
        )
