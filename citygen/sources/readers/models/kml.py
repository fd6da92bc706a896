"""KML polygons that are extruded to the ground, whose altitude is their roof's."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import shapely

from citygen.arrays import reduce_groups, starts_of
from citygen.config.objects import HEIGHT_TAG, PARENT_TAG, TOP_TAG
from citygen.hashing import hexadecimal
from citygen.sources.ids import hash_shapes
from citygen.sources.readers.layer import WKB, Layer, OpenRequest
from citygen.sources.readers.models.table import save_rows
from citygen.sources.solids.faces import may_be_solids, read_faces
from citygen.sources.solids.plans import LEAST_HEIGHT, find_plans
from citygen.sources.solids.units import units_of
from citygen.sources.tags import read_tag
from citygen.sources.wkb import read_shapes, read_wkb

ABOVE_GROUND = ["relativeToGround", "relativeToSeaFloor"]


def with_extrusions(layer: Layer, request: OpenRequest) -> Layer:
    """A folder's rows, with a height for `relativeToGround` and the level of the top for `absolute`.

    A placemark whose polygons differ in altitude becomes an outline, with a part for each polygon.
    """
    tables = [_extruded(batch) for batch in layer.batches(list(layer.columns), None)]
    if not any(table[HEIGHT_TAG].null_count + table[TOP_TAG].null_count < 2 * len(table) for table in tables):
        return layer
    return save_rows(tables, request, name=layer.name, crs=layer.crs, notes=layer.notes)


def _extruded(batch: pa.RecordBatch) -> pa.Table:
    wkb, mode = (
        batch.column(WKB).cast(pa.large_binary()),
        read_tag(batch, "altitudeMode").to_numpy(zero_copy_only=False),
    )
    is_absolute, is_relative = mode == "absolute", np.isin(mode, ABOVE_GROUND)
    is_extruded = (read_tag(batch, "extrude").to_numpy(zero_copy_only=False) == "1") & (is_absolute | is_relative)
    doubtful = may_be_solids(wkb)  # a placemark with walls of its own is a solid, and is read as any other
    faces = read_faces(wkb.take(doubtful).to_pylist())[0]
    is_extruded[doubtful[find_plans(faces, units_of("EPSG:4326")).has_walls]] = False

    polygons, row = shapely.get_parts(read_shapes(pc.if_else(is_extruded, wkb, None)), return_index=True)
    while (shapely.get_type_id(polygons) >= shapely.GeometryType.MULTIPOINT).any():
        polygons, inner = shapely.get_parts(polygons, return_index=True)
        row = row[inner]
    is_polygon = (shapely.get_dimensions(polygons) == 2) & ~shapely.is_empty(polygons)
    polygons, row = polygons[is_polygon], row[is_polygon]
    z = shapely.get_coordinates(polygons, include_z=True)[:, 2]
    tops = reduce_groups(np.maximum, z, starts_of(shapely.get_num_coordinates(polygons)))
    starts = starts_of(np.bincount(row, minlength=len(batch)))
    lowest, highest = (reduce_groups(extreme, tops, starts, np.nan) for extreme in (np.fmin, np.fmax))

    blobs, flat = wkb.to_numpy(zero_copy_only=False).copy(), shapely.force_2d(polygons)
    for one in np.flatnonzero(np.diff(starts)):
        own = flat[starts[one] : starts[one + 1]]
        blobs[one] = (own[0] if len(own) == 1 else shapely.union_all(shapely.make_valid(own))).wkb
    parts = np.flatnonzero((highest - lowest >= LEAST_HEIGHT)[row])
    ids = pc.coalesce(read_tag(batch, "id"), hexadecimal(hash_shapes(read_wkb(wkb), wkb), 16))
    parents = ids.take(row[parts])
    numbers = pa.array(parts - starts[row[parts]] + 1).cast(pa.string())

    rows, altitudes = np.append(np.arange(len(batch)), row[parts]), np.append(highest, tops[parts])
    columns = {name: batch.column(name).take(rows) for name in batch.schema.names}
    columns["id"] = pa.concat_arrays([ids, pc.binary_join_element_wise(parents, numbers, "~")])
    columns[PARENT_TAG] = pa.concat_arrays([pa.nulls(len(batch), pa.string()), parents])
    columns[HEIGHT_TAG] = pa.array(altitudes, mask=~(is_relative[rows] & (altitudes > 0)))
    columns[TOP_TAG] = pa.array(altitudes, mask=~is_absolute[rows] | np.isnan(altitudes))
    columns[WKB] = pa.array([*blobs, *shapely.to_wkb(flat[parts])], pa.large_binary())
    return pa.table(columns)
