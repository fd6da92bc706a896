"""GeoParquet, with geometry as WKB or in GeoArrow's own encodings."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from citygen.sources.readers.layer import BATCH_ROWS, WKB, BoundingBox, Layer, NoFootprintsError, OpenRequest, reading

SIDES = "xmin", "ymin", "xmax", "ymax"


@dataclass(frozen=True, kw_only=True)
class ParquetLayer(Layer):
    """Some row groups of a GeoParquet file."""

    location: Path
    geometry: str
    encoding: str
    groups: dict[int, int]  # the rows in each row group

    def split(self, rows: int) -> list[Layer]:
        chunks: list[dict[int, int]] = []
        for group, count in self.groups.items():
            if not chunks or sum(chunks[-1].values()) + count > rows:
                chunks.append({})
            chunks[-1][group] = count
        return [replace(self, groups=groups, rows=sum(groups.values())) for groups in chunks]

    def batches(self, columns: list[str], box: BoundingBox | None, size: int = BATCH_ROWS) -> Iterator[pa.RecordBatch]:
        with reading(self.label), pq.ParquetFile(self.location) as file:
            groups = [group for group in self.groups if not box or _may_meet(file.metadata.row_group(group), box)]
            for batch in file.iter_batches(size, groups, [*columns, self.geometry]) if groups else []:
                yield pa.record_batch([*map(batch.column, columns), self._wkb(batch)], [*columns, WKB])

    def _wkb(self, batch: pa.RecordBatch) -> pa.Array:
        column = batch.column(self.geometry)
        column = column.storage if isinstance(column, pa.ExtensionArray) else column
        if self.encoding == "wkb":
            return column.cast(pa.large_binary())
        from geopandas import GeoDataFrame

        field = pa.field("geometry", column.type, metadata={"ARROW:extension:name": f"geoarrow.{self.encoding}"})
        shapes = GeoDataFrame.from_arrow(pa.table([column], schema=pa.schema([field]))).geometry
        return pa.array(shapes.to_wkb().to_numpy(), pa.binary(), from_pandas=True)


def open_parquet(location: Path, request: OpenRequest) -> ParquetLayer:
    with reading(request.path, ValueError, KeyError, TypeError), pq.ParquetFile(location) as file:
        names, metadata = file.schema_arrow.names, file.metadata
        geo = json.loads((metadata.metadata or {}).get(b"geo", "{}"))
        geometry = geo.get("primary_column", "geometry")
        described = geo["columns"][geometry] if geo else {"crs": None}
    if geometry not in names:
        raise NoFootprintsError(f"{request.path}: has no geometry column. Save it as GeoParquet.")
    crs = described.get("crs", "OGC:CRS84")  # the specification's default; null means unknown
    return ParquetLayer(
        label=str(request.path),
        crs=json.dumps(crs) if isinstance(crs, dict) else crs,
        columns=tuple(name for name in names if name != geometry),
        rows=metadata.num_rows,
        location=location,
        geometry=geometry,
        encoding=str(described.get("encoding", "WKB")).lower(),
        groups={group: metadata.row_group(group).num_rows for group in range(metadata.num_row_groups)},
    )


def _may_meet(group: Any, box: BoundingBox) -> bool:
    """Whether a row group may have a feature in the box, by the statistics of its `bbox` column if it has any."""
    chunks = (group.column(index) for index in range(group.num_columns))
    found = {chunk.path_in_schema: chunk.statistics for chunk in chunks}
    west, south, east, north = sides = [found.get(f"bbox.{side}") for side in SIDES]
    if not (west and south and east and north and all(side and side.has_min_max for side in sides)):
        return True
    return west.min <= box[2] and south.min <= box[3] and east.max >= box[0] and north.max >= box[1]
