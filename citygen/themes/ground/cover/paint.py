"""Painted lines. Points and directions are complex numbers, east + north * 1j, so that a product turns them."""

from typing import NamedTuple

import numpy as np
import shapely
from numpy.typing import ArrayLike, NDArray

from citygen.arrays import Floats, Ints, Shapes
from citygen.themes.ground.cover.areas import NEXT, Areas
from citygen.themes.ground.layout import Decals

Points = NDArray[np.complex128]


class Segments(NamedTuple):
    """Straight lines. Every array is (segments,)."""

    owner: Ints
    start: Points
    end: Points


class Rectangles(NamedTuple):
    """The smallest rectangle around each of some polygons. Every array is (polygons,)."""

    centre: Points
    along: Points  # the direction of its length
    length: Floats
    width: Floats


def as_points(coordinates: Floats) -> Points:
    return coordinates[..., 0] + 1j * coordinates[..., 1]


def as_coordinates(points: Points) -> Floats:
    return np.stack([points.real, points.imag], axis=-1)


def segments_of(lines: Shapes) -> Segments:
    """The segments of lines or rings, but for those with no length."""
    coordinates, owner = shapely.get_coordinates(lines, return_index=True)
    points = as_points(coordinates)
    first = np.flatnonzero((owner[1:] == owner[:-1]) & (abs(np.diff(points)) > 1e-6))
    return Segments(owner[first], points[first], points[first + 1])


def outlines_of(shapes: Shapes) -> Segments:
    """The segments of the outer rings of polygons or multipolygons."""
    parts, owner = shapely.get_parts(shapes, return_index=True)
    part, start, end = segments_of(shapely.get_exterior_ring(parts))
    return Segments(owner[part], start, end)


def frames_of(polygons: Shapes) -> Rectangles:
    corners = as_points(shapely.get_coordinates(shapely.oriented_envelope(polygons))).reshape(-1, 5)
    first, second = corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 1]
    long = np.where(abs(first) >= abs(second), first, second)
    return Rectangles(corners[:, :4].mean(axis=1), long / abs(long), abs(long), np.minimum(abs(first), abs(second)))


def strokes(start: Points, end: Points, width: ArrayLike) -> Floats:
    """(lines, 4, 2) The corners of lines of a width."""
    side = 0.5j * np.multiply(width, np.exp(1j * np.angle(end - start)))
    return as_coordinates(np.stack([start - side, end - side, end + side, start + side], axis=-1)).reshape(-1, 4, 2)


def painted(areas: Areas, lines: Segments, width: ArrayLike) -> Decals:
    """White lines, each of which shows only where its own area does."""
    rank, feature = areas.surfaces.rank[lines.owner], areas.surfaces.feature[lines.owner]
    return Decals(strokes(lines.start, lines.end, width), feature, lowest=rank, highest=rank + NEXT)
