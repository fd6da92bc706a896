"""The straight skeleton: the paths of the corners as every edge moves inward at unit speed.

All polygons shrink together, each by one event a round. In an edge event an edge vanishes; in a split event an
inward corner runs into an edge. Events must not coincide, so the caller jitters the points slightly.
"""

from typing import NamedTuple

import numpy as np

from citygen.arrays import Floats, Ints, expand, first_in_groups, run_starts, stacked, starts_of
from citygen.geometry.footprints import Footprints
from citygen.geometry.roofing.plane import at, cross, dot, inward_normals, mitres, points_of

ROUNDING = 1e-10  # metres, which are also the unit of time
PAIRS_AT_ONCE = 200_000  # of a corner and an edge; this bounds the memory


class Skeleton(NamedTuple):
    """The first nodes are the outlines' points. Each arc lies between the facets of two edges."""

    xy: Floats  # (2, nodes)
    time: Floats  # (nodes,)
    polygon: Ints  # (nodes,)
    birth: Ints  # (arcs,) a node
    death: Ints  # (arcs,) a later node
    left: Ints  # (arcs,) an edge
    right: Ints  # (arcs,) an edge
    stuck: Ints  # polygons that ran out of events before they vanished


def straight_skeleton(outlines: Footprints) -> Skeleton:
    """The skeleton of each polygon. The outlines must be canonical, with one polygon to a feature."""
    front = _Wavefront(outlines)
    while len(front.live):
        front.advance()
    x, y, time, polygon = stacked(*front.nodes)
    birth, death, left, right = stacked(*front.arcs)
    return Skeleton(np.array([x, y]), time, polygon, birth, death, left, right, np.concatenate(front.stuck))


class _Wavefront:
    """Moving corners, linked in loops. Each owns the stretch of edge that leaves it.

    Point i starts in slot 2i. Events make only outward corners, so each point splits an edge at most once, and the
    corner that this adds takes slot 2i + 1.
    """

    def __init__(self, outlines: Footprints) -> None:
        points, polygon, count = points_of(outlines), outlines.polygon_of_point, len(outlines.x)
        self.normal = inward_normals(outlines)  # (2, edges)
        self.offset = dot(self.normal, points)  # (edges,)

        # These are (slots,) or (2, slots).
        self.polygon = polygon.repeat(2)
        self.edge = np.arange(count).repeat(2)
        self.next, self.previous = 2 * outlines.next_point.repeat(2), 2 * outlines.previous_point.repeat(2)
        self.node, self.start, self.born = self.edge.copy(), points.repeat(2, axis=1), np.zeros(2 * count)
        self.velocity = mitres(at(self.normal, outlines.previous_point), self.normal).repeat(2, axis=1)
        self.is_alive = np.arange(2 * count) % 2 == 0
        self.is_inward = (outlines.turns < 0).repeat(2) & self.is_alive
        self.vanishes, self.splits = np.full(2 * count, np.inf), np.full(2 * count, np.inf)  # times
        self.target = np.zeros(2 * count, np.int64)  # the slot whose edge it will split

        self.now = np.zeros(len(outlines))  # (polygons,)
        self.live = np.flatnonzero(self.is_alive)
        none = np.empty(0, np.int64)
        self.nodes = [(outlines.x, outlines.y, np.zeros(count), polygon)]
        self.node_count = count
        self.arcs = [(none, none, none, none)]
        self.stuck = [none]
        self._time_edges(self.live)
        self._find_splits(np.flatnonzero(self.is_inward), self.live)

    def advance(self) -> None:
        """Carry out each polygon's next event."""
        live = self.live
        starts = run_starts(self.polygon[live])
        times = np.minimum(self.vanishes[live], self.splits[live])
        soonest = np.minimum.reduceat(times, starts[:-1])
        slots = live[first_in_groups(times == soonest.repeat(np.diff(starts)), starts)]
        goes_on = np.isfinite(soonest)
        if not goes_on.all():
            self.stuck.append(self.polygon[slots[~goes_on]])
            self.is_alive[live[~goes_on.repeat(np.diff(starts))]] = False
            slots, soonest = slots[goes_on], soonest[goes_on]
        self.now[self.polygon[slots]] = soonest

        is_split = self.splits[slots] < self.vanishes[slots]
        merged = self._merge(slots[~is_split])
        made, added = self._split(slots[is_split])
        live = np.insert(live, np.searchsorted(live, added), added)
        self.live = live = live[self.is_alive[live]]

        fresh = np.concatenate([merged, made, added])
        self.velocity[:, fresh] = mitres(*(at(self.normal, self.edge[end]) for end in (self.previous[fresh], fresh)))
        changed = np.sort(np.concatenate([fresh, self.previous[fresh]]))
        self._time_edges(changed)

        inward = live[self.is_inward[live]]
        target = self.target[inward]
        is_changed = np.zeros(len(self.edge), bool)
        is_changed[changed] = True
        lost = np.isfinite(self.splits[inward]) & (is_changed[target] | ~self.is_alive[target])
        self.splits[inward[lost]] = np.inf
        self._find_splits(inward[lost], live)
        self._find_splits(inward[~lost], changed)

    def _position(self, slots: Ints, time: Floats) -> Floats:
        return at(self.start, slots) + at(self.velocity, slots) * (time - self.born[slots])

    def _time_edges(self, slots: Ints) -> None:
        ends, now, normal = self.next[slots], self.now[self.polygon[slots]], at(self.normal, self.edge[slots])
        length = cross(self._position(ends, now) - self._position(slots, now), normal)
        shrinking = cross(at(self.velocity, slots) - at(self.velocity, ends), normal)
        self.vanishes[slots] = np.where(shrinking > 0, now + length / np.maximum(shrinking, 1e-30), np.inf)

    def _find_splits(self, corners: Ints, slots: Ints) -> None:
        """Note where an inward corner meets one of these sorted slots' edges sooner than any it knows."""
        if not len(corners):
            return
        polygons, polygon = self.polygon[slots], self.polygon[corners]
        first = np.searchsorted(polygons, polygon)
        counts = np.searchsorted(polygons, polygon, side="right") - first
        batches = run_starts(starts_of(counts)[:-1] // PAIRS_AT_ONCE)
        for batch in map(slice, batches[:-1], batches[1:]):
            which, rows = expand(first[batch], counts[batch])
            self._test_splits(corners[batch][which], slots[rows])

    def _test_splits(self, corner: Ints, slot: Ints) -> None:
        edge = self.edge[slot]
        normal = at(self.normal, edge)
        closing = 1 - dot(normal, at(self.velocity, corner))
        time = (dot(normal, at(self.start, corner)) - self.offset[edge]) / np.maximum(closing, ROUNDING)
        is_ahead = (closing > ROUNDING) & (time > self.now[self.polygon[corner]] - ROUNDING)
        rows = np.flatnonzero(is_ahead & (time < self.splits[corner]))
        corner, slot, time, normal = corner[rows], slot[rows], time[rows], at(normal, rows)

        end, place = self.next[slot], self._position(corner, time)
        hits = cross(place - self._position(slot, time), normal) >= 0
        hits &= cross(self._position(end, time) - place, normal) >= 0
        # To meet the next edge but one is an edge event.
        hits &= (slot != self.next[corner]) & (end != self.previous[corner]) & (slot != corner) & (end != corner)
        corner, slot, time = corner[hits], slot[hits], time[hits]
        np.minimum.at(self.splits, corner, time)
        soonest = time == self.splits[corner]
        self.target[corner[soonest]] = slot[soonest]

    def _merge(self, first: Ints) -> Ints:
        """These slots' edges vanish. Returns the corners that take their place."""
        second, before = self.next[first], self.previous[first]
        speeds = [dot(velocity, velocity) for velocity in (at(self.velocity, first), at(self.velocity, second))]
        node, place = self._add_nodes(np.where(speeds[0] < speeds[1], first, second))  # the slower is more exact
        is_last = self.next[second] == before
        self._end(np.concatenate([first, second, before[is_last]]), np.concatenate([node, node, node[is_last]]))
        second, before = second[~is_last], before[~is_last]
        self._begin(second, node[~is_last], place[:, ~is_last])
        self._link(before, second)
        return second

    def _split(self, corner: Ints) -> tuple[Ints, Ints]:
        """These corners meet their targets. Returns the two corners that each becomes."""
        if not len(corner):
            return corner, corner
        target, added = self.target[corner], corner + 1
        before, beyond = self.previous[corner], self.next[target]
        node, place = self._add_nodes(corner)
        self._end(corner, node)
        self._begin(corner, node, place)
        self._begin(added, node, place)
        self.edge[added] = self.edge[target]
        self._link(target, corner)
        self._link(before, added)
        self._link(added, beyond)
        return corner, added

    def _add_nodes(self, slots: Ints) -> tuple[Ints, Floats]:
        polygon = self.polygon[slots]
        place = self._position(slots, self.now[polygon])
        self.nodes.append((place[0], place[1], self.now[polygon], polygon))
        self.node_count += len(slots)
        return np.arange(self.node_count - len(slots), self.node_count), place

    def _end(self, slots: Ints, node: Ints) -> None:
        self.arcs.append((self.node[slots], node, self.edge[self.previous[slots]], self.edge[slots]))
        self.is_alive[slots] = self.is_inward[slots] = False
        self.splits[slots] = np.inf

    def _begin(self, slots: Ints, node: Ints, place: Floats) -> None:
        self.node[slots], self.start[:, slots], self.born[slots] = node, place, self.now[self.polygon[slots]]
        self.is_alive[slots] = True

    def _link(self, first: Ints, second: Ints) -> None:
        self.next[first], self.previous[second] = second, first
