"""The collision mesh of trees: a post as thick as each trunk."""

import numpy as np

from citygen.arrays import Floats
from citygen.dataset.manifest import GODOT, POSTFIXES, UNREAL
from citygen.dataset.nodes import FEATURE, NO_MATERIAL, Node, Primitive

SIDES = 6
BURIED, SOLID = 0.5, 0.6  # metres of it below the ground, and the share of the tree's height that it reaches


def trunks(tile: str, feet: Floats, radius: Floats, height: Floats, is_for_godot: bool) -> list[Node]:
    """One mesh of them all, and for Unreal a convex piece for each."""
    side, after = np.arange(SIDES), (np.arange(SIDES) + 1) % SIDES
    caps = np.stack([0 * side, side, after], axis=1)[1:-1]
    walls = np.stack([side, after, SIDES + after, side, SIDES + after, SIDES + side], axis=1).reshape(-1, 3)
    post = np.concatenate([walls, caps[:, ::-1], SIDES + caps]).astype(np.uint32)
    angle = np.tile(2 * np.pi * side / SIDES, 2)
    up = np.where(np.arange(2 * SIDES) < SIDES, -BURIED, SOLID * height[:, None])
    corners = np.stack([np.outer(radius, np.cos(angle)), up, -np.outer(radius, np.sin(angle))], axis=2) + feet[:, None]
    corners, each = corners.astype(np.float32), np.arange(len(feet), dtype=np.uint32)

    attributes = {"POSITION": corners.reshape(-1, 3), FEATURE: each.astype(np.float32).repeat(2 * SIDES)}
    whole = Primitive(NO_MATERIAL, attributes, (post + 2 * SIDES * each[:, None, None]).reshape(-1, 3))
    if is_for_godot:
        return [Node(tile + GODOT, [whole])]
    name = tile + POSTFIXES["collision"]
    pieces = (
        Node(f"{UNREAL}{name}_{at:02}", [Primitive(NO_MATERIAL, {"POSITION": one}, post)], extras={"feature": at})
        for at, one in enumerate(corners)
    )
    return [Node(name, [whole]), *pieces]
