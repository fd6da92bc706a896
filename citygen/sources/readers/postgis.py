"""PostGIS tables and views, through Arrow's PostgreSQL driver."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from citygen.errors import InputError, missing_extra
from citygen.sources.database import Database
from citygen.sources.readers.layer import BATCH_ROWS, WKB, BoundingBox, Layer, choose_layer, quoted

TABLES = """
    SELECT f_table_schema::text, f_table_name::text, f_geometry_column::text, type::text, srid FROM geometry_columns
    UNION ALL
    SELECT f_table_schema::text, f_table_name::text, f_geography_column::text, type, srid FROM geography_columns
    ORDER BY 1, 2, 3
"""
CRS = "SELECT CASE auth_name WHEN 'EPSG' THEN 'EPSG:' || auth_srid ELSE srtext END FROM spatial_ref_sys WHERE srid = {}"


@dataclass(frozen=True, kw_only=True)
class PostgisLayer(Layer):
    """A table or view of a PostGIS database."""

    database: Database
    table: str  # quoted for SQL
    geometry: str  # an SQL expression
    srid: int

    def batches(self, columns: list[str], box: BoundingBox | None, size: int = BATCH_ROWS) -> Iterator[pa.RecordBatch]:
        fields = [*(f"{quoted(name)}::text" for name in columns), f"ST_AsBinary({self.geometry})"]
        query = f"SELECT {', '.join(fields)} FROM {self.table}"
        if box:
            query += f" WHERE {self.geometry} && ST_MakeEnvelope({', '.join(map(repr, box))}, {self.srid})"
        with _cursor(self.database) as cursor:
            cursor.execute(query)
            for batch in cursor.fetch_record_batch():
                for start in range(0, len(batch), size):
                    yield batch[start : start + size].rename_columns([*columns, WKB])


def list_tables(database: Database) -> dict[str, tuple[str, str, str, str, int]]:
    """By layer name: schema, table, geometry column, its type and its SRID."""
    with _cursor(database) as cursor:
        cursor.execute(TABLES)
        found = cursor.fetchall()
    found.sort(key=lambda row: "POLYGON" in row[3].upper())  # of a table's several geometries, the last one counts
    return {row[1] if row[0] == "public" else f"{row[0]}.{row[1]}": tuple(row) for row in found}


def open_postgis(database: Database, wanted: str | None, setting: str) -> PostgisLayer:
    tables, wanted = list_tables(database), wanted or database.table
    types = {name: row[3] for name, row in tables.items()}
    name = choose_layer(str(database), types, wanted and wanted.removeprefix("public."), setting)
    schema, table, column, _, srid = tables[name]
    relation, geometry = f"{quoted(schema)}.{quoted(table)}", f"{quoted(column)}::geometry"
    with _cursor(database) as cursor:
        cursor.execute(f"SELECT * FROM {relation} LIMIT 0")
        columns = tuple(field for field in cursor.fetch_arrow_table().column_names if field != column)
        if not srid:  # a view or a column with no constraint
            cursor.execute(f"SELECT ST_SRID({geometry}) FROM {relation} WHERE {geometry} IS NOT NULL LIMIT 1")
            srid = next((row[0] for row in cursor.fetchall()), 0)
        cursor.execute(CRS.format(int(srid)))
        crs = next((row[0] for row in cursor.fetchall()), None)
    return PostgisLayer(
        label=str(database),
        name=name,
        crs=crs,
        columns=columns,
        database=database,
        table=relation,
        geometry=geometry,
        srid=int(srid),
    )


@contextmanager
def _cursor(database: Database) -> Iterator[Any]:
    try:
        from adbc_driver_postgresql import dbapi
    except ImportError:
        raise missing_extra("PostGIS", "postgis") from None
    try:
        with dbapi.connect(database.url) as connection, connection.cursor() as cursor:
            yield cursor
    except (dbapi.Error, pa.ArrowException, OSError) as error:
        detail = database.redacted(str(error)).strip().splitlines()[0].rpartition("] ")[2].rstrip(".")
        raise InputError(f"{database}: {detail}. Check the URL, and that the database has PostGIS.") from None
