"""What a glTF file shows, as arrays."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from citygen.arrays import Bools, starts_of
from citygen.geometry.mesh import Mesh

FEATURE = "_FEATURE_ID_0"
ATTRIBUTES = ("POSITION", "NORMAL", "TEXCOORD_0", "COLOR_0", FEATURE)  # of a tile
NO_MATERIAL = -1


class Primitive(NamedTuple):
    material: int
    attributes: dict[str, np.ndarray]  # by glTF's names; float32, or whole numbers that stand for fractions
    triangles: np.ndarray  # (triangles, 3)
    known_extent: list[list[float]] | None = None
    known_features: int | None = None

    @property
    def extent(self) -> list[list[float]]:
        """The least and the greatest position."""
        return self.known_extent or extent_of(self.attributes["POSITION"])

    @property
    def features(self) -> int:
        """How many different feature ids it has."""
        if self.known_features is not None or FEATURE not in self.attributes:
            return self.known_features or 0
        return int(np.count_nonzero(np.bincount(self.attributes[FEATURE].astype(np.int64))))

    def only(self, vertices: Bools) -> "Primitive":
        """Without the other vertices, which must be whole triangles."""
        triangles = starts_of(vertices)[self.triangles[vertices[self.triangles[:, 0]]]].astype(np.uint32)
        return Primitive(self.material, {name: array[vertices] for name, array in self.attributes.items()}, triangles)


class Node(NamedTuple):
    name: str
    primitives: list[Primitive]
    instances: dict[str, np.ndarray] | None = None  # their primitives have no feature ids of their own
    extras: dict[str, Any] | None = None


def extent_of(positions: np.ndarray) -> list[list[float]]:
    return [[float(pick(axis)) for axis in positions.T] for pick in (np.min, np.max)]


def primitives_of(mesh: Mesh) -> Iterator[tuple[int, Primitive]]:
    """Each part of the mesh, with its tile."""
    vertex_starts, triangle_starts = mesh.vertex_starts.tolist(), mesh.triangle_starts.tolist()
    columns: list[np.ndarray] = [mesh.positions, mesh.normals, mesh.uvs, mesh.colors, mesh.features]
    arrays = dict(zip(ATTRIBUTES, columns, strict=True))
    parts = zip(mesh.tile.tolist(), mesh.material.tolist(), mesh.extents.tolist(), strict=True)
    for part, (tile, material, extent) in enumerate(parts):
        attributes = {name: array[vertex_starts[part] : vertex_starts[part + 1]] for name, array in arrays.items()}
        triangles = mesh.triangles[triangle_starts[part] : triangle_starts[part + 1]]
        features = 1 + int(np.count_nonzero(attributes[FEATURE][1:] != attributes[FEATURE][:-1]))
        if len(triangles):
            yield tile, Primitive(material, attributes, triangles, extent, features)


def by_material(primitives: list[Primitive]) -> list[Primitive]:
    """One node's primitives in order, with those of one material joined."""
    alike = defaultdict[int, list[Primitive]](list)
    for one in primitives:
        alike[one.material].append(one)
    return [joined(alike[material]) for material in sorted(alike)]


def joined(primitives: list[Primitive]) -> Primitive:
    """As one, with the first's material."""
    if len(primitives) == 1:
        return primitives[0]
    names = primitives[0].attributes
    attributes = {name: np.concatenate([one.attributes[name] for one in primitives]) for name in names}
    firsts = accumulate((len(one.attributes["POSITION"]) for one in primitives), initial=0)
    triangles = np.concatenate(
        [one.triangles + np.uint32(first) for one, first in zip(primitives, firsts, strict=False)]
    )
    lows, highs = zip(*(one.extent for one in primitives), strict=True)
    return Primitive(primitives[0].material, attributes, triangles, [list(map(min, *lows)), list(map(max, *highs))])
