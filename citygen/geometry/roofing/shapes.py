"""What a roof is asked to be, and the proportions of each shape."""

from typing import NamedTuple

import numpy as np

from citygen.arrays import Bools, Floats, Ints

SHAPES = (
    "flat",
    "gabled",
    "hipped",
    "half-hipped",
    "pyramidal",
    "skillion",
    "saltbox",
    "gambrel",
    "mansard",
    "round",
    "dome",
    "onion",
    "cone",
)


class Pitch(NamedTuple):
    """Every array is (buildings,)."""

    shape: Ints  # into SHAPES
    rise: Floats  # from the wall top to the highest point, or NaN to follow `angle`. Of a flat roof, the parapet's
    angle: Floats  # degrees, of the line from the eaves to the top, or NaN for the shape's own proportions
    most: Floats  # a cap on a rise that is not given
    direction: Floats  # downslope, in radians clockwise from grid north, or NaN to follow the footprint
    across: Bools  # whether the ridge runs across the longer side


def is_any(shape: Ints, *names: str) -> Bools:
    return np.array([name in names for name in SHAPES])[shape]
