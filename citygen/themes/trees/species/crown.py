"""Normals and shade that make scattered leaves look like one volume."""

import numpy as np

from citygen.arrays import Floats
from citygen.themes.trees.species.vectors import OBLIQUE, UP, dot, unit

CELLS = 20  # along each axis of the grid of leaf density
MARGIN = 3  # cells
BLUR = 0.9  # cells
CLUMPS, SKY = 0.7, 0.6  # how far a normal leans out of its own clump, and upwards, against 1 out of the crown
STEEPEST = 0.4  # a normal's y. A card's back has the opposite normal, which would be black if it looked at the ground.
DEPTH = 0.3  # the share of the crown's thickest place that lets 1/e of the light through


class Crown:
    """One component's leaves as a grid of density, from the `middles` (leaves, 3) of the leaves."""

    def __init__(self, middles: Floats, leaf_size: float) -> None:
        from scipy.ndimage import gaussian_filter

        low, high = middles.min(axis=0) - leaf_size / 2, middles.max(axis=0) + leaf_size / 2
        self.centre, self.reach = (low + high) / 2, (high - low) / 2
        self.cell = (high - low) / (CELLS - 2 * MARGIN)
        cells = np.ravel_multi_index(tuple(np.round(self._in_cells(middles)).astype(np.intp)), (CELLS,) * 3)
        counts = np.bincount(cells, minlength=CELLS**3).reshape((CELLS,) * 3)
        self.density = gaussian_filter(counts.astype(float), BLUR, mode="constant")

    def _in_cells(self, points: Floats) -> Floats:
        return ((points - self.centre) / self.cell + (CELLS - 1) / 2).T

    def _sample(self, grid: Floats, points: Floats) -> Floats:
        from scipy.ndimage import map_coordinates

        return map_coordinates(grid, self._in_cells(points), order=1, mode="nearest")

    def outwards(self, points: Floats) -> Floats:
        """(points, 3) The normals of the ellipsoid that fits the crown."""
        return unit((points - self.centre) / self.reach**2)

    def facing(self, points: Floats, lifts: Floats) -> Floats:
        """(points, 3) The direction that a card at each point should face.

        Seen from behind, a card's normals point inwards and it is dark, so all face outwards. A card with a lift of 0
        stands upright, to be seen from the street, and one with 1 leans back, to be seen from the air.
        """
        outwards = self.outwards(points)
        level = unit(outwards * [1, 0, 1] + 1e-3 * OBLIQUE)
        return unit(level + UP * (lifts**2 * (0.6 + 2 * outwards[:, 1]) - 0.15)[:, None])

    def normals(self, points: Floats) -> Floats:
        """(points, 3) Shading normals that point out of the crown and of each clump in it. None is longer than 1."""
        slopes = np.stack([self._sample(grid, points) for grid in np.gradient(self.density)], axis=-1)
        slopes /= np.sqrt(dot(slopes, slopes).mean()) + 1e-9
        normals = unit(self.outwards(points) - CLUMPS * slopes + SKY * UP)
        normals[:, 1] = STEEPEST * np.tanh(normals[:, 1] / STEEPEST)
        return normals

    def light(self, points: Floats) -> Floats:
        """(points,) From 0 in the depths to 1 in the open: what comes from above and from the two clearest sides."""
        before = [np.cumsum(self.density, axis) - self.density / 2 for axis in range(3)]
        after = [self.density.sum(axis, keepdims=True) - one for axis, one in enumerate(before)]
        above, *sides = (np.exp(-one / (DEPTH * one.max())) for one in (after[1], *before[::2], *after[::2]))
        light = 0.45 * above + 0.55 * (np.maximum(sides[0], sides[2]) + np.maximum(sides[1], sides[3])) / 2
        return self._sample(light, points)
