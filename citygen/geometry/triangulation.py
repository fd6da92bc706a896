"""Polygons as triangles."""

import numpy as np
import shapely
from mapbox_earcut import triangulate_float64

from citygen.arrays import Floats, Ints, expand, first_in_groups, parents_of, reduce_groups, stable_order, stacked
from citygen.geometry.footprints import Footprints

AREA_TOLERANCE = 1e-6  # a share of the polygon's area; coordinates are float32, so sums are near exact
NONE = np.empty((0, 3), np.int64)


def triangulate(footprints: Footprints) -> tuple[Ints, Ints]:
    """Anticlockwise triangles (n, 3) over the footprints' own points, and the polygon of each (n,), sorted.

    The rings must be canonical.
    """
    apexes = fan_apexes(footprints)
    fans, others = np.flatnonzero(apexes >= 0), np.flatnonzero(apexes < 0)
    clipped, clipped_polygon = _clip_ears(footprints, others)

    # Earcut can miss or double an ear where rings touch. GEOS is slower, and gets those right.
    wanted = reduce_groups(np.add, footprints.ring_areas, footprints.polygon_starts)
    covered = np.bincount(clipped_polygon, np.abs(_areas(footprints, clipped)), len(wanted))
    failed = others[np.abs(covered - wanted)[others] > AREA_TOLERANCE * np.abs(wanted[others])]
    valid = ~np.isin(clipped_polygon, failed)

    pieces = [_fan(footprints, fans, apexes[fans]), (clipped[valid], clipped_polygon[valid])]
    pieces += [_delaunay(footprints, polygon) for polygon in failed]
    triangles, polygon = stacked(*pieces)
    areas = _areas(footprints, triangles)
    backwards = np.flatnonzero(areas < 0)
    triangles[backwards] = triangles[backwards, ::-1]
    order = stable_order(polygon)
    order = order[areas[order] != 0]
    return triangles.take(order, axis=0), polygon[order]


def fan_apexes(footprints: Footprints) -> Ints:
    """(polygons,) A point from which a fan of triangles covers the polygon exactly once, else -1.

    Only the first inward corner is tried. That serves every convex outline and most others, which is
    four real footprints in five, and proves them valid at a fraction of GEOS's cost.
    """
    ring, starts, following = footprints.ring_of_point, footprints.ring_starts, footprints.next_point
    sense = np.sign(footprints.ring_areas)[ring]  # (points,)
    apexes = first_in_groups(footprints.turns * sense < 0, starts)
    ray_x, ray_y = footprints.x - footprints.x[apexes][ring], footprints.y - footprints.y[apexes][ring]
    sweeps_on = (ray_x * ray_y[following] - ray_y * ray_x[following]) * sense > 0  # (edges,)
    first = following[apexes]
    in_second_half = (ray_x[first][ring] * ray_y - ray_y[first][ring] * ray_x) * sense < 0
    is_valid = sweeps_on & (in_second_half[following] | ~in_second_half)  # and does not come full circle
    is_valid[apexes] = is_valid[footprints.previous_point[apexes]] = True
    apexes[ring[~is_valid]] = -1
    return np.where(np.diff(footprints.polygon_starts) == 1, apexes[footprints.polygon_starts[:-1]], -1)


def _areas(footprints: Footprints, triangles: Ints) -> Floats:
    (x0, x1, x2), (y0, y1, y2) = footprints.x[triangles.T], footprints.y[triangles.T]
    return ((x1 - x0) * (y2 - y0) - (y1 - y0) * (x2 - x0)) / 2


def _fan(footprints: Footprints, polygons: Ints, apexes: Ints) -> tuple[Ints, Ints]:
    """A triangle from the apex to each edge that does not touch it."""
    first, end = footprints.polygon_point_starts[polygons], footprints.polygon_point_starts[polygons + 1]
    fan, edge = expand(apexes + 1, end - first - 2)
    edge -= (end - first)[fan] * (edge >= end[fan])
    return np.stack([apexes[fan], edge, footprints.next_point[edge]], axis=1), polygons[fan]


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
