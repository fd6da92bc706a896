"""The height of generated land: broad shapes, which water erodes, under finer noise."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from citygen.arrays import Floats
from citygen.config.terrain import Terrain
from citygen.hashing import uniform
from citygen.themes.terrain.surface.erosion import eroded
from citygen.themes.terrain.surface.noise import Stream, blend, ramp, simplex

BROAD_OCTAVES = 3
MAP_SIDE = 321
POINTS_PER_WAVE = 6  # a finer octave does not fit the map
FINE = 0.3  # about what spreading the map from 0 to 1 does to its own octaves
MARGIN = 1.04  # of the map beyond the land
BEND, BEND_LENGTH = 5.0, 55.0  # in points of the map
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

    @property
    def shape(self) -> Shape:
        keys = self.settings
        width = max(keys.size, 1 / keys.frequency) * MARGIN  # so that a small plot is part of a hill
        fitting = math.floor(math.log2(MAP_SIDE / POINTS_PER_WAVE / (width * keys.frequency))) + 1
        octaves = max(min(keys.octaves, BROAD_OCTAVES, fitting), 0)
        forms = keys.persistence, keys.ridges, keys.erosion, keys.gorge, keys.coast
        return Shape(keys.seed or 0, width, keys.frequency, octaves, *forms)

    def heights(self, x: Floats, y: Floats) -> np.ndarray:
        keys, shape, x, y = self.settings, self.shape, x - self.origin[0], y - self.origin[1]
        pixel = shape.width / (MAP_SIDE - 1)
        places = [axis / pixel + MAP_SIDE // 2 for axis in (y, x)]
        if keys.erosion:  # bends the streams, which run along the map's grid
            for place, stream in zip(places, (Stream.BEND_NORTH, Stream.BEND_EAST), strict=True):
                bend = simplex(
                    shape.seed, stream, x, y, frequency=1 / (BEND_LENGTH * pixel), octaves=3, persistence=0.4
                )
                place += BEND * keys.erosion * bend
        share = ndimage.map_coordinates(_broad_map(shape), places, order=2, mode="nearest", prefilter=False)
        smoothing = 0.75 * keys.erosion * (1 - np.clip(share, 0, 1))  # silt fills the low ground
        share += FINE * (1 - smoothing) * _noise(shape, range(shape.octaves, keys.octaves), x, y)
        return keys.amplitude * (_terraced(share, keys.terraces, shape.seed) if keys.terraces else share)


def _noise(shape: Shape, octaves: range, x: Floats, y: Floats) -> Floats:
    total = np.zeros(x.shape)
    for octave in octaves:
        noise = simplex(shape.seed, Stream.OCTAVES + octave, x, y, frequency=shape.frequency * 2**octave)
        total += blend(noise, 0.7 - 2 * abs(noise), shape.ridges) * shape.persistence**octave
    return total


@lru_cache(maxsize=4)
def _broad_map(shape: Shape) -> Floats:
    """(MAP_SIDE, MAP_SIDE) from 0 to 1, centred on the origin."""
    x, y = np.meshgrid(*[np.linspace(-shape.width / 2, shape.width / 2, MAP_SIDE)] * 2)
    land = _spread(_noise(shape, range(shape.octaves), x, y))
    if shape.coast:
        land = _spread(land * land * (1 - shape.coast * ramp(np.sqrt(x * x + y * y) / shape.width, 0.3, 0.5)))
    pixel = shape.width / (MAP_SIDE - 1)
    steepest = pixel * shape.frequency * 2.2 * (0.1 + land)
    if shape.gorge:
        away = _from_river(shape, x, y) / (shape.gorge / 2)
        land = np.minimum(np.maximum(away - 0.07, 0) * 1.6, PLATEAU + (1 - PLATEAU) * _spread(land + 4 * _spread(away)))
        steepest = np.full(land.shape, 4.2 * pixel / shape.gorge)
    if not shape.erosion:
        return land
    cut = eroded(land, steepest, shape.seed)
    return _spread(blend(land, _spread(cut), shape.erosion))


def _from_river(shape: Shape, x: Floats, y: Floats) -> Floats:
    """The distance to a river that winds from west to east."""
    wind, frequency = min(shape.gorge / 2, shape.width / 4), 0.55 / shape.gorge
    along = x + wind * 0.5 * simplex(shape.seed, Stream.RIVER_EAST, x, y, frequency=frequency)
    north = y > wind * (
        np.sin(along * frequency * 5) * 0.7 + simplex(shape.seed, Stream.RIVER, along, 0 * y, frequency=frequency)
    )
    pixels = ndimage.distance_transform_edt(north) + ndimage.distance_transform_edt(~north) - 0.5
    return ndimage.gaussian_filter(pixels, 1.0) * shape.width / (MAP_SIDE - 1)


def _spread(values: Floats) -> Floats:
    return (values - values.min()) / np.ptp(values) if np.ptp(values) else np.full(values.shape, 0.5)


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
