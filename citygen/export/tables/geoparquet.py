"""The table of buildings as GeoParquet 1.1, with the footprints in WKB."""

import json
from collections.abc import Iterator
from functools import partial

import pyarrow as pa
import pyarrow.parquet as pq
import pyproj
import shapely

from citygen.analysis.building_table import GEOMETRY
from citygen.export.ledger import Ledger, OutputFile
from citygen.export.request import Export
from citygen.export.scratch import chunks_of, scratch_beside
from citygen.export.tables.rows import BuildingRows

GROUP_ROWS = 10_000  # tiles are gathered into row groups of at least this size


def write(export: Export, ledger: Ledger) -> None:
    rows = BuildingRows.of(export, "parquet")
    ledger.write([OutputFile(export.out.name, rows.inputs, partial(_file, rows))])


def _file(rows: BuildingRows) -> Iterator[bytes]:
    manifest = rows.export.manifest
    column = {
        "encoding": "WKB",
        "geometry_types": ["MultiPolygon"],
        "crs": pyproj.CRS(manifest.crs).to_json_dict(),
        "orientation": "counterclockwise",
    }
    metadata = {"geo": json.dumps({"version": "1.1.0", "primary_column": GEOMETRY, "columns": {GEOMETRY: column}})}
    metadata |= {"attribution": manifest.attribution} if manifest.attribution else {}
    schema = rows.schema().with_metadata(metadata)
    with scratch_beside(rows.export.out) as scratch:
        with (scratch / "rows").open("wb") as file, pq.ParquetWriter(file, schema) as writer:
            for group in _row_groups(rows):
                writer.write_table(group)
        yield from chunks_of(scratch / "rows")


def _row_groups(rows: BuildingRows) -> Iterator[pa.Table]:
    waiting, count = list[pa.Table](), 0
    for attributes, shapes in rows:
        waiting.append(attributes.append_column(GEOMETRY, pa.array(shapely.to_wkb(shapes, byte_order=1), pa.binary())))
        if (count := count + len(shapes)) >= GROUP_ROWS:
            yield pa.concat_tables(waiting)
            waiting, count = [], 0
    if waiting:
        yield pa.concat_tables(waiting)
