"""Well-known binary to footprints, without making a geometry object for each feature."""

import numpy as np
import pyarrow as pa
import shapely

from citygen.arrays import Bools, Bytes, Floats, Ints, Shapes, expand, reduce_groups, starts_of
from citygen.geometry.footprints import Footprints
from citygen.hashing import raw_bytes

POINT, POLYGON, MULTIPOINT, MULTIPOLYGON, COLLECTION = 1, 3, 4, 6, 7  # curves come after these
TYPE_NAMES = [
    *("unreadable", "Point", "LineString", "Polygon", "MultiPoint", "MultiLineString", "MultiPolygon"),
    *("GeometryCollection", "CircularString", "CompoundCurve", "CurvePolygon", "MultiCurve", "MultiSurface"),
]
LITTLE_ENDIAN = 1
HEADER = 9  # byte order, type and count
Z_FLAG, M_FLAG, SRID_FLAG = 1 << 31, 1 << 30, 1 << 29


# What had to be done to a geometry to read it, by number.
REMARKS = ["", "a ring was not closed", "a closed line was made a polygon"]
OPEN_RING, CLOSED_LINE = 1, 2
PLACEHOLDER = b"\xff" * HEADER


def placeholder_wkb(reason: str) -> bytes:
    """Invalid WKB that a reader gives for an unreadable geometry. It carries the reason to the list of problems."""
    return PLACEHOLDER + reason.encode()


UNREAD = placeholder_wkb("the reader could not read this feature")


def read_wkb(column: pa.Array) -> Footprints:
    """The polygons of each geometry, in two dimensions. One that encloses nothing gives a feature with none."""
    return read_with_remarks(column)[0]


def read_with_remarks(column: pa.Array) -> tuple[Footprints, Ints]:
    """The result of `read_wkb`, and each feature's index in REMARKS."""
    footprints, understood, remarks = _read_plain(*raw_bytes(column))
    rest = np.flatnonzero(~understood)
    rest = rest[~np.isin(geometry_types(column.take(rest)), [0, POINT, MULTIPOINT])]
    if len(rest):
        shapes = read_shapes(column.take(rest))
        is_line = shapely.get_dimensions(shapes) == 1
        lines = np.flatnonzero(is_line & np.isfinite(shapely.length(shapes)))
        shapes[lines] = [_enclosed(line) for line in shapes[lines]]
        footprints = footprints.replace_features(rest, Footprints.from_shapely(shapes))
        remarks[rest] = CLOSED_LINE * is_line
    return footprints, remarks


def read_shapes(column: pa.Array) -> Shapes:
    """Any geometry through GEOS; None where it is unreadable."""
    blobs = column.to_numpy(zero_copy_only=False).copy()
    curved = np.flatnonzero(geometry_types(column) >= COLLECTION)  # a collection may hold curves
    if len(curved):
        from citygen.sources.curves import straightened

        blobs[curved] = straightened([blob.hex() for blob in blobs[curved]])
    return np.array([_read_any(blob) for blob in blobs], object)


def lowest_z(column: pa.Array) -> Floats:
    """Each geometry's lowest Z; NaN where it has no Z."""
    shapes = read_shapes(column)
    heights = shapely.get_coordinates(shapes, include_z=True)[:, 2]
    return reduce_groups(np.fmin, heights, starts_of(shapely.get_num_coordinates(shapes)), np.nan)


def _enclosed(line: shapely.Geometry) -> shapely.Geometry | None:
    """The area inside a line's closed parts. Inner rings are holes; a line that only crosses itself gives None."""
    try:
        parts = shapely.get_parts(shapely.line_merge(line))
        rings = parts[shapely.is_closed(parts)]
        return shapely.build_area(shapely.node(shapely.multilinestrings(rings))) if len(rings) else None
    except shapely.errors.ShapelyError:
        return None


def geometry_types(column: pa.Array) -> Ints:
    """Each geometry's index in TYPE_NAMES."""
    data, starts = raw_bytes(column)
    types = np.zeros(len(column), np.int64)
    rows = np.flatnonzero(np.diff(starts) >= HEADER)
    little = data[starts[rows]] == LITTLE_ENDIAN
    codes = np.where(little, view_bytes(data, "<u4")[starts[rows] + 1], view_bytes(data, ">u4")[starts[rows] + 1])
    types[rows] = (codes & 0xFFFF) % 1000
    return types * (types < len(TYPE_NAMES))


def _read_any(blob: bytes | None) -> shapely.Geometry | None:
    try:
        shape = shapely.from_wkb(blob, on_invalid="fix")
        shapely.get_parts(shape)
    except (NotImplementedError, shapely.errors.ShapelyError):  # a damaged type can make a part a curve
        return None
    return shape


def view_bytes(data: Bytes, dtype: str) -> np.ndarray:
    """The value that starts at each byte."""
    count = max(len(data) - np.dtype(dtype).itemsize + 1, 0)
    return np.ndarray((count,), dtype, data, strides=(1,))


class _Cursors:
    """A reading position in every geometry at once. A cursor that meets unexpected bytes is marked and stops."""

    def __init__(self, data: Bytes, starts: Ints) -> None:
        self.data, self.words = data, view_bytes(data, "<u4")
        self.at, self.end = starts[:-1].copy(), starts[1:]
        self.is_valid = np.ones(len(self.at), bool)

    def require(self, rows: Ints, condition: Bools) -> Ints:
        self.is_valid[rows[~condition]] = False
        return rows[condition]

    def with_room(self, rows: Ints, size: Ints | int) -> Ints:
        return self.require(rows, self.at[rows] + size <= self.end[rows])

    def word(self, rows: Ints, offset: int) -> Ints:
        return self.words[self.at[rows] + offset].astype(np.int64)

    def headers(self, rows: Ints, kinds: list[int]) -> Ints:
        """The rows at which a little-endian header of one of these kinds follows."""
        rows = self.with_room(rows, HEADER)
        code = self.word(rows, 1)
        plain = (self.data[self.at[rows]] == LITTLE_ENDIAN) & (code & SRID_FLAG == 0)
        return self.require(rows, plain & np.isin((code & 0xFFFF) % 1000, kinds))


def _read_plain(data: Bytes, starts: Ints) -> tuple[Footprints, Bools, Ints]:
    """Little-endian polygons and multipolygons. Each turn of the loop reads one ring of every feature."""
    count = len(starts) - 1
    cursors = _Cursors(data, starts)
    polygons_left, rings_left, point_size = (np.zeros(count, np.int64) for _ in range(3))

    rows = cursors.headers(np.arange(count), [POLYGON, MULTIPOLYGON])
    is_multi = (cursors.word(rows, 1) & 0xFFFF) % 1000 == MULTIPOLYGON
    polygons_left[rows] = np.where(is_multi, cursors.word(rows, 5), 1)
    cursors.at[rows] += HEADER * is_multi

    rings = [np.empty((5, 0), np.int64)]
    while len(rows := rows[cursors.is_valid[rows] & (polygons_left[rows] + rings_left[rows] > 0)]):
        starting = cursors.headers(rows[rings_left[rows] == 0], [POLYGON])
        code = cursors.word(starting, 1)
        extras = np.array([0, 1, 1, 2])[(code & 0xFFFF) // 1000 % 4] + (code & Z_FLAG > 0) + (code & M_FLAG > 0)
        point_size[starting], rings_left[starting] = 16 + 8 * extras, cursors.word(starting, 5)
        polygons_left[starting] -= 1
        cursors.at[starting] += HEADER
        is_outline = np.zeros(count, bool)
        is_outline[starting] = True

        reading = cursors.with_room(rows[cursors.is_valid[rows] & (rings_left[rows] > 0)], 4)
        reading = cursors.with_room(reading, 4 + cursors.word(reading, 0) * point_size[reading])
        reading = cursors.require(reading, cursors.word(reading, 0) > 0)
        sizes = cursors.word(reading, 0)
        rings.append(np.array([reading, cursors.at[reading] + 4, sizes, point_size[reading], is_outline[reading]]))
        cursors.at[reading] += 4 + sizes * point_size[reading]
        rings_left[reading] -= 1

    table = np.concatenate(rings, axis=1)
    order = np.argsort(table[0], kind="stable")
    footprints, remarks = _gather(data, count, *table.take(order[cursors.is_valid[table[0, order]]], axis=1))
    return footprints, cursors.is_valid, remarks


def _gather(
    data: Bytes, count: int, feature: Ints, at: Ints, sizes: Ints, step: Ints, outline: Ints
) -> tuple[Footprints, Ints]:
    """Copy out the rings' points. All arrays but `data` are (rings,)."""
    points = view_bytes(data, "<c16")  # x and y in one read
    is_closed = points[at] == points[at + (sizes - 1) * step]
    sizes = sizes - (is_closed & (sizes > 1))
    ring, number = expand(np.zeros_like(sizes), sizes)
    found = points[at[ring] + number * step[ring]]
    remarks = np.zeros(count, np.int64)
    remarks[feature[~is_closed]] = OPEN_RING
    outlines = np.flatnonzero(outline)
    feature_starts = starts_of(np.bincount(feature[outlines], minlength=count))
    polygon_starts = np.append(outlines, len(sizes))
    return Footprints(found.real.copy(), found.imag.copy(), starts_of(sizes), polygon_starts, feature_starts), remarks
