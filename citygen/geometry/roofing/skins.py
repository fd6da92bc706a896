"""A roof as one surface whose triangles share their nodes, ready to be closed by walls."""

from typing import NamedTuple

import numpy as np

from citygen.arrays import Floats, Ints, stable_order, starts_of
from citygen.geometry.footprints import Footprints
from citygen.geometry.roofing.peaks import centres_of
from citygen.geometry.roofing.plane import at, points_of, polygon_of_point
from citygen.geometry.roofing.shapes import Profile
from citygen.geometry.roofing.sheet import Sheet


class Skin(NamedTuple):
    xy: Floats  # (2, nodes)
    z: Floats  # (nodes,)
    polygon: Ints  # (nodes,)
    triangles: Ints  # (triangles, 3) anticlockwise as seen from outside
    facet: Ints  # (triangles,) equal for neighbours that lie in one plane
    rim: Ints  # (segments, 2) the nodes along the outline, which has the roof on its left
    rim_edge: Ints  # (segments,) the edge that each lies over, counted from its polygon's first


def sheet_skin(outlines: Footprints, sheet: Sheet) -> Skin:
    """In every sheet, a polygon's first nodes are its own points."""
    order, polygon = stable_order(sheet.node_polygon), sheet.node_polygon
    rank = np.empty(len(order), np.int64)
    rank[order] = np.arange(len(order)) - starts_of(np.bincount(polygon))[polygon[order]]
    is_corner = rank < np.diff(outlines.polygon_point_starts)[polygon]

    # A node that a cut put on the rim lies over the same edge as the node before it.
    corner = np.arange(len(rank))
    tail, head = sheet.rim[~is_corner[sheet.rim[:, 1]]].T
    corner[head] = tail
    while (corner[corner] != corner).any():
        corner = corner[corner]
    facet = np.unique(sheet.slope[0] + 1j * sheet.slope[1], return_inverse=True)[1][sheet.facet]
    return Skin(sheet.xy, sheet.z, polygon, sheet.triangles, facet, sheet.rim, rank[corner[sheet.rim[:, 0]]])


def turned_skin(outlines: Footprints, profile: Profile, rise: Floats) -> Skin:
    """The outline drawn in towards its centre as it rises. Every centre must be clear. The top nodes coincide."""
    polygon, points = polygon_of_point(outlines), points_of(outlines)[:, None]
    run, height = np.array([profile.run, profile.rise], float)[:, :, None]  # (knots, 1)
    xy = points + run * (at(centres_of(outlines).xy, polygon)[:, None] - points)  # (2, knots, points)
    left = np.arange(xy[0].size).reshape(xy.shape[1:])
    right = left[:, outlines.next_point]
    triangles = np.stack([left[:-1], right[:-1], right[1:], left[:-1], right[1:], left[1:]], axis=-1)
    return Skin(
        xy=xy.reshape(2, -1),
        z=(height * rise[polygon]).ravel(),
        polygon=np.tile(polygon, len(run)),
        triangles=triangles.reshape(-1, 3),
        facet=left[:-1].repeat(2),
        rim=np.stack([left[0], right[0]], axis=1),
        rim_edge=left[0] - outlines.polygon_point_starts[polygon],
    )
