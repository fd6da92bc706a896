"""Copies of meshes as decals. Each mesh is pictured once, so the work does not grow with its triangles."""

from typing import NamedTuple

import numpy as np

from citygen.arrays import Floats, Ints, Singles, picked, stacked
from citygen.baking.charts import Charts, dot, near_walls, on_roofs
from citygen.baking.marking import FACING, OVERLAP, Triangles, are_on
from citygen.baking.painting import Decals, Marks, paint
from citygen.baking.pictures import CHANNELS, COVER, DEPTH, SIDE
from citygen.dataset.contents import primitive_of
from citygen.geometry.instances import Instances

FRONT, TOP = 0, 1
VIEWS = np.array([[[1, 0, 0], [0, -1, 0], [0, 0, 1]], [[1, 0, 0], [0, 0, 1], [0, 1, 0]]])  # right, down and out
CORNICE = 0.3  # metres from a wall's top, within which a mesh shows from above
LAID = 0.55  # the share of its height that a tall thing keeps when it is laid down
OVER_ALL = 1000.0  # metres
NONE = Decals(np.empty(0, np.int64), np.empty((0, 2)), np.empty((0, 2, 2)), np.empty((0, 2)), np.empty(0, np.int64))


class _Placed(NamedTuple):
    """Every array is (copies, ...)."""

    mesh: Ints
    feature: Ints
    origin: Floats
    spans: Floats  # (copies, 3, 3) the mesh's axes, scaled
    box: Floats  # (copies, 2, 3) in those

    def take(self, copies: np.ndarray) -> "_Placed":
        return _Placed(*picked(self, copies))

    def points(self, own: Floats) -> Floats:
        """(copies, k, 3) from the meshes' axes to the tile's."""
        return self.origin[:, None] + (own[..., None] * self.spans[:, None]).sum(axis=2)


class _Showing(NamedTuple):
    placed: _Placed
    patch: Ints
    view: Ints


def stamp(
    copies: list[Instances], walls: Charts, roofs: Charts, pictures: list[Singles]
) -> tuple[Decals, list[Singles]]:
    """The decals, whose patches count the walls and then the roofs, and their pictures."""
    if not copies:
        return NONE, []
    meshes = [Triangles.of(list(map(primitive_of, one.parts))) for one in copies]
    mesh = np.repeat(np.arange(len(copies)), [len(one.feature) for one in copies])
    feature, origin, axes, scale = stacked(*((one.feature, one.origin, one.axes, one.scale) for one in copies))
    boxes = np.array([[pick(one.points, axis=(0, 1)) for pick in (np.min, np.max)] for one in meshes], float)
    everything = _Placed(mesh, feature, origin, axes * scale[..., None], boxes[mesh])

    on_walls = _on_walls(everything, walls)
    above = [_standing(everything, roofs), _cornices(on_walls, walls, roofs)]
    placed = _Placed(*stacked(on_walls.placed, *(one.placed for one in above)))
    patch = np.concatenate([on_walls.patch, *(len(walls.feature) + one.patch for one in above)])
    if not len(patch):
        return NONE, []
    view = np.concatenate([one.view for one in (on_walls, *above)])
    kinds, kind = np.unique(placed.mesh * len(VIEWS) + view, return_inverse=True)
    stamps, frames = _pictured([(meshes[one // len(VIEWS)], VIEWS[one % len(VIEWS)]) for one in kinds], pictures)
    corners, depths = Charts(*stacked(walls, roofs)).locate(patch, placed.points(frames[kind]))
    return Decals(patch, corners[:, 0], corners[:, 1:3] - corners[:, :1], depths[:, [3, 0]], kind), stamps


def _on_walls(placed: _Placed, walls: Charts) -> _Showing:
    extents = placed.points(placed.box)
    copy, wall = near_walls(walls, placed.feature, extents)
    copy, wall = picked((copy, wall), dot(placed.spans[copy, 2], walls.normal[wall]) > FACING)
    copy, wall = picked((copy, wall), are_on(walls, wall, *walls.locate(wall, extents[copy])))
    return _Showing(placed.take(copy), wall, np.full(len(copy), FRONT))


def _standing(placed: _Placed, roofs: Charts) -> _Showing:
    """What stands on roofs. From the air, a chimney shows more of its side than of its top, so it is laid down."""
    copy, roof = on_roofs(roofs, placed.feature)
    copy, roof = picked((copy, roof), placed.origin[copy, 1] > roofs.origin[roof, 1] - OVERLAP)
    placed = placed.take(copy)
    size, is_lying = placed.box[:, 1] - placed.box[:, 0], placed.spans[:, 2, 1] > FACING
    is_tall = ~is_lying & (size[:, 1] > size[:, 2])
    right, up, out = placed.spans[is_tall].transpose(1, 0, 2)
    placed.spans[is_tall] = np.stack([right, -LAID * out, up], axis=1)
    placed.origin[is_tall] += LAID * out * size[is_tall, 1:2] / 2 + up * size[is_tall, 1:2]
    return _Showing(placed, roof, np.where(is_lying | is_tall, FRONT, TOP))


def _cornices(on_walls: _Showing, walls: Charts, roofs: Charts) -> _Showing:
    """What juts from the top of a wall that has no eaves, turned inwards to be the roof's border."""
    copy, roof = on_roofs(roofs, on_walls.placed.feature)
    placed, top = on_walls.placed.take(copy), walls.origin[on_walls.patch[copy], 1]
    shows = (np.abs(placed.points(placed.box)[:, 1, 1] - top) < CORNICE) & (
        np.abs(roofs.origin[roof, 1] - top) < OVERLAP
    )
    shows &= (placed.box[:, 1, 2] > CORNICE) & (placed.box[:, 0, 2] > -OVERLAP)
    placed = placed.take(shows)
    placed.spans[:, 2] *= -1
    placed.origin[:, 1] += OVER_ALL
    return _Showing(placed, roof[shows], np.full(len(placed.mesh), TOP))


def _pictured(views: list[tuple[Triangles, Ints]], pictures: list[Singles]) -> tuple[list[Singles], Floats]:
    """Each view's picture, and (views, 4, 3) points in the mesh's axes: the picture's top left, top right and bottom
    left at its mean depth, and its top left at its nearest.
    """
    marks, bounds = [], []
    for number, (mesh, view) in enumerate(views):
        seen = np.stack([dot(mesh.points, axis) for axis in view], axis=2)
        low, high = seen.min(axis=(0, 1)), seen.max(axis=(0, 1))
        corners = (seen - low)[..., :2] / (high - low)[:2].clip(1e-6)
        own = Marks(np.full(len(seen), number), corners, seen[..., 2], mesh.uvs, mesh.material, mesh.tint)
        marks.append(picked(own, dot(mesh.normals, view[2]) > 0))
        bounds.append([*low[:2], *high])
    texels = paint(Marks(*stacked(*marks)), np.full((len(views), 2), SIDE), pictures, np.ones(len(views))).reshape(
        len(views), -1, CHANNELS
    )
    texels[..., DEPTH] *= texels[..., COVER] > 0
    mean = texels[..., DEPTH].sum(axis=1) / texels[..., COVER].sum(axis=1).clip(1)
    left, top, right, bottom, nearest = np.array(bounds).T
    frames = np.array([[left, top, mean], [right, top, mean], [left, bottom, mean], [left, top, nearest]])
    axes = np.array([view for _, view in views])
    return list(texels.reshape(-1, SIDE, SIDE, CHANNELS)), (frames.transpose(2, 0, 1)[..., None] * axes[:, None]).sum(
        axis=2
    )
