"""How triangles on a grid of whole numbers meet: welding them, mending their cracks and proving them closed."""

from typing import NamedTuple

import numpy as np

from citygen.arrays import Bools, Ints, equal_pairs, starts_of

WIDEST_CRACK = 3  # grid steps between an open edge and a point that it is made to pass through
MOST_ROUNDS = 24  # each puts one point into an open edge
MOST_OPEN = 1000  # edges in one body; each is tried against all the others


class Patches(NamedTuple):
    """Triangles, anticlockwise as seen from outside. A body is what stands on one polygon."""

    points: Ints  # (points, 3)
    body: Ints  # (points,)
    triangles: Ints  # (triangles, 3)
    face: Ints  # (triangles,) within a body, equal for neighbours that are meant to lie in one plane

    @property
    def triangle_body(self) -> Ints:
        return self.body[self.triangles[:, 0]]

    def keep(self, triangles: Bools | Ints) -> "Patches":
        """Only these triangles, and the points that they use."""
        kept, is_used = self.triangles[triangles], np.zeros(len(self.body), bool)
        is_used[kept] = True
        return Patches(self.points[is_used], self.body[is_used], starts_of(is_used)[kept], self.face[triangles])

    @classmethod
    def join(cls, pieces: "list[Patches]") -> "Patches":
        firsts = starts_of(np.array([len(piece.body) for piece in pieces]))
        shifted = (one._replace(triangles=one.triangles + first) for one, first in zip(pieces, firsts, strict=False))
        return cls(*map(np.concatenate, zip(*shifted, strict=True)))


def edges_of(triangles: Ints) -> tuple[Ints, Ints]:
    """Tails and heads. Edge 3t + c leaves corner c of triangle t."""
    return triangles.ravel(), triangles[:, [1, 2, 0]].ravel()


def twins_of(triangles: Ints) -> Ints:
    """(edges,) The edge that runs the other way, or -1 unless there is just one each way."""
    tail, head = edges_of(triangles)
    keys = np.minimum(tail, head) * (tail.max(initial=0) + 1) + np.maximum(tail, head)
    order = np.argsort(keys, kind="stable")
    is_repeat = np.pad(keys[order[1:]] == keys[order[:-1]], 1)
    pairs = np.flatnonzero(is_repeat[1:-1] & ~is_repeat[:-2] & ~is_repeat[2:])
    pairs = pairs[tail[order[pairs]] == head[order[pairs + 1]]]
    twins = np.full(len(tail), -1)
    twins[order[pairs]], twins[order[pairs + 1]] = order[pairs + 1], order[pairs]
    return twins


def regions_of(twins: Ints, is_joined: Bools) -> Ints:
    """(triangles,) A number for each set that these edges join, in order of their first triangles."""
    from scipy.sparse import coo_array, csgraph

    edges, count = np.flatnonzero(is_joined), len(twins) // 3
    links = coo_array((np.ones(len(edges), bool), (edges // 3, twins[edges] // 3)), shape=(count, count))
    return np.asarray(csgraph.connected_components(links, directed=False)[1], np.int64)


def welded(patches: Patches) -> Patches:
    """With each body's equal points as one, in order of body, and without the triangles that enclose nothing."""
    places = np.column_stack([patches.points, patches.body])
    order = np.lexsort(places.T)
    is_new = np.diff(places[order], axis=0, prepend=places[order[:1]] - 1).any(axis=1)
    number = np.empty(len(order), np.int64)
    number[order] = is_new.cumsum() - 1
    first = order[is_new]
    return _with_area(Patches(patches.points[first], patches.body[first], number[patches.triangles], patches.face))


def mended(patches: Patches) -> Patches:
    """With cracks sewn up. A sliver that still fits none of its neighbours goes, and its place is sewn up too."""
    patches = _sewn(patches)
    loose = np.flatnonzero((twins_of(patches.triangles) < 0).reshape(-1, 3).sum(axis=1) > 1)
    corners = patches.points[patches.triangles[loose]].astype(float)
    sides = corners[:, [1, 2, 0]] - corners
    widths = np.linalg.norm(np.cross(sides[:, 0], sides[:, 1]), axis=1) / np.linalg.norm(sides, axis=2).max(axis=1)
    if not len(slivers := loose[widths <= WIDEST_CRACK]):
        return patches
    return _sewn(patches.keep(np.delete(np.arange(len(patches.face)), slivers)))


def _sewn(patches: Patches) -> Patches:
    """With each triangle halved whose open edge passes a corner of its neighbours."""
    twins = twins_of(patches.triangles)
    is_cracked = np.isin(patches.triangle_body, patches.triangle_body[np.flatnonzero(twins < 0) // 3])
    cracked = patches._replace(triangles=patches.triangles[is_cracked], face=patches.face[is_cracked])
    for _ in range(MOST_ROUNDS):
        edge, point = _passed_points(cracked)
        if not len(edge):
            break
        row, triangles = edge // 3, cracked.triangles.copy()
        tail, head, apex = (triangles[row, (edge + step) % 3] for step in range(3))
        triangles[row] = np.stack([tail, point, apex], axis=1)
        triangles = np.concatenate([triangles, np.stack([point, head, apex], axis=1)])
        cracked = cracked._replace(triangles=triangles, face=np.append(cracked.face, cracked.face[row]))
    return patches._replace(
        triangles=np.concatenate([patches.triangles[~is_cracked], cracked.triangles]),
        face=np.append(patches.face[~is_cracked], cracked.face),
    )


def are_closed(patches: Patches, holes: Ints) -> Bools:
    """(bodies,) Whether each is a closed manifold that faces one way, with as many `holes` right through it."""
    body, bodies = patches.triangle_body, len(holes)
    open_edges = np.bincount(body[np.flatnonzero(twins_of(patches.triangles) < 0) // 3], minlength=bodies)
    points, triangles = np.bincount(patches.body, minlength=bodies), np.bincount(body, minlength=bodies)
    return np.asarray((open_edges == 0) & (triangles > 0) & (2 * points - triangles == 4 - 4 * holes))  # Euler


def _with_area(patches: Patches) -> Patches:
    a, b, c = patches.points[patches.triangles.T]
    return patches.keep(np.flatnonzero(np.cross(b - a, c - a).any(axis=1) & ~_are_folded(patches.triangles)))


def _are_folded(triangles: Ints) -> Bools:
    """(triangles,) Pairs that lie back to back, as where a sliver of a roof has turned over."""
    corners, is_rising = np.sort(triangles), (triangles < triangles[:, [1, 2, 0]]).sum(axis=1) == 2
    order = np.lexsort([is_rising, *corners.T])
    one, other = order[:-1], order[1:]
    is_pair = (corners[one] == corners[other]).all(axis=1) & (is_rising[one] != is_rising[other])
    return np.isin(np.arange(len(triangles)), [one[is_pair], other[is_pair]])


def _passed_points(patches: Patches) -> tuple[Ints, Ints]:
    """At most one open edge of each triangle, and the nearest end of another open edge that lies along it."""
    edges = np.flatnonzero(twins_of(patches.triangles) < 0)
    tail, head = (ends[edges] for ends in edges_of(patches.triangles))
    loose, body = np.unique(tail), patches.body[tail]
    which, point = equal_pairs(patches.body[loose], np.where(np.bincount(body)[body] > MOST_OPEN, -1, body))
    edge, point, start = edges[which], loose[point], patches.points[tail[which]]
    chord, ray = (patches.points[head[which]] - start).astype(float), (patches.points[point] - start).astype(float)
    length, along = (chord * chord).sum(axis=1), (ray * chord).sum(axis=1)  # both times the edge's length
    gap = (np.cross(chord, ray) ** 2).sum(axis=1) / length  # squared
    is_own = (patches.triangles[edge // 3] == point[:, None]).any(axis=1)
    rows = np.flatnonzero((along > 0) & (along < length) & (gap <= WIDEST_CRACK**2) & ~is_own)
    rows = rows[np.lexsort([np.abs(2 * along - length)[rows], gap[rows]])]
    rows = rows[np.unique(edge[rows] // 3, return_index=True)[1]]
    return edge[rows], point[rows]
