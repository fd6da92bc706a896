"""Opens the walls that stand across a tunnel's mouth, where the land over it meets the street that leads in."""

import numpy as np

from citygen.themes.ground.meshing.mesh import Uprights
from citygen.themes.ground.structures.tunnels.faces import behind, split, two_sided
from citygen.themes.ground.structures.tunnels.tubes import SAME_FLOOR, THINNEST_ROOF, Tube


def opened(walls: Uprights, tube: Tube) -> tuple[Uprights, Uprights]:
    """The ground's walls with the tube cut out of them, and the sills that join their feet to its floor."""
    is_high = (walls.top - walls.foot).max(axis=1) > SAME_FLOOR / 2
    is_high &= walls.foot.min(axis=1) < tube.floor.mesh.xyz[:, 2].max() + SAME_FLOOR
    pieces = split(walls.take(is_high), tube.floor.edges[..., :2])
    rows, floor, roof = tube.abreast(behind(pieces))
    is_across = ((pieces.foot[rows] - floor).mean(axis=1) < SAME_FLOOR) & (
        (pieces.top[rows] - floor).mean(axis=1) >= SAME_FLOOR
    )
    rows, floor, roof = rows[is_across], floor[is_across], roof[is_across]
    sills = two_sided(pieces.take(rows)._replace(top=floor))
    if not len(rows):
        return walls, sills
    pieces.foot[rows] = np.maximum(np.minimum(roof, pieces.top[rows] - THINNEST_ROOF), pieces.foot[rows])
    return Uprights.joined([walls.take(~is_high), pieces]), sills
