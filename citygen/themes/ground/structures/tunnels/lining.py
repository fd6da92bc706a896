"""Puts walls and a roof round the floors of a cell's tunnels, and opens their portals."""

from dataclasses import replace

import numpy as np

from citygen.themes.ground.layout import RankedSurfaces
from citygen.themes.ground.meshing.levels import LevelMesh
from citygen.themes.ground.meshing.mesh import GroundMesh, Uprights
from citygen.themes.ground.structures.tunnels.faces import behind, split, two_sided, with_height
from citygen.themes.ground.structures.tunnels.portals import opened
from citygen.themes.ground.structures.tunnels.roofs import lintels, roofs
from citygen.themes.ground.structures.tunnels.tubes import SAME_FLOOR, THINNEST_ROOF, Tube, heights_along, low_ground


def lined_tunnels(levels: list[LevelMesh], surfaces: RankedSurfaces) -> tuple[LevelMesh, list[GroundMesh]]:
    """The ground, which is the first of the levels, with its portals open; and the lining, if there is any."""
    ground, tubes = levels[0], [Tube.of(level, surfaces) for level in levels if level.level < 0]
    if not tubes:
        return ground, []
    low, outside, faces, parts = low_ground(ground, tubes), ground.uprights, list[Uprights](), list[GroundMesh]()
    for tube in tubes:
        outside, sills = opened(outside, tube)
        faces += [sills, lintels(tube), *_walls(tube, [other for other in tubes if other is not tube], low)]
        parts += roofs(tube, low)
    lining = GroundMesh.joined([*parts, Uprights.joined(faces).mesh()])
    return replace(ground, uprights=outside), [lining] if len(lining.triangles) else []


def _walls(tube: Tube, others: list[Tube], low: LevelMesh) -> list[Uprights]:
    """Walls along the floor's outline, except where the floor goes on as the ground or as another level of tunnels."""
    edges, owner = tube.floor.edges, tube.floor.edge_owner
    walls = Uprights(edges[..., :2], edges[..., 2], edges[..., 2] + tube.headroom[owner, None], owner)
    is_high = (low.uprights.top - low.uprights.foot).max(axis=1) > SAME_FLOOR / 2
    walls = split(walls, np.concatenate([low.uprights.ends[is_high], *(one.floor.edges[..., :2] for one in others)]))
    beyond, floor, sills = behind(walls), walls.foot.copy(), []
    for other in others:
        rows, other_floor, other_roof = other.abreast(beyond)
        joins = abs(other_floor - floor[rows]).mean(axis=1) < SAME_FLOOR
        rows = rows[joins]
        sills.append(two_sided(walls.take(rows)._replace(foot=floor[rows], top=other_floor[joins])))
        walls.foot[rows] = np.maximum(walls.foot[rows], other_roof[joins])
    rows, _, ground = heights_along(low, beyond)
    is_open = (ground - floor[rows]).mean(axis=1) < SAME_FLOOR
    walls.top[rows] = np.where(is_open[:, None], floor[rows], np.minimum(walls.top[rows], ground - THINNEST_ROOF / 2))
    return [with_height(walls), *sills]
