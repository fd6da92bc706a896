"""Rows of 3D vectors, and parts made of them."""

import numpy as np

from citygen.arrays import Floats, Ints, starts_of
from citygen.geometry.instances import Part

UP = np.array([0.0, 1.0, 0.0])
ASKEW = np.array([0.8, 0.36, 0.48])  # stands in where a direction is undefined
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


def square_to(axes: Floats, towards: Floats) -> Floats:
    """The unit vectors at right angles to `axes` that are nearest to `towards`."""
    rest = towards - axes * dot(axes, towards)
    return unit(np.where(norm(rest) > 1e-6, rest, np.cross(axes, ASKEW)))


def swung(start: Floats, towards: Floats, radians: Floats) -> Floats:
    """`start` turned in the plane that it shares with `towards`, which is square to it."""
    return start * np.cos(radians)[..., None] + towards * np.sin(radians)[..., None]


def grid_triangles(count: int, rows: int, columns: int) -> Ints:
    """For vertices of (count, rows, columns). With rows going up and columns going right, they face the eye."""
    corner = np.arange(count * rows * columns).reshape(count, rows, columns)[:, :-1, :-1].reshape(-1, 1)
    return (corner + np.array([0, 1, columns + 1, 0, columns + 1, columns])).reshape(-1, 3)


def make_part(material: int, positions: Floats, normals: Floats, uvs: Floats, colours: Floats, triangles: Ints) -> Part:
    """`uvs` and `colours`, which are linear from 0 to 1, are spread over the shape of `positions`."""
    shape = positions.shape[:-1]
    colors = np.full((*shape, 4), 255, np.uint8)
    colors[..., :3] = np.round(255 * np.clip(colours, 0, 1))
    return Part(
        material,
        positions.reshape(-1, 3).astype(np.float32),
        normals.reshape(-1, 3).astype(np.float32),
        np.broadcast_to(uvs, (*shape, 2)).reshape(-1, 2).astype(np.float32),
        colors.reshape(-1, 4),
        triangles.astype(np.uint32),
    )


def composite(parts: list[Part]) -> list[Part]:
    """One part for each material."""
    joined = []
    for material in sorted({part.material for part in parts if len(part.triangles)}):
        alike = [part for part in parts if part.material == material]
        firsts = starts_of(np.array([len(part.positions) for part in alike])).astype(np.uint32)
        positions, normals, uvs, colors = map(np.concatenate, zip(*(part[1:5] for part in alike), strict=True))
        triangles = np.concatenate([part.triangles + first for part, first in zip(alike, firsts, strict=False)])
        joined.append(Part(material, positions, normals, uvs, colors, triangles))
    return joined
