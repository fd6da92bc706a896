"""Helpers that make `Faces`. Within this package, `Faces.building` holds a polygon's index."""

import numpy as np

from citygen.arrays import Floats, Ints, compacted
from citygen.geometry.faces import Faces, FaceType
from citygen.geometry.quads import QUAD
from citygen.geometry.roofing.plane import at, dot, unit

# A triangle thinner than this, in metres, could have no area once its corners are float32 and 2 km from their pivot.
THINNEST = 0.0002


def make_faces(
    positions: Floats, normals: Floats, uvs: Floats, polygon: Ints, surface: FaceType | Ints, triangles: Ints
) -> Faces:
    """Faces without slivers, from vertex arrays of shape (3, vertices) and (2, vertices)."""
    a, b, c = (positions.take(corner, axis=1) for corner in triangles.T)
    first, second = b - a, c - a
    first_squared, second_squared, product = (
        u[0] * v[0] + u[1] * v[1] + u[2] * v[2] for u, v in ((first, first), (second, second), (first, second))
    )
    third_squared = first_squared + second_squared - 2 * product
    longest_squared = np.maximum(np.maximum(first_squared, second_squared), third_squared)
    is_valid = first_squared * second_squared - product * product > THINNEST**2 * longest_squared
    if not is_valid.all():
        triangles = triangles[is_valid]
    used, triangles = compacted(triangles, len(polygon))
    surfaces = np.full(len(polygon), surface, np.int64)[used]
    if len(used) < len(polygon):
        positions, normals, uvs, polygon = at(positions, used), at(normals, used), at(uvs, used), polygon[used]
    return Faces(positions.T, normals.T, uvs.T, polygon, surfaces, triangles)


def quad_triangles(quads: int) -> Ints:
    """(2 quads, 3) over vertices laid out as (4, quads), anticlockwise."""
    return (np.arange(quads)[:, None] + QUAD * quads).reshape(-1, 3)


def wall_faces(left: Floats, right: Floats, left_top: Floats, right_top: Floats, polygon: Ints) -> Faces:
    """Blank wall from z = 0 up, between points (2, walls) that are left and right as seen from outside."""
    along, zero = unit(right - left), np.zeros(len(polygon))
    xy = np.concatenate([left, right, right, left], axis=1)
    z = np.concatenate([zero, zero, right_top, left_top])
    normals = np.tile([along[1], -along[0], zero], 4)
    start, end = dot(left, along), dot(right, along)
    uvs = np.array([np.concatenate([start, end, end, start]), z])
    triangles = quad_triangles(len(polygon))
    return make_faces(np.vstack([xy, z]), normals, uvs, np.tile(polygon, 4), FaceType.WALL, triangles)


def normalised(vectors: Floats) -> Floats:
    """Vectors (3, n) scaled to length 1. A zero vector stays zero."""
    return vectors / np.sqrt(np.maximum(vectors[0] ** 2 + vectors[1] ** 2 + vectors[2] ** 2, 1e-60))
