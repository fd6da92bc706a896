"""Gathers the samples that lie on each footprint, a window at a time, and thins them to an even density."""

from typing import NamedTuple

import numpy as np
import shapely

from citygen.arrays import Bools, Floats, Hashes, Ints, Shapes, expand, run_starts, stacked, take_rows
from citygen.sources.elevation.surface import BUILDING, UNCLASSIFIED, SurfaceSamples, SurfaceSource

WINDOW = 256  # metres: the side of the squares that are read
PITCH = 0.5  # metres: the side of the squares that each keep one sample
MOST_SAMPLES = 8000  # on one footprint; a larger one has larger squares
RIM = 0.25  # metres inside an outline that are left out, since they hold walls and gutters
ROOF, UNKNOWN, OTHER = range(3)  # what a sample's class and return say that it lies on


class FootprintSamples(NamedTuple):
    """Samples in the order of their footprints. Every array is (samples,)."""

    owner: Ints
    x: Floats
    y: Floats
    z: Floats
    kind: Ints  # ROOF, UNKNOWN or OTHER

    def take(self, chosen: Bools | Ints) -> "FootprintSamples":
        return FootprintSamples(*take_rows(self, chosen))

    @property
    def shuffle(self) -> Floats:
        """A number from 0 to 1 that looks random, and depends only on the sample's place."""
        mixed = np.rint(self.x * 1000).astype(np.int64) * 73856093 ^ np.rint(self.y * 1000).astype(np.int64) * 19349663
        return np.asarray((mixed.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(11)) / 2.0**53)


def pitches_of(areas: Floats) -> Floats:
    """The side of each footprint's squares: PITCH times a power of two, so that no square lies in two windows."""
    doublings = np.ceil(np.log2(np.maximum(areas / MOST_SAMPLES / PITCH**2, 1)) / 2)
    return np.minimum(PITCH * 2**doublings, WINDOW)


def gather_samples(shapes: Shapes, groups: Hashes, surface: SurfaceSource) -> FootprintSamples:
    """The samples on each shape. Where shapes of one group overlap, as parts do, the smallest takes the samples."""
    areas, inner = shapely.area(shapes), shapely.buffer(shapes, -RIM, join_style="mitre")
    inner = np.where(shapely.area(inner) > areas / 2, inner, shapes)
    shapely.prepare(inner)
    bounds, pitches = shapely.bounds(shapes), pitches_of(areas)
    group = np.unique(groups, return_inverse=True)[1]
    none = np.empty(0, np.int64)
    found = [FootprintSamples(none, np.empty(0), np.empty(0), np.empty(0), none)]
    for corner, near in _windows(bounds):
        low = np.maximum(corner, np.floor(bounds[near, :2].min(axis=0)))
        high = np.minimum(corner + WINDOW, np.ceil(bounds[near, 2:].max(axis=0)))
        samples = _of_window(surface.samples(np.append(low, high)), corner)
        owner, index = _in_boxes(samples, bounds[near], corner)
        is_inside = shapely.contains_xy(inner[near[owner]], samples.x[index], samples.y[index])
        owner, index = near[owner[is_inside]], index[is_inside]
        claim = np.unique(index * len(shapes) + group[owner], return_inverse=True)[1]
        smallest = np.full(len(claim), np.inf)
        np.minimum.at(smallest, claim, areas[owner])
        samples = samples.take(index)._replace(owner=owner).take(areas[owner] <= smallest[claim])
        found.append(_thinned(samples, pitches[samples.owner], corner))
    samples = FootprintSamples(*stacked(*found))
    return samples.take(np.lexsort([samples.shuffle, samples.owner]))


def _windows(bounds: Floats) -> list[tuple[Floats, Ints]]:
    """The south-west corner of each window that some boxes (n, 4) reach, with those boxes."""
    first, last = np.floor(bounds / WINDOW).astype(np.int64).reshape(-1, 2, 2).transpose(1, 2, 0)
    box, column = expand(first[0], last[0] - first[0] + 1)
    pair, row = expand(first[1][box], (last[1] - first[1] + 1)[box])
    box, column, row = take_rows([box[pair], column[pair], row], np.lexsort([column[pair], row]))
    starts = run_starts(row * 2**32 + column)
    corners = np.stack([column, row], axis=1)[starts[:-1]] * float(WINDOW)
    return list(zip(corners, np.split(box, starts[1:-1]), strict=False))


def _of_window(samples: SurfaceSamples, corner: Floats) -> FootprintSamples:
    """One sample for each square of PITCH, row by row."""
    is_unknown = (samples.classes == UNCLASSIFIED) & samples.is_last
    kind = np.select([samples.classes == BUILDING, is_unknown], [ROOF, UNKNOWN], OTHER)
    return _thinned(FootprintSamples(0 * kind, samples.x, samples.y, samples.z, kind), PITCH, corner)


def _squares(x: Floats, y: Floats, pitch: Floats | float, corner: Floats) -> Ints:
    """The number of the square that each point lies in, counted row by row through a window."""
    side = int(WINDOW / PITCH)
    column, row = (np.floor(one / pitch).clip(0, side - 1).astype(np.int64) for one in (x - corner[0], y - corner[1]))
    return np.asarray(row * side + column)


def _thinned(samples: FootprintSamples, pitch: Floats | float, corner: Floats) -> FootprintSamples:
    """For each owner and square, the sample of middle height among those that are likeliest to lie on a roof."""
    square = samples.owner * int(WINDOW / PITCH) ** 2 + _squares(samples.x, samples.y, pitch, corner)
    kinds = square * 3 + samples.kind
    centimetres = np.rint(samples.z * 100).clip(-(2**20), 2**20 - 1).astype(np.int64)
    order = np.argsort(kinds * 2**21 + centimetres, kind="stable")
    starts = run_starts(kinds[order])
    best = run_starts(square[order[starts[:-1]]])[:-1]
    return samples.take(order[(starts[best] + starts[best + 1] - 1) // 2])


def _in_boxes(samples: FootprintSamples, boxes: Floats, corner: Floats) -> tuple[Ints, Ints]:
    """Pairs of a box (n, 4) and a sample of `_of_window` in one of the squares that the box reaches."""
    side, squares = int(WINDOW / PITCH), _squares(samples.x, samples.y, PITCH, corner)
    (south, west), (north, east) = (
        np.divmod(_squares(x, y, PITCH, corner), side) for x, y in boxes.T.reshape(2, 2, -1)
    )
    box, row = expand(south, north - south + 1)
    first, end = np.searchsorted(squares, row * side + west[box]), np.searchsorted(squares, row * side + east[box] + 1)
    strip, index = expand(first, end - first)
    return box[strip], index
