"""The ground of a point cloud or a surface model, as a raster that is worked out block by block when it is read.

The blocks are fixed in the build's CRS, so a height does not depend on which cell asks for it.
"""

from dataclasses import dataclass
from functools import cached_property, partial
from itertools import product
from pathlib import Path
from typing import BinaryIO

import numpy as np

from citygen.arrays import Floats, Singles, widened
from citygen.sources.elevation.cache import FileCache
from citygen.sources.elevation.dem import Dem
from citygen.sources.elevation.grids import PixelLattice, RasterGrid, RasterTile
from citygen.sources.elevation.raster import RasterFile
from citygen.sources.elevation.surface import GROUND, SurfaceSource

BLOCK = 512  # pixels along the side of a block
FILTER_MARGIN = 256  # pixels round a block that the filter sees, and so the width of the widest hall that it finds
WINDOW = 128  # pixels along the side of a square whose samples are held at once
LOWEST_LAYER = 0.4  # metres above a pixel's lowest sample, within which samples are averaged
WIDEST_GAP = 4  # pixels between sparse samples that are interpolated here; wider gaps are voids
CLASSIFIED_REACH = 10  # pixels from a point of the ground class within which the filter has no say


@dataclass(frozen=True, eq=False)
class DerivedGround:
    """A `PixelSource` of ground heights. Its columns run east and its rows north, from the origin of the CRS."""

    surface: SurfaceSource
    cache: FileCache

    @property
    def pixel(self) -> float:
        return float(max(1, round(self.surface.spacing)))

    def as_dem(self, crs: str) -> Dem:
        """An elevation model with voids under the buildings."""
        lattice = PixelLattice(crs, (self.pixel, 0, 0, self.pixel), (0.5, 0.5))
        file = RasterFile("its ground", Path(), pixels=self)
        return Dem(
            (RasterGrid(lattice, (RasterTile(file, *self._extent, 1, 0, None),), crs, self.pixel, False),),
            self.surface.where,
        )

    def blocks_in(self, boxes: Floats) -> list[tuple[int, int]]:
        """The column and row of each block with data that meets any of the boxes (n, 4)."""
        low, high = np.reshape(self._extent, (2, 2)) // BLOCK
        boxes = (boxes // (BLOCK * self.pixel)).astype(np.int64)
        spans = np.hstack([np.maximum(boxes[:, :2], low), np.minimum(boxes[:, 2:], high) + 1]).tolist()
        return sorted(
            {block for west, south, east, north in spans for block in product(range(west, east), range(south, north))}
        )

    def block_file(self, block: tuple[int, int]) -> Path:
        """The file with a block's heights, which is made if need be."""
        box = np.array([*block, block[0] + 1, block[1] + 1]) * BLOCK * self.pixel
        return self.cache.get("ground_{}_{}".format(*block), partial(self._key, box), partial(self._write, box))

    def read(self, rows: slice, columns: slice) -> tuple[Singles, None]:
        left, bottom = self._extent[0] + columns.start, self._extent[1] + rows.start
        heights = np.full((rows.stop - rows.start, columns.stop - columns.start), np.nan, np.float32)
        spans = (
            range(first // BLOCK, (first + size - 1) // BLOCK + 1)
            for first, size in ((left, heights.shape[1]), (bottom, heights.shape[0]))
        )
        for column, row in product(*spans):
            if (block := np.load(self.block_file((column, row)))).size:
                east, north = column * BLOCK - left, row * BLOCK - bottom  # of the block's first pixel, in the window
                part = heights[max(north, 0) : north + BLOCK, max(east, 0) : east + BLOCK]
                part[:] = block[max(-north, 0) :, max(-east, 0) :][: part.shape[0], : part.shape[1]]
        return heights, None

    def close(self) -> None:
        """No file stays open."""

    @cached_property
    def _extent(self) -> tuple[int, int, int, int]:
        boxes = self.surface.boxes / self.pixel
        (west, south), (east, north) = np.floor(boxes[:, :2].min(axis=0)), np.floor(boxes[:, 2:].max(axis=0)) + 1
        return int(west), int(south), int(east), int(north)

    def _margin(self, box: Floats) -> int:
        return WIDEST_GAP if self.surface.has_ground_class(box) else FILTER_MARGIN

    def _key(self, box: Floats) -> object:
        margin = self._margin(box)
        return self.pixel, margin, self.surface.digests(widened(box[None], margin * self.pixel))

    def _write(self, box: Floats, file: BinaryIO) -> None:
        margin = self._margin(box)
        heights, lowest = self._rasters(box[:2] - margin * self.pixel, BLOCK + 2 * margin, margin == FILTER_MARGIN)
        core = np.s_[margin:-margin, margin:-margin]
        if np.isfinite(lowest[core]).any():
            from scipy.ndimage import maximum_filter

            from citygen.sources.elevation.filtering import bare_ground

            is_classified = maximum_filter(np.isfinite(heights), 2 * CLASSIFIED_REACH + 1)
            heights = np.where(bare_ground(lowest, self.pixel) & ~is_classified, lowest, heights)
        if np.isfinite(heights).any():
            near = np.s_[margin - WIDEST_GAP : BLOCK + margin + WIDEST_GAP]
            np.save(file, _bridged(_bridged(heights[near, near]).T).T[WIDEST_GAP:-WIDEST_GAP, WIDEST_GAP:-WIDEST_GAP])
        else:
            np.save(file, np.empty(0, np.float32))

    def _rasters(self, corner: Floats, side: int, with_lowest: bool) -> Singles:
        """(2, side, side) In each pixel, the mean height of the ground class, and that of the lowest samples."""
        rasters = np.full((2, side, side), np.nan, np.float32)
        for row, column in product(range(0, side, WINDOW), repeat=2):
            part = rasters[:, row : row + WINDOW, column : column + WINDOW]
            (rows, columns), start = part.shape[1:], corner + np.array([column, row]) * self.pixel
            x, y, z, classes, _ = self.surface.samples(
                np.hstack([start, start + np.array([columns, rows]) * self.pixel])
            )
            across, up = (
                ((axis - first) / self.pixel).astype(np.int64) for axis, first in zip((x, y), start, strict=True)
            )
            pixels, chosen = up.clip(max=rows - 1) * columns + across.clip(max=columns - 1), [classes == GROUND]
            if with_lowest:
                np.minimum.at(lowest := np.full(rows * columns, np.inf), pixels, z)
                chosen.append(z <= lowest[pixels] + LOWEST_LAYER)
            for raster, mask in zip(part, chosen, strict=False):
                sums, counts = (np.bincount(pixels[mask], weights, rows * columns) for weights in (z[mask], None))
                raster[:] = (sums / np.where(counts, counts, np.nan)).reshape(rows, columns)
        return rasters


def _bridged(heights: Singles) -> Singles:
    """The heights, with the gaps in each row that are at most WIDEST_GAP wide interpolated."""
    is_known, index = np.isfinite(heights), np.arange(heights.shape[1])
    before = np.maximum.accumulate(np.where(is_known, index, -BLOCK), axis=1)
    after = np.minimum.accumulate(np.where(is_known, index, 2 * BLOCK)[:, ::-1], axis=1)[:, ::-1]
    rows, columns = np.nonzero(~is_known & (after - before <= WIDEST_GAP + 1))
    before, after, filled = before[rows, columns], after[rows, columns], heights.copy()
    share = (columns - before) / (after - before)
    filled[rows, columns] = heights[rows, before] * (1 - share) + heights[rows, after] * share
    return filled
