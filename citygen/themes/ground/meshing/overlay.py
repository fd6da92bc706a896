"""Resolves overlapping surfaces into triangles that each belong to one.

All outlines are noded on a grid of about a millimetre, and triangulated. Each region between them goes to the highest
surface over it. The outlines that still show are then triangulated again, with the points that the heights need.
"""

import math
from typing import NamedTuple

import numpy as np
import pythoncdt
import shapely
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from citygen.arrays import Bools, Floats, Ints, Shapes, widened
from citygen.themes.ground.meshing.mesh import cross

COLLAR = 1.0  # metres beyond the cell that are meshed too, so that a step along its very border is seen
STRAIGHT = 2.5  # grid units by which a vertex may leave a line and still be dropped from it
SLIVER = 0.02  # metres of mean width, under which a gap between higher surfaces is closed
SHEAR = 2.0**-10  # makes the Delaunay diagonal of a square run to the north-east, as the terrain's does
NO_TRIANGLE = -1


class Overlay(NamedTuple):
    """A triangulation of a cell and its collar."""

    xy: Floats  # (vertices, 2)
    triangles: Ints  # (triangles, 3) anticlockwise
    neighbours: Ints  # (triangles, 3) across the edge that starts at each corner
    owner: Ints  # (triangles,) a row of the shapes
    is_inside: Bools  # (triangles,) of the cell itself


class Grid(NamedTuple):
    """Whole-number coordinates, from a cell's centre. They fall on the same places in neighbouring cells."""

    centre: Floats
    scale: float  # units to a metre

    @classmethod
    def of(cls, cell: Floats) -> "Grid":
        side = float(f"{cell[2] - cell[0]:.9g}")
        return cls((cell[:2] + cell[2:]) / 2, 2.0 ** math.ceil(math.log2(side * 1000)) / side)

    def units(self, xy: Floats) -> Floats:
        return (xy - self.centre) * self.scale

    def metres(self, units: Floats) -> Floats:
        return units / self.scale + self.centre


def overlay(shapes: Shapes, cell: Floats, box: Floats, points: Floats, spacing: float) -> Overlay:
    """Triangles over `box`, which is the cell or the part of it that has ground. Later shapes lie over earlier ones.

    The first shape is taken to lie everywhere. `points` (n, 2) become vertices where no outline is near, and no edge
    along an outline is longer than `spacing`.
    """
    grid = Grid.of(cell)
    inner, outer = (grid.units(one.reshape(2, 2)).round().ravel() for one in (box, widened(box, COLLAR)))
    shapely.prepare(shapes)
    outlines = shapely.clip_by_rect(shapely.boundary(shapes[1:]), *widened(box, 2 * COLLAR))
    outlines = shapely.transform(shapely.get_parts(outlines), lambda xy: grid.units(xy).round())
    frames = shapely.get_exterior_ring(shapely.box(*np.transpose([inner, outer])))
    noded = shapely.union_all(shapely.multilinestrings([*outlines, *frames]), grid_size=1)
    ends = _segments(noded)
    first = _label(ends[_within(ends, outer).all(axis=1)], np.empty((0, 2)), shapes, grid, inner)
    ends = _segments(shapely.segmentize(_visible(first), spacing * grid.scale))
    ends = ends[~_along(ends, inner) & ~_along(ends, outer)]
    points = grid.units(points).round()
    is_on_frame = _on(points, inner)
    corners = ends.reshape(-1, 2)
    clear = KDTree(corners, balanced_tree=False).query(points, distance_upper_bound=0.6 * spacing * grid.scale)[0]
    corners = np.vstack([corners, points[is_on_frame]])
    ends = np.vstack([ends, _frame(corners, inner), _frame(corners, outer)])
    second = _label(ends, points[np.isinf(clear) & ~is_on_frame & _within(points, inner)], shapes, grid, inner)
    return second._replace(xy=grid.metres(second.xy))


def _segments(lines: shapely.Geometry) -> Floats:
    """(segments, 2, 2)"""
    xy, line = shapely.get_coordinates(shapely.get_parts(lines), return_index=True)
    return xy[np.flatnonzero(line[1:] == line[:-1])[:, None] + [0, 1]]


def _within(xy: Floats, box: Floats) -> Bools:
    x, y = xy[..., 0], xy[..., 1]
    return (x >= box[0]) & (x <= box[2]) & (y >= box[1]) & (y <= box[3])


def _on(xy: Floats, box: Floats) -> Bools:
    return _within(xy, box) & ((xy == box[:2]) | (xy == box[2:])).any(axis=-1)


def _along(ends: Floats, box: Floats) -> Bools:
    return _on(ends.mean(axis=1), box) & _on(ends, box).all(axis=1)


def _frame(xy: Floats, box: Floats) -> Floats:
    """(segments, 2, 2) The box's outline, through those of the points that lie on it."""
    ring = np.unique(np.vstack([xy[_on(xy, box)], box[[[0, 1], [2, 1], [2, 3], [0, 3]]]]), axis=0)
    ring = ring[np.argsort(np.arctan2(*(ring - (box[:2] + box[2:]) / 2).T))]
    return np.stack([ring, np.roll(ring, -1, axis=0)], axis=1)


def _visible(mesh: Overlay) -> shapely.Geometry:
    """The frames and the lines between different owners, without the vertices at which hidden lines crossed them."""
    side = 2 * mesh.owner + mesh.is_inside
    shows = (mesh.neighbours == NO_TRIANGLE) | (side[:, None] > side[mesh.neighbours])
    triangle, corner = np.nonzero(shows)
    ends = mesh.triangles[triangle[:, None], (corner[:, None] + [0, 1]) % 3]
    return shapely.simplify(shapely.line_merge(shapely.multilinestrings(shapely.linestrings(mesh.xy[ends]))), STRAIGHT)


def _label(ends: Floats, points: Floats, shapes: Shapes, grid: Grid, inner: Floats) -> Overlay:
    """The constrained Delaunay triangulation of noded segments and points, with each region's owner."""
    distinct, index = np.unique(np.vstack([ends.reshape(-1, 2), points]).view(complex).ravel(), return_inverse=True)
    xy, edges = distinct.view(float).reshape(-1, 2), index[: 2 * len(ends)].reshape(-1, 2)
    triangles, neighbours = _triangulate(xy, edges)
    following = np.roll(triangles, -1, axis=1)
    is_fixed = _are_among(_edge_keys(triangles, following), _edge_keys(*edges.T))
    near, corner = np.nonzero(~is_fixed & (neighbours > np.arange(len(triangles))[:, None]))
    links = coo_array((np.ones(len(near), bool), (near, neighbours[near, corner])), (len(triangles),) * 2)
    count, region = connected_components(links, directed=False)

    a, b, c = (xy[corners] for corners in triangles.T)
    areas = cross(b - a, c - a) / 2
    largest = np.zeros(count)
    np.maximum.at(largest, region, areas)
    sample = np.zeros(count, np.int64)
    sample[region[areas >= largest[region]]] = np.flatnonzero(areas >= largest[region])
    middles = (a[sample] + b[sample] + c[sample]) / 3
    owner = _topmost(shapes, grid.metres(middles))

    near, corner = np.nonzero(is_fixed & (neighbours != NO_TRIANGLE))
    here, there = region[near], region[neighbours[near, corner]]
    lengths = np.hypot(*(xy[triangles[near, corner]] - xy[following[near, corner]]).T)
    outline, enclosed = (np.bincount(here, one, count) for one in (lengths, lengths * (owner[there] > owner[here])))
    is_sliver = (2 * np.bincount(region, areas) < SLIVER * grid.scale * outline) & (enclosed > 0.8 * outline)
    np.maximum.at(owner, here[is_sliver[here]], owner[there[is_sliver[here]]])
    return Overlay(xy, triangles, neighbours, owner[region], _within(middles, inner)[region])


def _triangulate(xy: Floats, edges: Ints) -> tuple[Ints, Ints]:
    """The triangles and their neighbours."""
    mesh = pythoncdt.Triangulation(
        pythoncdt.VertexInsertionOrder.AUTO, pythoncdt.IntersectingConstraintEdges.NOT_ALLOWED, 0.0
    )
    mesh.insert_vertices(np.stack([xy[:, 0] - SHEAR * xy[:, 1], xy[:, 1]], axis=1))
    mesh.insert_edges(edges.astype(np.uintc))
    mesh.erase_super_triangle()
    found = mesh.triangles_array()
    return found["vertices"].astype(np.int64), found["neighbors"].astype(np.int32).astype(np.int64)


def _edge_keys(first: Ints, second: Ints) -> Ints:
    return np.minimum(first, second) << 32 | np.maximum(first, second)


def _are_among(keys: Ints, wanted: Ints) -> Bools:
    wanted = np.sort(wanted)
    return wanted.take(np.searchsorted(wanted, keys), mode="clip") == keys


def _topmost(shapes: Shapes, xy: Floats) -> Ints:
    """The last of the shapes that holds each point, or 0."""
    shape, point = shapely.STRtree(shapely.points(xy)).query(shapes[1:])
    holds = shapely.intersects_xy(shapes[1:][shape], *xy[point].T)
    owner = np.zeros(len(xy), np.int64)
    np.maximum.at(owner, point[holds], shape[holds] + 1)
    return owner
