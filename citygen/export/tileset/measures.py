"""Each feature's extent and colours, measured on its meshes."""

import io
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import cast

import numpy as np

from citygen.arrays import Bytes, Floats, Ints
from citygen.dataset.glb_reader import damaged
from citygen.dataset.nodes import FEATURE, NO_MATERIAL, Primitive
from citygen.dataset.scene import Scene
from citygen.errors import InputError
from citygen.export.tileset.boxes import corners_of
from citygen.geometry.rotations import matrices_of
from citygen.materials.images import mean_color
from citygen.materials.material import Material

ROOF_SLOPE = 0.3  # the least upward share of a roof's normal
GREY = 100  # for a roof or walls that show nowhere


def extents(scene: Scene, count: int) -> tuple[Floats, Floats]:
    """(count + 1, 3) Each feature's least and greatest position, or infinities. The last is of what has no row."""
    low, high = np.full((3, count + 1), np.inf), np.full((3, count + 1), -np.inf)
    for feature, points in _points(scene, count):
        for axis, values in enumerate(points.T.astype(float)):
            np.minimum.at(low[axis], feature, values)
            np.maximum.at(high[axis], feature, values)
    return low.T + scene.translation, high.T + scene.translation


def colours(scene: Scene, count: int) -> Bytes:
    """(count, 2, 3) The mean of each feature's walls and of its roof, in linear light."""
    sums = np.zeros((4, 2 * (count + 1)))  # of red, green, blue and 1, times area
    for node in scene.nodes:
        for one in node.primitives:
            is_roof, shown = _faces(one, scene.materials)
            if node.instances:  # they are counted as stretched over a wall
                stretch = np.abs(node.instances["SCALE"][:, :2].prod(axis=1))
                slot, shown = 2 * _features(node.instances, len(stretch), count), shown.sum(axis=1)[:, None] * stretch
            else:
                feature = _features(one.attributes, len(one.attributes["POSITION"]), count)
                slot = 2 * feature[one.triangles[:, 0]] + is_roof
            sums += [np.bincount(slot, channel, sums.shape[1]) for channel in shown]
    means = np.divide(255 * sums[:3], sums[3], out=np.full_like(sums[:3], GREY), where=sums[3] > 0)
    return means.T.reshape(-1, 2, 3)[:count].round().clip(0, 255).astype(np.uint8)


def _features(columns: dict[str, np.ndarray], length: int, count: int) -> Ints:
    return columns[FEATURE].astype(np.int64) if FEATURE in columns and count else np.full(length, count)


def _points(scene: Scene, count: int) -> Iterator[tuple[Ints, np.ndarray]]:
    """Vertices, and the corners of instances, with their features."""
    for node in scene.nodes:
        if node.instances:
            ends = np.concatenate([one.extent for one in node.primitives])
            corners = corners_of(ends.min(axis=0), ends.max(axis=0)) * node.instances["SCALE"][:, None]
            points = corners @ matrices_of(node.instances["ROTATION"]).swapaxes(1, 2)
            points += node.instances["TRANSLATION"][:, None]
            yield _features(node.instances, len(points), count).repeat(8), points.reshape(-1, 3)
        else:
            for columns in (one.attributes for one in node.primitives):
                yield _features(columns, len(columns["POSITION"]), count), columns["POSITION"]


def _faces(primitive: Primitive, materials: list[Material]) -> tuple[np.ndarray, Floats]:
    """Whether each triangle is a roof, and (4, triangles) its red, green, blue and 1 times its area."""
    first, second, third = (primitive.attributes["POSITION"].take(corner, axis=0) for corner in primitive.triangles.T)
    normals = np.cross(second - first, third - first)
    areas = np.linalg.norm(normals, axis=1)
    shown = np.ones((4, 1)) * np.where(normals[:, 1] < -ROOF_SLOPE * areas, 0, areas)  # undersides do not show
    if (tints := primitive.attributes.get("COLOR_0")) is not None:
        whole = 1 if tints.dtype.kind == "f" else np.iinfo(tints.dtype).max
        shown[:3] *= tints[primitive.triangles[:, 0], :3].T / whole
    if primitive.material != NO_MATERIAL:
        shown[:3] *= _mean(materials[primitive.material])[:, None]
    return normals[:, 1] > ROOF_SLOPE * areas, shown


def _mean(material: Material) -> Floats:
    if (image := material.maps.get("albedo")) is None:
        return np.array(material.color)
    try:
        return material.color * _mean_of_image(image.data or image.path, image.path.stat().st_mtime_ns)
    except (OSError, InputError):
        raise damaged(image.path) from None


@lru_cache(maxsize=512)
def _mean_of_image(source: bytes | Path, changed: int) -> Floats:
    return mean_color(source if isinstance(source, Path) else cast(Path, io.BytesIO(source)))
