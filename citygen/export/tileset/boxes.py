"""Bounding boxes whose up axis is the local vertical."""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from citygen.arrays import Floats
from citygen.export.tileset.globe import RADIUS, Z_UP, Globe, rotations_of

CORNERS = np.array(list(product([False, True], repeat=3)))
SLACK = 0.05  # metres, for rounding and compression
GEOID_SLOPE = 3e-4  # about the steepest on Earth


class OrientedBox(NamedTuple):
    middle: list[float]  # in the build: the place whose axes it has
    corners: list[list[float]]  # (8, 3) in the tileset's frame, in the order of CORNERS

    @property
    def diagonal(self) -> float:
        return float(np.linalg.norm(np.subtract(self.corners[-1], self.corners[0])))

    def to_json(self) -> dict[str, list[float]]:
        corners = np.array(self.corners) @ Z_UP.T
        east, up, south = (corners[[4, 2, 1]] - corners[0]) / 2
        return {"box": np.ravel([corners.mean(axis=0), east, -south, up]).round(3).tolist()}


def corners_of(low: Floats, high: Floats) -> Floats:
    """(..., 3) -> (..., 8, 3)"""
    return np.where(CORNERS, high[..., None, :], low[..., None, :])


def box_round(low: Floats, high: Floats, globe: Globe) -> OrientedBox:
    """The box round some features, from the least and the greatest position of each in the build. Both are (n, 3)."""
    widest = np.linalg.norm(high - low, axis=1).max()
    bulge = widest**2 / (4 * RADIUS) + widest * GEOID_SLOPE  # of a wide thing, between its corners
    points = globe.place(corners_of(low, high).reshape(-1, 3))
    return _fitted(points, (low.min(axis=0) + high.max(axis=0)) / 2, SLACK + bulge, globe)


def joined_boxes(boxes: Sequence[OrientedBox], globe: Globe) -> OrientedBox:
    """The box round some boxes."""
    points = np.concatenate([box.corners for box in boxes])
    return _fitted(points, np.mean([box.middle for box in boxes], axis=0), SLACK, globe)


def _fitted(points: Floats, middle: Floats, margin: float, globe: Globe) -> OrientedBox:
    axes = rotations_of(globe.steps(middle[None]))[0]
    along = points @ axes
    corners = corners_of(along.min(axis=0) - margin, along.max(axis=0) + margin) @ axes.T
    return OrientedBox(middle.tolist(), corners.tolist())
