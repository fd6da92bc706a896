"""From a bare mesh to a tile's primitives."""

import numpy as np

from citygen.config.terrain import Terrain
from citygen.landscape.terrain.heightfield import Heightfield
from citygen.landscape.terrain.lattice import Cell
from citygen.storage.nodes import ATTRIBUTES, Primitive


def dressed(
    surface: Heightfield, cell: Cell, settings: Terrain, origin: tuple[float, float], sea_level: float | None
) -> list[Primitive]:
    lattice = surface.lattice
    skin = surface.skin(lattice.window(cell))
    if not len(skin.triangles):
        return []
    x, y = ((axis / lattice.per_cell - at - 0.5) * lattice.cell_length for axis, at in zip(skin[:2], cell, strict=True))
    positions = np.stack([x, skin.heights, -y], axis=1).astype(np.float32)
    normals = np.stack([skin.normals[0], skin.normals[2], -skin.normals[1]], axis=1)
    colours = np.tile(np.array([40, 60, 15, 255], np.uint8), (len(x), 1))
    arrays = positions, normals, positions[:, ::2] / 8, colours, np.zeros(len(x), np.float32)
    used = np.zeros(len(x), bool)
    used[skin.triangles] = True
    return [Primitive(0, dict(zip(ATTRIBUTES, arrays, strict=True)), skin.triangles).only(used)]
