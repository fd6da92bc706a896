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
    roof_volumes: Floats  # above the eaves
    ground: Floats  # (5, rows) a plane: the x, y and z of a point in it, and its slopes along x and y

    @classmethod
    def of(cls, rows: pa.Table, origin: tuple[float, float]) -> "Masses":
        blocks, level, raised = blocks_of(rows), numbers_in(rows, "base_z", 0), numbers_in(rows, "min_height", 0)
        floors = numbers_in(rows, "own_floors", np.nan)
        walled = 1 - raised / np.maximum(blocks.eave - level, np.maximum(raised, 1e-9))  # for tables that do not say
        floors = np.where(np.isnan(floors), np.rint(numbers_in(rows, "floors", 0) * walled), floors)
        return cls(
            footprints=footprints_of(rows),
            blocks=blocks,
            root=outline_rows(rows),
            is_raised=raised > 0,
            start=level + raised,
            floors=floors,
            roof_volumes=_roof_volumes(rows, blocks),
            ground=_planes(rows, origin),
        )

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
        corners, areas, owner = self._roofs_of(np.unique(row))
        wanted, asking, rise = np.flatnonzero(areas > 0), np.flatnonzero(np.isin(row, owner)), np.zeros(len(row))

        # For the search, the roofs are laid side by side, so that a point meets only its own row's triangles.
        west, _, east, _ = self.footprints.bounds.T
        shift = np.outer(np.cumsum(east - west + 1) - east, [1, 0])
        tree = shapely.STRtree(shapely.polygons(corners[wanted, :, :2] + shift[owner[wanted], None]))
        point, triangle = tree.query(shapely.points(np.column_stack([x, y])[asking] + shift[row[asking]]))
        point, triangle = asking[point], wanted[triangle]
        dx, dy = corners[triangle, :, 0].T - x[point], corners[triangle, :, 1].T - y[point]  # (3, pairs)
        after, last = [1, 2, 0], [2, 0, 1]
        weights = (dx[after] * dy[last] - dy[after] * dx[last]) / (2 * areas[triangle])  # barycentric
        is_under = weights.min(axis=0) >= -1e-9
        np.maximum.at(rise, point[is_under], (weights * corners[triangle, :, 2].T).sum(axis=0)[is_under])
        return self.blocks.eave[row] + rise

    def _roofs_of(self, rows: Ints) -> list[np.ndarray]:
        """The triangles of these rows' pitched roofs: corners (n, 3, 3) with z above the eaves, plan areas and rows."""
        blocks = self.blocks.take(rows)
        owner = rows[blocks.outlines.feature_of_polygon]
        pieces = [
            (np.column_stack([*one.xy, one.z])[one.triangles], one.plan_areas, owner[one.polygon[one.triangles[:, 0]]])
            for one in pitched_roofs(blocks)
        ]
        return stacked((np.empty((0, 3, 3)), np.empty(0), owner[:0]), *pieces)

    def _ground_at(self, row: Ints, x: Floats, y: Floats) -> Floats:
        east, north, level, east_slope, north_slope = self.ground[:, row]
        return level + east_slope * (x - east) + north_slope * (y - north)


def _roof_volumes(rows: pa.Table, blocks: SolidSpec) -> Floats:
    if "roof_volume" in rows.column_names:
        return numbers_in(rows, "roof_volume", 0)
    owner = blocks.outlines.feature_of_polygon
    return sum((roof.volumes(owner, len(rows)) for roof in pitched_roofs(blocks)), np.zeros(len(rows)))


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
