"""The height of generated land."""

from dataclasses import dataclass

import numpy as np

from citygen.arrays import Floats
from citygen.config.terrain import Terrain
from citygen.landscape.terrain.noise import simplex


@dataclass(frozen=True)
class Landform:
    settings: Terrain
    origin: tuple[float, float]

    def heights(self, x: Floats, y: Floats) -> np.ndarray:
        s = self.settings
        x, y = x - self.origin[0], y - self.origin[1]
        noise = simplex(s.seed or 0, 0, x, y, frequency=s.frequency, octaves=s.octaves, persistence=s.persistence)
        return (noise + 1) / 2 * s.amplitude
