"""Ground cover: whether each point is sand, grass, rock, ice or paving, and its colour."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cache

import numpy as np

from citygen.arrays import Singles
from citygen.config.colours import read_colour
from citygen.config.terrain import Terrain
from citygen.materials.builtin.noise import Noise, seeded
from citygen.materials.images import to_linear
from citygen.themes.terrain.surface.heightfield import TerrainMesh
from citygen.themes.terrain.surface.noise import blend, ramp

MOTTLE_SIDE = 512  # points of the lattice, after which the mottling repeats
SLOPE_BLEND = 0.06  # in the cosine of the slope, each side of a threshold: about 5 degrees at 40
HEIGHT_BLEND = 0.04  # of a threshold's height
# Factors of red, green and blue.
DRY_GRASS, LUSH_GRASS = (1.55, 1.2, 1.15), (0.62, 0.8, 0.62)
PALE_BED, DARK_BED = (1.25, 1.42, 1.45), (0.72, 0.6, 0.55)
SHALLOWS = (3.6, 2.8, 1.8)
SHALLOW_DEPTH = 5.0  # metres at which water has half its own colour
DEEP = 20.0  # metres at which the bed has the water's colour
CAVE_LIGHT = 0.55  # of the colour under a roof, since most viewers let the sky's light in


class CoverKind(IntEnum):
    """A kind of ground cover, which is also an index into the terrain's materials."""

    SAND = 0
    GRASS = 1
    ROCK = 2
    ICE = 3
    PAVING = 4
    WATER = 5


@dataclass(frozen=True)
class Cover:
    """Works out cover and colour from height, slope and noise."""

    settings: Terrain
    sea_level: float | None
    step: float  # metres between the lattice's points

    def ground(self, mesh: TerrainMesh) -> tuple[Singles, Singles]:
        """The share of each kind but water (5, points), and the linear colour (3, points)."""
        patches, flecks, beds = self._mottles(mesh)
        shares = self._shares(mesh, 0.6 * patches + 0.5 * flecks)
        paving = mesh.paving * (shares[CoverKind.SAND] + shares[CoverKind.GRASS])
        shares[: CoverKind.ROCK] *= 1 - mesh.paving
        shares = np.vstack([shares, paving])
        lushness = np.clip(0.25 * patches + 0.07 * flecks + 2.5 * mesh.hollows, -1, 1)
        bedding = np.clip(beds * (0.55 if self.settings.terraces else 0.12) + 0.1 * flecks, -1, 1)
        grit = 1 + 0.03 * flecks
        tints: tuple = grit, _tint(lushness, DRY_GRASS, LUSH_GRASS), _tint(bedding, PALE_BED, DARK_BED), 1, grit
        layers = [
            self._colour(kind) * tint * share for kind, tint, share in zip(CoverKind, tints, shares, strict=False)
        ]
        colours: np.ndarray = np.add.reduce(layers)
        shade = (1 - 0.45 * mesh.hollows * shares[CoverKind.ROCK]) * _lighting(mesh.daylight)
        if self.sea_level is not None:  # a deep bed has the water's colour, for it shows at the edge of the land
            colours = blend(colours, self._colour(CoverKind.WATER), ramp(self.sea_level - mesh.heights, 0, DEEP))
        return shares, colours * shade

    def water(self, depths: Singles, daylight: np.ndarray | float = 1.0) -> Singles:
        """(3, points) The linear colour of water that is `depths` metres deep.

        Only generated land has pale shallows, since most rasters do not know the sea's depth.
        """
        scaled = np.maximum(depths, 0) / SHALLOW_DEPTH
        shallowness = self.settings._is_generated / (1 + scaled * (1 + scaled) / 2)
        return self._colour(CoverKind.WATER) * _tint(shallowness, SHALLOWS, SHALLOWS) * _lighting(daylight) ** 2

    def _shares(self, mesh: TerrainMesh, wobble: Singles) -> Singles:
        """(4, points) The shares of sand, grass, rock and ice. `wobble` roughens the borders between them."""
        settings, up = self.settings, mesh.normals[2]

        def above(height: float, base: float = 0.0) -> np.ndarray:
            width = HEIGHT_BLEND * abs(height) + 0.25
            return ramp(mesh.heights - np.float32(base + height) + width * (0.4 * wobble), -width, width)

        def gentler(slope: float) -> np.ndarray:
            limit = np.cos(np.radians(slope)).item()
            width = SLOPE_BLEND * min(slope / 40, 1) + 1e-4
            return ramp(up + width * (0.4 * wobble), limit - width, limit + width)

        is_open = ramp(np.asarray(mesh.daylight, np.float32), 0.3, 0.7)
        ice = above(settings.ice_height) * gentler(settings.ice_slope) * is_open
        soil = (1 - ice) * gentler(settings.rock_slope) * (1 - above(settings.rock_height))
        dry = 1 if self.sea_level is None else above(settings.sand_height, self.sea_level)
        grass = soil * dry * is_open
        return np.stack([soil - grass, grass, 1 - ice - soil, ice])

    def _mottles(self, mesh: TerrainMesh) -> tuple[Singles, Singles, Singles]:
        """Broad patches, small flecks and level beds of rock, each with a deviation of about 1."""
        patches, flecks = _mottle_maps()
        levels = mesh.heights / np.float32(self.step)
        columns, rows = mesh.columns.astype(np.int64), mesh.rows.astype(np.int64)
        broad = patches[rows % MOTTLE_SIDE, columns % MOTTLE_SIDE]
        fine = flecks[(rows + levels.astype(np.int64)) % len(flecks), columns % len(flecks)]
        beds = np.interp(levels * 0.6 + 0.12 * broad, np.arange(len(flecks)), flecks[0], period=len(flecks))
        return broad, fine, beds.astype(np.float32)

    def _colour(self, kind: CoverKind) -> Singles:
        colour = read_colour(getattr(self.settings, f"{kind.name.lower()}_colour"))
        return to_linear(np.array(colour)).astype(np.float32)[:, None]


def _lighting(daylight: np.ndarray | float) -> np.ndarray | float:
    return CAVE_LIGHT + (1 - CAVE_LIGHT) * daylight


def _tint(amount: np.ndarray, at_minus_one: tuple[float, ...], at_one: tuple[float, ...]) -> np.ndarray:
    """(3, points) Factors that are 1 where the amount is 0."""
    low, high = np.array([at_minus_one, at_one], np.float32)[..., None] - 1
    return 1 + np.maximum(-amount, 0) * low + np.maximum(amount, 0) * high


@cache
def _mottle_maps() -> tuple[Singles, Singles]:
    """Two squares of noise that repeat. Their sizes differ, so that together they hardly do."""
    small = MOTTLE_SIDE * 3 // 4 - 1
    patches = Noise(seeded("patches"), MOTTLE_SIDE, MOTTLE_SIDE).field(140, 10)
    return patches, Noise(seeded("flecks"), small, small).field(12, 2)
