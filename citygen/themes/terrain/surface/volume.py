"""Ground as the place where a density is 0, so that it can overhang and be hollow.

The density is the depth below the land's own height, which a noise in three dimensions bulges and hollows.
"""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy import ndimage

from citygen.arrays import Bools, Floats, Ints, Singles, equal_pairs, run_starts
from citygen.sources.elevation.reader import OUTSIDE
from citygen.themes.terrain.surface.heightfield import Facets, Heightfield, TerrainMesh
from citygen.themes.terrain.surface.landforms import Landform
from citygen.themes.terrain.surface.lattice import Lattice, Window
from citygen.themes.terrain.surface.noise import NoiseStream, ramp, simplex

HALO = 5  # points beyond a tile that shape its normals and its daylight
BLOCK = 32  # squares along the side of what is meshed to find a height
FLATTENING = 1.7  # caves are this much wider than they are high
SLIVER = 0.01  # of a step: no density is nearer to 0, so that no triangle lacks an area
ON_EDGE = 1e-4  # of a triangle


@dataclass(frozen=True)
class DensityVolume:
    """Generated land with overhangs and caves, meshed by marching cubes."""

    lattice: Lattice
    source: Landform

    @property
    def layers(self) -> range:
        """The levels of the lattice from the bedrock to about the highest ground."""
        settings, step = self.source.settings, self.lattice.step
        low, high = -0.1 * settings.amplitude - settings.overhang, settings.amplitude + settings.overhang
        return range(math.floor(low / step) - 2, math.ceil(high / step))

    def meshes(self, window: Window) -> tuple[TerrainMesh, TerrainMesh]:
        """The meshes of the ground and of the seabed. The water is as deep as the nearest rock is far."""
        density = self._grid(window.grown(HALO))
        places, triangles = _marching_cubes(density[HALO:-HALO, HALO:-HALO])

        def at_vertices(field: np.ndarray) -> Singles:
            return ndimage.map_coordinates(field, places.T + np.array([[HALO], [HALO], [0]]), np.float32, 1, "nearest")

        north, east, up = (-at_vertices(np.gradient(density, axis=axis)) for axis in range(3))
        up += np.float32(1e-6)  # there is a direction even where the slopes cancel
        normals = np.stack([east, north, up]) / np.sqrt(east * east + north * north + up * up)
        is_air = density < 0
        is_roofed = is_air & np.logical_or.accumulate(~is_air[..., ::-1], axis=2)[..., ::-1]
        air, roofed = _count_nearby(is_air), _count_nearby(is_roofed)
        daylight = 1 - roofed / np.maximum(air, 1, dtype=np.float32)
        hollows = np.clip(0.5 - at_vertices(air) / (2 * HALO - 1) ** 3, -1, 1)
        ground = TerrainMesh(*self._on_lattice(places, window), normals, triangles, hollows, at_vertices(daylight))

        bed = Heightfield(self.lattice, self.source).mesh(window)
        level = np.array([self.source.settings.sea_level or 0.0])
        depths = self._density(window, bed.heights.reshape(window.shape), level).ravel()
        layer = np.clip(round(level[0] / self.lattice.step) - self.layers.start, 0, density.shape[2] - 1)
        over_water = daylight[HALO:-HALO, HALO:-HALO, layer].ravel()
        return ground, bed._replace(heights=(level + depths).astype(np.float32), daylight=over_water)

    def facets(self, x: Floats, y: Floats) -> Facets:
        """The topmost triangle over each point."""
        found, u, v = np.full((3, len(x)), OUTSIDE), x / self.lattice.step, y / self.lattice.step
        columns, rows = np.floor(u).astype(np.int64), np.floor(v).astype(np.int64)
        blocks = (columns // BLOCK << 32) + rows // BLOCK
        order = np.argsort(blocks)
        for members in (order[start:end] for start, end in pairwise(run_starts(blocks[order]))):
            west, south = (int(axis[members[0]]) // BLOCK * BLOCK for axis in (columns, rows))
            if not (window := Window(west, south, west + BLOCK, south + BLOCK).within(self.lattice.land)).is_empty:
                members = members[window.holds(u[members], v[members])]
                places, triangles = _marching_cubes(self._grid(window))
                corners = (np.array(self._on_lattice(places, window)) - [[west], [south], [0]])[:, triangles.T]
                hit, tops = _topmost(corners, u[members] - west, v[members] - south)
                found[:, members[hit]] = tops / np.array([[1], [self.lattice.step], [self.lattice.step]])
        return Facets(*found)

    def tops(self, window: Window) -> tuple[Singles, Bools]:
        """(rows, columns) The topmost height at each point of the window, and whether a cave lies below it."""
        density = self._grid(window)
        layers = density.shape[2] - 1 - (density[..., ::-1] > 0).argmax(axis=2)[..., None]
        rock, air = (np.take_along_axis(density, layers + n, 2) for n in (0, 1))
        heights = (layers + self.layers.start + rock / (rock - air)) * self.lattice.step
        return heights[..., 0].astype(np.float32), (density > 0).sum(axis=2) <= layers[..., 0]

    def _on_lattice(self, places: Floats, window: Window) -> tuple[Floats, Floats, Singles]:
        """Places in a window's grid (points, 3), as the lattice's columns and rows, and heights in metres."""
        heights = (places[:, 2] + self.layers.start) * self.lattice.step
        return places[:, 1] + window.west, places[:, 0] + window.south, heights.astype(np.float32)

    def _grid(self, window: Window) -> Singles:
        """(rows, columns, layers) The density. All windows start at one layer, so that their borders round alike."""
        step, tops = self.lattice.step, Heightfield(self.lattice, self.source).at(*window.points())
        bottom, reach = self.layers.start, max(tops.max(), 0) + self.source.settings.overhang
        density = self._density(window, tops, np.arange(bottom, math.ceil(reach / step) + HALO + 2) * step)
        density[..., 0] = np.maximum(density[..., 0], step)
        if self.lattice.land:  # walls close the land's sides
            density[~self.lattice.land.grown(-1).holds(*window.points())] = -step
        density[abs(density) < SLIVER * step] = SLIVER * step
        return density

    def _density(self, window: Window, tops: Singles, heights: Floats) -> Singles:
        """(rows, columns, heights) About the metres to the nearest air; negative in the air."""
        settings, step = self.source.settings, self.lattice.step
        density = tops[..., None] - heights.astype(np.float32)
        near = rows, columns, layers = np.nonzero(density > -settings.overhang - 2 * step)
        x = (columns + window.west) * step - self.source.origin[0]
        y, z = (rows + window.south) * step - self.source.origin[1], heights[layers]
        seed, frequency = settings.seed or 0, settings.cave_frequency
        up = z * FLATTENING
        bulges = simplex(seed, NoiseStream.BULGES, x, y, up, frequency=frequency, octaves=4, persistence=0.45)
        rock = density[near] + settings.overhang * bulges * (0.25 + 0.75 * ramp(z, 0, settings.amplitude / 2 + step))
        if settings.caves:
            tunnels = simplex(seed, NoiseStream.TUNNELS, x, y, up / 2, frequency=frequency)
            floor = max(settings.sea_level or 0, 0)
            narrowing = np.square((z - floor) / max(settings.amplitude - floor, step) * 3.2 - 0.85)
            walls = (np.square(tunnels) * 2.5 + 0.2 * bulges + 0.5 * narrowing - settings.caves) / frequency / 5
            rock = np.minimum(rock, walls) - np.square(np.maximum(2 * step - abs(rock - walls), 0)) / (8 * step)
        density[near] = rock
        return density


def _marching_cubes(density: Singles) -> tuple[Floats, np.ndarray]:
    """Places in the grid (points, 3), and triangles that are anticlockwise from the air."""
    from skimage.measure import marching_cubes

    if density.max() < 0:
        return np.empty((0, 3)), np.empty((0, 3), np.uint32)
    places, triangles, _, _ = marching_cubes(np.ascontiguousarray(density), 0.0)
    return places.astype(np.float64), triangles.astype(np.uint32)


def _count_nearby(flags: np.ndarray) -> np.ndarray:
    """How many flags are set in the cube that reaches HALO - 1 points from each point."""
    counts = flags.astype(np.int16)
    for axis in range(3):
        counts = ndimage.correlate1d(counts, np.ones(2 * HALO - 1), axis, mode="nearest")
    return counts


def _topmost(corners: Floats, u: Floats, v: Floats) -> tuple[Ints, Floats]:
    """The points that lie under a triangle, and the height and slopes (3, points) of the highest such triangle.

    `corners` is (3 axes, 3 corners, triangles). Places and slopes are by the lattice's square, not the metre.
    """
    first, (ax, ay, az), (bx, by, bz) = corners[:, 0], *(corners[:, n] - corners[:, 0] for n in (1, 2))
    area = ax * by - ay * bx
    upward = np.flatnonzero(area > 0)
    columns, rows = np.floor(corners[:2, :, upward].mean(axis=1))  # a triangle lies within one square
    order = np.argsort(squares := columns * 2 * BLOCK + rows)
    point, found = equal_pairs(squares[order], np.floor(u) * 2 * BLOCK + np.floor(v))
    one = upward[order[found]]
    du, dv = u[point] - first[0, one], v[point] - first[1, one]
    a, b = (du * by[one] - dv * bx[one]) / area[one], (dv * ax[one] - du * ay[one]) / area[one]
    heights = first[2, one] + a * az[one] + b * bz[one]
    inside = np.flatnonzero((a > -ON_EDGE) & (b > -ON_EDGE) & (a + b < 1 + ON_EDGE))
    inside = inside[np.lexsort((-heights[inside], point[inside]))]
    top = inside[run_starts(point[inside])[:-1]]
    east, north = np.array([az * by - bz * ay, bz * ax - az * bx])[:, one[top]] / area[one[top]]
    return point[top], np.array([heights[top], east, north])
