"""A file of points sorted by place, so that a window can be read without the rest.

Each point is one integer, within its square *block*. Sorting those orders the points whatever order they came in, and
brings together the points of each voxel, of which only the lowest is kept. Overlapping files then count once.

The file holds *runs*, each the points of one block from one chunk of the source; then an index of the runs; then a
summary.
"""

from collections.abc import Iterable
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np
import xxhash

from citygen.arrays import Floats, Ints, run_starts
from citygen.sources.elevation.reader import BEYOND_EARTH
from citygen.sources.elevation.surface import GROUND, SurfaceSamples

SIDE = 64  # metres, of a block
STEPS = 128  # in a metre of x or y. z is in millimetres.
# The bits of a point, from the highest. A column and a row are 0.25 m wide, and `east` and `north` lie within them.
BITS = {"row": 8, "column": 8, "class": 8, "is_last": 1, "z": 25, "north": 5, "east": 5}
WITHIN_VOXEL = 9 + 5 + 5  # the lowest bits, which leave a voxel 0.512 m high
Z_ZERO = 1 << 24
FARTHEST = 1e8  # metres from the origin of any CRS
RUN = np.dtype([("column", "<i4"), ("row", "<i4"), ("start", "<i8"), ("count", "<i8"), ("digest", "<u8")])
SUMMARY = np.dtype([("runs", "<i8"), ("has_ground", "?"), ("box", "<f8", 4)])


class BlockIndex(NamedTuple):
    """What a file of blocks holds."""

    runs: np.ndarray  # of RUN
    has_ground: bool  # whether any point has the ground class
    box: tuple[float, ...]  # round the points; NaN if there are none

    def runs_in(self, box: Floats) -> np.ndarray:
        (west, south, east, north), columns, rows = box / SIDE, self.runs["column"], self.runs["row"]
        return self.runs[(columns + 1 > west) & (columns < east) & (rows + 1 > south) & (rows < north)]


def write_blocks(chunks: Iterable[SurfaceSamples], file: BinaryIO) -> None:
    """Store points that are in the build's CRS and in metres. One chunk is in memory at a time."""
    runs, has_ground, low, high = [np.empty(0, RUN)], False, np.full(2, np.nan), np.full(2, np.nan)
    for chunk in chunks:
        chunk = chunk.take((abs(chunk.z) < BEYOND_EARTH) & (abs(chunk.x) + abs(chunk.y) < FARTHEST))
        if not len(chunk.x):
            continue
        place = np.rint(np.array(chunk[:2]) * STEPS).astype(np.int64)  # (2, points)
        low, high = np.fmin(low, place.min(axis=1) / STEPS), np.fmax(high, place.max(axis=1) / STEPS)
        has_ground |= bool((chunk.classes == GROUND).any())
        (columns, rows), within = np.divmod(place, SIDE * STEPS)
        points, blocks, found = _packed(within, chunk), (rows << 32) + columns, []
        order = np.argsort(blocks, kind="stable")
        for start, end in pairwise(run_starts(blocks[order])):
            run, first = thinned(points[order[start:end]]), order[start]
            found.append((columns[first], rows[first], file.tell(), len(run), xxhash.xxh3_64_intdigest(run.data)))
            file.write(run.data)
        runs.append(np.array(found, RUN))
    file.write((index := np.concatenate(runs)).tobytes())
    file.write(np.array([(len(index), has_ground, [*low, *high])], SUMMARY).tobytes())


@lru_cache(maxsize=16)
def read_index(path: Path) -> BlockIndex:
    """The index of a file, whose name must stand for its contents."""
    end = path.stat().st_size - SUMMARY.itemsize
    count, has_ground, box = np.fromfile(path, SUMMARY, 1, offset=end)[0]
    return BlockIndex(
        np.fromfile(path, RUN, count, offset=end - count * RUN.itemsize), bool(has_ground), tuple(box.tolist())
    )


def read_run(path: Path, start: int, count: int) -> Ints:
    return np.fromfile(path, np.int64, count, offset=start)


def thinned(points: Ints) -> Ints:
    """The lowest point of each voxel and class, in order."""
    points = np.sort(points)
    return points[run_starts(points >> WITHIN_VOXEL)[:-1]]


def unpacked(points: Ints, column: int, row: int) -> SurfaceSamples:
    """The points of the block in this column and row."""
    fields = {}
    for name, bits in reversed(BITS.items()):
        fields[name], points = points & ((1 << bits) - 1), points >> bits
    x = column * SIDE + (fields["column"] << BITS["east"] | fields["east"]) / STEPS
    y = row * SIDE + (fields["row"] << BITS["north"] | fields["north"]) / STEPS
    return SurfaceSamples(x, y, (fields["z"] - Z_ZERO) / 1000, fields["class"].astype(np.uint8), fields["is_last"] > 0)


def _packed(within: Ints, chunk: SurfaceSamples) -> Ints:
    (column, row), (east, north) = np.divmod(within, 1 << BITS["east"])
    z, points = np.rint(chunk.z * 1000).astype(np.int64) + Z_ZERO, np.zeros(len(column), np.int64)
    for field, bits in zip((row, column, chunk.classes, chunk.is_last, z, north, east), BITS.values(), strict=True):
        points = points << bits | np.asarray(field, np.int64)
    return points
