"""A scene's meshes and instances, moved from the build's grid onto the globe."""

import numpy as np

from citygen.arrays import Floats
from citygen.dataset.nodes import Node, Primitive
from citygen.dataset.scene import Scene
from citygen.export.tileset.globe import Globe, rotations_of
from citygen.geometry.rotations import matrices_of, quaternions_of, unit

FLAT_ENOUGH = 20_000  # metres, within which the vertical and grid north turn too little to show in the shading


def placed(scene: Scene, globe: Globe) -> Scene:
    """The scene in the tileset's frame. Its pivot moves to its middle, where float32 is most precise."""
    start = np.array(scene.translation)
    ends = np.concatenate([_ends(node) for node in scene.nodes])
    middle = start + (ends.min(axis=0) + ends.max(axis=0)) / 2
    pivot = globe.place(middle[None])[0].round()
    shared_steps = globe.steps(middle[None]) if np.ptp(ends, axis=0).max() < FLAT_ENOUGH else None

    def primitive(one: Primitive) -> Primitive:
        points = one.attributes["POSITION"] + start
        moved = {"POSITION": globe.place(points) - pivot}
        if "NORMAL" in one.attributes:
            steps = globe.steps(points) if shared_steps is None else shared_steps
            moved["NORMAL"] = unit(np.einsum("...j,...jk->...k", one.attributes["NORMAL"], np.linalg.inv(steps)))
        return one._replace(attributes=one.attributes | _singles(moved), known_extent=None)

    def node(one: Node) -> Node:
        if not one.instances:
            return one._replace(primitives=list(map(primitive, one.primitives)))
        points = one.instances["TRANSLATION"] + start
        axes = globe.steps(points) @ matrices_of(one.instances["ROTATION"])
        moved = {
            "TRANSLATION": globe.place(points) - pivot,
            "ROTATION": quaternions_of(rotations_of(axes)),
            "SCALE": one.instances["SCALE"] * np.linalg.norm(axes, axis=1),
        }
        return one._replace(instances=one.instances | _singles(moved))

    return scene._replace(translation=pivot.tolist(), nodes=list(map(node, scene.nodes)))


def _ends(node: Node) -> np.ndarray:
    return node.instances["TRANSLATION"] if node.instances else np.concatenate([one.extent for one in node.primitives])


def _singles(arrays: dict[str, Floats]) -> dict[str, np.ndarray]:
    return {name: array.astype(np.float32) for name, array in arrays.items()}
