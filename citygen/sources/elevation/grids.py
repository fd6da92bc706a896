"""Tiles that share a lattice of pixels, and so make one surface."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from citygen.arrays import Bools, Floats, Ints
from citygen.sources.elevation.raster import RasterFile


class RasterTile(NamedTuple):
    """A raster file: its place on the grid in pixels, and the scale and offset that turn its numbers into metres."""

    file: RasterFile
    left: int
    top: int
    right: int
    bottom: int
    scale: float
    offset: float
    nodata: float | None


class PixelLattice(NamedTuple):
    """Pixel coordinates, u along the rows and v down the columns, that are whole at the pixels' centres.

    They count from the origin of the CRS, so that they do not depend on which tiles there are.
    """

    crs: str
    steps: tuple[float, float, float, float]  # x for a step in u and in v, then y for each
    phase: tuple[float, float]

    def to_pixels(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        a, b, d, e = self.steps
        area = a * e - b * d
        return (e * x - b * y) / area - self.phase[0], (a * y - d * x) / area - self.phase[1]

    def from_pixels(self, u: Ints | Floats, v: Ints | Floats) -> tuple[Floats, Floats]:
        a, b, d, e = self.steps
        across, down = u + self.phase[0], v + self.phase[1]
        return a * across + b * down, d * across + e * down


@dataclass(frozen=True)
class RasterGrid:
    """A mosaic of raster tiles. Where tiles overlap, the first tile that has data counts."""

    lattice: PixelLattice
    tiles: tuple[RasterTile, ...]
    build_crs: str
    pixel: float  # metres
    is_geographic: bool
    fills_voids: bool = False  # whether nodata is interpolated from the heights around it

    @cached_property
    def boxes(self) -> Ints:
        """(4, tiles) Left, top, right and bottom."""
        return np.array([(tile.left, tile.top, tile.right, tile.bottom) for tile in self.tiles]).T

    @cached_property
    def extent(self) -> tuple[int, int, int, int]:
        left, top, right, bottom = self.boxes
        return int(left.min()), int(top.min()), int(right.max()), int(bottom.max())

    def tiles_in(self, left: int, top: int, right: int, bottom: int) -> list[RasterTile]:
        boxes = self.boxes
        meets = (boxes[0] < right) & (boxes[1] < bottom) & (boxes[2] > left) & (boxes[3] > top)
        return [self.tiles[index] for index in np.flatnonzero(meets)]

    def meets(self, left: Floats, top: Floats, right: Floats, bottom: Floats) -> Bools:
        """Whether each box in pixels is finite, and within a pixel of the grid's extent."""
        extent = self.extent
        near = (left <= extent[2]) & (top <= extent[3]) & (right >= extent[0] - 1) & (bottom >= extent[1] - 1)
        return near & np.isfinite(right - left + bottom - top)

    def locate(self, x: Floats, y: Floats, anchors: Ints) -> tuple[Floats, Floats]:
        """Points of the build's CRS in pixels, or NaN.

        `anchors` (points,) holds for each point the index of a point on whose side of the antimeridian it stays.
        """
        from citygen.sources.crs import Projection

        x, y = Projection(self.build_crs, self.lattice.crs).apply(x, y)
        x, y = (np.where(np.isfinite(part), part, math.nan) for part in (x, y))
        if self.is_geographic:
            left, top, right, bottom = np.array(self.extent)
            middle = self.lattice.from_pixels((left + right) // 2, (top + bottom) // 2)[0]
            x = x - 360 * np.round((x - middle) / 360)
            x = x - 360 * np.round((x - x[anchors]) / 360)
        return self.lattice.to_pixels(x, y)

    def place(self, columns: Ints, rows: Ints) -> tuple[Floats, Floats]:
        """The centres of pixels, in the build's CRS."""
        from citygen.sources.crs import Projection

        return Projection(self.lattice.crs, self.build_crs).apply(*self.lattice.from_pixels(columns, rows))
