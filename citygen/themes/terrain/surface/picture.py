"""A quick shaded map of generated land."""

import math

import numpy as np

from citygen.arrays import Bytes
from citygen.materials.pictures import to_srgb
from citygen.themes.terrain.surface.heightfield import Heightfield, skin_of
from citygen.themes.terrain.surface.lattice import Lattice, Window
from citygen.themes.terrain.surface.model import TerrainSurface
from citygen.themes.terrain.surface.volume import Volume

SUN = np.array([-0.6, 0.5, 0.62])  # from the north-west, as on maps
SKYLIGHT = 0.3
VOLUME_SIDE = 110  # each point of a volume costs a whole column of noise
ROOFED = 0.3  # darkens the ground over a cave


def shaded_map(relief: TerrainSurface, side: int) -> Bytes:
    """(rows, columns, 3) in sRGB, with north up and at most about `side` pixels across."""
    half = (min(side, VOLUME_SIDE) if relief.is_volume else side) // 2
    lattice = Lattice(relief.settings.size, 2 * half)
    east, north = (math.floor(axis / lattice.step) for axis in relief.origin)
    window, source = Window(east, north, east, north).grown(half), relief.surface.source
    skin, shade = Heightfield(lattice, source).skin(window), np.ones(1)
    if isinstance(relief.surface, Volume):
        tops, is_hollow = Volume(lattice, relief.surface.source).tops(window.grown(1))
        skin, shade = skin_of(tops, window, lattice.step), np.where(is_hollow[1:-1, 1:-1].ravel(), ROOFED, 1)
    cover = relief.cover
    colours = cover.ground(skin)[1] * (SKYLIGHT + 1.1 * np.maximum(SUN @ skin.normals, 0)) * shade
    if relief.sea_level is not None:
        colours = np.where(skin.heights < relief.sea_level, cover.water(relief.sea_level - skin.heights), colours)
    return to_srgb(colours.T).round().astype(np.uint8).reshape(*window.shape, 3)[::-1]
