"""Copies of meshes in a tile: merged into its primitives, or kept as instances."""

from itertools import product
from typing import NamedTuple

import numpy as np

from citygen.dataset.nodes import ATTRIBUTES, FEATURE, Node, Primitive, by_material, extent_of
from citygen.geometry.instances import Instances, Part

VERTEX_BYTES, INDEX_BYTES, INSTANCE_BYTES = 40, 2, 44
MARKS = {False: None, True: {"collision": True}}  # a node's extras, by whether it is solid


class TileContents(NamedTuple):
    """What one tile holds."""

    name: str
    primitives: list[Primitive]
    copies: list[Instances]
    instancing: bool

    def _is_instanced(self, copies: Instances) -> bool:
        return self.instancing and copies.mitres is None

    @property
    def ordered_instances(self) -> list[Instances]:
        return sorted(self.copies, key=_identity)

    @property
    def materials(self) -> list[int]:
        return [
            *(one.material for one in self.primitives),
            *(part.material for one in self.copies for part in one.parts),
        ]

    @property
    def triangles(self) -> int:
        merged = sum(len(primitive.triangles) for primitive in self.primitives)
        return merged + sum(one.triangles_each * len(one.feature) for one in self.copies)

    @property
    def size(self) -> int:
        """About how many bytes it will take, found without making them."""
        size = sum(
            len(one.attributes["POSITION"]) * VERTEX_BYTES + one.triangles.size * INDEX_BYTES for one in self.primitives
        )
        for one in self.copies:
            each = sum(len(part.positions) * VERTEX_BYTES + part.triangles.size * 2 * INDEX_BYTES for part in one.parts)
            size += len(one.feature) * (INSTANCE_BYTES if self._is_instanced(one) else each)
        return size

    @property
    def extent(self) -> np.ndarray:
        """(2, 3) The least and the greatest position; a little more for copies that are not boxes."""
        points = [np.empty((0, 3)), *(np.array(one.extent) for one in self.primitives)]
        for one in self.copies:
            ends = np.array(extent_of(np.concatenate([part.positions for part in one.parts])), np.float32)
            corners = np.array(list(product(*ends.T)))
            points.append(
                np.array(extent_of(one.placed(one.parts[0]._replace(positions=corners, normals=0 * corners + 1))[0]))
            )
        return np.array(
            [pick(np.concatenate(points), axis=0, initial=far) for pick, far in ((np.min, np.inf), (np.max, -np.inf))]
        )

    def nodes(self) -> list[Node]:
        """The tile's own, one for the merged meshes that are solid, and one for each batch of instances."""
        merged: dict[bool, list[Primitive]] = {False: list(self.primitives), True: []}
        batches: list[Node] = []
        counts: dict[str, int] = {}
        for one in self.ordered_instances:
            if self._is_instanced(one):
                counts[one.name] = counts.get(one.name, 0) + 1
                name = f"{self.name}_{one.name}" + f"_{counts[one.name]}" * (counts[one.name] > 1)
                batches.append(Node(name, list(map(primitive_of, one.parts)), _instances(one), MARKS[one.is_solid]))
            else:
                merged[one.is_solid] += [_merged(one, part) for part in one.parts]
        return merged_nodes(self.name, merged) + batches


def merged_nodes(name: str, merged: dict[bool, list[Primitive]]) -> list[Node]:
    """From primitives by whether they are solid."""
    return [
        Node(name + "_solid" * is_solid, by_material(parts), extras=MARKS[is_solid])
        for is_solid, parts in merged.items()
        if parts
    ]


def _identity(copies: Instances) -> tuple[object, ...]:
    """An order that does not depend on which other tiles were built at the same time."""
    looks = [(part.material, part.colors.tobytes()) for part in copies.parts]
    return copies.name, copies.is_solid, copies.mitres is None, looks, copies.feature[0], copies.origin[0].tolist()


def primitive_of(part: Part) -> Primitive:
    return Primitive(part.material, dict(zip(ATTRIBUTES, part[1:5], strict=False)), part.triangles)


def _instances(copies: Instances) -> dict[str, np.ndarray]:
    columns = {
        "TRANSLATION": copies.origin,
        "ROTATION": copies.rotations,
        "SCALE": copies.scale,
        FEATURE: copies.feature,
    }
    return {name: np.ascontiguousarray(column, np.float32) for name, column in columns.items()}


def _merged(copies: Instances, part: Part) -> Primitive:
    (positions, normals), count, vertices = copies.placed(part), len(copies.feature), len(part.positions)
    uvs, colors = (np.tile(array, (count, 1)) for array in (part.uvs, part.colors))
    features = np.repeat(copies.feature.astype(np.float32), vertices)
    triangles = (vertices * np.arange(count, dtype=np.uint32)[:, None] + part.triangles.ravel()).reshape(-1, 3)
    attributes = dict(zip(ATTRIBUTES, (positions, normals, uvs, colors, features), strict=True))
    return Primitive(part.material, attributes, triangles, known_features=len(np.unique(copies.feature)))
