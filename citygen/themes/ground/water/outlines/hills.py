"""Keeps a guessed sea off the land that the terrain shows."""

import numpy as np
import shapely
from scipy.spatial import KDTree

from citygen.arrays import Floats, Shapes
from citygen.themes.terrain.surface.model import TerrainSurface

DRY = 3.0  # metres over the sea, from which the terrain is land
OFFSHORE = 150.0  # metres from a mapped coast, beyond which the terrain is trusted even abreast of that
FINEST, MOST_POINTS = 15.0, 1e6  # metres between the points at which that is seen, and their number


def without_hills(sea: shapely.Geometry, coasts: Shapes, terrain: TerrainSurface, box: Floats) -> shapely.Geometry:
    """The sea, less the high ground within the box that lies beyond the loose ends of the mapped coasts."""
    chains = shapely.get_parts(shapely.line_merge(shapely.multilinestrings(coasts)))
    ends = shapely.get_coordinates(shapely.boundary(chains))
    if terrain.sea_level is None or not len(ends):
        return sea
    from rasterio import Affine, features

    step = max(FINEST, np.sqrt((box[2:] - box[:2]).prod() / MOST_POINTS))
    west, south = np.floor(box[:2] / step) * step
    x, y = np.meshgrid(np.arange(west, box[2], step) + step / 2, np.arange(south, box[3], step) + step / 2)
    is_near_sea = shapely.contains_xy(sea.buffer(2 * step, quad_segs=2), x, y)
    xy = np.column_stack([x[is_near_sea], y[is_near_sea]])
    mapped = KDTree(shapely.get_coordinates(shapely.segmentize(chains, step)))
    is_beyond = np.minimum(KDTree(ends).query(xy)[0], OFFSHORE) <= mapped.query(xy)[0]
    is_high = np.zeros(x.shape, np.uint8)
    is_high[is_near_sea] = is_beyond & (terrain.heights(*xy.T) > terrain.sea_level + DRY)
    found = features.shapes(is_high, is_high > 0, transform=Affine(step, 0, west, 0, step, south))
    hills = shapely.MultiPolygon([shapely.geometry.shape(outline) for outline, _ in found]).buffer(step, quad_segs=2)
    return sea if hills.is_empty else sea - hills.simplify(step / 2).buffer(-step / 2, quad_segs=2)
