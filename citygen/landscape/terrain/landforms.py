"""The height of generated land: broad shapes, which water erodes, under finer noise."""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from citygen.arrays import Floats
from citygen.config.terrain import Terrain
from citygen.hashing import uniform
from citygen.landscape.terrain.erosion import eroded
from citygen.landscape.terrain.noise import Stream, blend, ramp, simplex

BROAD_OCTAVES = 3
MAP_SIDE = 321
FEWEST_HILLS = 1.5  # the map is at least this many wavelengths across, so a small plot is part of a hill
MARGIN = 1.06  # of the map beyond the land
PLATEAU = 0.86  # the share of the amplitude that a gorge takes
TABLE = 0.8  # the share of the height at which the top terrace lies
LEDGE, CLIFF = 0.68, 0.3  # a terrace's talus takes this share of its width, and this share of its height


class Shape(NamedTuple):
    """What decides the broad shapes."""

    seed: int
    width: float
    frequency: float
    octaves: int
    persistence: float
    ridges: float
    erosion: float
    gorge: float
    coast: float


@dataclass(frozen=True)
class Landform:
    settings: Terrain
    origin: tuple[float, float]

    def heights(self, x: Floats, y: Floats) -> np.ndarray:
        keys, x, y = self.settings, x - self.origin[0], y - self.origin[1]
        own: dict = {"seed": keys.seed or 0, "width": max(keys.size, FEWEST_HILLS / keys.frequency) * MARGIN}
        own["octaves"] = min(keys.octaves, BROAD_OCTAVES)
        shape = Shape(**({name: getattr(keys, name, None) for name in Shape._fields} | own))
        pixel = shape.width / (MAP_SIDE - 1)
        places = [axis / pixel + MAP_SIDE // 2 for axis in (y, x)]
        if keys.erosion:  # bends the streams, which run along the map's grid
            for place, stream in zip(places, (Stream.BEND_NORTH, Stream.BEND_EAST), strict=True):
                place += 1.1 * keys.erosion * simplex(shape.seed, stream, x, y, frequency=0.05 / pixel)
        share = ndimage.map_coordinates(_broad_map(shape), places, order=2, mode="nearest", prefilter=False)
        share += self._fine(x, y) * (0.25 + 0.75 * np.clip(share, 0, 1) if keys.erosion else 1)
        return keys.amplitude * (_terraced(share, keys.terraces, shape.seed) if keys.terraces else share)

    def _fine(self, x: Floats, y: Floats) -> Floats:
        keys, total = self.settings, np.zeros(x.shape)
        for octave in range(BROAD_OCTAVES, keys.octaves):
            total += _octave(keys.seed or 0, octave, x, y, keys.frequency, keys.ridges) * keys.persistence**octave
        return total * 0.3


def _octave(seed: int, octave: int, x: Floats, y: Floats, frequency: float, ridges: float) -> np.ndarray:
    noise = simplex(seed, Stream.OCTAVES + octave, x, y, frequency=frequency * 2**octave / 2)
    return blend(noise, 0.7 - 2 * abs(noise), ridges) if ridges else noise


@lru_cache(maxsize=4)
def _broad_map(shape: Shape) -> Floats:
    """(MAP_SIDE, MAP_SIDE) from 0 to 1, centred on the origin."""
    seed, frequency = shape.seed, shape.frequency
    x, y = np.meshgrid(*[np.linspace(-shape.width / 2, shape.width / 2, MAP_SIDE)] * 2)
    layers = (_octave(seed, n, x, y, frequency, shape.ridges) * shape.persistence**n for n in range(shape.octaves))
    land = _spread(sum(layers, np.zeros(x.shape)))
    if shape.coast:
        land = _spread(land * land * (1 - shape.coast * ramp(np.sqrt(x * x + y * y) / shape.width, 0.3, 0.5)))
    pixel = shape.width / (MAP_SIDE - 1)
    steepest = pixel * frequency * 1.1 * (0.1 + land)
    if shape.gorge:
        away = _from_river(shape, x, y) / (shape.gorge / 2)
        land = np.minimum(np.maximum(away - 0.07, 0) * 1.6, PLATEAU + (1 - PLATEAU) * _spread(land + 4 * _spread(away)))
        steepest = np.full(land.shape, 3.6 * pixel / shape.gorge)
    if not shape.erosion:
        return land
    cut = eroded(land, steepest, seed)
    return _spread(blend(land, _spread(cut), shape.erosion))


def _from_river(shape: Shape, x: Floats, y: Floats) -> Floats:
    """The distance to a river that winds from west to east."""
    wind, frequency = shape.gorge * 0.5, 0.55 / shape.gorge
    along = x + wind * 0.5 * simplex(shape.seed, Stream.RIVER_EAST, x, y, frequency=frequency)
    north = y > wind * (
        np.sin(along * frequency * 5) * 0.7 + simplex(shape.seed, Stream.RIVER, along, 0 * y, frequency=frequency)
    )
    pixels = ndimage.distance_transform_edt(north) + ndimage.distance_transform_edt(~north) - 0.5
    return ndimage.gaussian_filter(pixels, 1.0) * shape.width / (MAP_SIDE - 1)


def _spread(values: Floats) -> Floats:
    return (values - values.min()) / (np.ptp(values) or 1)


def _terraced(share: Floats, count: int, seed: int) -> Floats:
    """Beds of uneven thickness, each a talus under a cliff."""
    tops = np.cumsum(0.5 + uniform(np.arange(count, dtype=np.uint64) + np.uint64(seed), Stream.BEDS))
    edges = np.append(0, tops / tops[-1]) * TABLE
    before, after = (
        np.append(np.column_stack([edges[:-1], blend(edges[:-1], edges[1:], part)]), edges[-1])
        for part in (LEDGE, CLIFF)
    )
    beyond = share - np.clip(share, 0, edges[-1])
    return (np.interp(share, before, after) + beyond * CLIFF / LEDGE) / TABLE
