"""Where buildings stand against, inside or in the very plane of each other's walls and roofs."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
import shapely

from citygen.arrays import Bools, Floats, Hashes, Ints, expand, picked, stacked, widened
from citygen.geometry.footprints import Footprints

AGAINST = 0.5  # metres from a wall within which a neighbour leaves no room for windows
TOUCHING = 0.02  # and within which nothing shows between them. Outlines move by half this.
SHORTEST = 0.05  # a shorter cover is a neighbour's corner
EAVES_DROP = 0.5  # how far eaves hang below the top of their wall
MOST_AT_ONCE = 400_000  # pairs of edges


class Volumes(NamedTuple):
    """Every array is (volumes,), with heights from one datum."""

    outlines: Footprints
    is_solid: Bools  # else it neither covers nor is covered
    is_canopy: Bools  # it hides nothing that it touches
    bottom: Floats
    eave: Floats
    top: Floats
    roof: Ints  # its shape; 0 is flat
    owner: Ints  # its object
    seed: Hashes  # settles a tie

    @classmethod
    def none(cls) -> "Volumes":
        heights, numbers = np.empty(0), np.empty(0, np.int64)
        nothing = Footprints(heights, heights, *[np.zeros(1, np.int64)] * 3)
        return cls(
            nothing,
            np.empty(0, bool),
            np.empty(0, bool),
            heights,
            heights,
            heights,
            numbers,
            numbers,
            np.empty(0, np.uint64),
        )

    def take(self, volumes: Ints) -> "Volumes":
        return Volumes(self.outlines.take(volumes), *picked(self[1:], volumes))

    def joined(self, others: "Volumes") -> "Volumes":
        return Volumes(self.outlines.joined(others.outlines), *stacked(self[1:], others[1:]))

    def beat(self, one: Ints, other: Ints) -> Bools:
        """Whether `one` keeps a face that both have: the taller does, then the smaller."""
        wins = np.zeros(len(one), bool)
        for rank in (self.owner, self.seed, -np.round(self.outlines.areas, 2), np.round(self.eave, 2)):
            wins = np.where(rank[one] == rank[other], wins, rank[one] > rank[other])
        return wins


class Spans(NamedTuple):
    """Stretches of edges that lie by other volumes. Every array is (spans,)."""

    edge: Ints
    other: Ints
    start: Floats  # metres along the edge
    end: Floats

    def where(self, mask: Bools) -> "Spans":
        return Spans(*picked(self, mask))


class Covers(NamedTuple):
    faced: Spans  # the other stands before the wall
    hidden: Spans  # the wall is not needed, as high as the other's walls go
    overlaps: Ints  # (pairs, 2) volumes that share ground, both ways round
    is_attached: Bools  # (volumes,) eaves would run into a neighbour


def find_covers(volumes: Volumes, wanted: Bools) -> Covers:
    """`wanted` says which of the first volumes to do it for. The rest are only their surroundings."""
    outlines, count = volumes.outlines, len(wanted)
    volume_of_edge = outlines.feature_of_ring[outlines.ring_of_point]
    edge, other = _nearby(outlines, volumes.is_solid, count)
    sizes = np.diff(outlines.feature_point_starts)[other]
    cuts = np.searchsorted(np.cumsum(sizes), np.arange(MOST_AT_ONCE, sizes.sum(), MOST_AT_ONCE))
    pieces = [_probe(outlines, edge[first:end], other[first:end]) for first, end in pairwise([0, *cuts, len(edge)])]
    faced, touched, behind = (Spans(*stacked(*spans)) for spans in zip(*pieces, strict=True))

    def is_kin(spans: Spans) -> Bools:
        return volumes.owner[volume_of_edge[spans.edge]] == volumes.owner[spans.other]

    # What has the other behind it and not before it lies in the other's own wall, and would flicker.
    is_inside = np.isin(behind.edge * len(outlines) + behind.other, touched.edge * len(outlines) + touched.other)
    yields = volumes.beat(behind.other, volume_of_edge[behind.edge]) & (is_kin(behind) | ~is_inside)
    yields &= ~(volumes.is_canopy[behind.other] & is_inside)
    faced, touched = (spans.where(~volumes.is_canopy[spans.other]) for spans in (faced, touched))
    hidden = Spans(*stacked(touched.where(is_kin(touched)), behind.where(yields)))
    faced = Spans(*stacked(faced, touched))
    pairs = np.stack([volume_of_edge[behind.edge], behind.other], axis=1)
    pairs = np.unique(np.concatenate([pairs, pairs[:, ::-1]]), axis=0)
    wanted = np.append(wanted, np.zeros(len(outlines) - count, bool))
    faced, hidden = (spans.where(wanted[volume_of_edge[spans.edge]]) for spans in (faced, hidden))
    one = volume_of_edge[faced.edge]
    is_attached = np.isin(np.arange(count), one[volumes.top[faced.other] > volumes.eave[one] - EAVES_DROP])
    return Covers(faced, hidden, pairs[wanted[pairs[:, 0]]], is_attached)


def _nearby(outlines: Footprints, is_solid: Bools, count: int) -> tuple[Ints, Ints]:
    """Each edge with each other volume whose box it comes near."""
    bounds = widened(outlines.bounds, AGAINST / 2)
    boxes = np.where(is_solid, shapely.box(*bounds.T), None)
    one, other = shapely.STRtree(boxes).query(boxes)
    wanted = (one != other) & (np.minimum(one, other) < count)
    one, other = one[wanted], other[wanted]
    pair, edge = expand(outlines.feature_point_starts[one], np.diff(outlines.feature_point_starts)[one])
    other = other[pair]
    for axis, values in enumerate((outlines.x, outlines.y)):
        ends = values, values[outlines.next_point]
        low, high = np.minimum(*ends) - AGAINST / 2, np.maximum(*ends) + AGAINST / 2
        near = np.flatnonzero((low[edge] <= bounds[:, 2 + axis][other]) & (high[edge] >= bounds[:, axis][other]))
        edge, other = edge[near], other[near]
    return edge, other


def _probe(outlines: Footprints, edge: Ints, other: Ints) -> list[Spans]:
    """Where lines well before, just before and just behind each edge run inside the other volume."""
    lengths = outlines.edge_lengths[edge]
    along_x, along_y = (axis[edge] / lengths for axis in outlines.edges)
    pair, point = expand(outlines.feature_point_starts[other], np.diff(outlines.feature_point_starts)[other])
    x, y = outlines.x[point] - outlines.x[edge][pair], outlines.y[point] - outlines.y[edge][pair]
    before = x * along_y[pair] - y * along_x[pair]  # (points of the others,) metres out from the edge
    following = np.arange(len(point)) + (outlines.next_point[point] - point)
    spans = []
    for offset in (AGAINST, TOUCHING, -TOUCHING):
        is_beyond = before > offset
        first = np.flatnonzero(is_beyond != is_beyond[following])
        second, crossed = following[first], pair[first]
        share = (offset - before[first]) / (before[second] - before[first])
        at = (x[first] + share * (x[second] - x[first])) * along_x[crossed]
        at += (y[first] + share * (y[second] - y[first])) * along_y[crossed]
        at = at.clip(0, lengths[crossed])
        at = at[np.lexsort([at, crossed])]  # a line crosses a ring in and out, so these pair up
        start, end, crossed = at[::2], at[1::2], crossed[::2]
        spans.append(
            Spans(edge[crossed], other[crossed], start, end).where(
                end - start >= np.minimum(SHORTEST, lengths[crossed])
            )
        )
    return spans
