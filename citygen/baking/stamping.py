"""Copies of meshes as decals. Each mesh is pictured once, so the work does not grow with its triangles."""

import numpy as np

from citygen.arrays import Floats, Ints, Singles, picked, stacked
from citygen.baking.charts import Charts, dot, near_walls, on_roofs
from citygen.baking.marking import FACING, OVERLAP, Triangles, are_on
from citygen.baking.painting import Decals, Marks, paint
from citygen.baking.pictures import CHANNELS, COVER, DEPTH, SIDE
from citygen.geometry.copies import Copies
from citygen.storage.instances import primitive_of

FRONT, TOP = 0, 1
VIEWS = np.array([[[1, 0, 0], [0, -1, 0], [0, 0, 1]], [[1, 0, 0], [0, 0, 1], [0, 1, 0]]])  # right, down and out
NONE = Decals(np.empty(0, np.int64), np.empty((0, 2)), np.empty((0, 2, 2)), np.empty((0, 2)), np.empty(0, np.int64))


def stamp(copies: list[Copies], walls: Charts, roofs: Charts, pictures: list[Singles]) -> tuple[Decals, list[Singles]]:
    """The decals, whose patches count the walls and then the roofs, and their pictures."""
    if not copies:
        return NONE, []
    meshes = [Triangles.of(list(map(primitive_of, one.parts))) for one in copies]
    mesh = np.repeat(np.arange(len(copies)), [len(one.feature) for one in copies])
    feature, origin, axes, scale = stacked(*((one.feature, one.origin, one.axes, one.scale) for one in copies))
    spans = axes * scale[..., None]
    boxes = np.array([[pick(one.points, axis=(0, 1)) for pick in (np.min, np.max)] for one in meshes], float)

    def placed(copy: Ints, vectors: Floats) -> Floats:
        """(n, k, 3) from the meshes' axes to the tile's."""
        return (vectors[..., None] * spans[copy, None]).sum(axis=2)

    everyone = np.arange(len(mesh))
    on_wall, wall = near_walls(walls, feature, origin[:, None] + placed(everyone, boxes[mesh]))
    on_wall, wall = picked((on_wall, wall), dot(axes[on_wall, 2], walls.normal[wall]) > FACING)
    extent = walls.locate(wall, origin[on_wall, None] + placed(on_wall, boxes[mesh[on_wall]]))
    on_wall, wall = picked((on_wall, wall), are_on(walls, wall, *extent))
    on_roof, roof = on_roofs(roofs, feature)
    on_roof, roof = picked((on_roof, roof), origin[on_roof, 1] > roofs.origin[roof, 1] - OVERLAP)

    copy, patch = np.append(on_wall, on_roof), np.append(wall, len(walls.feature) + roof)
    if not len(copy):
        return NONE, []
    view = np.append(np.full(len(on_wall), FRONT), np.where(axes[on_roof, 2, 1] > FACING, FRONT, TOP))
    kinds, kind = np.unique(mesh[copy] * len(VIEWS) + view, return_inverse=True)
    stamps, frames = _pictured([(meshes[one // len(VIEWS)], VIEWS[one % len(VIEWS)]) for one in kinds], pictures)
    corners, depths = Charts(*stacked(walls, roofs)).locate(patch, origin[copy, None] + placed(copy, frames[kind]))
    decals = Decals(patch, corners[:, 0], corners[:, 1:3] - corners[:, :1], depths[:, [3, 0]], kind)
    return decals, stamps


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
    texels = paint(Marks(*stacked(*marks)), np.full((len(views), 2), SIDE), pictures).reshape(len(views), -1, CHANNELS)
    texels[..., DEPTH] *= texels[..., COVER] > 0
    mean = texels[..., DEPTH].sum(axis=1) / texels[..., COVER].sum(axis=1).clip(1)
    left, top, right, bottom, nearest = np.array(bounds).T
    frames = np.array([[left, top, mean], [right, top, mean], [left, bottom, mean], [left, top, nearest]])
    axes = np.array([view for _, view in views])
    return list(texels.reshape(-1, SIDE, SIDE, CHANNELS)), (frames.transpose(2, 0, 1)[..., None] * axes[:, None]).sum(
        axis=2
    )
