"""A tile as OBJ and FBX need it: with no instances, and no material that is seen from both sides."""

from dataclasses import replace

import numpy as np

from citygen.dataset.nodes import Primitive, joined
from citygen.dataset.scene import Scene
from citygen.export.modelling.shades import shaded_piece
from citygen.export.request import Export, Piece

THICKNESS = np.float32(0.002)  # between a face and its back, or a ray tracer would show each in the other's shadow


def flat_scene(export: Export, piece: Piece) -> Scene:
    scene = shaded_piece(replace(export, options=export.options._replace(instancing=False)), piece)

    def sided(one: Primitive) -> Primitive:
        return joined([one, _back(one)]) if scene.materials[one.material].double_sided else one

    return scene._replace(nodes=[node._replace(primitives=list(map(sided, node.primitives))) for node in scene.nodes])


def _back(front: Primitive) -> Primitive:
    normals = front.attributes["NORMAL"]
    behind = {"POSITION": front.attributes["POSITION"] - THICKNESS * normals, "NORMAL": -normals}
    return Primitive(front.material, front.attributes | behind, front.triangles[:, ::-1])
