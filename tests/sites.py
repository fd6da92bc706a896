"""Sites for tests of the ground, made from shapes and tags with no file."""

import numpy as np
import pyarrow as pa
import shapely

from citygen.dataset.tables import TAG
from citygen.hashing import hash_text
from citygen.problems import Problems
from citygen.themes.ground.site import Features, Site

KINDS = "roads", "rails", "water", "landcover"


class _Features(Features):
    """Features that answer for any tag."""

    def text(self, tag):
        return super().text(tag) if TAG + tag in self.rows.column_names else pa.nulls(len(self), pa.string())


def make_site(box=(-100, -100, 100, 100), buildings=(), *, roads=(), rails=(), water=(), landcover=(), **options):
    """Each feature is a shape (or a line's points) and its tags, among which `node_ids` may list a line's nodes."""
    groups = [list(one) for one in (roads, rails, water, landcover)]
    problems, firsts = Problems(sum(map(len, groups))), np.cumsum([0, *map(len, groups)])
    features = (_features(group, first, problems) for group, first in zip(groups, firsts, strict=False))
    return Site(np.array(box, float), *features, np.array(list(buildings), object), **options)


def owner_at(surfaces, x, y):
    """The row of the surface that is built at a point, or None."""
    rows = np.flatnonzero(shapely.intersects_xy(surfaces.shapes, x, y))
    return max(rows, key=lambda row: (surfaces.rank[row], row), default=None)


def _longest_side(shape):
    sides = np.diff(shapely.get_coordinates(shape.exterior), axis=0) if shape.geom_type == "Polygon" else [(1, 0)]
    east, north = max(sides, key=lambda side: np.hypot(*side))
    return float(np.arctan2(north, east))


def _features(group, first, problems):
    shapes = [shape if isinstance(shape, shapely.Geometry) else shapely.LineString(shape) for shape, _ in group]
    shapes, tags = np.array(shapes, object), [dict(one) for _, one in group]
    columns = {
        "id": pa.array([one.pop("id", f"way/{first + row + 1}") for row, one in enumerate(tags)], pa.string()),
        "shape": hash_text(pa.array(shapely.to_wkb(shapes), pa.large_binary())),
        "area": shapely.area(shapes),
        "angle": pa.array(list(map(_longest_side, shapes)), pa.float64()),
        "node_ids": pa.array([one.pop("node_ids", None) for one in tags], pa.list_(pa.int64())),
    }
    for name in sorted(set().union(*tags)):
        columns[TAG + name] = pa.array([str(one[name]) if name in one else None for one in tags], pa.string())
    return _Features(pa.table(columns), shapes, first + np.arange(len(group)), problems)
