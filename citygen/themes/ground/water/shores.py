"""The heights of a cell's water on relief, and of the land that must hold it."""

import numpy as np
import shapely

from citygen.arrays import Bools, Floats, Ints
from citygen.themes.ground.finishes import Finish
from citygen.themes.ground.grading.waters import flowing_bodies
from citygen.themes.ground.layout import RankedSurfaces
from citygen.themes.ground.site import Site

WATERS = [finish for finish in Finish if finish.name.startswith("WATER_")]

# In metres:
ABOVE = 0.2  # by which land stands above the water beside it, at least
CREST = 4.0  # from the water, up to which it does
RIM = 1.0  # the same for land beside a street, which otherwise stays with that
REACH = 20.0  # from the water, at which land that had to be raised is back at its own height


def water_heights(site: Site, surfaces: RankedSurfaces, xy: Floats, owner: Ints) -> Floats:
    """The height of each of some surfaces at its point (n, 2). NaN for land, and for water with no level of its own."""
    is_water = np.isin(surfaces.finish, WATERS)
    found = np.where(is_water, surfaces.level, np.nan)[owner]
    flows = np.flatnonzero(is_water[owner] & np.isnan(found) & np.isin(surfaces.feature, site.water.feature)[owner])
    if len(site.water_levels) and len(flows):
        row = np.searchsorted(site.water.feature, surfaces.feature[owner[flows]])
        bodies = flowing_bodies(site.water.rows)[row]
        found[flows] = site.water_levels.flowing(xy[flows], bodies) + surfaces.lift[owner[flows]]
    return found


def joined_waters(heights: Floats, point: Ints, is_still: Bools) -> Floats:
    """The heights of `water_heights`, with one for all waters at a point: that of still water, or else the lowest."""
    still, lowest = np.full((2, point.max(initial=-1) + 1), np.nan)
    np.fmin.at(still, point[is_still], heights[is_still])
    np.fmin.at(lowest, point, heights)
    is_flowing = np.isfinite(heights) & ~is_still
    return np.where(is_flowing, np.where(np.isnan(still), lowest, still)[point], heights)


def raised_shores(site: Site, surfaces: RankedSurfaces, xy: Floats, land: Floats) -> Floats:
    """The land's heights at points (n, 2), raised where they would be lower than the water beside them."""
    waters = np.flatnonzero(np.isin(surfaces.finish, WATERS))
    highest = np.fmax.reduce(np.append(surfaces.level[waters], site.water_levels.heights), initial=-np.inf)
    if not len(low := np.flatnonzero(land < highest + ABOVE)):
        return land
    points = shapely.points(xy[low])
    water, point = shapely.STRtree(points).query(surfaces.shapes[waters], "dwithin", REACH)
    heights = water_heights(site, surfaces, xy[low[point]], waters[water])
    if site.sea_level is not None:  # a river's mouth lies open to the terrain's own sea
        heights[(heights < site.sea_level + 1e-3) & (surfaces.finish[waters[water]] != Finish.WATER_SEA)] = np.nan
    lack = heights + ABOVE - land[low[point]]
    water, point, lack = waters[water[lack > 0]], point[lack > 0], lack[lack > 0]
    shapely.prepare(surfaces.shapes[waters])
    distances, is_dry = np.zeros(len(point)), ~shapely.intersects(surfaces.shapes[water], points[point])
    distances[is_dry] = shapely.distance(surfaces.shapes[water[is_dry]], points[point[is_dry]])
    fill = np.zeros(len(land))
    is_held = (distances > RIM) & site.grading.are_beside_ways(xy[low[point]])
    np.maximum.at(fill, low[point], lack * np.interp(distances, [CREST, REACH], [1, 0]) * ~is_held)
    return land + fill
