"""Meshes stems as tubes of bark."""

import numpy as np

from citygen.geometry.instances import MeshPart
from citygen.materials.images import to_linear
from citygen.themes.trees.species.schema import Wood, srgb
from citygen.themes.trees.species.stems import Stems, interpolate
from citygen.themes.trees.species.vectors import OBLIQUE, UP, grid_triangles, make_part, perpendicular, rotated, unit

UNDERGROUND = 0.5  # metres, so that a trunk meets a slope
OPEN_TIP = 0.04  # metres of radius. A wider tip is closed.


def tubes(stems: Stems, settings: Wood, material: int, width: float, sides: int) -> MeshPart:
    """A tube with `sides` faces round each stem. `width` is the metres that the material's image covers."""
    points, radii, along = stems
    axes = unit(np.gradient(points, axis=1))
    if not settings.parent and points[0, 0, 1] <= 0:
        points, radii, axes = (np.concatenate([one[:, :1], one], axis=1) for one in (points, radii, axes))
        points[:, 0, 1] -= UNDERGROUND
        axes[:, :2], along = UP, np.append(0, along)
    side = [perpendicular(axes[:, 0], OBLIQUE)]
    for ring in range(1, len(along)):  # carried along, so that the tube does not twist
        side.append(perpendicular(axes[:, ring], side[-1]))
    across = np.stack(side, axis=1)
    around = np.linspace(0, 1, sides + 1)
    normals = rotated(across[:, :, None], np.cross(axes, across)[:, :, None], 2 * np.pi * (around % 1))
    positions = points[:, :, None] + normals * radii[..., None, None]  # (stems, rings, sides + 1, 3)

    girths = 2 * np.pi * radii.mean(axis=1, keepdims=True)
    wraps = np.maximum(1, np.round(girths / width))
    run = np.cumsum(np.pad(Stems(points, radii, along).steps, ((0, 0), (1, 0))), axis=1)
    up = run / np.maximum(girths / wraps, width / 2)
    uvs = np.stack(np.broadcast_arrays(wraps[..., None] * around, -up[..., None]), axis=-1)
    tints = to_linear(srgb(settings.tint or ["white"]))
    colours = np.stack([interpolate(channel, along) for channel in tints.T], axis=-1)[:, None]
    triangles = grid_triangles(*positions.shape[:3])
    tips = (np.flatnonzero(radii[:, -1] > OPEN_TIP) + 1) * len(along) * (sides + 1) - (sides + 1)
    fan = np.arange(1, sides - 1)[:, None] * [0, 1, 1] + [0, 0, 1]
    caps = (tips[:, None, None] + fan).reshape(-1, 3)
    return make_part(material, positions, normals, uvs, colours, np.concatenate([triangles, caps]))
