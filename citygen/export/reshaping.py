"""The options that change a tile's meshes."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from citygen.arrays import run_starts, stable_order
from citygen.dataset.contents import merged_nodes
from citygen.dataset.nodes import FEATURE, Node, Primitive
from citygen.dataset.scene import Scene
from citygen.export.lightmaps import with_lightmap_uvs
from citygen.geometry.rotations import matrices_of, unit

if TYPE_CHECKING:
    from citygen.export.request import Export, Piece


def reshaped(scene: Scene, export: "Export", piece: "Piece") -> Scene:
    options = export.options
    nodes = merged(scene).nodes if options.merges else scene.nodes
    if options.tangents:
        nodes = [node._replace(primitives=list(map(with_tangents, node.primitives))) for node in nodes]
    if options.node_per_building:
        ids = export.ids(piece)
        nodes = [building for node in nodes for building in _by_building(node, ids)]
    if options.lightmap_uvs:
        nodes = list(map(with_lightmap_uvs, nodes))
    return scene._replace(nodes=nodes)


def merged(scene: Scene) -> Scene:
    """With no instances: the nodes that a build with `instancing: false` has."""
    if not any(node.instances for node in scene.nodes):
        return scene
    found: dict[bool, list[Primitive]] = {False: [], True: []}
    for node in scene.nodes:
        found[_is_solid(node)] += [_copied(one, node.instances) if node.instances else one for one in node.primitives]
    return scene._replace(nodes=merged_nodes(scene.name, found))


def _is_solid(node: Node) -> bool:
    return bool(node.extras and node.extras.get("collision"))


def _copied(primitive: Primitive, instances: dict[str, np.ndarray]) -> Primitive:
    positions, normals = primitive.attributes["POSITION"], primitive.attributes["NORMAL"]
    count, scale = len(instances[FEATURE]), instances["SCALE"][:, None]
    axes = matrices_of(instances["ROTATION"]).swapaxes(1, 2).astype(np.float32)  # rows: where x, y and z point
    placed = {
        "POSITION": ((positions * scale) @ axes + instances["TRANSLATION"][:, None]).reshape(-1, 3),
        "NORMAL": unit((normals / scale) @ axes).reshape(-1, 3),
    }
    attributes = {
        name: placed[name] if name in placed else np.tile(array, (count, 1))
        for name, array in primitive.attributes.items()
    }
    attributes[FEATURE] = np.repeat(instances[FEATURE], len(positions))
    triangles = len(positions) * np.arange(count, dtype=np.uint32)[:, None, None] + primitive.triangles
    return Primitive(primitive.material, attributes, triangles.reshape(-1, 3))


def _by_building(node: Node, ids: list[str]) -> Iterator[Node]:
    found = defaultdict[int, list[Primitive]](list)
    for primitive in node.primitives:
        for feature, own in _split(primitive):
            found[feature].append(own)
    for feature in sorted(found):
        extras = (node.extras or {}) | {"id": ids[feature], "feature": feature}
        yield Node(ids[feature] + "_solid" * _is_solid(node), found[feature], extras=extras)


def _split(primitive: Primitive) -> Iterator[tuple[int, Primitive]]:
    """Sorted by feature once, so that each building's share is a slice."""
    features = primitive.attributes[FEATURE].astype(np.int64)
    order = stable_order(features)
    attributes = {name: array[order] for name, array in primitive.attributes.items()}
    triangles = np.argsort(order).astype(np.uint32)[primitive.triangles]
    triangles = triangles[stable_order(features[primitive.triangles[:, 0]])]
    features = features[order]
    starts = run_starts(features)
    triangle_starts = np.searchsorted(features[triangles[:, 0]], [*features[starts[:-1]], features[-1] + 1])
    for (first, end), span in zip(pairwise(starts.tolist()), pairwise(triangle_starts.tolist()), strict=True):
        if len(own := triangles[slice(*span)]):
            arrays = {name: array[first:end] for name, array in attributes.items()}
            yield int(features[first]), Primitive(primitive.material, arrays, own - np.uint32(first), None, 1)


def with_tangents(primitive: Primitive) -> Primitive:
    """Along u. As glTF has it, normal x tangent x sign points up the image, which is against v."""
    positions, normals, uvs = (
        primitive.attributes[name].astype(float) for name in ("POSITION", "NORMAL", "TEXCOORD_0")
    )
    corners = primitive.triangles.astype(np.intp)
    first, second = (positions[corners[:, end]] - positions[corners[:, 0]] for end in (1, 2))
    (u1, v1), (u2, v2) = ((uvs[corners[:, end]] - uvs[corners[:, 0]]).T[..., None] for end in (1, 2))
    side = np.sign(u1 * v2 - u2 * v1)
    along, up = (
        np.stack([np.bincount(corners.ravel(), axis.repeat(3), len(positions)) for axis in (side * each).T], axis=1)
        for each in (first * v2 - second * v1, first * u2 - second * u1)
    )
    flat = along - normals * (along * normals).sum(axis=1, keepdims=True)
    has_one = np.linalg.norm(flat, axis=1) > 1e-3 * np.linalg.norm(along, axis=1)  # not so where UVs span no area
    any_other = np.cross(normals, np.eye(3)[np.abs(normals).argmin(axis=1)])
    tangents = unit(np.where(has_one[:, None], flat, any_other))
    signs = np.where((np.cross(normals, tangents) * up).sum(axis=1) < 0, -1, 1)
    column = np.column_stack([tangents, signs]).astype(np.float32)
    return primitive._replace(attributes=primitive.attributes | {"TANGENT": column})
