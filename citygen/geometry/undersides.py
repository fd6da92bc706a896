"""The undersides of raised buildings, and the posts that hold up canopies."""

import numpy as np
import shapely

from citygen.arrays import Floats
from citygen.geometry.faces import Faces, FaceType
from citygen.geometry.footprints import Footprints
from citygen.geometry.quads import QUAD
from citygen.geometry.triangulation import triangulate

POST_WIDTH, POST_INSET, POST_SPACING = 0.24, 0.5, 9.0
MIN_BEND = 0.8  # metres that an outline must stray from straight to be given a post there
SIDES = np.array([[0, -1], [1, 0], [0, 1], [-1, 0]])  # the way that each side of a post faces


def undersides(outlines: Footprints, level: Floats) -> Faces:
    """A downward face over each outline, at the height `level` (buildings,)."""
    building = outlines.feature_of_ring[outlines.ring_of_point]
    first = outlines.feature_point_starts[building]
    near = outlines.moved(outlines.x - outlines.x[first], outlines.y - outlines.y[first])
    return Faces(
        positions=np.stack([outlines.x, outlines.y, level[building]], axis=1),
        normals=np.tile([0.0, 0.0, -1.0], (len(building), 1)),
        uvs=np.stack([near.x, -near.y], axis=1),
        building=building,
        surface=np.full(len(building), FaceType.FLOOR),
        triangles=triangulate(near)[0][:, ::-1],
    )


def posts(outlines: Footprints, bottom: Floats, top: Floats) -> Faces:
    """Square posts from `bottom` to `top` (buildings,).

    Posts stand at an outline's corners and along its sides. An outline too narrow for that gets one in the middle.
    """
    present = np.flatnonzero(outlines.polygon_counts)
    shapes = outlines.take(present).to_shapely()
    inner = shapely.buffer(shapes, -POST_INSET, join_style="mitre")
    inner = shapely.segmentize(shapely.simplify(inner, MIN_BEND), POST_SPACING)
    spots = shapely.extract_unique_points(np.where(shapely.is_empty(inner), shapely.point_on_surface(shapes), inner))
    places, owner = shapely.get_coordinates(spots, return_index=True)

    building = np.repeat(present[owner], 16)  # (vertices,) four sides of four corners
    outward = np.tile(np.repeat(SIDES, 4, axis=0), (len(owner), 1))
    across, is_top = (np.tile(corners, 4 * len(owner)) for corners in ([-1, 1, 1, -1], [False, False, True, True]))
    rightward = outward[:, ::-1] * [-1, 1]
    plan = np.repeat(places, 16, axis=0) + POST_WIDTH / 2 * (outward + rightward * across[:, None])
    height = np.where(is_top, top[building], bottom[building])
    return Faces(
        positions=np.column_stack([plan, height]),
        normals=np.column_stack([outward, np.zeros(len(building))]),
        uvs=np.stack([POST_WIDTH / 2 * across, height - top[building]], axis=1),
        building=building,
        surface=np.full(len(building), FaceType.WALL),
        triangles=(4 * np.arange(4 * len(owner))[:, None] + QUAD).reshape(-1, 3),
    )
