"""The heights of the ground and of what stands on it, from local rasters.

`files` finds them, `staging` unpacks them and checks each `vrt`, `gdal` and `srtm` read them, and `grids` joins tiles
that share a lattice of pixels. `reader` gives windows of a grid, in which `voids` can fill nodata. `sampling` and
`peaks` measure the ground for `dem`. `surface` gives samples of the roofs too, from which `ground` and `filtering` work
out a raster of the ground, kept by `cache`. Importing this loads none of rasterio, shapely and pyproj.
"""

from citygen.sources.elevation.dem import Dem, GroundLevels, HeightSource, open_dem
from citygen.sources.elevation.files import dem_files, dem_inputs
from citygen.sources.elevation.surface import Dsm, SurfaceSamples, SurfaceSource

__all__ = [
    "Dem",
    "Dsm",
    "GroundLevels",
    "HeightSource",
    "SurfaceSamples",
    "SurfaceSource",
    "dem_files",
    "dem_inputs",
    "open_dem",
]
