"""A roof as heights over its footprint: flat facets, in triangles that share their nodes."""

from typing import NamedTuple

import numpy as np

from citygen.arrays import Bools, Floats, Ints, starts_of
from citygen.geometry.roofing.plane import at, triangle_areas

# A cut passes through a node that is this close, in metres, so that it leaves no sliver.
SNAP = 0.002


class Sheet(NamedTuple):
    """Until it is raised to its profile, a sheet slopes at about 45 degrees: heights are distances from the eaves.

    Nodes and facets that nothing uses may remain.
    """

    xy: Floats  # (2, nodes)
    z: Floats  # (nodes,)
    node_polygon: Ints  # (nodes,)
    slope: Floats  # (2, facets) the gradient of z
    triangles: Ints  # (triangles, 3) anticlockwise
    facet: Ints  # (triangles,)
    rim: Ints  # (segments, 2) the nodes along the outline, which has the roof on its left
    rim_facet: Ints  # (segments,)

    @property
    def triangle_polygon(self) -> Ints:
        return self.node_polygon[self.triangles[:, 0]]

    def areas(self, polygons: int) -> Floats:
        """(polygons,) In plan, with overlaps counted twice."""
        return np.bincount(self.triangle_polygon, np.abs(triangle_areas(self.xy, self.triangles)), polygons).astype(
            float
        )

    def tops(self, polygons: int) -> Floats:
        """(polygons,) The greatest height; 0 for a polygon with no roof."""
        tops = np.zeros(polygons)
        np.maximum.at(tops, self.triangle_polygon, np.maximum.reduce(self.z[self.triangles.T]))
        return tops

    def only(self, polygons: Bools) -> "Sheet":
        """Without the nodes, triangles and rim of the other polygons."""
        nodes = polygons[self.node_polygon]
        if nodes.all():
            return self
        triangles, rim, renumbered = nodes[self.triangles[:, 0]], nodes[self.rim[:, 0]], starts_of(nodes)
        return Sheet(
            *(self.xy[:, nodes], self.z[nodes], self.node_polygon[nodes], self.slope),
            *(renumbered[self.triangles[triangles]], self.facet[triangles]),
            *(renumbered[self.rim[rim]], self.rim_facet[rim]),
        )

    def of(self, polygons: Ints) -> "Sheet":
        """With its polygons known by these numbers."""
        return self._replace(node_polygon=polygons[self.node_polygon])


def join(sheets: list[Sheet]) -> Sheet:
    nodes = starts_of(np.array([len(sheet.z) for sheet in sheets]))
    facets = starts_of(np.array([sheet.slope.shape[1] for sheet in sheets]))
    shifted = [
        s._replace(triangles=s.triangles + node, rim=s.rim + node, facet=s.facet + facet, rim_facet=s.rim_facet + facet)
        for s, node, facet in zip(sheets, nodes, facets, strict=False)
    ]
    columns = zip(Sheet._fields, zip(*shifted, strict=True), strict=True)
    return Sheet(*(np.concatenate(column, axis=int(name in ("xy", "slope"))) for name, column in columns))


def fold(sheet: Sheet, heights: Floats, slope: Floats, active: Bools | None = None) -> Sheet:
    """The lower of the sheet and a plane, given by its heights (nodes,) and its slope (2, facets).

    Facet f becomes 2f, and 2f + 1 where the plane is lower. Only `active` facets change.
    """
    active = np.ones(slope.shape[1], bool) if active is None else active
    divided, above = cut(sheet, sheet.z - heights, active)

    def halves(nodes: Ints, facet: Ints) -> Ints:
        return 2 * facet + ((sum(above[corner] for corner in nodes.T) > 0) & active[facet])

    return divided._replace(
        z=np.concatenate([np.minimum(sheet.z, heights), divided.z[len(heights) :]]),
        slope=np.stack([sheet.slope, slope], axis=2).reshape(2, -1),
        facet=halves(divided.triangles, divided.facet),
        rim_facet=halves(divided.rim, divided.rim_facet),
    )


def cut(sheet: Sheet, values: Floats, active: Bools) -> tuple[Sheet, Floats]:
    """The sheet with its `active` facets divided where `values` (nodes,) pass zero, and the values at its nodes."""
    values = np.where(np.abs(values) < SNAP, 0, values)
    nodes = len(values)

    def key(tail: Ints, head: Ints) -> Ints:
        return np.minimum(tail, head) * nodes + np.maximum(tail, head)

    def crossings(triangles: Ints) -> Bools:
        """(triangles, 3) for the edge that leaves each corner"""
        corners = values[triangles]
        return corners * corners[:, [1, 2, 0]] < 0

    triangles, facet = sheet.triangles.copy(), sheet.facet
    row, corner = np.nonzero(crossings(triangles))
    edge_keys = key(triangles[row, corner], triangles[row, (corner + 1) % 3])
    tail, head = sheet.rim.T
    segments = np.flatnonzero((values[tail] * values[head] < 0) & active[sheet.rim_facet])
    rim_keys = key(tail[segments], head[segments])
    keys = _distinct(np.append(edge_keys[active[facet[row]]], rim_keys))
    first, second = np.divmod(keys, max(nodes, 1))
    share = values[first] / (values[first] - values[second])
    values = np.concatenate([values, np.zeros(len(keys))])

    # Halving a triangle at one crossing leaves at most one more, in one of the halves. An idle facet is divided
    # along an edge that it shares with an active one, or a crack would open there.
    rows, known = _distinct(row), np.append(keys, nodes * nodes)
    for _ in range(2):
        edge_keys = key(triangles[rows], triangles[rows][:, [1, 2, 0]])
        crosses = crossings(triangles[rows])
        crosses[crosses] = known[np.searchsorted(known, edge_keys[crosses])] == edge_keys[crosses]
        rows, corner = rows[crosses.any(axis=1)], crosses.argmax(axis=1)[crosses.any(axis=1)]
        a, b, c = (triangles[rows, (corner + step) % 3] for step in range(3))
        middle = nodes + np.searchsorted(keys, key(a, b))
        triangles[rows] = np.stack([a, middle, c], axis=1)
        triangles = np.concatenate([triangles, np.stack([middle, b, c], axis=1)])
        facet, rows = np.append(facet, facet[rows]), np.append(rows, np.arange(len(facet), len(triangles)))

    middle = nodes + np.searchsorted(keys, rim_keys)
    rim = np.concatenate([sheet.rim, np.stack([middle, head[segments]], axis=1)])
    rim[segments, 1] = middle
    start, end = at(sheet.xy, first), at(sheet.xy, second)
    divided = Sheet(
        xy=np.concatenate([sheet.xy, start + share * (end - start)], axis=1),
        z=np.append(sheet.z, sheet.z[first] + share * (sheet.z[second] - sheet.z[first])),
        node_polygon=np.append(sheet.node_polygon, sheet.node_polygon[first]),
        slope=sheet.slope,
        triangles=triangles,
        facet=facet,
        rim=rim,
        rim_facet=np.append(sheet.rim_facet, sheet.rim_facet[segments]),
    )
    return divided, values


def _distinct(values: Ints) -> Ints:
    """As np.unique, which is several times slower."""
    values = np.sort(values)
    return values[np.diff(values, prepend=-1) > 0]
