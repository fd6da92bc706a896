"""A detailed tile's triangles as marks on its charts."""

from typing import NamedTuple

import numpy as np

from citygen.arrays import Bools, Floats, Ints, Singles, picked, stacked
from citygen.baking.charts import REACH, Charts, dot, near_walls, on_roofs
from citygen.baking.painting import Marks
from citygen.dataset.nodes import FEATURE, Primitive

UPRIGHT = 0.05  # the most that a wall's normal rises, and the least that a roof's does
FACING = 0.5  # the cosine of the widest angle between a wall and what is seen on it
RECESS = 1.5  # metres behind a wall
OVERLAP = 0.02  # metres; what reaches less far onto a chart belongs to the next


class Triangles(NamedTuple):
    """Every array is (triangles, ...)."""

    points: Singles  # (triangles, 3, 3)
    uvs: Singles  # (triangles, 3, 2)
    material: Ints
    tint: Singles  # (triangles, 3)
    feature: Ints

    @classmethod
    def of(cls, primitives: list[Primitive]) -> "Triangles":
        def own(one: Primitive) -> list[np.ndarray]:
            first, arrays = one.triangles[:, 0], one.attributes
            feature = arrays[FEATURE][first] if FEATURE in arrays else 0 * first
            corners = [arrays[name].take(one.triangles, axis=0) for name in ("POSITION", "TEXCOORD_0")]
            tint = arrays["COLOR_0"][first, :3] / np.float32(255)
            return [*corners, np.full(len(first), one.material), tint, feature.astype(np.int64)]

        none = np.empty((0, 3, 3), np.float32)
        numbers = np.empty(0, np.int64)
        return cls(*stacked([none, none[..., :2], numbers, none[:, 0], numbers], *map(own, primitives)))

    @property
    def normals(self) -> Floats:
        vectors = np.cross(self.points[:, 1] - self.points[:, 0], self.points[:, 2] - self.points[:, 0])
        return vectors / np.sqrt(dot(vectors, vectors)).clip(1e-20)[:, None]

    def marks(self, charts: Charts, triangle: Ints, chart: Ints) -> Marks:
        corners, depths = charts.locate(chart, self.points[triangle])
        return Marks(chart, corners, depths, self.uvs[triangle], self.material[triangle], self.tint[triangle])


def wall_marks(triangles: Triangles, walls: Charts) -> Marks:
    normals = triangles.normals
    upright = np.flatnonzero(np.abs(normals[:, 1]) < UPRIGHT)
    thing, wall = near_walls(walls, triangles.feature[upright], triangles.points[upright])
    facing = dot(normals[upright[thing]], walls.normal[wall]) > FACING
    marks = triangles.marks(walls, upright[thing[facing]], wall[facing])
    return Marks(*picked(marks, are_on(walls, marks.patch, marks.corners, marks.depths)))


def roof_marks(triangles: Triangles, roofs: Charts, trim: list[int]) -> Marks:
    """Without the materials in `trim`, of the parapets, which keep their own triangles."""
    sloping = np.flatnonzero((triangles.normals[:, 1] >= UPRIGHT) & ~np.isin(triangles.material, trim))
    thing, roof = on_roofs(roofs, triangles.feature[sloping])
    marks = triangles.marks(roofs, sloping[thing], roof)
    return Marks(*picked(marks, marks.depths.max(axis=1) > -OVERLAP))


def are_on(walls: Charts, wall: Ints, corners: Floats, depths: Floats) -> Bools:
    margin = np.minimum(OVERLAP / walls.size[wall], 0.25)
    overlaps = ((corners.max(axis=1) > margin) & (corners.min(axis=1) < 1 - margin)).all(axis=1)
    return overlaps & (depths.min(axis=1) < REACH) & (depths.max(axis=1) > -RECESS)
