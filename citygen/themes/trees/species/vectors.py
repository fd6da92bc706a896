"""Arithmetic on arrays of 3D vectors, and the making and joining of mesh parts."""

import numpy as np

from citygen.arrays import Floats, Ints, starts_of
from citygen.geometry.instances import MeshPart

UP = np.array([0.0, 1.0, 0.0])
OBLIQUE = np.array([0.8, 0.36, 0.48])  # stands in where a direction is undefined
TINY = 1e-9


def dot(first: Floats, second: Floats) -> Floats:
    """(..., 3) -> (..., 1)"""
    product = first * second
    return product[..., :1] + product[..., 1:2] + product[..., 2:]


def norm(vectors: Floats) -> Floats:
    """(..., 3) -> (..., 1)"""
    return np.sqrt(dot(vectors, vectors))


def unit(vectors: Floats) -> Floats:
    lengths = norm(vectors)
    return np.where(lengths > TINY, vectors / np.maximum(lengths, TINY), UP)


def perpendicular(axes: Floats, towards: Floats) -> Floats:
    """The unit vectors at right angles to `axes` that are nearest to `towards`."""
    rest = towards - axes * dot(axes, towards)
    return unit(np.where(norm(rest) > 1e-6, rest, np.cross(axes, OBLIQUE)))


def rotated(start: Floats, towards: Floats, radians: Floats) -> Floats:
    """`start`, turned by `radians` towards `towards`, which is at right angles to it."""
    return start * np.cos(radians)[..., None] + towards * np.sin(radians)[..., None]


def grid_triangles(count: int, rows: int, columns: int) -> Ints:
    """(triangles, 3) For vertices of (count, rows, columns). They face the eye if rows go up and columns go right."""
    corner = np.arange(count * rows * columns).reshape(count, rows, columns)[:, :-1, :-1].reshape(-1, 1)
    return (corner + np.array([0, 1, columns + 1, 0, columns + 1, columns])).reshape(-1, 3)


def make_part(
    material: int, positions: Floats, normals: Floats, uvs: Floats, colours: Floats, triangles: Ints
) -> MeshPart:
    """A mesh part from `positions` (..., 3), to whose shape `uvs` and linear `colours` from 0 to 1 are broadcast."""
    shape = positions.shape[:-1]
    rgba = np.full((*shape, 4), 255, np.uint8)
    rgba[..., :3] = np.round(255 * np.clip(colours, 0, 1))
    vertices = positions, normals, np.broadcast_to(uvs, (*shape, 2))
    flat_positions, flat_normals, flat_uvs = (one.reshape(-1, one.shape[-1]).astype(np.float32) for one in vertices)
    return MeshPart(material, flat_positions, flat_normals, flat_uvs, rgba.reshape(-1, 4), triangles.astype(np.uint32))


def join_by_material(parts: list[MeshPart]) -> list[MeshPart]:
    """The parts, joined into one for each material."""
    joined = []
    for material in sorted({part.material for part in parts if len(part.triangles)}):
        alike = [part for part in parts if part.material == material]
        firsts = starts_of(np.array([len(part.positions) for part in alike])).astype(np.uint32)
        positions, normals, uvs, colors = map(np.concatenate, zip(*(part[1:5] for part in alike), strict=True))
        triangles = np.concatenate([part.triangles + first for part, first in zip(alike, firsts, strict=False)])
        joined.append(MeshPart(material, positions, normals, uvs, colors, triangles))
    return joined
