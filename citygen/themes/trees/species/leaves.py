"""Cards and meshes, scattered on stems."""

from typing import NamedTuple

import numpy as np

from citygen.arrays import Floats, stacked
from citygen.geometry.instances import Instances, Part
from citygen.themes.trees.species.crown import Crown
from citygen.themes.trees.species.schema import Leaves
from citygen.themes.trees.species.stems import Dice, Stems, sites_on
from citygen.themes.trees.species.vectors import UP, dot, grid_triangles, make_part, square_to, swung, unit

PATCHINESS = np.array([0.26, 0.16, 0.22])  # how much red, green and blue may fall from one leaf to the next
OWN_NORMAL = {"outwards": 0.5, "up": 1.0}  # a card's own normal, against 1 of the crown's


class Foliage(NamedTuple):
    """One component's leaves."""

    keys: Leaves
    copies: Instances
    crown: Crown
    tints: Floats  # (leaves, 3)
    middles: Floats  # (leaves, 3)
    size: float  # their mean length

    def merged(self) -> list[Part]:
        return [self._merged(part) for part in self.copies.parts]

    def _merged(self, leaf: Part) -> Part:
        count, vertices = len(self.tints), len(leaf.positions)
        positions, normals = (one.astype(float) for one in self.copies.placed(leaf))
        if not self.keys.mesh:
            normals = unit(self.crown.normals(positions) + OWN_NORMAL[self.keys.facing] * normals)
        colours = self.brightness(positions).reshape(count, vertices, 1) * self.tints[:, None]
        triangles = (vertices * np.arange(count)[:, None, None] + leaf.triangles).reshape(-1, 3)
        positions = positions.reshape(count, vertices, 3)
        colours *= leaf.colors[:, :3] / 255
        return make_part(leaf.material, positions, normals, leaf.uvs.astype(float), colours, triangles)

    def brightness(self, points: Floats) -> Floats:
        return 1 - self.keys.shade * (1 - np.clip(1.5 * self.crown.light(points) - 0.25, 0, 1))


def card(keys: Leaves, material: int) -> Part:
    """1 m long, from its stalk at the origin up y, with its front to z."""
    rows, across = np.linspace(0, 1, keys.segments + 1), np.linspace(-0.5, 0.5, 3 if keys.fold else 2)
    curl = np.radians(keys.bend) * rows**1.5
    headings = swung(UP, np.array([0.0, 0.0, 1.0]), (curl[1:] + curl[:-1]) / 2)
    spine = np.cumsum(np.pad(headings, ((1, 0), (0, 0))), axis=0) / keys.segments
    fronts = swung(np.array([0.0, 0.0, 1.0]), -UP, curl)[:, None]
    fold = np.radians(keys.fold)
    ribs = across[:, None] * [np.cos(fold), 0, 0] + np.abs(across[:, None]) * np.sin(fold) * fronts
    positions = spine[:, None] + keys.width * ribs  # (rows, across, 3)
    uvs = np.stack(np.broadcast_arrays(across + 0.5, 1 - rows[:, None]), axis=-1)
    triangles = grid_triangles(1, len(rows), len(across))
    return make_part(material, positions, fronts + 0 * positions, uvs, np.ones(3), triangles)


def scatter(name: str, keys: Leaves, leaf: list[Part], parents: dict[str, Stems], dice: Dice) -> Foliage | None:
    """Copies of `leaf`, or None if no leaf grew."""
    points, headings, sizes, rolls, lifts, tints = stacked(
        *(_draw(keys, stems, dice.on(parent)) for parent, stems in parents.items())
    )
    if not len(points):
        return None
    length = max(float(np.abs(part.positions).max()) for part in leaf)
    middles = points + headings * sizes[:, None] * length / 2
    crown = Crown(middles, sizes.mean() * length)
    fronts = square_to(headings, UP)
    if keys.facing == "outwards":
        outwards = crown.facing(middles, lifts)
        headings = unit(headings - 0.5 * outwards * dot(headings, outwards) * (keys.mesh is None))
        fronts = square_to(headings, outwards)
    fronts = swung(fronts, np.cross(headings, fronts), rolls)
    axes = np.stack([np.cross(headings, fronts), headings, fronts], axis=1)
    features, scales = np.zeros(len(points), np.int64), np.repeat(sizes[:, None], 3, axis=1)
    copies = Instances(name, leaf, 0, False, features, points, axes, scales, None, 1.0)
    return Foliage(keys, copies, crown, tints, middles, sizes.mean() * length)


def _draw(keys: Leaves, parents: Stems, dice: Dice) -> tuple[Floats, ...]:
    sites = sites_on(parents, keys, dice)
    count = len(sites.points)
    return (
        sites.points + keys.scatter * dice.ball("scatter", count),
        unit(sites.directions * (1 - abs(keys.hang)) - keys.hang * UP),
        dice.roll("size", keys.size, count) * sites.profile,
        np.radians(dice.roll("roll", [-keys.roll, keys.roll], count)),
        dice.roll("lift", [0, 1], count),
        1 - PATCHINESS * (dice.roll("tint", [0, 0.6], count, 1) + dice.roll("hue", [0, 0.4], count, 3)),
    )
