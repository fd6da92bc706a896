"""A quick shaded map of generated land."""

import math

import numpy as np

from citygen.arrays import Bytes
from citygen.materials.images import to_srgb
from citygen.themes.terrain.surface.heightfield import Heightfield, mesh_of_grid
from citygen.themes.terrain.surface.lattice import Lattice, Window
from citygen.themes.terrain.surface.model import TerrainSurface
from citygen.themes.terrain.surface.volume import DensityVolume

SUN = np.array([-0.6, 0.5, 0.62])  # from the north-west, as on maps
SKYLIGHT = 0.3
VOLUME_SIDE = 110  # each point of a volume costs a whole column of noise
ROOFED = 0.3  # darkens the ground over a cave


def shaded_map(terrain: TerrainSurface, side: int) -> Bytes:
    """(rows, columns, 3) in sRGB, with north up and at most about `side` pixels across."""
    half = (min(side, VOLUME_SIDE) if terrain.is_volume else side) // 2
    lattice = Lattice(terrain.settings.size, 2 * half)
    east, north = (math.floor(axis / lattice.step) for axis in terrain.origin)
    window, source = Window(east, north, east, north).grown(half), terrain.surface.source
    mesh, shade = Heightfield(lattice, source).mesh(window), np.ones(1)
    if isinstance(terrain.surface, DensityVolume):
        tops, is_hollow = DensityVolume(lattice, terrain.surface.source).tops(window.grown(1))
        mesh, shade = mesh_of_grid(tops, window, lattice.step), np.where(is_hollow[1:-1, 1:-1].ravel(), ROOFED, 1)
    cover = terrain.cover
    colours = cover.ground(mesh)[1] * (SKYLIGHT + 1.1 * np.maximum(SUN @ mesh.normals, 0)) * shade
    if terrain.sea_level is not None:
        colours = np.where(mesh.heights < terrain.sea_level, cover.water(terrain.sea_level - mesh.heights), colours)
    return to_srgb(colours.T).round().astype(np.uint8).reshape(*window.shape, 3)[::-1]
