"""Vectors in plan, as arrays of shape (2, n), and measures of outlines."""

import numpy as np

from citygen.arrays import Floats, Ints, first_in_groups, reduce_groups
from citygen.geometry.footprints import Footprints

# Lengths this close count as equal, so that rounding never chooses between the sides of a square.
TIE = 0.001


def at(vectors: Floats, rows: Ints) -> Floats:
    """The vectors (2, n) at these indices."""
    return vectors.take(rows, axis=1)


def dot(a: Floats, b: Floats) -> Floats:
    return a[0] * b[0] + a[1] * b[1]


def cross(a: Floats, b: Floats) -> Floats:
    return a[0] * b[1] - a[1] * b[0]


def norm(vectors: Floats) -> Floats:
    return np.sqrt(dot(vectors, vectors))


def unit(vectors: Floats) -> Floats:
    return vectors / np.maximum(norm(vectors), 1e-12)


def left_of(vectors: Floats) -> Floats:
    """Vectors rotated a quarter turn anticlockwise."""
    return np.array([-vectors[1], vectors[0]])


def mitres(before: Floats, after: Floats) -> Floats:
    """How a corner moves when the edges with these unit normals each move by 1."""
    both = before + after
    return both * (2 / np.maximum(dot(both, both), 1e-24))


def triangle_areas(xy: Floats, triangles: Ints) -> Floats:
    """Positive for anticlockwise triangles."""
    a, b, c = (at(xy, corner) for corner in triangles.T)
    return cross(b - a, c - a) / 2


def points_of(outlines: Footprints) -> Floats:
    """(2, points) A copy of the outlines' x and y."""
    return np.array([outlines.x, outlines.y])


def inward_normals(outlines: Footprints) -> Floats:
    """(2, edges) The unit normal of each edge, pointing into the building."""
    return left_of(np.array(outlines.edges)) / outlines.edge_lengths


def inward_mitres(outlines: Footprints, limit: float = np.inf) -> Floats:
    """(2, points) How each point moves when every edge moves inward by 1. No point moves further than `limit`."""
    normals = inward_normals(outlines)
    moves = mitres(at(normals, outlines.previous_point), normals)
    return moves / np.maximum(norm(moves) / limit, 1)


def per_polygon(ufunc: np.ufunc, outlines: Footprints, values: np.ndarray) -> np.ndarray:
    """Reduce `values` over each polygon. (points,) -> (polygons,)"""
    return reduce_groups(ufunc, values, outlines.polygon_point_starts)


def longest_edges(outlines: Footprints) -> Ints:
    """(polygons,) Each polygon's first edge that is within `TIE` of its longest."""
    longest = per_polygon(np.maximum, outlines, outlines.edge_lengths)[outlines.polygon_of_point]
    return first_in_groups(outlines.edge_lengths > longest - TIE, outlines.polygon_point_starts)
