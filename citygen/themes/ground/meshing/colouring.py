"""The finish and the colour of each part of the ground."""

import numpy as np

from citygen.arrays import Floats, Ints
from citygen.themes.ground.layout import NATURAL, Surfaces
from citygen.themes.ground.meshing.mesh import GroundMesh
from citygen.themes.ground.site import Site
from citygen.themes.terrain.surface.heightfield import TerrainMesh
from citygen.themes.terrain.surface.model import TerrainSurface
from citygen.themes.terrain.surface.textures import BRIGHTNESS


def colour_ground(mesh: GroundMesh, surfaces: Surfaces, site: Site, terrain: TerrainSurface) -> tuple[Ints, Floats]:
    """The finish of each triangle, and the linear colour of each vertex (vertices, 3)."""
    columns, rows = mesh.xyz[:, :2].T / terrain.surface.lattice.step
    heights, normals = mesh.xyz[:, 2].astype(np.float32), mesh.normals.T.astype(np.float32)
    shares, colours = terrain.cover.ground(TerrainMesh(columns, rows, heights, normals, mesh.triangles, 0 * heights))
    first, second, third = shares.argmax(axis=0)[mesh.triangles.T]
    finish = surfaces.finish[mesh.triangle_owner]
    is_natural = surfaces.finish[mesh.owner, None] == NATURAL
    return (
        np.where(finish == NATURAL, np.where(second == third, second, first), finish),
        np.where(is_natural, colours.T / BRIGHTNESS, surfaces.tint[mesh.owner]),
    )
