"""Paves the slivers of land between carriageways that nearly touch, as in the tip of a gore."""

import numpy as np
import shapely

from citygen.arrays import Ints, Shapes
from citygen.themes.ground.lines import dot, left_of, unit
from citygen.themes.ground.streets.network import Network

NARROWEST_MEDIAN = 0.9  # metres
FACING = np.cos(np.radians(25))  # kerbs at a greater angle have a corner between them, not a sliver
OVERLAP = 0.15  # metres by which a patch reaches into the carriageways, and into the next patch


def narrow_gaps(network: Network) -> tuple[Ints, Shapes]:
    """A quad wherever two straight pieces of kerb face each other too closely, with the stretch on one side."""
    sections = network.sections
    first = np.flatnonzero(sections.stretch[1:] == sections.stretch[:-1])
    ends = np.stack([sections.kerbs[first], sections.kerbs[first + 1]], axis=1)
    kerbs = np.concatenate([ends[:, :, 0], ends[:, ::-1, 1]])  # (kerbs, 2, 2), with the land on their left
    stretch, directions = np.tile(sections.stretch[first], 2), unit(kerbs[:, 1] - kerbs[:, 0])
    reach = NARROWEST_MEDIAN / 2
    boxes = shapely.box(*(kerbs.min(axis=1) - reach).T, *(kerbs.max(axis=1) + reach).T)
    one, other = shapely.STRtree(boxes).query(boxes)
    level = network.stretches.rank_offset[stretch]
    faces = (stretch[one] < stretch[other]) & (level[one] == level[other])
    faces &= dot(directions[one], directions[other]) < -FACING
    one, other = one[faces], other[faces]

    # The other kerb's distance from the first is linear in the distance along the first.
    origin, forward, outward = kerbs[one, 0], directions[one], left_of(directions[one])
    relative = kerbs[other, ::-1] - origin[:, None]
    along, apart = dot(relative, forward[:, None]), dot(relative, outward[:, None])
    slope = (apart[:, 1] - apart[:, 0]) / np.maximum(along[:, 1] - along[:, 0], 1e-9)
    slope[np.abs(slope) < 1e-9] = 1e-9
    limits = np.sort(along[:, :1] + ([0, NARROWEST_MEDIAN] - apart[:, :1]) / slope[:, None], axis=1)
    begin = np.maximum(np.maximum(limits[:, 0], along[:, 0]), 0)
    end = np.minimum(np.minimum(limits[:, 1], along[:, 1]), dot(kerbs[one, 1] - origin, forward))
    x = np.stack([begin, end, end, begin], axis=1) + OVERLAP * np.array([-1, 1, 1, -1])
    y = np.maximum(apart[:, :1] + (x - along[:, :1]) * slope[:, None], 0) + OVERLAP
    y[:, :2] = -OVERLAP
    corners = origin[:, None] + x[..., None] * forward[:, None] + y[..., None] * outward[:, None]
    return stretch[one[end > begin]], shapely.polygons(corners[end > begin])
