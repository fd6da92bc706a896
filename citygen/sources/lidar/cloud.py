"""A point cloud of any number of files, read in windows."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import BinaryIO, ClassVar

import numpy as np

from citygen.arrays import Floats, stacked, widened
from citygen.digests import digest_values
from citygen.sources.elevation.cache import FileCache
from citygen.sources.elevation.surface import SurfaceSamples
from citygen.sources.lidar.blocks import BlockIndex, read_index, read_run, thinned, unpacked, write_blocks
from citygen.sources.lidar.las import read_points
from citygen.sources.lidar.placing import PointFile

ROUNDING = 1.0  # metres by which a point may lie beyond the bounds in its header


@dataclass(frozen=True, eq=False)
class PointCloud:
    """A `SurfaceSource`. Each file is decompressed once, when it is first needed, into a file of blocks."""

    spacing: ClassVar[float] = 0.5  # nominal: a figure from the files would make every cell depend on all of them
    files: tuple[PointFile, ...]
    cache: FileCache
    where: str

    @cached_property
    def boxes(self) -> Floats:
        return np.reshape([file.box for file in self.files], (-1, 4))

    @property
    def systems(self) -> list[str]:
        return list(dict.fromkeys(file.projection.source for file in self.files))

    def samples(self, box: Floats) -> SurfaceSamples:
        runs, box = defaultdict(list), np.asarray(box, np.float64)
        for path, index in self._indexes(box):
            for column, row, start, count, _ in index.runs_in(box).tolist():
                runs[row, column].append((path, start, count))
        found = [SurfaceSamples.empty()]
        for row, column in sorted(runs):
            points = thinned(np.concatenate([read_run(*run) for run in runs[row, column]]))
            found.append(unpacked(points, column, row).within(box))
        return SurfaceSamples(*stacked(*found))

    def digests(self, boxes: Floats) -> list[str]:
        return [digest_values(sorted(self._runs(box))) for box in np.reshape(boxes, (-1, 4))]

    def has_ground_class(self, box: Floats) -> bool:
        return all(index.has_ground for _, index in self._indexes(box) if len(index.runs_in(box)))

    def summary(self, number: int) -> tuple[int, bool, tuple[float, ...]]:
        """Decompress a file. Gives its number, whether it has the ground class, and the true box round its points."""
        index = read_index(self._blocks(self.files[number]))
        return number, index.has_ground, index.box

    def _runs(self, box: Floats) -> set[tuple[int, int, int]]:
        found = (index.runs_in(box)[["column", "row", "digest"]].tolist() for _, index in self._indexes(box))
        return {run for runs in found for run in runs}

    def _indexes(self, box: Floats) -> Iterator[tuple[Path, BlockIndex]]:
        box = widened(box, ROUNDING)
        for number in np.flatnonzero(((self.boxes[:, :2] <= box[2:]) & (self.boxes[:, 2:] >= box[:2])).all(axis=1)):
            path = self._blocks(self.files[number])
            yield path, read_index(path)

    def _blocks(self, file: PointFile) -> Path:
        key = digest_values(file.header.digest, file.projection, file.scale, file.vertical_unit)
        return self.cache.get(f"points_{key}", lambda: key, partial(self._decompress, file))

    def _decompress(self, file: PointFile, target: BinaryIO) -> None:
        chunks = (
            SurfaceSamples(
                *file.projection.apply(x * file.scale, y * file.scale), z * file.vertical_unit, classes, is_last
            )
            for x, y, z, classes, is_last in read_points(file.header.path, self.where)
        )
        write_blocks(chunks, target)
