"""Seeded simplex noise, and the curves that shape it.

A point's value must not depend on which other points are asked for with it, so only arithmetic that rounds alike
everywhere is used.
"""

from enum import IntEnum

import numpy as np

from citygen.arrays import Singles
from citygen.hashing import mix

FARTHEST = 1e7  # waves; much further out, the library's whole numbers overflow
SHIFT = 64.0  # simplex noise is 0 at its origin, whatever the seed, so each stream starts up to this far away


class NoiseStream(IntEnum):
    """The uses of noise. Each gets independent values from one seed."""

    BEND_NORTH = 0
    BEND_EAST = 1
    RIVER = 2
    RIVER_EAST = 3
    BEDS = 4
    BULGES = 5
    TUNNELS = 6
    OCTAVES = 16  # and one more for each


def simplex(
    seed: int, stream: int, *axes: np.ndarray, frequency: float, octaves: int = 1, persistence: float = 0.5
) -> Singles:
    """From about -1 to 1, at points in two or three dimensions. Each stream of a seed is independent."""
    from pyfastnoiselite.pyfastnoiselite import FastNoiseLite, FractalType, NoiseType

    own, *shifts = mix(mix(np.full(4, seed, np.uint64), stream) ^ np.arange(4, dtype=np.uint64)).tolist()
    noise = FastNoiseLite(own % 2**30)
    noise.noise_type, noise.fractal_type = NoiseType.NoiseType_OpenSimplex2S, FractalType.FractalType_FBm
    noise.frequency, noise.fractal_octaves, noise.fractal_gain = 1.0, octaves, persistence
    points = np.empty((len(axes), *np.broadcast_shapes(*(axis.shape for axis in axes))), np.float32)
    for index, axis in enumerate(axes):
        points[index] = np.clip(axis * frequency, -FARTHEST, FARTHEST) + shifts[index] / 2**64 * SHIFT
    return np.asarray(noise.gen_from_coords(points.reshape(len(axes), -1))).reshape(points.shape[1:])


def ramp(values: np.ndarray, low: float, high: float) -> np.ndarray:
    """Rises smoothly from 0 at `low` to 1 at `high`."""
    share = np.clip((values - low) / (high - low), 0, 1)
    return share * share * (3 - 2 * share)


def blend(first: np.ndarray, second: np.ndarray, share: np.ndarray | float) -> np.ndarray:
    return first + (second - first) * share
