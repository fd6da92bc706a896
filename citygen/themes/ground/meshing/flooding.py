"""The terrain's own sea, which lies over low land where no sea is mapped."""

import numpy as np

from citygen.arrays import Floats
from citygen.themes.ground.finishes import Finish
from citygen.themes.ground.layout import Rank, RankedSurfaces
from citygen.themes.ground.meshing.mesh import GroundMesh
from citygen.themes.ground.site import Site
from citygen.themes.terrain.surface.meshing import AWASH
from citygen.themes.terrain.surface.model import TerrainSurface
from citygen.themes.terrain.surface.textures import BRIGHTNESS


def flooded(
    ground: GroundMesh, surfaces: RankedSurfaces, site: Site, terrain: TerrainSurface
) -> tuple[GroundMesh, GroundMesh, Floats]:
    """The ground without the land that would flicker with the sea; the sea; and its colours (vertices, 3).

    The sea covers land and banks, but no mapped water and nothing that is walked or driven on.
    """
    has_mapped_sea = (surfaces.finish == Finish.WATER_SEA).any() or site.water.has_any("natural", ["coastline"]).any()
    if terrain.sea_level is None or has_mapped_sea:
        return ground, ground.only(slice(0)), np.empty((0, 3))
    over_sea, is_land = ground.xyz[ground.triangles, 2] - terrain.sea_level, surfaces.rank < Rank.WATER
    is_land = is_land[ground.triangle_owner]
    is_awash = is_land & (abs(over_sea) <= AWASH).all(axis=1)
    sea = ground.only(is_awash | is_land & (over_sea < -AWASH).any(axis=1))
    depths = (terrain.sea_level - sea.xyz[:, 2]).astype(np.float32)
    colours = (terrain.cover.water(depths).T / BRIGHTNESS).astype(np.float64)
    sea.xyz[:, 2], sea.normals[:], sea.owner[:] = terrain.sea_level, (0, 0, 1), 0
    return ground.only(~is_awash), sea._replace(uvs=sea.xyz[:, :2]), colours
