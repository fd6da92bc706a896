"""What was measured from above, roofs and trees included: samples of a surface model or of a point cloud."""

from contextlib import closing
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from citygen.arrays import Bools, Floats, stacked, widened
from citygen.sources.elevation.dem import Dem, HeightSource, windows_within
from citygen.sources.elevation.reader import WindowReader
from citygen.sources.elevation.sampling import heights_at

UNCLASSIFIED, GROUND, BUILDING, WATER = 1, 2, 6, 9  # ASPRS classes
PROBES, PROBE_REACH = 5, 50.0  # how many squares two sources are compared in, and half their side in metres
FINEST_SPACING = 0.25  # metres; denser data is thinned, so that memory follows the area


class SurfaceSamples(NamedTuple):
    """Points in the build's CRS. Every array is (samples,)."""

    x: Floats
    y: Floats
    z: Floats  # metres above the datum
    classes: NDArray[np.uint8]  # ASPRS codes; UNCLASSIFIED also for class 0, and for every pixel of a surface model
    is_last: Bools  # whether the pulse ended here, as it does on a roof and seldom in a tree; true where unknown

    @classmethod
    def empty(cls) -> "SurfaceSamples":
        return cls(np.empty(0), np.empty(0), np.empty(0), np.empty(0, np.uint8), np.empty(0, bool))

    def take(self, chosen: NDArray) -> "SurfaceSamples":
        return SurfaceSamples(*(column[chosen] for column in self))

    def within(self, box: Floats) -> "SurfaceSamples":
        west, south, east, north = box
        return self.take((self.x >= west) & (self.x < east) & (self.y >= south) & (self.y < north))


class SurfaceSource(Protocol):
    """A surface model or a point cloud. A box is west, south, east and north in the build's CRS."""

    @property
    def spacing(self) -> float:
        """The usual distance between samples, in metres."""

    @property
    def where(self) -> str:
        """The config's key, to start messages with."""

    @property
    def boxes(self) -> Floats:
        """(files, 4) The box round each file."""

    @property
    def systems(self) -> list[str]:
        """The CRSs that the files are in."""

    def has_ground_class(self, box: Floats) -> bool:
        """Whether every file with samples in the box tells the ground from what stands on it."""

    def samples(self, box: Floats) -> SurfaceSamples:
        """The samples in a box. Any two of them come in the same order whatever the box."""

    def digests(self, boxes: Floats) -> list[str]:
        """For each box, a digest of all that `samples` could give within it."""


@dataclass(frozen=True)
class Dsm:
    """A digital surface model, whose samples are the centres of its pixels."""

    rasters: Dem

    @property
    def spacing(self) -> float:
        pixel = self.rasters.grids[0].pixel
        return pixel * _stride(pixel)

    @property
    def where(self) -> str:
        return self.rasters.where

    @property
    def boxes(self) -> Floats:
        from citygen.sources.crs import Projection

        found: list[Floats] = []
        for grid in self.rasters.grids:
            sides = np.asarray(grid.boxes - 0.5, np.float64)
            x, y = grid.lattice.from_pixels(sides[[0, 0, 2, 2]], sides[[1, 3, 1, 3]])
            own = np.transpose([x.min(axis=0), y.min(axis=0), x.max(axis=0), y.max(axis=0)])
            found += map(Projection(grid.lattice.crs, grid.build_crs).box, own)
        boxes = np.array(found)
        return boxes[np.isfinite(boxes[:, 0])] if np.isfinite(boxes).any() else boxes

    @property
    def systems(self) -> list[str]:
        return list(dict.fromkeys(grid.lattice.crs for grid in self.rasters.grids))

    def has_ground_class(self, box: Floats) -> bool:
        return False

    def samples(self, box: Floats) -> SurfaceSamples:
        grids, found = self.rasters.grids, [SurfaceSamples.empty()]
        with closing(WindowReader(self.rasters.where)) as reader:
            for number, grid in enumerate(grids):
                parts, stride = [(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0))], _stride(grid.pixel)
                for _, (left, top, right, bottom) in windows_within(np.reshape(box, (1, 4)), grid):
                    heights = reader.window(grid, left, top, right, bottom)
                    heights = heights[-top % stride :: stride, -left % stride :: stride]
                    rows, columns = np.nonzero(np.isfinite(heights))
                    z = heights[rows, columns]
                    parts.append((left + -left % stride + columns * stride, top + -top % stride + rows * stride, z))
                columns, rows, z = stacked(*parts)
                x, y = grid.place(columns, rows)
                samples = SurfaceSamples(x, y, z, np.full(len(z), UNCLASSIFIED, np.uint8), np.ones(len(z), bool))
                samples = samples.take(np.argsort(rows, kind="stable")).within(box)
                found.append(samples.take(~np.isfinite(heights_at(samples.x, samples.y, grids[:number], reader))))
        return SurfaceSamples(*stacked(*found))

    def digests(self, boxes: Floats) -> list[str]:
        return self.rasters.digests(boxes)


def offset_from(ground: HeightSource, surface: SurfaceSource, cells: Floats) -> float:
    """How far the surface's own ground lies above `ground`, in a few of the boxes `cells`. 0 if they do not meet."""
    offsets = []
    for cell in cells[:: len(cells) // PROBES + 1]:
        samples = surface.samples(widened(np.tile((cell[:2] + cell[2:]) / 2, 2), PROBE_REACH))
        is_ground = samples.classes == GROUND
        samples = samples.take(is_ground) if is_ground.any() else samples
        differences = samples.z - ground.heights(samples.x, samples.y)
        if np.isfinite(differences).any():
            offsets.append(np.nanpercentile(differences, 50 if is_ground.any() else 5))
    return float(min(offsets, key=abs, default=0.0))


def _stride(pixel: float) -> int:
    return max(1, round(FINEST_SPACING / pixel))
