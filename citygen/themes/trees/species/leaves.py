"""Scatters leaves, which are cards or meshes, on stems."""

from typing import NamedTuple

import numpy as np

from citygen.arrays import Floats, stacked
from citygen.geometry.instances import Instances, MeshPart
from citygen.themes.trees.species.crown import Crown
from citygen.themes.trees.species.schema import Leaves
from citygen.themes.trees.species.stems import RandomSource, Stems, sites_on
from citygen.themes.trees.species.vectors import UP, dot, grid_triangles, make_part, perpendicular, rotated, unit

PATCHINESS = np.array([0.26, 0.16, 0.22])  # how much red, green and blue may fall from one leaf to the next
OWN_NORMAL = {"outwards": 0.5, "up": 1.0}  # a card's own normal, against 1 of the crown's


class Foliage(NamedTuple):
    """One component's leaves."""

    settings: Leaves
    instances: Instances
    crown: Crown
    tints: Floats  # (leaves, 3)
    middles: Floats  # (leaves, 3)
    size: float  # their mean length in metres

    def merged(self) -> list[MeshPart]:
        """All the leaves as plain meshes, one for each part of a leaf, with the crown's shade in their colours."""
        return [self._merged(part) for part in self.instances.parts]

    def _merged(self, leaf: MeshPart) -> MeshPart:
        count, vertices = len(self.tints), len(leaf.positions)
        positions, normals = (one.astype(float) for one in self.instances.placed(leaf))
        if not self.settings.mesh:
            normals = unit(self.crown.normals(positions) + OWN_NORMAL[self.settings.facing] * normals)
        colours = self.brightness(positions).reshape(count, vertices, 1) * self.tints[:, None]
        triangles = (vertices * np.arange(count)[:, None, None] + leaf.triangles).reshape(-1, 3)
        positions = positions.reshape(count, vertices, 3)
        colours *= leaf.colors[:, :3] / 255
        return make_part(leaf.material, positions, normals, leaf.uvs.astype(float), colours, triangles)

    def brightness(self, points: Floats) -> Floats:
        """(points,) The factor of colour, which is lower deep in the crown."""
        return 1 - self.settings.shade * (1 - np.clip(1.5 * self.crown.light(points) - 0.25, 0, 1))


def card(settings: Leaves, material: int) -> MeshPart:
    """One leaf card, 1 m long, from its stalk at the origin up y, with its front to z."""
    rows, across = np.linspace(0, 1, settings.segments + 1), np.linspace(-0.5, 0.5, 3 if settings.fold else 2)
    curl = np.radians(settings.bend) * rows**1.5
    headings = rotated(UP, np.array([0.0, 0.0, 1.0]), (curl[1:] + curl[:-1]) / 2)
    spine = np.cumsum(np.pad(headings, ((1, 0), (0, 0))), axis=0) / settings.segments
    fronts = rotated(np.array([0.0, 0.0, 1.0]), -UP, curl)[:, None]
    fold = np.radians(settings.fold)
    ribs = across[:, None] * [np.cos(fold), 0, 0] + np.abs(across[:, None]) * np.sin(fold) * fronts
    positions = spine[:, None] + settings.width * ribs  # (rows, across, 3)
    uvs = np.stack(np.broadcast_arrays(across + 0.5, 1 - rows[:, None]), axis=-1)
    triangles = grid_triangles(1, len(rows), len(across))
    return make_part(material, positions, fronts + 0 * positions, uvs, np.ones(3), triangles)


def scatter(
    name: str, settings: Leaves, leaf: list[MeshPart], parents: dict[str, Stems], random: RandomSource
) -> Foliage | None:
    """Instances of `leaf` on the stems of `parents`, or None if no leaf grew."""
    drawn = [_random_leaves(settings, stems, random.for_parent(parent)) for parent, stems in parents.items()]
    points, headings, sizes, rolls, lifts, tints = stacked(*drawn)
    if not len(points):
        return None
    length = max(float(np.abs(part.positions).max()) for part in leaf)
    middles = points + headings * sizes[:, None] * length / 2
    crown = Crown(middles, sizes.mean() * length)
    fronts = perpendicular(headings, UP)
    if settings.facing == "outwards":
        outwards = crown.facing(middles, lifts)
        headings = unit(headings - 0.5 * outwards * dot(headings, outwards) * (settings.mesh is None))
        fronts = perpendicular(headings, outwards)
    fronts = rotated(fronts, np.cross(headings, fronts), rolls)
    axes = np.stack([np.cross(headings, fronts), headings, fronts], axis=1)
    features, scales = np.zeros(len(points), np.int64), np.repeat(sizes[:, None], 3, axis=1)
    instances = Instances(name, leaf, 0, False, features, points, axes, scales, None, 1.0)
    return Foliage(settings, instances, crown, tints, middles, sizes.mean() * length)


def _random_leaves(settings: Leaves, parents: Stems, random: RandomSource) -> tuple[Floats, ...]:
    """For each leaf on some stems: its point, heading, size, roll in radians, lift and tint."""
    sites = sites_on(parents, settings, random)
    count = len(sites.points)
    return (
        sites.points + settings.scatter * random.in_ball("scatter", count),
        unit(sites.directions * (1 - abs(settings.hang)) - settings.hang * UP),
        random.uniform("size", settings.size, count) * sites.profile,
        np.radians(random.uniform("roll", [-settings.roll, settings.roll], count)),
        random.uniform("lift", [0, 1], count),
        1 - PATCHINESS * (random.uniform("tint", [0, 0.6], count, 1) + random.uniform("hue", [0, 0.4], count, 3)),
    )
