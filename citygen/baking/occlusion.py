"""Ambient occlusion: how much of the sky each texel of a chart sees, past the roofs of its tile."""

import numpy as np

from citygen.arrays import Floats, Ints, Singles, expand
from citygen.baking.charts import FaceCharts
from citygen.baking.raster import Fragments

CELL, MAX_CELLS = 1.0, 2048  # of the map of heights: metres, and along a side
BEARINGS = 8
DISTANCES = (2.0, 4.0, 8.0, 15.0, 28.0)  # metres
DARKEST = 0.35  # what walls return of the light that they hide
LOW = -1e6


class RoofHeights:
    """A tile's roofs as a grid of heights."""

    def __init__(self, roofs: Singles, charts: FaceCharts) -> None:
        """`roofs` is (triangles, 3, 3)."""
        plan = np.concatenate([roofs[..., ::2].reshape(-1, 2), charts.origin[:, ::2]])
        low, span = plan.min(axis=0), np.ptp(plan, axis=0)
        self.cell = max(CELL, float(span.max()) / MAX_CELLS)
        self.corner, self.size = low - self.cell, (span / self.cell).astype(np.int64) + 3
        fragments = Fragments((roofs[..., ::2] - self.corner) / self.cell, np.tile(self.size, (len(roofs), 1)))
        self.heights = np.full(self.size.prod(), LOW, np.float32)
        roof_heights = fragments.interpolate(roofs[..., 1])
        np.maximum.at(self.heights, fragments.texels(np.zeros(len(roofs), np.int64)), roof_heights)

    def at(self, x: Floats, z: Floats) -> Singles:
        column, row = (
            ((axis - first) / self.cell).astype(np.int64).clip(0, count - 1)
            for axis, first, count in zip((x, z), self.corner, self.size, strict=True)
        )
        return self.heights.take(row * self.size[0] + column)


def ambient_light(charts: FaceCharts, sizes: Ints, roofs: Singles) -> Floats:
    """(texels,) The sky's light, from DARKEST to 1, on patches of `sizes` (charts, 2). `roofs` is (triangles, 3, 3)."""
    chart, step = expand(np.zeros(len(sizes), np.int64), sizes.prod(axis=1))
    row, column = np.divmod(step, sizes[chart, 0])
    across, down = ((np.stack([column, row], axis=1) + 0.5) * (charts.size / sizes)[chart]).T[..., None]
    heights, normal = RoofHeights(roofs, charts), charts.normal[chart]
    points = charts.origin[chart] + charts.right[chart] * across + charts.down[chart] * down
    x, y, z = (points + normal * heights.cell).T
    is_roof = normal[:, 1] > 0
    y = np.where(is_roof, np.maximum(y, heights.at(x, z)), y)

    hidden, weights = np.zeros((2, len(x)))
    for bearing in (np.arange(BEARINGS) + 0.5) * 2 * np.pi / BEARINGS:
        dx, dz = np.cos(bearing), np.sin(bearing)
        weight = np.where(is_roof, 1, (normal[:, 0] * dx + normal[:, 2] * dz).clip(0))
        rises = ((heights.at(x + dx * metres, z + dz * metres) - y) / metres for metres in DISTANCES)
        slope = np.max([0 * y, *rises], axis=0)
        hidden += weight * slope * slope / (1 + slope * slope)
        weights += weight
    return 1 - (1 - DARKEST) * hidden / weights.clip(1e-9)
