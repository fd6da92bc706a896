"""Made rasters, and short ways to open and measure them."""

import tempfile
from pathlib import Path

import numpy as np
import pytest
import rasterio
import shapely
from helpers import EAST, NORTH
from pyproj import Transformer
from rasterio.transform import Affine

from citygen.geometry.footprints import Footprints
from citygen.sources.elevation import open_dem

BUILD = "EPSG:3067"
WHERE = "config.yaml:3: elevation.dem"
HOUSE = shapely.box(23, 31, 47, 43)
ON_PLANE = [100 + 2.3 + 6.2, 100 + 4.7 + 8.6, 100 + 3.5 + 7.4]  # its lowest, highest and mean


def plane(x, y):
    return 100 + 0.1 * x + 0.2 * y


def north_up(pixel=10, west=0, north=100):
    return Affine(pixel, 0, EAST + west, 0, -pixel, NORTH + north)


def sampled(surface, transform=None, shape=(10, 10), crs=BUILD):
    """A function of metres from EAST, NORTH, at the centres of a raster's pixels."""
    rows, columns = np.indices(shape) + 0.5
    x, y = Transformer.from_crs(crs, BUILD, always_xy=True).transform(*(transform or north_up()) * (columns, rows))
    return surface(x - EAST, y - NORTH)


def write(values, path="dem.tif", transform=None, crs=BUILD, nodata=None, mask=None, **attributes):
    bands = values.reshape(-1, *values.shape[-2:])
    count, height, width = bands.shape
    Path(path).parent.mkdir(exist_ok=True)
    with rasterio.open(
        path, "w", "GTiff", width, height, count, crs, transform or north_up(), bands.dtype, nodata
    ) as file:
        file.write(bands)
        if mask is not None:
            file.write_mask(mask)
        for name, value in attributes.items():
            setattr(file, name, [value])
    return Path(path)


def opened(*files, build=BUILD, **settings):
    return open_dem(
        [Path(file) for file in files], build, where=WHERE, scratch=Path(tempfile.mkdtemp(dir=".")), **settings
    )


def levels(dem, *shapes, origin=(EAST, NORTH)):
    placed = shapely.transform(np.array(shapes, object), lambda xy: xy + origin)
    return dem.levels(Footprints.from_shapely(placed))


def heights(dem, shape=HOUSE, **options):
    """The lowest, highest and mean, to compare within a millimetre."""
    return pytest.approx([column[0] for column in levels(dem, shape, **options)[:3]], abs=1e-3)


def digests(dem, *boxes):
    return dem.digests(np.array(boxes, float) + np.array([EAST, NORTH] * 2))
