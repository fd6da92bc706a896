"""Terrain with one height at each point. Each square is split from its south-west corner to its north-east."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from citygen.arrays import Floats, Ints, Singles
from citygen.sources.elevation import Dem
from citygen.sources.elevation.reader import OUTSIDE
from citygen.themes.terrain.surface.landforms import Landform
from citygen.themes.terrain.surface.lattice import Lattice, Window
from citygen.themes.terrain.surface.waterfront import Waterfront

HALO = 1  # points beyond a tile that shape its normals
POINTS_AT_ONCE = 1 << 16  # so that the arrays stay in the processor's cache
DENSE = 4  # lattice points for each wanted point, above which sorting finds the distinct ones faster than marking
ON_EDGE = 1e-7  # of a square: a point this near to the edge of the ground lies on it


class TerrainMesh(NamedTuple):
    """A mesh of terrain before it has materials. Its axes are east, north and up."""

    columns: Floats  # (points,) on the lattice
    rows: Floats
    heights: Singles
    normals: Singles  # (3, points)
    triangles: np.ndarray  # (triangles, 3)
    hollows: np.ndarray  # (points,) from -1 on a crest to 1 in a gully
    daylight: np.ndarray | float = 1.0  # 0 deep in a cave
    paving: np.ndarray | float = 0.0  # 1 among buildings


class Facets(NamedTuple):
    """The height and slope of the triangle under each of some points. Every array is (points,)."""

    heights: Floats  # NaN on nodata, and OUTSIDE beyond the ground
    east: Floats  # the rise for each metre that way
    north: Floats


@dataclass(frozen=True)
class Heightfield:
    """Heights from noise or an elevation model, sampled on a lattice."""

    lattice: Lattice
    source: Landform | Dem | None  # None is flat
    stored: tuple[Window, Singles] | None = field(default=None, compare=False, repr=False)  # heights already read
    waterfront: Waterfront | None = field(default=None, compare=False, repr=False)

    def storing(self, window: Window) -> "Heightfield":
        """The same terrain, which reads a window's heights once and then answers from memory."""
        return replace(self, stored=(window, self.at(*window.points())))

    def at(self, columns: Ints, rows: Ints) -> Singles:
        """The source's heights at points of the lattice, even beyond the limits of generated land."""
        if self.stored and (window := self.stored[0]).holds(columns, rows).all():
            return self.stored[1][rows - window.south, columns - window.west]
        heights = np.zeros(columns.size, np.float32)
        x, y = (axis.ravel().astype(np.float64) * self.lattice.step for axis in (columns, rows))
        for start in range(0, len(x) if self.source else 0, POINTS_AT_ONCE):
            part = slice(start, start + POINTS_AT_ONCE)
            if isinstance(self.source, Dem):
                heights[part] = self.source.sample(x[part], y[part])
                if self.waterfront:
                    heights[part] = self.waterfront.lowered(x[part], y[part], heights[part])
            elif self.source:
                heights[part] = self.source.heights(x[part], y[part])
        return heights.reshape(columns.shape)

    def meshes(self, window: Window) -> tuple[TerrainMesh, TerrainMesh]:
        """The meshes of the ground and of the seabed, which in a heightfield are the same."""
        mesh = self.mesh(window)
        return mesh, mesh

    def mesh(self, window: Window) -> TerrainMesh:
        return mesh_of_grid(self.at(*window.grown(HALO).points()), window, self.lattice.step)

    def facets(self, x: Floats, y: Floats) -> Facets:
        """The triangle under each point. A point on the edge of the ground or of a hole takes a triangle beside it."""
        u, v = x / self.lattice.step, y / self.lattice.step
        found = self._facets(u, v)
        near_edge = np.minimum(abs(u - u.round()), abs(v - v.round())) < ON_EDGE
        for du, dv in ((-1, -2), (-2, 1), (2, -1), (1, 2), (-2, -1), (-1, 2)):  # into each triangle round a point
            if len(again := np.flatnonzero(near_edge & ~np.isfinite(found[0]))):
                other = self._facets(u[again] + du * ON_EDGE, v[again] + dv * ON_EDGE)
                found[:, again] = np.where(np.isfinite(other[0]), other, found[:, again])
        return Facets(*found)

    def _facets(self, u: Floats, v: Floats) -> Floats:
        """(3, points) The columns of `Facets`, at places that are counted in the lattice's squares."""
        columns, rows = np.floor(u).astype(np.int64), np.floor(v).astype(np.int64)
        u, v = u - columns, v - rows
        is_lower = u >= v
        corners = np.stack([columns, columns + is_lower, columns + 1]), np.stack([rows, rows + ~is_lower, rows + 1])
        first, middle, last = self._corners(*corners)
        with np.errstate(invalid="ignore"):
            east, north = (np.where(side, middle - first, last - middle) for side in (is_lower, ~is_lower))
            whole = first + middle + last  # NaN if any is nodata, else OUTSIDE if any is
            heights = np.where(np.isfinite(whole), first + u * east + v * north, whole)
        return np.stack([heights, east / self.lattice.step, north / self.lattice.step])

    def _corners(self, columns: Ints, rows: Ints) -> Floats:
        """Like `at`, but reads each distinct point once, and gives OUTSIDE beyond generated land."""
        west, south = (int(axis.min()) if axis.size else 0 for axis in (columns, rows))
        width = int(columns.max(initial=west)) - west + 1
        places = (rows - south) * width + (columns - west)
        if (count := int(places.max(initial=0)) + 1) > DENSE * places.size:
            points, places = np.unique(places, return_inverse=True)
        else:  # marking them is quicker than sorting them
            is_used = np.bincount(places.ravel(), minlength=count) > 0
            points, places = np.flatnonzero(is_used), np.cumsum(is_used)[places] - 1
        columns, rows = points % width + west, points // width + south
        heights = self.at(columns, rows).astype(np.float64)
        if self.lattice.land:
            heights[~self.lattice.land.holds(columns, rows)] = OUTSIDE
        return heights[places]


def mesh_of_grid(around: Singles, window: Window, step: float) -> TerrainMesh:
    """The mesh of a window. `around` is (rows + 2, columns + 2): its heights, with one more point on each side."""
    around = np.where(np.isfinite(around), around, np.float32(np.nan))
    heights = around[1:-1, 1:-1]
    east, bend_east = _differences(around[1:-1, :-2], heights, around[1:-1, 2:], step)
    north, bend_north = _differences(around[:-2, 1:-1], heights, around[2:, 1:-1], step)
    normals = np.stack([-east, -north, np.ones_like(east)]) / np.sqrt(east * east + north * north + 1)
    triangles = square_triangles(*heights.shape)
    if np.isnan(heights).any():
        triangles = triangles[~np.isnan(heights.ravel())[triangles].any(axis=1)]
    columns, rows = (axis.ravel().astype(np.float64) for axis in window.points())
    hollows = np.clip((bend_east + bend_north) * normals[2], -1, 1).ravel()
    return TerrainMesh(columns, rows, heights.ravel(), normals.reshape(3, -1), triangles, hollows)


def square_triangles(rows: int, columns: int) -> np.ndarray:
    """(triangles, 3) Two for each square of a grid of points, anticlockwise from above."""
    firsts = np.arange(rows * columns, dtype=np.uint32).reshape(rows, columns)[:-1, :-1].reshape(-1, 1)
    return (firsts + np.array([0, 1, columns + 1, 0, columns + 1, columns], np.uint32)).reshape(-1, 3)


def _differences(before: Singles, here: Singles, after: Singles, step: float) -> tuple[Singles, Singles]:
    """The slope and its change along one axis. Beside a hole, the other side counts alone."""
    behind, ahead = (here - before) / step, (after - here) / step
    behind, ahead = (np.nan_to_num(np.where(np.isnan(a), b, a)) for a, b in ((behind, ahead), (ahead, behind)))
    return (behind + ahead) / 2, ahead - behind
