"""Making `Faces`. Within this package, their `building` is a polygon."""

import numpy as np

from citygen.arrays import Floats, Ints, starts_of
from citygen.geometry.faces import Faces, Surface
from citygen.geometry.roofing.plane import at, dot, unit

# A triangle thinner than this, in metres, could have no area once its corners are float32 and 2 km from their pivot.
THINNEST = 0.0002
QUAD = np.array([0, 1, 2, 0, 2, 3])


def piece(positions: Floats, normals: Floats, uvs: Floats, polygon: Ints, surface: Surface, triangles: Ints) -> Faces:
    """Faces without slivers, from vertex arrays of shape (3, vertices) and (2, vertices)."""
    a, b, c = (positions.take(corner, axis=1) for corner in triangles.T)
    first, second = b - a, c - a
    first_squared, second_squared, product = (
        u[0] * v[0] + u[1] * v[1] + u[2] * v[2] for u, v in ((first, first), (second, second), (first, second))
    )
    longest_squared = np.maximum(
        np.maximum(first_squared, second_squared), first_squared + second_squared - 2 * product
    )
    is_sound = first_squared * second_squared - product * product > THINNEST**2 * longest_squared
    if not is_sound.all():
        triangles = triangles[is_sound]
    is_used = np.zeros(len(polygon), bool)
    is_used[triangles] = True
    if not is_used.all():
        used, triangles = np.flatnonzero(is_used), starts_of(is_used)[triangles]
        positions, normals, uvs, polygon = at(positions, used), at(normals, used), at(uvs, used), polygon[used]
    return Faces(positions.T, normals.T, uvs.T, polygon, np.full(len(polygon), surface.value), triangles)


def quad_triangles(quads: int) -> Ints:
    """(2 quads, 3) over vertices laid out as (4, quads), anticlockwise."""
    return (np.arange(quads)[:, None] + QUAD * quads).reshape(-1, 3)


def upright(left: Floats, right: Floats, left_top: Floats, right_top: Floats, polygon: Ints) -> Faces:
    """Blank wall from z = 0 up, between points (2, walls) that are left and right as seen from outside."""
    along, zero = unit(right - left), np.zeros(len(polygon))
    xy = np.concatenate([left, right, right, left], axis=1)
    z = np.concatenate([zero, zero, right_top, left_top])
    normals = np.tile([along[1], -along[0], zero], 4)
    start, end = dot(left, along), dot(right, along)
    uvs = np.array([np.concatenate([start, end, end, start]), z])
    return piece(np.vstack([xy, z]), normals, uvs, np.tile(polygon, 4), Surface.WALL, quad_triangles(len(polygon)))


def normalised(vectors: Floats) -> Floats:
    """(3, n)"""
    return vectors / np.sqrt(np.maximum(vectors[0] ** 2 + vectors[1] ** 2 + vectors[2] ** 2, 1e-60))
