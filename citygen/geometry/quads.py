"""Shells as triangles: one quad for each edge that a shell lies on."""

import numpy as np

from citygen.arrays import Floats, Ints, expand, ranges, run_starts, stable_order
from citygen.geometry.mesh import Mesh, VertexAttributes, extents_of
from citygen.geometry.shells import Shells
from citygen.geometry.walls import Walls

# A quad's corners are bottom left, bottom right, top right and top left.
QUAD = np.array([0, 1, 2, 0, 2, 3], np.uint32)


def mesh_shells(walls: Walls, shells: Shells, attributes: VertexAttributes) -> tuple[Mesh, Ints]:
    """The shells as a mesh, and the number of triangles (buildings,) of each building."""
    materials = int(shells.material.max(initial=0)) + 1
    part_of_shell = attributes.tile[shells.building] * materials + shells.material
    shell, edge = _pair_with_edges(walls, shells, stable_order(part_of_shell))  # (quads,)

    edge_left, edge_right = walls.left[edge], walls.right[edge]
    left, right = np.maximum(shells.left[shell], edge_left), np.minimum(shells.right[shell], edge_right)
    inset = np.array([left - edge_left, edge_right - right]) / (edge_right - edge_left)  # (2, quads)
    ends = _inset_ends(walls.ends.take(edge, axis=1), inset).astype(np.float32)  # (4, quads)
    has_width = (ends[0] != ends[2]) | (ends[1] != ends[3])
    if not has_width.all():  # a cut fell on a point of the outline, as far as float32 can tell
        shell, edge, left, right = shell[has_width], edge[has_width], left[has_width], right[has_width]
        inset, ends = inset[:, has_width], ends[:, has_width]

    normals = _inset_ends(walls.normals.take(edge, axis=1), inset.astype(np.float32))
    normals[:2] /= np.sqrt(normals[0] ** 2 + normals[1] ** 2)
    normals[2:] /= np.sqrt(normals[2] ** 2 + normals[3] ** 2)
    origin, scale = shells.u_origin[shell], shells.u_scale[shell]
    u_left, u_right = (left - origin) * scale, (right - origin) * scale
    bottom, top = shells.bottom[shell], shells.top[shell]
    v_bottom, v_top = shells.v_bottom[shell], shells.v_top[shell]

    building, part = shells.building[shell], part_of_shell[shell]
    part_starts = run_starts(part)
    counts = np.diff(part_starts)
    pattern = 4 * np.arange(counts.max(initial=0), dtype=np.uint32)[:, None] + QUAD
    colors, features = attributes.spread(building, 4)
    lows = [np.minimum(ends[0], ends[2]), bottom, 0 - np.maximum(ends[1], ends[3])]
    highs = [np.maximum(ends[0], ends[2]), top, 0 - np.minimum(ends[1], ends[3])]
    mesh = Mesh(
        positions=_corners(ends, bottom, top),
        normals=_corners(normals, 0, 0),
        uvs=_interleave([u_left, v_bottom, u_right, v_bottom, u_right, v_top, u_left, v_top], 2),
        colors=colors,
        features=features,
        triangles=pattern.take(ranges(np.zeros_like(counts), counts), axis=0).reshape(-1, 3),
        vertex_starts=4 * part_starts,
        triangle_starts=2 * part_starts,
        tile=part[part_starts[:-1]] // materials,
        material=part[part_starts[:-1]] % materials,
        extents=extents_of(lows, highs, part_starts),
    )
    return mesh, 2 * np.bincount(building, minlength=len(attributes.tile))


def _pair_with_edges(walls: Walls, shells: Shells, order: Ints) -> tuple[Ints, Ints]:
    """Each shell, in `order`, with each edge of its wall that it overlaps."""
    wall = shells.wall[order]
    counts = np.diff(walls.edge_starts)[wall]
    position, edge = expand(walls.edge_starts[wall], counts)
    shell = order[position]
    overlaps = (shells.left[shell] < walls.right[edge]) & (shells.right[shell] > walls.left[edge])
    pairs = np.flatnonzero(overlaps)  # three times as fast as indexing by an irregular mask
    return shell[pairs], edge[pairs]


def _inset_ends(ends: np.ndarray, inset: np.ndarray) -> np.ndarray:
    """Move both ends (4, n) towards each other by shares (2, n). An inset of 0 is exact."""
    span = ends[2:] - ends[:2]
    ends[:2] += span * inset[0]
    ends[2:] -= span * inset[1]
    return ends


def _corners(ends: np.ndarray, bottom: Floats | float, top: Floats | float) -> np.ndarray:
    """From east and north at both ends (4, n) to glTF's axes at four corners (4n, 3)."""
    left_x, left_z, right_x, right_z = ends[0], 0 - ends[1], ends[2], 0 - ends[3]
    lower = [left_x, bottom, left_z, right_x, bottom, right_z]
    return _interleave([*lower, right_x, top, right_z, left_x, top, left_z], 3)


def _interleave(columns: list, width: int) -> np.ndarray:
    table = np.empty((len(columns[0]), len(columns)), np.float32)
    for index, column in enumerate(columns):
        table[:, index] = column
    return table.reshape(-1, width)
