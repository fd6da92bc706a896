"""Turns a terrain mesh into a tile's primitives: one for each kind of cover, and one for water."""

import numpy as np

from citygen.arrays import Bytes, Singles, compacted
from citygen.dataset.nodes import ATTRIBUTES, Primitive, by_material
from citygen.themes.terrain.surface.cover import Cover, CoverKind
from citygen.themes.terrain.surface.heightfield import TerrainMesh
from citygen.themes.terrain.surface.lattice import CellIndex, Lattice
from citygen.themes.terrain.surface.textures import BRIGHTNESS, WIDTHS

# A texture is projected along the axis that a triangle faces most. These of glTF's axes then give u and v.
PROJECTIONS = {1: ((0, 2), (1, 1)), 0: ((2, 1), (1, -1)), 2: ((0, 1), (1, -1))}
AWASH = 0.02  # metres; ground that is all this near to sea level would flicker with the water, which replaces it


def tile_primitives(
    mesh: TerrainMesh, seabed: TerrainMesh, cover: Cover, lattice: Lattice, cell: CellIndex
) -> list[Primitive]:
    """A cell's primitives, relative to its centre. Water lies wherever the heightfield `seabed` is under sea level."""
    ground, water = mesh.triangles, seabed.triangles[:0]
    if cover.sea_level is not None and (seabed.heights <= cover.sea_level + AWASH).any():
        ground = ground[~_flickers(mesh.heights - cover.sea_level, ground)]
        is_dry = _all_corners(seabed.heights >= cover.sea_level, seabed.triangles)
        water = seabed.triangles[~is_dry | _all_corners(seabed.heights <= cover.sea_level + AWASH, seabed.triangles)]
    primitives = _ground(mesh._replace(triangles=ground), cover, lattice, cell) if len(ground) else []
    if cover.sea_level is not None and len(water):
        used, water = compacted(water, len(seabed.heights))
        positions = _positions(seabed, lattice, cell)[used]
        daylight = np.broadcast_to(seabed.daylight, seabed.heights.shape)[used]
        colours = _vertex_colours(cover.water(cover.sea_level - positions[:, 1], daylight))
        positions[:, 1] = cover.sea_level
        normals = np.tile(np.array([0, 1, 0], np.float32), (len(used), 1))
        primitives.append(_primitive(CoverKind.WATER, 1, (positions, normals, colours), water, lattice))
    return primitives


def repeats_in(cell_length: float, width: float) -> int:
    """How often a texture of about `width` metres fits across a cell: evenly, so that it runs on into the next."""
    return 2 * max(round(cell_length / width / 2), 1)


def _flickers(over_sea: Singles, triangles: np.ndarray) -> np.ndarray:
    """Whether each triangle lies in the water's plane, or hangs below it by an edge that does."""
    hangs = _all_corners(over_sea <= 0, triangles)
    hangs[hangs] = (over_sea[triangles[hangs]] == 0).sum(axis=1) > 1
    return hangs | _all_corners(abs(over_sea) <= AWASH, triangles)


def _ground(mesh: TerrainMesh, cover: Cover, lattice: Lattice, cell: CellIndex) -> list[Primitive]:
    """One primitive for each kind of cover. A triangle takes the kind that most of its corners have."""
    shares, colours = cover.ground(mesh._replace(heights=np.nan_to_num(mesh.heights)))
    east, north, up = mesh.normals
    vertices = _positions(mesh, lattice, cell), np.stack([east, up, -north], axis=1), _vertex_colours(colours)
    first, second, third = shares.argmax(axis=0).astype(np.uint8)[mesh.triangles.T]
    kinds, axes = np.where(second == third, second, first), np.ones(len(first), np.uint8)
    steep = np.flatnonzero(~_all_corners(up > 0.75, mesh.triangles))
    a, b, c = (vertices[0][corner] for corner in mesh.triangles[steep].T)
    axes[steep] = (abs(np.cross(b - a, c - a)) * np.array([1, 1.2, 1], np.float32)).argmax(axis=1)
    groups, primitives = kinds * 3 + axes, []
    for group in np.flatnonzero(np.bincount(groups)).tolist():
        used, triangles = compacted(mesh.triangles[groups == group], len(up))
        own = tuple(array.take(used, axis=0) for array in vertices)
        primitives.append(_primitive(CoverKind(group // 3), group % 3, own, triangles, lattice))
    return by_material(primitives)


def _primitive(kind: CoverKind, axis: int, vertices: tuple, triangles: np.ndarray, lattice: Lattice) -> Primitive:
    """A primitive whose texture is projected along glTF's `axis`. `vertices` are positions, normals and colours."""
    positions, normals, colours = vertices
    repeats = repeats_in(lattice.cell_length, WIDTHS[kind])
    axes, signs = PROJECTIONS[axis]
    uvs = positions.take(axes, axis=1) * (np.array(signs) * repeats / lattice.cell_length).astype(np.float32)
    arrays = positions, normals, uvs, colours, np.zeros(len(positions), np.float32)
    attributes = dict(zip(ATTRIBUTES, arrays, strict=True))
    return Primitive(kind.value, attributes, triangles.astype(np.uint32), known_features=1)


def _positions(mesh: TerrainMesh, lattice: Lattice, cell: CellIndex) -> Singles:
    """(points, 3) In glTF's axes, from the centre of the cell."""
    middle_column, middle_row = (np.array(cell) + 0.5) * lattice.per_cell
    east, north = (mesh.columns - middle_column) * lattice.step, (mesh.rows - middle_row) * lattice.step
    return np.stack([east, mesh.heights, -north], axis=1, dtype=np.float32)


def _vertex_colours(colours: Singles) -> Bytes:
    """Linear colours (3, points) as COLOR_0 (points, 4), brightened to make up for the texture that multiplies it."""
    stored = np.full((colours.shape[1], 4), 255, np.uint8)
    stored[:, :3] = np.minimum(colours * (255 / BRIGHTNESS) + 0.5, 255).T
    return stored


def _all_corners(flags: np.ndarray, triangles: np.ndarray) -> np.ndarray:
    """Whether all three corners of each triangle have the flag."""
    return flags[triangles[:, 0]] & flags[triangles[:, 1]] & flags[triangles[:, 2]]
