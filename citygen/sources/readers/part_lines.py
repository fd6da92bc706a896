"""Building parts that GDAL's default settings have put among OpenStreetMap's lines."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import shapely

from citygen.sources.readers.gdal import GdalLayer, list_layers, open_gdal
from citygen.sources.readers.layer import BATCH_ROWS, WKB, BoundingBox, Layer, OpenRequest
from citygen.sources.tags import PACKED

AREAS, LINES = "multipolygons", "lines"


@dataclass(frozen=True, kw_only=True)
class PartLines(Layer):
    """A layer of ways, with their ids under the name that the layer of areas gives them."""

    lines: Layer

    def split(self, rows: int) -> list[Layer]:
        return [replace(self, lines=chunk) for chunk in self.lines.split(rows)]

    def batches(self, columns: list[str], box: BoundingBox | None, size: int = BATCH_ROWS) -> Iterator[pa.RecordBatch]:
        own = ["osm_id" if name == "osm_way_id" else name for name in columns]
        return (batch.rename_columns([*columns, WKB]) for batch in self.lines.batches(own, box, size))


def open_part_lines(layer: Layer, request: OpenRequest) -> Layer | None:
    """The lines that came out of the same OpenStreetMap file as a layer of areas, if there are any."""
    if not (type(layer) is GdalLayer and layer.layer == AREAS and LINES in list_layers(layer.location, layer.label)):
        return None
    lines = open_gdal(layer.location, LINES, request, layer.encoding)
    if "osm_id" not in lines.columns or not {*PACKED, "building_part"} & set(lines.columns):
        return None
    columns = tuple("osm_way_id" if name == "osm_id" else name for name in lines.columns)
    return PartLines(label=lines.label, name=LINES, crs=lines.crs, columns=columns, rows=lines.rows, lines=lines)


def as_areas(wkb: pa.Array) -> pa.Array:
    """The WKB with each closed line made a polygon. For a building part, this is not listed as a repair."""
    blobs = wkb.to_numpy(zero_copy_only=False).copy()
    shapes = shapely.from_wkb(blobs, on_invalid="ignore")
    is_loop = (shapely.get_num_geometries(shapes) == 1) & shapely.is_closed(shapes)
    if len(rings := np.flatnonzero(is_loop & (shapely.get_num_coordinates(shapes) > 3))):
        points, ring = shapely.get_coordinates(shapes[rings], return_index=True)
        blobs[rings] = shapely.to_wkb(shapely.polygons(shapely.linearrings(points, indices=ring)))
    return pa.array(blobs, wkb.type)
