"""Why a point, line or polygon cannot be used, and the spilled row that lists it as skipped."""

import numpy as np
import pyarrow as pa
import shapely

from citygen.arrays import Shapes
from citygen.hashing import hash_text, mix
from citygen.partition.cells import SKIPPED
from citygen.sources.repair import FARTHEST


def find_faults(shapes: Shapes, widest: float) -> np.ndarray:
    """Each projected shape's reason to be skipped, or "". No single line or polygon may be over `widest` across."""
    parts, owner = shapely.get_parts(shapes, return_index=True)
    bounds = shapely.bounds(parts)
    with np.errstate(invalid="ignore"):
        too_wide = owner[(bounds[:, 2:] - bounds[:, :2]).max(axis=1, initial=0) > widest]
    faults = {
        "no geometry": shapely.is_missing(shapes) | shapely.is_empty(shapes),
        "coordinates that cannot be in the source's CRS": ~(np.abs(shapely.bounds(shapes)) < FARTHEST).all(axis=1),
        f"over {widest / 1000:.0f} km across": np.isin(np.arange(len(shapes)), too_wide),
    }
    return np.select(list(faults.values()), list(faults), "")


def skipped_rows(ids: pa.ChunkedArray, shapes: Shapes, faults: np.ndarray) -> pa.Table:
    """Rows to spill. Each is placed at its shape's first point. A shape with no fault collapsed when made valid."""
    xy, owner = shapely.get_coordinates(shapes, return_index=True)
    places, (placed, first) = np.full((len(shapes), 2), np.nan), np.unique(owner, return_index=True)
    places[placed] = xy[first]
    reasons = pa.array(np.where(faults == "", "the outline encloses no area", faults), pa.string())
    hashes = hash_text(pa.array(shapely.to_wkb(shapes), pa.large_binary()))
    digests = mix(mix(hash_text(ids.combine_chunks())) + mix(hashes + hash_text(reasons)))
    wkb = pa.array(shapely.to_wkb(shapely.points(places)), pa.large_binary())
    columns = {"id": ids, "shape": hashes, "fault": reasons, "wkb": wkb, "key": np.full(len(ids), SKIPPED)}
    # With the digest for its id's hash, a skipped feature never makes a built feature's id a repeated one.
    return pa.table(
        columns | dict.fromkeys(["digest", "id_hash", "occurrence"], digests) | {"points": np.zeros(len(ids), np.int32)}
    )
