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
from citygen.themes.terrain.surface.noise import NoiseStream, blend, ramp, simplex

BROAD_OCTAVES = 3
MAP_SIDE = 321  # points along the coarse map that erosion runs on
POINTS_PER_WAVE = 6  # a finer octave does not fit the map
FINE = 0.3  # scales the fine octaves, about as normalising the map scales the broad ones
MARGIN = 1.04  # the map's width, as a multiple of the land's
BEND, BEND_LENGTH = 5.0, 55.0  # in points of the map
PLATEAU = 0.86  # the share of the amplitude that a gorge takes
TABLE = 0.8  # the share of the height at which the top terrace lies
LEDGE, CLIFF = 0.68, 0.3  # a terrace's talus takes this share of its width, and this share of its height


class BroadShape(NamedTuple):
    """The settings that decide the coarse map of the land, and the key that it is cached under."""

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
    """Generated land, centred on `origin`."""

    settings: Terrain
    origin: tuple[float, float]

    @property
    def shape(self) -> BroadShape:
        settings = self.settings
        width = max(settings.size, 1 / settings.frequency) * MARGIN  # so that a small plot is part of a hill
        fitting = math.floor(math.log2(MAP_SIDE / POINTS_PER_WAVE / (width * settings.frequency))) + 1
        octaves = max(min(settings.octaves, BROAD_OCTAVES, fitting), 0)
        forms = settings.persistence, settings.ridges, settings.erosion, settings.gorge, settings.coast
        return BroadShape(settings.seed or 0, width, settings.frequency, octaves, *forms)

    def heights(self, x: Floats, y: Floats) -> np.ndarray:
        """The height in metres at each point of the build's CRS."""
        settings, shape, x, y = self.settings, self.shape, x - self.origin[0], y - self.origin[1]
        pixel = shape.width / (MAP_SIDE - 1)
        places = [axis / pixel + MAP_SIDE // 2 for axis in (y, x)]
        if settings.erosion:  # bends the streams, which run along the map's grid
            frequency = 1 / (BEND_LENGTH * pixel)
            for place, stream in zip(places, (NoiseStream.BEND_NORTH, NoiseStream.BEND_EAST), strict=True):
                bend = simplex(shape.seed, stream, x, y, frequency=frequency, octaves=3, persistence=0.4)
                place += BEND * settings.erosion * bend
        share = ndimage.map_coordinates(_broad_map(shape), places, order=2, mode="nearest", prefilter=False)
        smoothing = 0.75 * settings.erosion * (1 - np.clip(share, 0, 1))  # silt fills the low ground
        share += FINE * (1 - smoothing) * _noise(shape, range(shape.octaves, settings.octaves), x, y)
        return settings.amplitude * (_terraced(share, settings.terraces, shape.seed) if settings.terraces else share)


def _noise(shape: BroadShape, octaves: range, x: Floats, y: Floats) -> Floats:
    """The sum of some octaves of noise, each folded into ridges as far as the settings ask."""
    total = np.zeros(x.shape)
    for octave in octaves:
        noise = simplex(shape.seed, NoiseStream.OCTAVES + octave, x, y, frequency=shape.frequency * 2**octave)
        total += blend(noise, 0.7 - 2 * abs(noise), shape.ridges) * shape.persistence**octave
    return total


@lru_cache(maxsize=4)
def _broad_map(shape: BroadShape) -> Floats:
    """(MAP_SIDE, MAP_SIDE) The eroded broad shapes, from 0 to 1, centred on the origin."""
    x, y = np.meshgrid(*[np.linspace(-shape.width / 2, shape.width / 2, MAP_SIDE)] * 2)
    land = _normalised(_noise(shape, range(shape.octaves), x, y))
    if shape.coast:
        land = _normalised(land * land * (1 - shape.coast * ramp(np.sqrt(x * x + y * y) / shape.width, 0.3, 0.5)))
    pixel = shape.width / (MAP_SIDE - 1)
    steepest = pixel * shape.frequency * 2.2 * (0.1 + land)
    if shape.gorge:
        away = _from_river(shape, x, y) / (shape.gorge / 2)
        plateau = PLATEAU + (1 - PLATEAU) * _normalised(land + 4 * _normalised(away))
        land = np.minimum(np.maximum(away - 0.07, 0) * 1.6, plateau)
        steepest = np.full(land.shape, 4.2 * pixel / shape.gorge)
    if not shape.erosion:
        return land
    return _normalised(blend(land, _normalised(eroded(land, steepest, shape.seed)), shape.erosion))


def _from_river(shape: BroadShape, x: Floats, y: Floats) -> Floats:
    """The metres from each point of the map to a river that winds from west to east."""
    wind, frequency = min(shape.gorge / 2, shape.width / 4), 0.55 / shape.gorge
    along = x + wind * 0.5 * simplex(shape.seed, NoiseStream.RIVER_EAST, x, y, frequency=frequency)
    meander = simplex(shape.seed, NoiseStream.RIVER, along, 0 * y, frequency=frequency)
    north = y > wind * (np.sin(along * frequency * 5) * 0.7 + meander)
    pixels = ndimage.distance_transform_edt(north) + ndimage.distance_transform_edt(~north) - 0.5
    return ndimage.gaussian_filter(pixels, 1.0) * shape.width / (MAP_SIDE - 1)


def _normalised(values: Floats) -> Floats:
    """The values, scaled to run from 0 to 1; all 0.5 if they are equal."""
    return (values - values.min()) / np.ptp(values) if np.ptp(values) else np.full(values.shape, 0.5)


def _terraced(share: Floats, count: int, seed: int) -> Floats:
    """Heights from about 0 to 1, stepped into `count` beds of uneven thickness, each a talus under a cliff."""
    tops = np.cumsum(0.5 + uniform(np.arange(count, dtype=np.uint64) + np.uint64(seed), NoiseStream.BEDS))
    edges = np.append(0, tops / tops[-1]) * TABLE
    before, after = (
        np.append(np.column_stack([edges[:-1], blend(edges[:-1], edges[1:], part)]), edges[-1])
        for part in (LEDGE, CLIFF)
    )
    beyond = share - np.clip(share, 0, edges[-1])
    return (np.interp(share, before, after) + beyond * CLIFF / LEDGE) / TABLE
