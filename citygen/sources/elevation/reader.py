"""Heights from the pixels of grids, a window at a time."""

from collections.abc import Iterator
from contextlib import closing
from functools import partial
from itertools import pairwise

import numpy as np

from citygen.arrays import Floats, Ints, run_starts, stable_order
from citygen.errors import InputError
from citygen.sources.elevation.files import is_srtm
from citygen.sources.elevation.grids import RasterGrid, RasterTile
from citygen.sources.elevation.raster import PixelSource, Raster, RasterError, RasterFile
from citygen.sources.elevation.srtm import Srtm
from citygen.sources.elevation.voids import filled_window

BLOCK = 512  # pixels along the side of the largest window
OPEN_FILES = 16
OUTSIDE = np.inf  # the height where there is no tile. On nodata it is NaN.
BEYOND_EARTH = 9999.0  # metres up or down. From here on, a number is a nodata value that its file does not declare.


def open_raster(file: RasterFile, for_windows: bool = False) -> Raster:
    """With `for_windows`, a slow format such as text is converted once, and its tiled copy is opened."""
    if is_srtm(file.path):
        return Srtm(file.path)
    from citygen.sources.elevation.gdal import SLOW_DRIVERS, GdalRaster  # rasterio is slow to import

    if not (for_windows and (copy := file.tiled_copy)):
        return GdalRaster(file)
    if not copy.exists():
        raster = GdalRaster(file)
        if raster.driver not in SLOW_DRIVERS:
            return raster
        with closing(raster):
            raster.copy_to(copy)
    return GdalRaster(RasterFile(file.name, copy))


class WindowReader:
    """Reads windows of grids, with up to OPEN_FILES files open until `close`. `where` starts error messages."""

    def __init__(self, where: str) -> None:
        self._where = where
        self._open: dict[RasterFile, PixelSource] = {}

    def close(self) -> None:
        while self._open:
            self._open.popitem()[1].close()

    def window(self, grid: RasterGrid, left: int, top: int, right: int, bottom: int) -> Floats:
        """(rows, columns) Heights in metres: NaN on nodata, and OUTSIDE where there is no tile."""
        if grid.fills_voids:
            return filled_window(partial(self._measured, grid), grid.pixel, left, top, right, bottom)
        return self._measured(grid, left, top, right, bottom)

    def _measured(self, grid: RasterGrid, left: int, top: int, right: int, bottom: int) -> Floats:
        heights = np.full((bottom - top, right - left), OUTSIDE)
        for tile in grid.tiles_in(left, top, right, bottom):
            rows = max(top, tile.top), min(bottom, tile.bottom)
            columns = max(left, tile.left), min(right, tile.right)
            part = heights[_from(top, rows), _from(left, columns)]
            stored = self._read(tile, _from(tile.top, rows), _from(tile.left, columns))
            np.copyto(part, stored, where=~np.isfinite(part))
        return heights

    def squares(self, grid: RasterGrid, columns: Ints, rows: Ints, side: int) -> Floats:
        """(side * side, n) The heights of the squares of pixels whose first pixels are `columns`, `rows` (n,)."""
        heights = np.empty((side * side, len(columns)))
        for members in _by_block(columns, rows):
            across, down = columns[members], rows[members]
            left, top = int(across.min()), int(down.min())
            window = self.window(grid, left, top, int(across.max()) + side, int(down.max()) + side)
            width = window.shape[1]
            firsts = (down - top) * width + (across - left)
            for index, (row, column) in enumerate(np.ndindex(side, side)):
                heights[index, members] = window.take(firsts + (row * width + column))
        return heights

    def _read(self, tile: RasterTile, rows: slice, columns: slice) -> Floats:
        try:
            if tile.file not in self._open:
                if len(self._open) == OPEN_FILES:
                    self._open.pop(next(iter(self._open))).close()
                self._open[tile.file] = tile.file.pixels or open_raster(tile.file, for_windows=True)
            stored, hidden = self._open[tile.file].read(rows, columns)
            if stored.shape != (rows.stop - rows.start, columns.stop - columns.start):
                raise RasterError("changed while it was being read. Build again.")
        except RasterError as error:
            raise InputError(f"{self._where}: {tile.file.name}: {error}") from None
        with np.errstate(over="ignore", invalid="ignore"):
            heights = stored.astype(np.float64) * tile.scale + tile.offset
            missing = ~(np.abs(heights) < BEYOND_EARTH)
            if tile.nodata is not None:
                missing |= stored == float(tile.nodata)  # a Python float is rounded to the precision of the file
        heights[missing if hidden is None else missing | hidden] = np.nan
        return heights


def _from(origin: int, span: tuple[int, int]) -> slice:
    return slice(span[0] - origin, span[1] - origin)


def _by_block(columns: Ints, rows: Ints) -> Iterator[Ints]:
    """The indices of the pixels in each block that has any."""
    if not len(columns):
        return
    across, down = (columns - columns.min()) // BLOCK, (rows - rows.min()) // BLOCK
    blocks = down * (across.max() + 1) + across
    order = stable_order(blocks)
    for start, end in pairwise(run_starts(blocks[order])):
        yield order[start:end]
