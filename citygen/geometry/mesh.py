"""The one mesh type: what every builder makes and every writer reads."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from citygen.arrays import Bytes, Ints, Singles, reduce_groups


@dataclass(frozen=True)
class Mesh:
    """Triangles in glTF's axes (x east, y up, z south), sorted into parts.

    A part is one material's share of one tile. Within a part, vertices are in feature order.
    """

    positions: Singles  # (vertices, 3), relative to the tile's pivot
    normals: Singles  # (vertices, 3)
    uvs: Singles  # (vertices, 2), with (0, 0) at the image's top left
    colors: Bytes  # (vertices, 4), linear
    features: Singles  # (vertices,)
    triangles: NDArray[np.uint32]  # (triangles, 3), counted from the part's first vertex
    vertex_starts: Ints  # (parts + 1,)
    triangle_starts: Ints  # (parts + 1,)
    tile: Ints  # (parts,), ascending
    material: Ints  # (parts,)
    extents: Singles  # (parts, 2, 3) the least and the greatest position


def extents_of(lows: list[np.ndarray], highs: list[np.ndarray], starts: Ints) -> Singles:
    """`Mesh.extents`, from each element's least and greatest x, y and z and the parts' `starts`."""
    least = [reduce_groups(np.minimum, axis, starts) for axis in lows]
    greatest = [reduce_groups(np.maximum, axis, starts) for axis in highs]
    return np.array([least, greatest], np.float32).transpose(2, 0, 1)


class VertexAttributes(NamedTuple):
    """The attributes that all vertices of a building share. Every array is (buildings, ...)."""

    tile: Ints
    feature: Ints
    color: Bytes  # (buildings, 4)

    def spread(self, buildings: Ints, counts: Ints | int) -> tuple[Bytes, Singles]:
        """`colors` and `features` for `counts` vertices of each of `buildings`."""
        packed = np.repeat(self.color.view(np.uint32).ravel()[buildings], counts)
        features = np.repeat(self.feature.astype(np.float32)[buildings], counts)
        return packed.view(np.uint8).reshape(-1, 4), features
