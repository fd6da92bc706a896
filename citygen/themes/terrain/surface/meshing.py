"""From a bare mesh to a tile's primitives: one for each kind of cover, and one for water."""

import numpy as np

from citygen.arrays import Bytes, Singles, compacted
from citygen.dataset.nodes import ATTRIBUTES, Primitive, by_material
from citygen.themes.terrain.surface.cover import Cover, Kind
from citygen.themes.terrain.surface.heightfield import Skin
from citygen.themes.terrain.surface.lattice import Cell, Lattice
from citygen.themes.terrain.surface.textures import BRIGHTNESS, WIDTHS

# A texture is projected along the axis that a triangle faces most. These of glTF's axes then give u and v.
PROJECTIONS = {1: ((0, 2), (1, 1)), 0: ((2, 1), (1, -1)), 2: ((0, 1), (1, -1))}
AWASH = 0.02  # metres; ground that is all this near to sea level would flicker with the water, which replaces it


def dressed(skin: Skin, sea: Skin, cover: Cover, lattice: Lattice, cell: Cell) -> list[Primitive]:
    """`sea` is a heightfield of the bed under the water."""
    ground, water = skin.triangles, sea.triangles[:0]
    if cover.sea_level is not None and (sea.heights <= cover.sea_level + AWASH).any():
        ground = ground[~_flickers(skin.heights - cover.sea_level, ground)]
        is_dry = _all(sea.heights >= cover.sea_level, sea.triangles)
        water = sea.triangles[~is_dry | _all(sea.heights <= cover.sea_level + AWASH, sea.triangles)]
    primitives = _ground(skin._replace(triangles=ground), cover, lattice, cell) if len(ground) else []
    if cover.sea_level is not None and len(water):
        used, water = compacted(water, len(sea.heights))
        positions = _positions(sea, lattice, cell)[used]
        colours = _stored(
            cover.water(cover.sea_level - positions[:, 1], np.broadcast_to(sea.daylight, sea.heights.shape)[used])
        )
        positions[:, 1] = cover.sea_level
        normals = np.tile(np.array([0, 1, 0], np.float32), (len(used), 1))
        primitives.append(_primitive(Kind.WATER, 1, (positions, normals, colours), water, lattice))
    return primitives


def _flickers(over_sea: Singles, triangles: np.ndarray) -> np.ndarray:
    """Whether each triangle lies in the water's plane, or hangs below it by an edge that does."""
    hangs = _all(over_sea <= 0, triangles)
    hangs[hangs] = (over_sea[triangles[hangs]] == 0).sum(axis=1) > 1
    return hangs | _all(abs(over_sea) <= AWASH, triangles)


def _ground(skin: Skin, cover: Cover, lattice: Lattice, cell: Cell) -> list[Primitive]:
    shares, colours = cover.ground(skin._replace(heights=np.nan_to_num(skin.heights)))
    east, north, up = skin.normals
    vertices = _positions(skin, lattice, cell), np.stack([east, up, -north], axis=1), _stored(colours)
    first, second, third = shares.argmax(axis=0).astype(np.uint8)[skin.triangles.T]
    kinds, axes = np.where(second == third, second, first), np.ones(len(first), np.uint8)
    steep = np.flatnonzero(~_all(up > 0.75, skin.triangles))
    a, b, c = (vertices[0][corner] for corner in skin.triangles[steep].T)
    axes[steep] = (abs(np.cross(b - a, c - a)) * np.array([1, 1.2, 1], np.float32)).argmax(axis=1)
    groups, primitives = kinds * 3 + axes, []
    for group in np.flatnonzero(np.bincount(groups)).tolist():
        used, triangles = compacted(skin.triangles[groups == group], len(up))
        own = tuple(array.take(used, axis=0) for array in vertices)
        primitives.append(_primitive(Kind(group // 3), group % 3, own, triangles, lattice))
    return by_material(primitives)


def _primitive(kind: Kind, axis: int, vertices: tuple, triangles: np.ndarray, lattice: Lattice) -> Primitive:
    positions, normals, colours = vertices
    repeats = 2 * max(round(lattice.cell_length / WIDTHS[kind] / 2), 1)  # whole, so that it runs on into the next tile
    axes, signs = PROJECTIONS[axis]
    uvs = positions.take(axes, axis=1) * (np.array(signs) * repeats / lattice.cell_length).astype(np.float32)
    arrays = positions, normals, uvs, colours, np.zeros(len(positions), np.float32)
    return Primitive(
        kind.value, dict(zip(ATTRIBUTES, arrays, strict=True)), triangles.astype(np.uint32), known_features=1
    )


def _positions(skin: Skin, lattice: Lattice, cell: Cell) -> Singles:
    east, north = (
        (axis - (index + 0.5) * lattice.per_cell) * lattice.step
        for axis, index in zip((skin.columns, skin.rows), cell, strict=True)
    )
    return np.stack([east, skin.heights, -north], axis=1, dtype=np.float32)


def _stored(colours: Singles) -> Bytes:
    """As COLOR_0, which the texture multiplies."""
    stored = np.full((colours.shape[1], 4), 255, np.uint8)
    stored[:, :3] = np.minimum(colours * (255 / BRIGHTNESS) + 0.5, 255).T
    return stored


def _all(flags: np.ndarray, triangles: np.ndarray) -> np.ndarray:
    """Whether all three corners of each triangle have the flag."""
    return flags[triangles[:, 0]] & flags[triangles[:, 1]] & flags[triangles[:, 2]]
