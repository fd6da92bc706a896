"""A batch of rows with each solid replaced by its footprint, and with its base and height as tags."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import shapely

from citygen.config.objects import HEIGHT_TAG, PARENT_TAG, TOP_TAG, Z_TAG
from citygen.sources.readers.layer import WKB
from citygen.sources.solids.faces import may_be_solids, read_faces
from citygen.sources.solids.plans import find_plans
from citygen.sources.solids.units import AxisUnits
from citygen.sources.wkb import lowest_z, placeholder_wkb

LENGTH_TAGS = Z_TAG, HEIGHT_TAG, TOP_TAG
GEOMETRY_TAGS = *LENGTH_TAGS, PARENT_TAG
NO_FOOTPRINT = placeholder_wkb("its faces cover no ground")
SOLIDS_AT_ONCE = 2000  # so that their faces stay small beside the batch


def flatten_solids(batch: pa.RecordBatch, units: AxisUnits, with_all_z: bool = False) -> pa.RecordBatch:
    """The batch with flat footprints, and with LENGTH_TAGS in metres where a row has them.

    A batch with no solid comes back as it is, unless `with_all_z` asks for the lowest Z of other geometries too.
    """
    wkb, columns = batch.column(WKB), dict(zip(batch.schema.names, batch.columns, strict=True))
    lengths = {  # as a reader of city models gives them, in the unit of Z
        tag: columns[tag].to_numpy(zero_copy_only=False).astype(float)
        for tag in LENGTH_TAGS
        if tag in columns and pa.types.is_floating(columns[tag].type)
    }
    rows = may_be_solids(wkb)
    blobs = wkb.to_numpy(zero_copy_only=False).copy() if len(rows) else np.empty(0, object)
    for start in range(0, len(rows), SOLIDS_AT_ONCE):
        some = rows[start : start + SOLIDS_AT_ONCE]
        faces, is_mesh = read_faces(blobs[some].tolist())
        (footprints, is_solid, _), (low, high) = find_plans(faces, units, wanted=is_mesh), faces.levels
        if (is_changed := is_solid | is_mesh).any():
            flat = np.where(shapely.is_empty(footprints), np.array(NO_FOOTPRINT, object), shapely.to_wkb(footprints))
            blobs[some[is_changed]] = flat[is_changed]
            for tag, values, has_one in (
                (Z_TAG, low, is_solid | (is_mesh & with_all_z)),
                (HEIGHT_TAG, high - low, is_solid),
            ):
                lengths.setdefault(tag, np.full(len(batch), np.nan))[some[has_one]] = values[has_one]
    if len(rows) and lengths:
        columns[WKB] = pa.array(blobs, wkb.type)
    if with_all_z:
        lengths[Z_TAG] = np.fmin(lengths.get(Z_TAG, np.nan), lowest_z(columns[WKB]))
    if not lengths:
        return batch
    for tag, values in lengths.items():
        columns[tag] = pa.array((values * units.vertical).round(3), mask=~np.isfinite(values)).cast(pa.string())
    columns[WKB] = columns.pop(WKB)  # it comes last
    return pa.record_batch(columns)


def with_unit(lengths: pa.Array) -> pa.Array:
    """Metres as text that says so, for an object whose bare numbers are feet."""
    return pc.binary_join_element_wise(lengths, "m", " ")
