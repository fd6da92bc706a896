"""The derived columns of a survey. Heights are levels above the datum, in metres."""

import pyarrow as pa

ROOF_FIELDS = {
    "points": pa.int32(),  # the samples that it was measured from
    "top": pa.float64(),
    "eave": pa.float64(),  # null, like `shape`, where the samples give only a height
    "shape": pa.int8(),  # into SHAPES
    "direction": pa.float64(),  # downslope, in radians clockwise from grid north; null where the footprint decides it
}
PART = pa.struct({"wkb": pa.binary(), **ROOF_FIELDS})  # its outline is in the build's CRS
COLUMNS = pa.schema(
    {
        **{f"lidar:{name}": kind for name, kind in ROOF_FIELDS.items()},  # of the highest part, if it has parts
        "lidar:ground": pa.float64(),
        "lidar:fault": pa.string(),  # why it is not measured
        "lidar:parts": pa.list_(PART),  # from the highest down; empty for a footprint with one level
    }
)
