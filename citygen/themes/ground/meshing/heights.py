"""Gives the overlay its heights, and closes the steps between neighbouring surfaces."""

import numpy as np

from citygen.arrays import Floats, Ints
from citygen.themes.ground.finishes import Finish
from citygen.themes.ground.layout import RankedSurfaces
from citygen.themes.ground.meshing.mesh import GroundMesh, upright_faces
from citygen.themes.ground.meshing.overlay import NO_TRIANGLE, Triangulation
from citygen.themes.terrain.surface.model import TerrainSurface

FREEBOARD = 0.6  # metres by which the shore stands above the sea, at least


def raise_overlay(
    plan: Triangulation, surfaces: RankedSurfaces, terrain: TerrainSurface
) -> tuple[GroundMesh, GroundMesh]:
    """The cell's ground, and the upright faces at its steps. Each face is owned by the surface at its foot."""
    pairs, triangles = np.unique(plan.triangles * len(surfaces) + plan.owner[:, None], return_inverse=True)
    point, owner = np.divmod(pairs, len(surfaces))
    land, normals = _terrain_at(plan.xy, terrain)
    z = _heights(land, point, surfaces.take(owner))
    normals = np.where(np.isnan(surfaces.level[owner, None]), normals[point], [0, 0, 1])
    is_built = plan.is_inside & np.isfinite(land[plan.triangles]).all(axis=1)
    mesh = GroundMesh(np.column_stack([plan.xy[point], z]), normals, plan.xy[point], owner, triangles)
    _shade_slopes(mesh, np.flatnonzero(surfaces.is_sloped[plan.owner] & is_built))
    return mesh.only(is_built), _steps(mesh, plan, np.flatnonzero(is_built))


def _terrain_at(xy: Floats, terrain: TerrainSurface) -> tuple[Floats, Floats]:
    """Heights, and normals (points, 3) that turn smoothly from one of the terrain's triangles to the next."""
    if terrain.surface.source is None:
        return np.zeros(len(xy)), np.tile([0.0, 0.0, 1.0], (len(xy), 1))
    reach = min(terrain.surface.lattice.step / 2, 20.0)
    offsets = reach * np.array([[0, 0], [1, 0], [-1, 0], [0, 1], [0, -1]])
    here, *around = terrain.heights(*np.moveaxis(xy + offsets[:, None], -1, 0))
    east, west, north, south = np.where(np.isnan(around), here, around)
    normals = np.nan_to_num(np.stack([west - east, south - north, np.full(len(xy), 2 * reach)], axis=1))
    return here, normals / np.linalg.norm(normals, axis=1, keepdims=True)


def _heights(land: Floats, point: Ints, surfaces: RankedSurfaces) -> Floats:
    """The height of each surface at its point."""
    shore = np.full(len(land), -np.inf)
    is_sea = (surfaces.finish == Finish.WATER_SEA) & ~np.isnan(surfaces.level)
    shore[point[is_sea]] = surfaces.level[is_sea] + FREEBOARD
    z = np.where(np.isnan(surfaces.level), np.maximum(land, shore)[point] + surfaces.lift, surfaces.level)
    lowest = np.full(len(land), np.inf)
    np.fmin.at(lowest, point, z)
    return np.where(surfaces.is_sloped, lowest[point], z)


def _shade_slopes(mesh: GroundMesh, sloped: Ints) -> None:
    """Turn the normals of sloped surfaces the way their triangles face."""
    corners = mesh.triangles[sloped]
    a, b, c = (mesh.xyz[one] for one in corners.T)
    mesh.normals[corners] *= 1e-3
    np.add.at(mesh.normals, corners, np.cross(b - a, c - a)[:, None])
    mesh.normals[corners] /= np.linalg.norm(mesh.normals[corners], axis=2, keepdims=True)


def _steps(mesh: GroundMesh, plan: Triangulation, built: Ints) -> GroundMesh:
    """The faces that rise from the edges of these triangles to a higher neighbour."""
    beyond = plan.neighbours[built]
    row, corner = np.nonzero((beyond != NO_TRIANGLE) & (plan.owner[beyond] != plan.owner[built, None]))
    near, far = built[row], beyond[row, corner]
    opposite = (plan.neighbours[far] == near[:, None]).argmax(axis=1)
    ends = mesh.xyz[mesh.triangles[near[:, None], (corner[:, None] + [0, 1]) % 3]]
    behind = mesh.xyz[mesh.triangles[far[:, None], (opposite[:, None] + [1, 0]) % 3], 2]
    rises = (behind > ends[..., 2] + 1e-4).any(axis=1)
    faces = upright_faces(ends[rises, :, :2], ends[rises, :, 2], behind[rises], plan.owner[near[rises]])
    return faces.only(slice(None))
