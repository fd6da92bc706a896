"""One feature's triangles and materials, taken out of its tile."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL.Image import Image

from citygen.arrays import Floats, Ints, stacked
from citygen.dataset.glb import Json
from citygen.dataset.glb_reader import Glb, MeshNode, open_glb
from citygen.dataset.nodes import FEATURE


class FeatureFaces(NamedTuple):
    """Triangles in glTF's axes, in metres from the city's origin."""

    points: Floats  # (triangles, 3, 3)
    normals: Floats  # (triangles, 3, 3)
    uvs: Floats  # (triangles, 3, 2)
    colors: Floats  # (triangles, 3, 4) linear, from 0 to 1
    material: Ints  # (triangles,)
    instance: Ints  # (triangles,) which instance each belongs to, or -1


class TileMaterial(NamedTuple):
    """A material as a tile describes it, with its images decoded."""

    described: Json  # as in the tile
    maps: dict[str, Image]  # by glTF's name for the slot

    @property
    def name(self) -> str:
        return self.described["name"]


NO_FACES = FeatureFaces._make([*(np.zeros((0, 3, width)) for width in (3, 3, 2, 4)), *np.zeros((2, 0), np.int64)])


def read_faces(folder: Path, tile: str | None, feature: int) -> tuple[FeatureFaces, list[TileMaterial]]:
    """A feature's triangles, with its instances expanded, and the materials that they index."""
    if tile is None:
        return NO_FACES, []
    parts, materials, instances = [NO_FACES], dict[str, TileMaterial](), 0
    with open_glb(folder, tile) as glb:
        for node in glb.nodes():
            placements = glb.placements(node)
            if FEATURE in node.instancing:
                placements = placements[glb.array(node.instancing[FEATURE])[:, 0] == feature]
            numbers = instances + np.arange(len(placements)) if node.instancing else np.array([-1])
            instances += len(placements)
            for primitive, corners in _own_triangles(glb, node, feature) if len(placements) else ():
                described = glb.material(primitive)
                if described["name"] not in materials:
                    materials[described["name"]] = _read_material(glb, described)
                number = list(materials).index(described["name"])
                placed = _place(glb, primitive, corners, placements)
                instance = np.repeat(numbers, len(corners))
                parts.append(FeatureFaces(*placed, np.full(len(instance), number), instance))
    return FeatureFaces(*stacked(*parts)), list(materials.values())


def _own_triangles(glb: Glb, node: MeshNode, feature: int) -> Iterator[tuple[Json, np.ndarray]]:
    for primitive in node.primitives:
        if FEATURE in node.instancing:
            yield primitive, glb.triangles(primitive)
        elif FEATURE in primitive["attributes"]:
            is_own = glb.array(primitive["attributes"][FEATURE])[:, 0] == feature
            if is_own.any():
                corners = glb.triangles(primitive)
                yield primitive, corners[is_own[corners[:, 0]]]


def _read_material(glb: Glb, described: Json) -> TileMaterial:
    maps = {}
    for slot, image in glb.maps(described).items():
        with glb.picture(image) as picture:
            maps[slot] = picture.copy()
    return TileMaterial(described, maps)


def _place(glb: Glb, primitive: Json, corners: np.ndarray, placements: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """Points, normals, UVs and colours of these triangles, once for each placement."""

    def attribute(name: str, default: Floats) -> Floats:
        values = default.astype(float)
        if name in primitive["attributes"]:
            found = glb.array(primitive["attributes"][name])[corners]
            values[..., : found.shape[-1]] = found
        return values

    points = attribute("POSITION", np.zeros((len(corners), 3, 3)))
    flat = np.cross(points[:, 1] - points[:, 0], points[:, 2] - points[:, 0])
    normals = attribute("NORMAL", np.repeat(flat[:, None], 3, axis=1))
    linear, translation = placements[:, :3, :3], placements[:, None, None, :3, 3]
    normals = np.einsum("pji,tcj->ptci", np.linalg.pinv(linear), normals)
    arrays = [
        np.einsum("pij,tcj->ptci", linear, points) + translation,
        normals / np.maximum(np.linalg.norm(normals, axis=-1, keepdims=True), 1e-30),
        attribute("TEXCOORD_0", np.zeros((len(corners), 3, 2))),
        attribute("COLOR_0", np.ones((len(corners), 3, 4))),
    ]
    mirrored = (np.linalg.det(linear) < 0)[:, None, None, None]  # glTF then turns the winding round
    points, normals, uvs, colors = (
        np.where(mirrored, array[..., ::-1, :], array).reshape(-1, 3, array.shape[-1]) for array in arrays
    )
    return points, normals, uvs, colors
