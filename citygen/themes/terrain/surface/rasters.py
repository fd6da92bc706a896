"""Between lattices and rasters: the spacing that suits an elevation model, and heights as a GeoTIFF."""

from citygen.arrays import Singles
from citygen.sources.elevation import Dem
from citygen.themes.terrain.surface.lattice import Lattice, Window

COARSEST = 16.0  # metres; any more, and a shore shows its triangles
TRUE_TO_SCALE = 0.02  # a raster whose step is this near to its pixel's size on the ground is in metres


def spacing_of(dem: Dem) -> float:
    """The lattice's spacing in metres for an elevation model: the size of its finest pixel.

    If the raster is not in metres, no lattice can line up with it, so the spacing is at most half a pixel.
    """
    grid = dem.grids[0]
    step = abs(grid.lattice.steps[0])
    return step if abs(step / grid.pixel - 1) < TRUE_TO_SCALE else min(grid.pixel / 2, COARSEST)


def as_geotiff(heights: Singles, window: Window, lattice: Lattice, crs: str) -> bytes:
    """A GeoTIFF with a pixel centred on each point. `heights` is (rows, columns) from the south-west."""
    from rasterio import Affine, MemoryFile

    (west, _, _, north), step = lattice.box(window), lattice.step
    place = {"crs": crs, "transform": Affine(step, 0, west - step / 2, 0, -step, north + step / 2)}
    layout = {"height": heights.shape[0], "width": heights.shape[1], "count": 1, "dtype": "float32"}
    with MemoryFile() as file:
        with file.open(driver="GTiff", tiled=True, compress="deflate", predictor=3, zlevel=1, **place, **layout) as tif:
            tif.write(heights[::-1], 1)
            tif.units = ["m"]
        return bytes(file.read())
