"""The points at which a cell's ground takes its height and colour."""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from citygen.arrays import Bools, Floats
from citygen.themes.ground.grading.field import Grading
from citygen.themes.terrain.surface.model import TerrainSurface

RELIEF_SPACING = 10.0  # metres between points, at most, where streets lie on relief
FINE = 5.0  # metres between points round ramps, bridges and tunnels
NEAR_RAMP, NEAR_STRUCTURE = 22.0, 14.0  # metres from their centre lines


class Sampling(NamedTuple):
    """Points that become vertices where no outline is near, and how far apart the vertices of outlines may be."""

    points: Floats  # (n, 2), with all those on the cell's border
    spacing: float
    are_fine: Callable[[Floats], Bools] | None = None  # for places (n, 2), whether the spacing is FINE there


def sample(terrain: TerrainSurface, box: Floats, grading: Grading) -> Sampling:
    """Two cells have the same points on the border between them."""
    step, is_flat = terrain.surface.lattice.step, terrain.surface.source is None
    step /= 1 if is_flat else math.ceil(step / RELIEF_SPACING - 0.1)
    points, spacing = _lattice(box, step), step * (1 if is_flat else 0.5)
    segments = grading.are_raised if is_flat else grading.profiles.level != 0
    if is_flat:  # a tunnel that lies deep leaves it as it is
        segments = segments & ~grading.are_buried
    if step <= FINE or not segments.any():
        return Sampling(points, spacing)
    are_fine = partial(grading.are_near, segments=segments, within=NEAR_RAMP if is_flat else NEAR_STRUCTURE)
    finer = _lattice(box, step / math.ceil(step / FINE - 0.1))
    return Sampling(np.vstack([points, finer[are_fine(finer)]]), spacing, are_fine)


def _lattice(box: Floats, step: float) -> Floats:
    axes = (np.linspace(low, high, round((high - low) / step) + 1) for low, high in (box[::2], box[1::2]))
    return np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, 2)
