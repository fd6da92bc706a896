"""Where satellite dishes point, and whether they can see."""

import numpy as np
import shapely

from citygen.arrays import Bools, Floats
from citygen.facades.panels.schema import Satellite
from citygen.geometry.covers import Volumes
from citygen.sources.crs import DEGREES, Projection, true_north

SIGHT = 200.0  # metres within which a building can block a dish
EARTH_IN_ORBITS = 6378.137 / 42164.17  # the equator's radius over the geostationary orbit's


def look_angles(longitude: Floats, latitude: Floats, satellite: float) -> tuple[Floats, Floats]:
    """Azimuth from true north and elevation, in radians, of a geostationary longitude. The rest is in degrees."""
    apart, latitude = np.radians(satellite - longitude), np.radians(latitude)
    east, north, up = (
        np.sin(apart),
        -np.sin(latitude) * np.cos(apart),
        np.cos(latitude) * np.cos(apart) - EARTH_IN_ORBITS,
    )
    return np.arctan2(east, north), np.arctan2(up, np.hypot(east, north))


def aims(satellite: Satellite, crs: str, places: Floats) -> Floats:
    """(places, 3) The way to the satellite, in the grid's east, north and up."""
    if satellite.longitude is None:
        azimuth, elevation = np.radians(np.array([[satellite.azimuth], [satellite.elevation]], float)) + np.zeros(
            len(places)
        )
    else:
        azimuth, elevation = look_angles(*Projection(crs, DEGREES).apply(*places.T), satellite.longitude)
    bearing = azimuth + true_north(crs, *places.T)
    return np.stack(
        [np.sin(bearing) * np.cos(elevation), np.cos(bearing) * np.cos(elevation), np.sin(elevation)], axis=1
    )


def can_see(starts: Floats, ways: Floats, volumes: Volumes) -> Bools:
    """Whether each line (n, 3) rises clear of every building, taken to be as high as its ridge."""
    level = np.maximum(np.hypot(ways[:, 0], ways[:, 1]), 1e-6)
    slope = ways[:, 2] / level
    lines = shapely.linestrings(np.stack([starts[:, :2], starts[:, :2] + SIGHT * ways[:, :2] / level[:, None]], axis=1))
    shapes = volumes.outlines.only(volumes.is_solid).to_shapely()
    line, volume = shapely.STRtree(shapes).query(lines, "intersects")
    line, volume = (pairs[starts[line, 2] < volumes.top[volume]] for pairs in (line, volume))
    crossings, pair = shapely.get_parts(shapely.intersection(lines[line], shapes[volume]), return_index=True)
    line, volume, bounds = line[pair], volume[pair], shapely.bounds(crossings)
    near, far = np.sort(np.abs(bounds.reshape(-1, 2, 2) - starts[line, None, :2]), axis=1).transpose(1, 2, 0)
    enters, leaves = (starts[line, 2] + slope[line] * np.hypot(*apart) for apart in (near, far))
    is_blocked = (enters < volumes.top[volume]) & (leaves > volumes.bottom[volume])
    return (ways[:, 2] > 0) & (np.bincount(line[is_blocked], minlength=len(starts)) == 0)
