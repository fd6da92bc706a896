"""Polygons as triangles."""

import numpy as np
import shapely
from mapbox_earcut import triangulate_float64

from citygen.arrays import Floats, Ints, parents_of, ranges, reduce_groups, stable_order
from citygen.geometry.footprints import Footprints

AREA_TOLERANCE = 1e-6  # a share of the polygon's area; coordinates are float32, so sums are near exact
NONE = np.empty((0, 3), np.int64)


def triangulate(footprints: Footprints) -> tuple[Ints, Ints]:
    """Anticlockwise triangles (n, 3) over the footprints' own points, and the polygon of each (n,), sorted.

    The rings must be canonical.
    """
    convex, others = np.flatnonzero(footprints.is_convex), np.flatnonzero(~footprints.is_convex)
    clipped, clipped_polygon = _clip_ears(footprints, others)

    # Earcut can miss or double an ear where rings touch. GEOS is slower, and gets those right.
    wanted = reduce_groups(np.add, footprints.ring_areas, footprints.polygon_starts)
    covered = np.bincount(clipped_polygon, np.abs(_areas(footprints, clipped)), len(wanted))
    failed = others[np.abs(covered - wanted)[others] > AREA_TOLERANCE * np.abs(wanted[others])]
    sound = ~np.isin(clipped_polygon, failed)

    pieces = [_fan(footprints, convex), (clipped[sound], clipped_polygon[sound])]
    pieces += [_delaunay(footprints, polygon) for polygon in failed]
    triangles, polygon = (np.concatenate(column) for column in zip(*pieces, strict=True))
    areas = _areas(footprints, triangles)
    triangles[areas < 0] = triangles[areas < 0, ::-1]
    order = stable_order(polygon)
    order = order[areas[order] != 0]
    return triangles.take(order, axis=0), polygon[order]


def _areas(footprints: Footprints, triangles: Ints) -> Floats:
    (x0, x1, x2), (y0, y1, y2) = footprints.x[triangles.T], footprints.y[triangles.T]
    return ((x1 - x0) * (y2 - y0) - (y1 - y0) * (x2 - x0)) / 2


def _fan(footprints: Footprints, polygons: Ints) -> tuple[Ints, Ints]:
    first = footprints.polygon_point_starts[polygons]
    counts = footprints.polygon_point_starts[polygons + 1] - first - 2
    second = ranges(first + 1, counts)
    return np.stack([np.repeat(first, counts), second, second + 1], axis=1), np.repeat(polygons, counts)


def _clip_ears(footprints: Footprints, polygons: Ints) -> tuple[Ints, Ints]:
    if not len(polygons):
        return NONE, polygons
    points = np.stack([footprints.x, footprints.y], axis=1)
    point_starts, ring_starts = footprints.polygon_point_starts, footprints.polygon_starts
    ring_ends = (footprints.ring_starts[1:] - point_starts[footprints.polygon_of_ring]).astype(np.uint32)
    spans = [point_starts[polygons], point_starts[polygons + 1], ring_starts[polygons], ring_starts[polygons + 1]]
    found = [
        triangulate_float64(points[first:last], ring_ends[outline:end])
        for first, last, outline, end in zip(*(span.tolist() for span in spans), strict=True)
    ]
    polygon = polygons[parents_of(np.fromiter(map(len, found), np.int64, len(found)) // 3)]
    return np.concatenate(found).reshape(-1, 3) + point_starts[polygon, None], polygon


def _delaunay(footprints: Footprints, polygon: int) -> tuple[Ints, Ints]:
    alone = footprints.take_polygons(np.array([polygon]))
    shape = shapely.make_valid(alone.to_shapely(), method="structure", keep_collapsed=False)
    corners = Footprints.from_shapely(shapely.constrained_delaunay_triangles(shape))
    # Where rounding made rings cross, the repair adds a point within millimetres of one of ours.
    tree = shapely.STRtree(shapely.points(alone.x, alone.y))
    nearest = tree.nearest(shapely.points(corners.x, corners.y)).reshape(-1, 3)
    return nearest + footprints.polygon_point_starts[polygon], np.full(len(nearest), polygon)
