"""Adjacency between buildings: where one touches, overlaps or stands close to another's walls."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
import shapely

from citygen.arrays import Bools, Floats, Hashes, Ints, expand, stacked, take_rows, widened
from citygen.geometry.footprints import Footprints

FACING_DISTANCE = 0.5  # metres from a wall within which a neighbour leaves no room for windows
TOUCH_DISTANCE = 0.02  # metres within which no gap shows between two walls. Outlines move by half this.
MIN_SPAN = 0.05  # metres; a shorter span is only a neighbour's corner
EAVES_DROP = 0.5  # how far eaves hang below the top of their wall
MAX_PAIRS = 400_000  # pairs of edges


class Volumes(NamedTuple):
    """Buildings as extruded outlines, for comparing neighbours.

    Every array is (volumes,). Heights are metres above one datum.
    """

    outlines: Footprints
    is_solid: Bools  # false leaves a volume out of all comparisons
    is_canopy: Bools  # a canopy hides no wall that it touches
    bottom: Floats
    eave: Floats
    top: Floats
    roof: Ints  # the roof's shape; 0 is flat
    owner: Ints  # the index of the config's object that the volume belongs to
    seed: Hashes  # settles a tie

    @classmethod
    def none(cls) -> "Volumes":
        """No volumes."""
        heights, flags, numbers = np.empty(0), np.empty(0, bool), np.empty(0, np.int64)
        outlines = Footprints(heights, heights, *[np.zeros(1, np.int64)] * 3)
        return cls(outlines, flags, flags, heights, heights, heights, numbers, numbers, np.empty(0, np.uint64))

    def take(self, volumes: Ints) -> "Volumes":
        return Volumes(self.outlines.take(volumes), *take_rows(self[1:], volumes))

    def joined(self, others: "Volumes") -> "Volumes":
        return Volumes(self.outlines.joined(others.outlines), *stacked(self[1:], others[1:]))

    def outranks(self, one: Ints, other: Ints) -> Bools:
        """(pairs,) Whether `one` keeps a face that it shares with `other`.

        The higher eave wins, then the smaller footprint, then the greater seed, then the later object.
        """
        wins = np.zeros(len(one), bool)
        for rank in (self.owner, self.seed, -np.round(self.outlines.areas, 2), np.round(self.eave, 2)):
            wins = np.where(rank[one] == rank[other], wins, rank[one] > rank[other])
        return wins


class EdgeSpans(NamedTuple):
    """The stretches of outline edges that lie next to another volume. Every array is (spans,)."""

    edge: Ints  # into the edges of `Volumes.outlines`
    other: Ints  # the neighbouring volume
    start: Floats  # metres along the edge
    end: Floats

    def where(self, mask: Bools) -> "EdgeSpans":
        return EdgeSpans(*take_rows(self, mask))


class Adjacency(NamedTuple):
    """How the walls of some volumes meet their neighbours."""

    faced: EdgeSpans  # a neighbour stands in front of the wall, so the wall has no windows there
    hidden: EdgeSpans  # the wall is left out, up to the neighbour's eave
    overlaps: Ints  # (pairs, 2) volumes that share ground, both ways round
    is_attached: Bools  # (volumes,) eaves would run into a neighbour


def find_adjacency(volumes: Volumes, wanted: Bools) -> Adjacency:
    """Compare volumes with their neighbours.

    `wanted` is a mask over the first volumes, and selects those that get spans. Later volumes are only neighbours.
    """
    outlines, count = volumes.outlines, len(wanted)
    volume_of_edge = outlines.feature_of_ring[outlines.ring_of_point]
    edge, other = _nearby(outlines, volumes.is_solid, count)
    sizes = np.diff(outlines.feature_point_starts)[other]
    cuts = np.searchsorted(np.cumsum(sizes), np.arange(MAX_PAIRS, sizes.sum(), MAX_PAIRS))
    pieces = [_probe(outlines, edge[first:end], other[first:end]) for first, end in pairwise([0, *cuts, len(edge)])]
    faced, touched, behind = (EdgeSpans(*stacked(*spans)) for spans in zip(*pieces, strict=True))

    def is_same_object(spans: EdgeSpans) -> Bools:
        return volumes.owner[volume_of_edge[spans.edge]] == volumes.owner[spans.other]

    # A wall with the neighbour behind it but not in front is coplanar with the neighbour's wall, and would z-fight.
    is_inside = np.isin(behind.edge * len(outlines) + behind.other, touched.edge * len(outlines) + touched.other)
    yields = volumes.outranks(behind.other, volume_of_edge[behind.edge]) & (is_same_object(behind) | ~is_inside)
    yields &= ~(volumes.is_canopy[behind.other] & is_inside)
    faced, touched = (spans.where(~volumes.is_canopy[spans.other]) for spans in (faced, touched))
    hidden = EdgeSpans(*stacked(touched.where(is_same_object(touched)), behind.where(yields)))
    faced = EdgeSpans(*stacked(faced, touched))
    pairs = np.stack([volume_of_edge[behind.edge], behind.other], axis=1)
    pairs = np.unique(np.concatenate([pairs, pairs[:, ::-1]]), axis=0)
    wanted = np.append(wanted, np.zeros(len(outlines) - count, bool))
    faced, hidden = (spans.where(wanted[volume_of_edge[spans.edge]]) for spans in (faced, hidden))
    one = volume_of_edge[faced.edge]
    is_attached = np.isin(np.arange(count), one[volumes.top[faced.other] > volumes.eave[one] - EAVES_DROP])
    return Adjacency(faced, hidden, pairs[wanted[pairs[:, 0]]], is_attached)


def _nearby(outlines: Footprints, is_solid: Bools, count: int) -> tuple[Ints, Ints]:
    """The pairs of an edge and another volume whose bounding box is near that edge, as two columns."""
    bounds = widened(outlines.bounds, FACING_DISTANCE / 2)
    boxes = np.where(is_solid, shapely.box(*bounds.T), None)
    one, other = shapely.STRtree(boxes).query(boxes)
    wanted = (one != other) & (np.minimum(one, other) < count)
    one, other = one[wanted], other[wanted]
    pair, edge = expand(outlines.feature_point_starts[one], np.diff(outlines.feature_point_starts)[one])
    other = other[pair]
    for axis, values in enumerate((outlines.x, outlines.y)):
        ends = values, values[outlines.next_point]
        low, high = np.minimum(*ends) - FACING_DISTANCE / 2, np.maximum(*ends) + FACING_DISTANCE / 2
        near = np.flatnonzero((low[edge] <= bounds[:, 2 + axis][other]) & (high[edge] >= bounds[:, axis][other]))
        edge, other = edge[near], other[near]
    return edge, other


def _probe(outlines: Footprints, edge: Ints, other: Ints) -> list[EdgeSpans]:
    """The spans inside the other volume of three lines parallel to each edge.

    The lines lie `FACING_DISTANCE` in front of the edge, `TOUCH_DISTANCE` in front, and `TOUCH_DISTANCE` behind.
    """
    lengths = outlines.edge_lengths[edge]
    along_x, along_y = (axis[edge] / lengths for axis in outlines.edges)
    pair, point = expand(outlines.feature_point_starts[other], np.diff(outlines.feature_point_starts)[other])
    x, y = outlines.x[point] - outlines.x[edge][pair], outlines.y[point] - outlines.y[edge][pair]
    before = x * along_y[pair] - y * along_x[pair]  # (points of the others,) metres out from the edge
    following = np.arange(len(point)) + (outlines.next_point[point] - point)
    spans = []
    for offset in (FACING_DISTANCE, TOUCH_DISTANCE, -TOUCH_DISTANCE):
        is_beyond = before > offset
        first = np.flatnonzero(is_beyond != is_beyond[following])
        second, crossed = following[first], pair[first]
        share = (offset - before[first]) / (before[second] - before[first])
        at = (x[first] + share * (x[second] - x[first])) * along_x[crossed]
        at += (y[first] + share * (y[second] - y[first])) * along_y[crossed]
        at = at.clip(0, lengths[crossed])
        at = at[np.lexsort([at, crossed])]  # a line crosses a ring in and out, so these pair up
        start, end, crossed = at[::2], at[1::2], crossed[::2]
        is_long = end - start >= np.minimum(MIN_SPAN, lengths[crossed])
        spans.append(EdgeSpans(edge[crossed], other[crossed], start, end).where(is_long))
    return spans
