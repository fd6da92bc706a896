"""Roofs with one profile across the whole footprint, as on the box round it."""

from typing import NamedTuple

import numpy as np

from citygen.arrays import Bools, Floats
from citygen.geometry.footprints import Footprints
from citygen.geometry.roofing.plane import (
    TIE,
    at,
    dot,
    inward_normals,
    left_of,
    longest_edges,
    per_polygon,
    points_of,
    polygon_of_point,
)
from citygen.geometry.roofing.shapes import HALF_HIP, SALTBOX_SHIFT
from citygen.geometry.roofing.sheet import Sheet, fold
from citygen.geometry.triangulation import triangulate

# A notch is a mere jog up to this share of the box's width, or this many metres; a deeper one makes wings.
JOG_SHARE, JOG = 0.2, 1.0
LIGHT_WELL = 0.03  # holes up to this share of the box are not courtyards


class Boxes(NamedTuple):
    """The rectangle round each polygon."""

    down: Floats  # (2, polygons) the way that the main slope falls
    low: Floats  # (2, polygons) the least coordinate along `down`, and along its left
    high: Floats  # (2, polygons)

    @property
    def areas(self) -> Floats:
        return np.asarray((self.high - self.low).prod(axis=0))


def boxes_round(outlines: Footprints, direction: Floats, across: Bools) -> Boxes:
    """Boxes that face `direction`, or else lie along the longest edge and slope towards a longer side."""
    outward = -at(inward_normals(outlines), longest_edges(outlines))
    width, length = np.diff(_boxes(outlines, outward)[1:], axis=0)[0]
    down = np.where((width > length + TIE) != across, left_of(outward), outward)
    return _boxes(outlines, np.where(np.isnan(direction), down, [np.sin(direction), np.cos(direction)]))


def _boxes(outlines: Footprints, down: Floats) -> Boxes:
    coordinates = _coordinates(points_of(outlines), at(down, polygon_of_point(outlines)))
    low, high = ([per_polygon(ufunc, outlines, axis) for axis in coordinates] for ufunc in (np.minimum, np.maximum))
    return Boxes(down, np.array(low), np.array(high))


def _coordinates(points: Floats, down: Floats) -> Floats:
    return np.array([dot(points, down), dot(points, left_of(down))])


def has_courtyard(outlines: Footprints, boxes: Boxes) -> Bools:
    """(polygons,)"""
    return np.asarray(outlines.ring_areas[outlines.polygon_starts[:-1]] - outlines.areas > LIGHT_WELL * boxes.areas)


def is_one_wing(outlines: Footprints, boxes: Boxes) -> Bools:
    """(polygons,) Those with no courtyard and no inward corner deep within their box."""
    polygon = polygon_of_point(outlines)
    coordinates = _coordinates(points_of(outlines), at(boxes.down, polygon))
    depth = np.minimum(coordinates - at(boxes.low, polygon), at(boxes.high, polygon) - coordinates).min(axis=0)
    is_notch = (outlines.turns < 0) & ~outlines.is_hole[outlines.ring_of_point]
    deepest = per_polygon(np.maximum, outlines, depth * is_notch)
    width = (boxes.high - boxes.low).min(axis=0)
    is_shallow = deepest < np.maximum(JOG_SHARE * width, np.minimum(JOG, width / 3)) + TIE
    is_full = (outlines.areas > 0.7 * boxes.areas) | (deepest == 0)
    return np.asarray(is_shallow & is_full & ~has_courtyard(outlines, boxes))


def ridged(outlines: Footprints, boxes: Boxes, shape: str) -> Sheet:
    polygon, points = polygon_of_point(outlines), points_of(outlines)
    width, length = boxes.high - boxes.low
    shift = SALTBOX_SHIFT * (shape == "saltbox")

    def plane(xy: Floats, polygon: np.ndarray, axis: int, sense: int) -> Floats:
        """The distance within the box's high side (sense 1) or low side (-1) along an axis."""
        side = (boxes.high if sense > 0 else boxes.low)[axis]
        return sense * (side[polygon] - _coordinates(xy, at(boxes.down, polygon))[axis])

    triangles, facet = triangulate(outlines)
    rim = np.stack([np.arange(len(polygon)), outlines.next_point], axis=1)
    front = plane(points, polygon, 0, 1) / (1 + shift)
    sheet = Sheet(points, front, polygon, -boxes.down / (1 + shift), triangles, facet, rim, polygon)
    if shape == "skillion":
        return sheet
    sheet = fold(sheet, plane(points, polygon, 0, -1) / (1 - shift), boxes.down / (1 - shift))
    if shape == "half-hipped":
        gable = np.maximum(HALF_HIP * width / 2, width / 2 - length / 4)  # half of the ridge always remains
        for sense, facets in ((1, 2), (-1, 4)):
            heights = gable[sheet.node_polygon] + plane(sheet.xy, sheet.node_polygon, 1, sense)
            sheet = fold(sheet, heights, -sense * left_of(boxes.down).repeat(facets, axis=1))
    return sheet._replace(z=np.maximum(sheet.z, 0))
