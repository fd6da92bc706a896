"""The table of buildings as a GeoPackage with one layer, written by GDAL."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

import pyarrow as pa
import pyogrio
import shapely
from pyogrio.errors import DataLayerError, DataSourceError

from citygen.export.failures import library_error
from citygen.export.ledger import Ledger, OutputFile
from citygen.export.request import Export
from citygen.export.scratch import chunks_of, scratch_beside
from citygen.export.tables.rows import BuildingRows

LAYER = "buildings"
VERSION = "1.2"  # older readers warn of later versions, which add nothing that is used here
PROBE_BYTES = 4 << 20  # more than SQLite takes back when a write fails
GDAL_OPTIONS = {
    "OGR_CURRENT_DATE": "2000-01-01T00:00:00.000Z",  # in place of the time of writing, for the same bytes in each run
    "OGR_GPKG_ALLOW_THREADED_RTREE": "NO",
    "OGR_GPKG_MAX_RAM_USAGE_RTREE": str(64 << 20),  # bytes; a larger spatial index is finished on disk
}


def write(export: Export, ledger: Ledger) -> None:
    rows = BuildingRows.of(export, "gpkg")
    ledger.write([OutputFile(export.out.name, rows.inputs, partial(_file, rows))])


def _file(rows: BuildingRows) -> Iterator[bytes]:
    """The file's bytes. The rows wait in an Arrow file, since GDAL would hide the errors of a stream that it pulls."""
    geometry = rows.free_name("geom", "citygen_")
    with scratch_beside(rows.export.out) as scratch:
        waiting, path = scratch / "rows", scratch / "rows.gpkg"
        with waiting.open("wb") as file, pa.ipc.new_stream(file, rows.schema(geometry)) as writer:
            for attributes, shapes in rows:
                writer.write_table(attributes.append_column(geometry, pa.array(shapely.to_wkb(shapes), pa.binary())))
        with waiting.open("rb") as written:
            _write_layer(pa.ipc.open_stream(written), path, geometry, rows)
        waiting.unlink()
        yield from chunks_of(path)


def _write_layer(batches: pa.RecordBatchReader, path: Path, geometry: str, rows: BuildingRows) -> None:
    manifest = rows.export.manifest
    options = {"FID": rows.free_name("fid", "citygen_"), "GEOMETRY_NAME": geometry}
    try:
        with _gdal_options():
            pyogrio.write_arrow(
                batches,
                str(path),
                layer=LAYER,
                driver="GPKG",
                geometry_name=geometry,
                geometry_type="MultiPolygon",
                crs=manifest.crs,
                dataset_options={"VERSION": VERSION},
                layer_options=options | ({"DESCRIPTION": manifest.attribution} if manifest.attribution else {}),
            )
        _check_finished(path, geometry)
    except (DataSourceError, DataLayerError, sqlite3.Error) as error:
        with path.open("ab") as file:  # SQLite does not say why a write failed, and this raises the system's reason
            file.write(bytes(PROBE_BYTES))
        raise library_error(str(error), "GDAL could not write the GeoPackage") from error


def _check_finished(path: Path, geometry: str) -> None:
    """Raise unless the index and the extent are whole. GDAL writes them on closing, where it reports no failure."""
    with closing(sqlite3.connect(path)) as database:
        indexed = f"(SELECT count(*) FROM rtree_{LAYER}_{geometry}) = (SELECT count(*) FROM {LAYER})"
        if not database.execute(f"SELECT 1 FROM gpkg_contents WHERE min_x IS NOT NULL AND {indexed}").fetchone():
            raise DataLayerError("its spatial index is not whole")


@contextmanager
def _gdal_options() -> Iterator[None]:
    before = {name: pyogrio.get_gdal_config_option(name) for name in GDAL_OPTIONS}
    pyogrio.set_gdal_config_options(GDAL_OPTIONS)
    try:
        yield
    finally:
        pyogrio.set_gdal_config_options(before)
