"""A GeoDataFrame or GeoSeries as a layer."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import pyarrow as pa

from citygen.errors import InputError
from citygen.sources.readers.layer import BATCH_ROWS, WKB, BoundingBox, Layer


@dataclass(frozen=True, kw_only=True)
class FrameLayer(Layer):
    """The rows of a GeoDataFrame, which travel with the layer when it is pickled."""

    frame: Any

    def split(self, rows: int) -> list[Layer]:
        parts = [self.frame.iloc[start : start + rows] for start in range(0, self.rows, rows)]
        return [replace(self, frame=part, rows=len(part)) for part in parts]

    def batches(self, columns: list[str], box: BoundingBox | None, size: int = BATCH_ROWS) -> Iterator[pa.RecordBatch]:
        names = list(map(str, self.frame.columns))
        for start in range(0, self.rows, size):
            part = self.frame.iloc[start : start + size]
            arrays = [_to_arrow(part.iloc[:, names.index(name)]) for name in columns]
            wkb = pa.array(part.geometry.to_wkb().to_numpy(), pa.binary(), from_pandas=True)
            yield pa.record_batch([*arrays, wkb], [*columns, WKB])


def open_frame(frame: Any) -> FrameLayer:
    frame = frame.to_frame("geometry") if type(frame).__name__ == "GeoSeries" else frame
    if not getattr(frame, "active_geometry_name", None):
        raise InputError(f"source: expected a path or a GeoDataFrame with geometry, not {type(frame).__name__}.")
    if named := [name for name in frame.index.names if name and name not in frame.columns]:
        frame = frame.reset_index(named)
    columns = tuple(str(name) for name in frame.columns if name != frame.active_geometry_name)
    crs = frame.crs.to_wkt() if frame.crs else None
    return FrameLayer(label="the GeoDataFrame", crs=crs, columns=columns, rows=len(frame), frame=frame)


def _to_arrow(series: Any) -> pa.Array:
    try:
        array = pa.array(series, from_pandas=True)
    except (pa.ArrowException, OverflowError):  # numbers and text in one column
        array = pa.array(series.astype(str).where(series.notna(), None), pa.string(), from_pandas=True)
    return array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array
