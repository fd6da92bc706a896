"""Paves the ground where buildings stand so close that it would be streets and yards."""

import numpy as np

from citygen.arrays import Floats, Singles, widened
from citygen.geometry.footprints import Footprints
from citygen.themes.terrain.surface.lattice import Box
from citygen.themes.terrain.surface.noise import ramp

PIXEL, BLUR = 4.0, 11  # metres; and pixels across a mean that is taken twice each way
REACH = PIXEL * (BLUR + 2)  # metres within which a building counts
SPARSE, DENSE = 0.17, 0.25  # shares of the ground that are built on, between which grass turns to paving


def paving_share(x: Floats, y: Floats, buildings: Footprints, box: Box) -> Singles:
    """How paved the ground is at points in the box, from 0 to 1.

    The built-on share is counted in whole pixels from the CRS's 0, 0, so that neighbouring tiles agree exactly.
    """
    from rasterio import Affine, features
    from scipy.ndimage import convolve1d

    west, south, east, north = np.floor(widened(box, REACH) / PIXEL)
    shapes = buildings.moved(buildings.x / PIXEL - west, buildings.y / PIXEL - south).to_shapely()
    size = int(north - south) + 1, int(east - west) + 1
    counts = features.rasterize(shapes[buildings.polygon_counts > 0], size, transform=Affine.identity(), dtype="int16")
    for axis in (0, 1, 0, 1):
        counts = convolve1d(counts, np.ones(BLUR), axis, mode="constant")
    columns, rows = ((np.floor(axis / PIXEL + 1e-6) - first).astype(np.intp) for axis, first in ((x, west), (y, south)))
    return ramp(counts[rows, columns] / np.float32(BLUR**4), SPARSE, DENSE)
