"""Heights from an elevation model, and generated heights as one."""

from contextlib import closing

import numpy as np

from citygen.arrays import Floats, Singles
from citygen.landscape.terrain.lattice import Lattice, Window
from citygen.sources.elevation import Dem
from citygen.sources.elevation.outlines import CORNERS, TOUCHING
from citygen.sources.elevation.reader import OUTSIDE, Reader

COARSEST = 16.0  # metres; any more, and a shore shows its triangles
TRUE_TO_SCALE = 0.02  # a raster whose step is this near to its pixel's size on the ground is in metres


def sample(dem: Dem, x: Floats, y: Floats) -> Floats:
    """The model's own bilinear surface at (points,): NaN on nodata, and OUTSIDE beyond every raster."""
    heights = np.full(len(x), OUTSIDE)
    with closing(Reader(dem.where)) as reader:
        for grid in dem.grids:
            left = np.flatnonzero(~np.isfinite(heights))
            u, v = grid.locate(x[left], y[left], np.arange(len(left)))
            near = grid.meets(u, v, u, v)
            left, u, v = left[near], u[near], v[near]
            columns, rows = np.floor(u).astype(np.int64), np.floor(v).astype(np.int64)
            found = _between(reader.squares(grid, columns, rows, 2), u - columns, v - rows)
            heights[left] = np.where(found == OUTSIDE, heights[left], found)
    return heights


def _between(corners: Floats, u: Floats, v: Floats) -> Floats:
    """A point has a height if the pixel that it lies in has one."""
    known = np.isfinite(corners)
    lies_in = np.array([(abs(u - i) < TOUCHING) & (abs(v - j) < TOUCHING) for i, j in CORNERS])
    weights = np.array([(u if i else 1 - u) * (v if j else 1 - v) for i, j in CORNERS]) * known
    with np.errstate(invalid="ignore"):
        heights = sum(weights * np.where(known, corners, 0)) / sum(weights)
    missing = np.where((lies_in & (corners != OUTSIDE)).any(axis=0), np.nan, OUTSIDE)
    return np.where((lies_in & known).any(axis=0), heights, missing)


def spacing_of(dem: Dem) -> float:
    """The finest pixel; or at most half of it where it is not in metres, since no lattice can then line up with it."""
    grid = dem.grids[0]
    step = abs(grid.lattice.steps[0])
    return step if abs(step / grid.pixel - 1) < TRUE_TO_SCALE else min(grid.pixel / 2, COARSEST)


def as_geotiff(heights: Singles, window: Window, lattice: Lattice, crs: str) -> bytes:
    """A pixel is centred on each point. `heights` is (rows, columns) from the south-west."""
    from rasterio import Affine, MemoryFile

    (west, _, _, north), step = lattice.box(window), lattice.step
    place = {"crs": crs, "transform": Affine(step, 0, west - step / 2, 0, -step, north + step / 2)}
    layout = {"height": heights.shape[0], "width": heights.shape[1], "count": 1, "dtype": "float32"}
    with MemoryFile() as file:
        with file.open(driver="GTiff", tiled=True, compress="deflate", predictor=3, zlevel=1, **place, **layout) as tif:
            tif.write(heights[::-1], 1)
            tif.units = ["m"]
        return bytes(file.read())
