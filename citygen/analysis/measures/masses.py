"""The volumes of one cell's buildings, with the ground under each and the roof over it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import shapely

from citygen.arrays import Bools, Floats, Ints, reduce_groups, stacked, starts_of
from citygen.dataset.blocks import blocks_of, numbers_in, outline_rows
from citygen.dataset.tables import footprints_of
from citygen.geometry.footprints import Footprints
from citygen.geometry.solids.closing import SolidSpec, pitched_roofs

NARROWEST = 1e-4  # the ratio of two variances below which points of terrain lie in a line, and show no slope across it


@dataclass(frozen=True)
class Masses:
    """Built rows as volumes. Arrays are (rows,) unless they say otherwise, and levels are elevations in metres."""

    footprints: Footprints
    blocks: SolidSpec
    root: Ints  # a part's outline, or else the row itself
    is_raised: Bools
    start: Floats  # the level of its lowest floor
    floors: Floats  # between its underside and its top
    ground: Floats  # (5, rows) a plane: the x, y and z of a point in it, and its slopes along x and y

    @classmethod
    def of(cls, rows: pa.Table, origin: tuple[float, float]) -> "Masses":
        blocks, level, raised = blocks_of(rows), numbers_in(rows, "base_z", 0), numbers_in(rows, "min_height", 0)
        floors = numbers_in(rows, "own_floors", np.nan)
        walled = 1 - raised / np.maximum(blocks.eave - level, np.maximum(raised, 1e-9))  # for tables that do not say
        floors = np.where(np.isnan(floors), np.rint(numbers_in(rows, "floors", 0) * walled), floors)
        ground = _planes(rows, origin)
        return cls(footprints_of(rows), blocks, outline_rows(rows), raised > 0, level + raised, floors, ground)

    @cached_property
    def has_parts(self) -> Bools:
        """Whether each row is a part or an outline with parts."""
        return np.bincount(self.root)[self.root] > 1

    @cached_property
    def is_buried(self) -> Bools:
        """Whether the ground rises above the row's eaves anywhere, or above its underside if it is raised."""
        footprints = self.footprints
        levels = self._ground_at(footprints.feature_of_ring[footprints.ring_of_point], footprints.x, footprints.y)
        highest = reduce_groups(np.maximum, levels, footprints.feature_point_starts)
        return highest > np.where(self.is_raised, self.blocks.bottom, self.blocks.eave)

    @cached_property
    def centroids(self) -> Floats:
        """(2, rows) Of the footprints."""
        if not self.ground[3:].any():
            return self.footprints.centres.T  # on level ground any point will do
        return shapely.get_coordinates(shapely.centroid(self.footprints.to_shapely())).T

    def underside(self, row: Ints, x: Floats, y: Floats) -> Floats:
        """The level at which rows start at these points: the ground, or a raised row's underside if that is higher."""
        return np.maximum(self._ground_at(row, x, y), np.where(self.is_raised, self.blocks.bottom, -np.inf)[row])

    def top(self, row: Ints, x: Floats, y: Floats) -> Floats:
        """The level of these rows' roofs at these points."""
        corners, owner = self._roofs
        areas, rise = _plan_areas(corners), np.zeros(len(row))
        wanted = np.flatnonzero(np.isin(owner, row) & (areas > 0))
        asking = np.flatnonzero(np.isin(row, owner))
        tree = shapely.STRtree(shapely.polygons(corners[wanted, :, :2]))
        point, triangle = tree.query(shapely.points(x[asking], y[asking]))
        point, triangle = asking[point], wanted[triangle]
        point, triangle = np.array([point, triangle])[:, row[point] == owner[triangle]]
        dx, dy = corners[triangle, :, 0].T - x[point], corners[triangle, :, 1].T - y[point]  # (3, pairs)
        after, last = [1, 2, 0], [2, 0, 1]
        weights = (dx[after] * dy[last] - dy[after] * dx[last]) / (2 * areas[triangle])  # barycentric
        is_under = weights.min(axis=0) >= -1e-9
        np.maximum.at(rise, point[is_under], (weights * corners[triangle, :, 2].T).sum(axis=0)[is_under])
        return self.blocks.eave[row] + rise

    @property
    def roof_volumes(self) -> Floats:
        """What each pitched roof encloses above the eaves. Faces that look down, as under an onion, subtract."""
        corners, owner = self._roofs
        return np.bincount(owner, _plan_areas(corners) * corners[..., 2].mean(axis=1), len(self.root))

    @cached_property
    def _roofs(self) -> list[np.ndarray]:
        """The corners (triangles, 3, 3) of the pitched roofs, with z above the eaves, and each triangle's row."""
        owner = self.blocks.outlines.feature_of_polygon
        pieces = [
            (np.column_stack([*roof.xy, roof.z])[roof.triangles], owner[roof.polygon[roof.triangles[:, 0]]])
            for roof in pitched_roofs(self.blocks)
        ]
        return stacked((np.empty((0, 3, 3)), owner[:0]), *pieces)

    def _ground_at(self, row: Ints, x: Floats, y: Floats) -> Floats:
        east, north, level, east_slope, north_slope = self.ground[:, row]
        return level + east_slope * (x - east) + north_slope * (y - north)


def _plan_areas(corners: Floats) -> Floats:
    """(triangles,) Areas as seen from above; negative for a triangle that faces down."""
    first, second = corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]
    return (first[:, 0] * second[:, 1] - first[:, 1] * second[:, 0]) / 2


def _planes(rows: pa.Table, origin: tuple[float, float]) -> Floats:
    """(5, rows) The plane that best fits the terrain round each footprint; with no terrain, the plane of `base_z`."""
    if "soil" not in rows.column_names:
        return np.outer([0, 0, 1, 0, 0], numbers_in(rows, "base_z", 0))
    counts = pc.list_value_length(rows["soil"]).to_numpy()
    points = pc.list_flatten(rows["soil"], recursive=True).to_numpy().astype(float).reshape(-1, 3)
    starts = starts_of(counts)
    middles = reduce_groups(np.add, points, starts) / counts[:, None]
    offsets = points - middles.repeat(counts, axis=0)
    moments = reduce_groups(np.add, offsets[:, :2, None] * offsets[:, None, :], starts)  # (rows, 2, 3)
    slopes = np.linalg.pinv(moments[..., :2], NARROWEST, hermitian=True) @ moments[..., 2:]
    return np.column_stack([middles + np.array([*origin, 0]), slopes[..., 0]]).T
