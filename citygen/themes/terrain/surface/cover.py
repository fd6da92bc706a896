"""What covers the ground at each point, and its colour."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cache

import numpy as np

from citygen.arrays import Singles
from citygen.config.colours import read_colour
from citygen.config.terrain import Terrain
from citygen.materials.builtin.noise import Noise, seeded
from citygen.materials.pictures import to_linear
from citygen.themes.terrain.surface.heightfield import Skin
from citygen.themes.terrain.surface.noise import blend, ramp

MOTTLE_SIDE = 512  # points of the lattice, after which the mottling repeats
SLOPE_BLEND = 0.06  # in the cosine of the slope, each side of a threshold: about 5 degrees at 40
HEIGHT_BLEND = 0.04  # of a threshold's height
DRY_GRASS, LUSH_GRASS = (1.55, 1.2, 1.15), (0.62, 0.8, 0.62)
PALE_BED, DARK_BED = (1.25, 1.42, 1.45), (0.72, 0.6, 0.55)
SHALLOWS = (3.6, 2.8, 1.8)
SHALLOW_DEPTH = 5.0  # metres at which water has half its own colour
DEEP = 20.0  # metres
CAVE_LIGHT = 0.55  # of the colour under a roof, since most viewers let the sky's light in


class Kind(IntEnum):
    """An index into the terrain's materials."""

    SAND = 0
    GRASS = 1
    ROCK = 2
    ICE = 3
    PAVING = 4
    WATER = 5


@dataclass(frozen=True)
class Cover:
    settings: Terrain
    sea_level: float | None
    step: float

    def ground(self, skin: Skin) -> tuple[Singles, Singles]:
        """The share of each kind but water (5, points), and the linear colour (3, points)."""
        patches, flecks, beds = self._mottles(skin)
        shares = self._shares(skin, 0.6 * patches + 0.5 * flecks)
        paving = skin.paving * (shares[Kind.SAND] + shares[Kind.GRASS])
        shares[: Kind.ROCK] *= 1 - skin.paving
        shares = np.vstack([shares, paving])
        lushness = np.clip(0.25 * patches + 0.07 * flecks + 2.5 * skin.hollows, -1, 1)
        bedding = np.clip(beds * (0.55 if self.settings.terraces else 0.12) + 0.1 * flecks, -1, 1)
        grit = 1 + 0.03 * flecks
        tints: tuple = grit, _tint(lushness, DRY_GRASS, LUSH_GRASS), _tint(bedding, PALE_BED, DARK_BED), 1, grit
        colours: np.ndarray = np.add.reduce(
            [self._colour(kind) * tint * share for kind, tint, share in zip(Kind, tints, shares, strict=False)]
        )
        shade = (1 - 0.45 * skin.hollows * shares[Kind.ROCK]) * _lit(skin.daylight)
        if self.sea_level is not None:  # a deep bed has the water's colour, for it shows at the edge of the land
            colours = blend(colours, self._colour(Kind.WATER), ramp(self.sea_level - skin.heights, 0, DEEP))
        return shares, colours * shade

    def water(self, depths: Singles, daylight: np.ndarray | float = 1.0) -> Singles:
        """(3, points) A raster's sea is all one colour, since most rasters do not know its depth."""
        scaled = np.maximum(depths, 0) / SHALLOW_DEPTH
        shallowness = self.settings._is_generated / (1 + scaled * (1 + scaled) / 2)
        return self._colour(Kind.WATER) * _tint(shallowness, SHALLOWS, SHALLOWS) * _lit(daylight) ** 2

    def _shares(self, skin: Skin, wobble: Singles) -> Singles:
        keys, up = self.settings, skin.normals[2]

        def above(height: float, base: float = 0.0) -> np.ndarray:
            width = HEIGHT_BLEND * abs(height) + 0.25
            return ramp(skin.heights - np.float32(base + height) + width * (0.4 * wobble), -width, width)

        def gentler(slope: float) -> np.ndarray:
            limit = np.cos(np.radians(slope)).item()
            width = SLOPE_BLEND * min(slope / 40, 1) + 1e-4
            return ramp(up + width * (0.4 * wobble), limit - width, limit + width)

        is_open = ramp(np.asarray(skin.daylight, np.float32), 0.3, 0.7)
        ice = above(keys.ice_height) * gentler(keys.ice_slope) * is_open
        soil = (1 - ice) * gentler(keys.rock_slope) * (1 - above(keys.rock_height))
        dry = 1 if self.sea_level is None else above(keys.sand_height, self.sea_level)
        grass = soil * dry * is_open
        return np.stack([soil - grass, grass, 1 - ice - soil, ice])

    def _mottles(self, skin: Skin) -> tuple[Singles, Singles, Singles]:
        """Broad patches, small flecks and level beds of rock, each with a deviation of about 1."""
        patches, flecks = _mottle_maps()
        levels = skin.heights / np.float32(self.step)
        columns, rows = skin.columns.astype(np.int64), skin.rows.astype(np.int64)
        broad = patches[rows % MOTTLE_SIDE, columns % MOTTLE_SIDE]
        fine = flecks[(rows + levels.astype(np.int64)) % len(flecks), columns % len(flecks)]
        beds = np.interp(levels * 0.6 + 0.12 * broad, np.arange(len(flecks)), flecks[0], period=len(flecks))
        return broad, fine, beds.astype(np.float32)

    def _colour(self, kind: Kind) -> Singles:
        colour = read_colour(getattr(self.settings, f"{kind.name.lower()}_colour"))
        return to_linear(np.array(colour)).astype(np.float32)[:, None]


def _lit(daylight: np.ndarray | float) -> np.ndarray | float:
    return CAVE_LIGHT + (1 - CAVE_LIGHT) * daylight


def _tint(amount: np.ndarray, at_minus_one: tuple[float, ...], at_one: tuple[float, ...]) -> np.ndarray:
    """(3, points) Factors that are 1 where the amount is 0."""
    low, high = np.array([at_minus_one, at_one], np.float32)[..., None] - 1
    return 1 + np.maximum(-amount, 0) * low + np.maximum(amount, 0) * high


@cache
def _mottle_maps() -> tuple[Singles, Singles]:
    """Of different sizes, so that together they hardly repeat."""
    small = MOTTLE_SIDE * 3 // 4 - 1
    patches = Noise(seeded("patches"), MOTTLE_SIDE, MOTTLE_SIDE).field(140, 10)
    return patches, Noise(seeded("flecks"), small, small).field(12, 2)
