"""A tile as OBJ and FBX need it: with no instances, and no material that is seen from both sides."""

from dataclasses import replace

import numpy as np

from citygen.dataset.nodes import Primitive, joined
from citygen.dataset.scene import Scene
from citygen.export.modelling.shades import shaded_tile
from citygen.export.request import ChosenTile, Export

THICKNESS = np.float32(0.002)  # between a face and its back, or a ray tracer would show each in the other's shadow


def flat_scene(export: Export, chosen: ChosenTile) -> Scene:
    """A tile with shades, its instances merged, and a back face for each double-sided triangle."""
    scene = shaded_tile(replace(export, options=export.options._replace(instancing=False)), chosen)

    def sided(one: Primitive) -> Primitive:
        return joined([one, _back(one)]) if scene.materials[one.material].double_sided else one

    return scene.map_primitives(sided)


def _back(front: Primitive) -> Primitive:
    normals = front.attributes["NORMAL"]
    behind = {"POSITION": front.attributes["POSITION"] - THICKNESS * normals, "NORMAL": -normals}
    return Primitive(front.material, front.attributes | behind, front.triangles[:, ::-1])
