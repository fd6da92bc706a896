"""An elevation model: heights at points, levels under footprints, and digests of regions."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

import numpy as np
import xxhash

from citygen.arrays import Bools, Floats, expand, stacked, starts_of
from citygen.sources.elevation.grids import RasterGrid
from citygen.sources.elevation.peaks import batches, inner_peaks
from citygen.sources.elevation.reader import BLOCK, OUTSIDE, WindowReader
from citygen.sources.elevation.sampling import HeightProfile, OutlineSegments, heights_at, profile_along

if TYPE_CHECKING:
    from citygen.geometry.footprints import Footprints

LONGEST_SEGMENT = 50.0  # metres; another CRS bends it by about 0.1 mm
OUTLINE_PIXELS_AT_ONCE = 100_000  # bounds the memory of a call
BOX_STEPS = 16  # points along each side of a box that is projected
BOX_BULGE = 1e-4  # how far a side may bend between those, as a share of the box's size


class GroundLevels(NamedTuple):
    """The terrain under each feature, in metres. NaN where no point of the outline has a height."""

    lowest: Floats  # along all its rings
    highest: Floats
    mean: Floats  # weighted by length
    peak: Floats  # the highest on or inside the outline
    outside: Bools  # some of the outline lies outside every raster
    nodata: Bools  # some of it lies on nodata


class HeightSource(Protocol):
    """What buildings and trees stand on: an elevation model, or the mesh of the terrain."""

    def levels(self, footprints: "Footprints") -> GroundLevels: ...

    def heights(self, x: Floats, y: Floats) -> Floats: ...

    def digests(self, boxes: Floats) -> list[str]: ...


@dataclass(frozen=True)
class Dem:
    """A digital elevation model. It holds no heights and no open file: each call reads the pixels that it needs."""

    grids: tuple[RasterGrid, ...]  # the finest first; it counts wherever it has data
    where: str
    warnings: tuple[str, ...] = ()

    def with_voids_filled(self) -> "Dem":
        """This model with its nodata interpolated from the ground around, where no other grid has a height."""
        measured = self.grids if len(self.grids) > 1 else ()
        return replace(self, grids=(*measured, *(replace(grid, fills_voids=True) for grid in self.grids)))

    def levels(self, footprints: "Footprints") -> GroundLevels:
        """The terrain under each footprint. A footprint's result does not depend on the other footprints."""
        if not len(footprints):
            return GroundLevels(*np.empty((4, 0)), *np.empty((2, 0), bool))
        pixels = footprints.edge_lengths / self.grids[0].pixel + 1
        costs = np.add.reduceat(pixels, footprints.feature_point_starts[:-1])
        parts = (np.arange(part.start, part.stop) for part in batches(costs, OUTLINE_PIXELS_AT_ONCE))
        with closing(WindowReader(self.where)) as reader:
            return GroundLevels(*stacked(*(self._levels(footprints.take(part), reader) for part in parts)))

    def sample(self, x: Floats, y: Floats) -> Floats:
        """(points,) Bilinear heights in metres: NaN on nodata, and OUTSIDE beyond every raster."""
        with closing(WindowReader(self.where)) as reader:
            return heights_at(x, y, self.grids, reader)

    def heights(self, x: Floats, y: Floats) -> Floats:
        """(points,) Heights in metres, with NaN both on nodata and beyond every raster."""
        return np.nan_to_num(self.sample(x, y), nan=np.nan, posinf=np.nan)

    def digests(self, boxes: Floats) -> list[str]:
        """For each box (west, south, east, north), a digest of all that `levels` could read within it."""
        hashers = [xxhash.xxh3_64() for _ in boxes]
        with closing(WindowReader(self.where)) as reader:
            for grid in self.grids:
                for index, window in windows_within(np.reshape(boxes, (-1, 4)), grid):
                    heights = reader.window(grid, *window)
                    if (heights != OUTSIDE).any():
                        hashers[index].update(repr((grid.build_crs, tuple(grid.lattice), window)).encode())
                        hashers[index].update(heights.data)
        return [hasher.hexdigest() for hasher in hashers]

    def _levels(self, footprints: "Footprints", reader: WindowReader) -> GroundLevels:
        footprints, count = _with_short_edges(footprints), len(footprints)
        ends = np.array([(axis, axis[footprints.next_point]) for axis in (footprints.x, footprints.y)])
        feature_of_point = footprints.feature_of_ring[footprints.ring_of_point]
        left = OutlineSegments(feature_of_point, ends, np.zeros(ends.shape[2], bool))
        profiles = []
        for grid in self.grids:
            profile, left = profile_along(left, grid, reader)
            profiles.append(profile)
            if not len(left.feature):
                break
        found = HeightProfile(*stacked(*profiles))
        lowest, highest = np.full((2, count), np.nan)
        np.fmin.at(lowest, found.feature, found.lowest)
        np.fmax.at(highest, found.feature, found.highest)
        length, area = (np.bincount(found.feature, part, count) for part in (found.length, found.length * found.mean))
        mean = np.clip(area / np.where(length > 0, length, 1), lowest, highest)
        peak = np.maximum(highest, np.fmax(highest, inner_peaks(footprints, self.grids, reader)))
        outside, nodata = (np.bincount(left.feature, flag, count) > 0 for flag in (~left.on_raster, left.on_raster))
        return GroundLevels(lowest, highest, mean, peak, outside, nodata)


def open_dem(files: list[Path], build_crs: str, *, where: str, scratch: Path, **overrides: Any) -> Dem:
    """Read the files' headers. `where` starts error messages.

    `scratch` is a folder for this model's unpacked and converted files. It must outlive the model, and every worker
    must reach it.

    `overrides` are the config's `crs`, `unit`, `scale`, `offset` and `nodata`, which replace what the headers say.
    A height is `stored * scale + offset` in `unit`.
    """
    from citygen.sources.elevation.headers import HeaderOverrides, read_grids
    from citygen.sources.elevation.staging import RasterStager

    stager = RasterStager(scratch, where)
    rasters = [raster for file in files for raster in stager.stage(file)]
    grids, warnings = read_grids(rasters, build_crs, HeaderOverrides(**overrides), where)
    return Dem(grids, where, warnings)


def _with_short_edges(footprints: "Footprints") -> "Footprints":
    counts = (footprints.edge_lengths // LONGEST_SEGMENT).astype(np.int64) + 1
    edge, step = expand(np.zeros_like(counts), counts)
    share, (dx, dy) = step / counts[edge], footprints.edges
    x, y = footprints.x[edge] + share * dx[edge], footprints.y[edge] + share * dy[edge]
    return replace(footprints, x=x, y=y, ring_starts=starts_of(counts)[footprints.ring_starts])


def windows_within(boxes: Floats, grid: RasterGrid) -> Iterator[tuple[int, tuple[int, int, int, int]]]:
    """The pixels that the surface within each box depends on, in blocks, each with the index of its box."""
    steps = np.linspace(0, 1, BOX_STEPS + 1)
    sides = np.zeros_like(steps), np.ones_like(steps)
    across, up = np.concatenate([steps, steps, *sides]), np.concatenate([*sides, steps, steps])
    west, south, east, north = boxes.T[..., None]
    x, y = west + across * (east - west), south + up * (north - south)  # (boxes, points)
    anchors = np.repeat(np.arange(len(boxes)) * len(across), len(across))
    pixels = np.reshape(grid.locate(x.ravel(), y.ravel(), anchors), (2, *x.shape))
    low, high = np.fmin.reduce(pixels, axis=2), np.fmax.reduce(pixels, axis=2)  # (2, boxes)
    slack = BOX_BULGE * ((high - low).max(axis=0) + 1)
    low, high = np.floor(low - slack), np.floor(high + slack) + 2
    for index in np.flatnonzero(grid.meets(*low, *high)):
        (left, top), (right, bottom) = (map(int, corner[:, index]) for corner in (low, high))
        rows, columns = _blocks(top, bottom, *grid.extent[1::2]), _blocks(left, right, *grid.extent[::2])
        for (upper, lower), (first, last) in product(rows, columns):
            if grid.tiles_in(first, upper, last, lower):
                yield int(index), (first, upper, last, lower)


def _blocks(start: int, end: int, first: int, last: int) -> list[tuple[int, int]]:
    """The blocks from `start` to `end` that reach between `first` and `last`."""
    skipped = max(first - start, 0) // BLOCK * BLOCK
    return [(at, min(at + BLOCK, end)) for at in range(start + skipped, min(end, last), BLOCK)]
