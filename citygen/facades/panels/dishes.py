"""Where satellite dishes point, and whether buildings block their line of sight."""

import numpy as np
import shapely

from citygen.arrays import Bools, Floats
from citygen.facades.panels.schema import Satellite
from citygen.geometry.adjacency import Volumes
from citygen.sources.crs import DEGREES, Projection, true_north

SIGHT = 200.0  # metres within which a building can block a dish
FIRST_SAMPLE, SAMPLE_GROWTH = 16, 8  # buildings that rays are tried against, and the factor from one try to the next
EARTH_IN_ORBITS = 6378.137 / 42164.17  # the equator's radius over the geostationary orbit's


def look_angles(longitude: Floats, latitude: Floats, satellite: float) -> tuple[Floats, Floats]:
    """The azimuth from true north and the elevation of a geostationary satellite, in radians.

    The arguments are in degrees, and `satellite` is its longitude.
    """
    apart, latitude = np.radians(satellite - longitude), np.radians(latitude)
    east, north = np.sin(apart), -np.sin(latitude) * np.cos(apart)
    up = np.cos(latitude) * np.cos(apart) - EARTH_IN_ORBITS
    return np.arctan2(east, north), np.arctan2(up, np.hypot(east, north))


def aims(satellite: Satellite, crs: str, places: Floats) -> Floats:
    """(places, 3) The unit vector to the satellite from `places` (places, 2), in the grid's east, north and up."""
    if satellite.longitude is None:
        angles = np.radians(np.array([[satellite.azimuth], [satellite.elevation]], float))
        azimuth, elevation = angles + np.zeros(len(places))
    else:
        azimuth, elevation = look_angles(*Projection(crs, DEGREES).apply(*places.T), satellite.longitude)
    bearing = azimuth + true_north(crs, *places.T)
    east, north = np.sin(bearing) * np.cos(elevation), np.cos(bearing) * np.cos(elevation)
    return np.stack([east, north, np.sin(elevation)], axis=1)


def can_see(starts: Floats, directions: Floats, volumes: Volumes) -> Bools:
    """Whether each ray, of two arrays (n, 3), passes over every building. A building is as high as its ridge."""
    is_clear, first = directions[:, 2] > 0, 0
    solid = np.flatnonzero(volumes.is_solid)
    solid = solid[np.argsort(volumes.seed[solid])]
    # A ray into a stack of outlines is stopped by one of a small sample, and is not tried against the rest.
    while first < len(solid):
        end, rays = max(FIRST_SAMPLE, SAMPLE_GROWTH * first), np.flatnonzero(is_clear)
        is_clear[rays], first = ~_are_blocked(starts[rays], directions[rays], volumes.take(solid[first:end])), end
    return np.asarray(is_clear)


def _are_blocked(starts: Floats, directions: Floats, volumes: Volumes) -> Bools:
    level = np.maximum(np.hypot(directions[:, 0], directions[:, 1]), 1e-6)
    slope = directions[:, 2] / level
    ends = starts[:, :2] + SIGHT * directions[:, :2] / level[:, None]
    lines = shapely.linestrings(np.stack([starts[:, :2], ends], axis=1))
    shapes = volumes.outlines.to_shapely()
    line, volume = shapely.STRtree(shapes).query(lines, "intersects")
    line, volume = (pairs[starts[line, 2] < volumes.top[volume]] for pairs in (line, volume))
    crossings, pair = shapely.get_parts(shapely.intersection(lines[line], shapes[volume]), return_index=True)
    line, volume, bounds = line[pair], volume[pair], shapely.bounds(crossings)
    near, far = np.sort(np.abs(bounds.reshape(-1, 2, 2) - starts[line, None, :2]), axis=1).transpose(1, 2, 0)
    enters, leaves = (starts[line, 2] + slope[line] * np.hypot(*apart) for apart in (near, far))
    is_blocked = (enters < volumes.top[volume]) & (leaves > volumes.bottom[volume])
    return np.bincount(line[is_blocked], minlength=len(starts)) > 0
