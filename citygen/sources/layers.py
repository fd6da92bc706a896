"""Finding the layer to read in a file or a GeoDataFrame, and reading it in pieces."""

import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyogrio
from pyogrio.errors import DataLayerError, DataSourceError

from citygen.config.document import missing_file
from citygen.errors import InputError, some, suggest

WKB = "\0geometry"  # the geometry column of a batch, named so that no tag can clash
BATCH_ROWS = 1 << 14  # small enough that a batch's points stay in the processor's cache

Box = tuple[float, float, float, float]


@dataclass(frozen=True)
class FileLayer:
    """A layer of a file, or the rows of it that `where` selects."""

    path: Path  # as the user gave it
    location: Path  # absolute, for workers that run elsewhere
    name: str
    crs: str | None
    columns: tuple[str, ...]
    rows: int  # negative if counting would mean reading
    fid: str | None  # a GeoPackage's row id, by which it can be read in ranges
    where: str | None = None

    def __str__(self) -> str:
        return f'{self.path}, layer "{self.name}"'

    def split(self, rows: int) -> list["FileLayer"]:
        """Pieces of about this many rows, which together hold every row once."""
        if self.rows <= rows or not self.fid:
            return [self]
        fid, table = _quoted(self.fid), _quoted(self.name)
        query = f"SELECT (SELECT min({fid}) FROM {table}) AS low, (SELECT max({fid}) FROM {table}) AS high"
        with _reading(self.path):
            ends = pyogrio.read_arrow(self.path, sql=query)[1].to_pylist()[0]
        low, high = int(ends["low"] or 0), int(ends["high"] or 0) + 1
        step = 2 ** round(math.log2((high - low) * rows / self.rows))  # so that added rows seldom move the cuts
        firsts = range(low // step * step, high, step)
        return [replace(self, rows=rows, where=f"{fid} BETWEEN {first} AND {first + step - 1}") for first in firsts]

    def batches(self, columns: list[str], box: Box | None, size: int = BATCH_ROWS) -> Iterator[pa.RecordBatch]:
        """These columns and WKB, for the rows that may meet `box`."""
        options = {"where": self.where, "bbox": box, "return_fids": self.fid in columns, "batch_size": size}
        with (
            _reading(self.path),
            pyogrio.open_arrow(self.location, layer=self.name, columns=columns, use_pyarrow=True, **options) as opened,
        ):
            meta, reader = opened
            geometry = meta["geometry_name"] or "wkb_geometry"
            for batch in reader:
                wkb = batch.column(geometry)
                wkb = wkb.storage if isinstance(wkb, pa.ExtensionArray) else wkb
                yield pa.record_batch([*map(batch.column, columns), wkb], [*columns, WKB])


@dataclass(frozen=True)
class FrameLayer:
    """A GeoDataFrame, with the same methods as a layer of a file."""

    frame: Any
    crs: str | None
    columns: tuple[str, ...]
    rows: int
    name: str = ""

    def __str__(self) -> str:
        return "the GeoDataFrame"

    def split(self, rows: int) -> list["FrameLayer"]:
        parts = [self.frame.iloc[start : start + rows] for start in range(0, self.rows, rows)]
        return [FrameLayer(part, self.crs, self.columns, len(part)) for part in parts]

    def batches(self, columns: list[str], box: Box | None, size: int = BATCH_ROWS) -> Iterator[pa.RecordBatch]:
        for start in range(0, self.rows, size):
            part = self.frame.iloc[start : start + size]
            arrays = [_to_arrow(part.iloc[:, self.columns.index(name)]) for name in columns]
            wkb = pa.array(part.geometry.to_wkb().to_numpy(), pa.binary(), from_pandas=True)
            yield pa.record_batch([*arrays, wkb], [*columns, WKB])


Layer = FileLayer | FrameLayer


def open_frame(frame: Any) -> FrameLayer:
    if not getattr(frame, "active_geometry_name", None):
        raise InputError(f"source: expected a path or a GeoDataFrame with geometry, not {type(frame).__name__}.")
    frame = frame.reset_index() if frame.index.name and frame.index.name not in frame.columns else frame
    return FrameLayer(frame, frame.crs and frame.crs.to_wkt(), tuple(map(str, frame.columns)), len(frame))


def open_file(path: Path, layer: str | None, setting: str) -> FileLayer:
    """The named layer, else the one that holds the buildings. `setting` says where a name is set."""
    if not path.exists():
        raise InputError(f"{path}: {missing_file(path)}")
    with _reading(path):
        types = {name: kind for name, kind in pyogrio.list_layers(path) if kind}
        if not types:
            raise InputError(f"{path}: has no layer with geometry. Give a file of building footprints.")
        if layer is not None and layer not in types:
            hint = suggest(layer, types, listing="Its layers are")
            raise InputError(f'{setting}: {path} has no layer "{layer}".{hint}')
        name = layer or _choose_layer(path, types)
        info = pyogrio.read_info(path, layer=name)
    fid = info["fid_column"] if info["driver"] == "GPKG" else None
    columns = (*info["fields"], *([fid] if fid and fid not in info["fields"] else []))
    return FileLayer(path, path.absolute(), name, info["crs"], columns, info["features"], fid or None)


def _choose_layer(path: Path, types: dict[str, str]) -> str:
    polygons = [name for name, kind in types.items() if "Polygon" in kind or "Surface" in kind]
    mixed = [name for name, kind in types.items() if kind.startswith(("Unknown", "GeometryCollection"))]
    named = [name for name in polygons + mixed if name.lower().startswith("building")]
    if len(polygons + mixed) == 1:
        return (polygons + mixed)[0]
    for candidates in (named, [name for name in polygons if name == "multipolygons"], polygons):
        if len(candidates) == 1:
            return candidates[0]
    if not polygons + mixed:
        found = some([f"{name} ({kind})" for name, kind in types.items()], 20)
        raise InputError(f"{path}: has no layer of polygons, only {found}. Give a file of building footprints.")
    found = some(polygons + mixed, 20)
    raise InputError(f"{path}: has several layers of polygons: {found}. Name one with source.layer in a config.")


def _quoted(identifier: str) -> str:
    return '"' + identifier.replace('"', '""') + '"'


def _to_arrow(series: Any) -> pa.Array:
    try:
        array = pa.array(series, from_pandas=True)
    except (pa.ArrowException, OverflowError):  # numbers and text in one column
        array = pa.array(series.astype(str).where(series.notna(), None), pa.string(), from_pandas=True)
    return array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        with warnings.catch_warnings():
            # GDAL remarks on rings that are not closed, and pyogrio on M values. Repair deals with both.
            warnings.filterwarnings("ignore", module="pyogrio")
            yield
    except (DataSourceError, DataLayerError, pa.ArrowException, OSError) as error:
        detail = str(error).partition("; It might help")[0].rstrip(".")
        raise InputError(f"{path}: cannot be read: {detail}. Check that it is a whole GIS vector file.") from None
