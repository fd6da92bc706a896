"""Each building's closed volume: a ground face, walls, and its roof without eaves or parapet.

Points are whole millimetres of the build's CRS. So what is proved closed here stays closed in CityJSON's integers,
and in float32 up to 16 km from a pivot, even after a reader merges equal vertices.
"""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from citygen.arrays import Bools, Floats, Ints, picked, stable_order
from citygen.geometry.footprints import Footprints
from citygen.geometry.roofing import SHAPES, Pitch, plan_roofs
from citygen.geometry.roofing.plane import points_of, polygon_of_point
from citygen.geometry.roofing.skins import Skin
from citygen.geometry.solids.parting import boxes_of, parted
from citygen.geometry.solids.seams import Patches, are_closed, mended, welded
from citygen.geometry.triangulation import triangulate

PER_METRE = 1000
ROUNDING = 0.5001  # not a half, or a source's half millimetres would go either way by the last bit
LOWEST_WALL = 0.01  # metres; it keeps a roof that starts at the underside off the ground face
FLAT = SHAPES.index("flat")


class Side(IntEnum):
    GROUND = 0  # or the underside of a raised building
    WALL = 1
    ROOF = 2


class Blocks(NamedTuple):
    """What volumes are made from. Every array is (buildings,)."""

    outlines: Footprints  # valid, tidy and canonical; a building with no polygon gets no volume
    bottom: Floats
    eave: Floats
    shape: Ints  # into SHAPES
    rise: Floats  # of a pitched roof
    direction: Floats  # these two as in `Pitch`
    across: Bools

    def take(self, buildings: Ints) -> "Blocks":
        return Blocks(self.outlines.take(buildings), *picked(self[1:], buildings))

    def flattened(self) -> "Blocks":
        """With a flat roof half way up each pitched one."""
        eave = self.eave + np.where(self.shape == FLAT, 0, self.rise / 2)
        return self._replace(eave=eave, shape=np.full(len(eave), FLAT))


class Solids(NamedTuple):
    """One body for each polygon. Points and triangles are in order of body, and bodies in order of building."""

    patches: Patches
    building: Ints  # (bodies,)
    is_simplified: Bools  # (buildings,) its own shape would not close, so it has a flat top

    @property
    def side(self) -> Ints:
        """(triangles,)"""
        return self.patches.face % len(Side)

    @property
    def starts(self) -> tuple[Ints, Ints]:
        """(buildings + 1,) into the points, and into the triangles."""
        firsts = np.searchsorted(self.building, np.arange(len(self.is_simplified) + 1))
        return np.searchsorted(self.patches.body, firsts), np.searchsorted(self.patches.triangle_body, firsts)

    def between(self, first: int, end: int) -> "Solids":
        """These buildings, counted from 0."""
        (start, stop), patches = np.searchsorted(self.building, [first, end]), self.patches
        patches = patches.keep((patches.triangle_body >= start) & (patches.triangle_body < stop))
        patches = patches._replace(body=patches.body - start)
        return Solids(patches, self.building[start:stop] - first, self.is_simplified[first:end])


def close_volumes(blocks: Blocks) -> Solids:
    """No building's volume depends on the others."""
    blocks = blocks._replace(outlines=parted(blocks.outlines))
    wanted, is_simplified = np.arange(len(blocks.eave)), np.zeros(len(blocks.eave), bool)
    pieces: list[Patches] = []
    building = np.empty(0, np.int64)
    for simpler in (Blocks.flattened, lambda rest: rest._replace(outlines=boxes_of(rest.outlines)), None):
        patches, owner = _bodies(blocks), blocks.outlines.feature_of_polygon
        failed = np.unique(owner[~are_closed(patches, np.diff(blocks.outlines.polygon_starts) - 1)])
        patches = patches.keep(~np.isin(owner, failed)[patches.triangle_body])
        pieces.append(patches._replace(body=patches.body + len(building)))
        building = np.append(building, wanted[owner])
        if not (len(failed) and simpler):
            break
        wanted, blocks = wanted[failed], simpler(blocks.take(failed))
        is_simplified[wanted] = True
    return Solids(*_in_order(Patches.join(pieces), building), is_simplified)


def _in_order(patches: Patches, building: Ints) -> tuple[Patches, Ints]:
    """Without the bodies that have no point."""
    bodies = np.unique(patches.body)
    bodies = bodies[stable_order(building[bodies])]
    number = np.empty(len(building), np.int64)
    number[bodies] = np.arange(len(bodies))
    patches = welded(patches._replace(body=number[patches.body]))
    return patches.keep(stable_order(patches.triangle_body)), building[bodies]


def _bodies(blocks: Blocks) -> Patches:
    outlines, polygon = blocks.outlines, polygon_of_point(blocks.outlines)
    owner, first = outlines.feature_of_polygon, outlines.polygon_point_starts
    eave, bottom = blocks.eave[owner], np.minimum(blocks.bottom, blocks.eave - LOWEST_WALL)[owner]  # (polygons,)
    base = _on_grid(points_of(outlines), bottom[polygon])
    near = (base - base[first[polygon]]).astype(float)
    lid, lid_polygon = triangulate(outlines.moved(near[:, 0], near[:, 1]))

    is_flat, edges = blocks.shape[owner] == FLAT, np.arange(len(polygon))
    flat_lid, flat_edges = lid[is_flat[lid_polygon]], edges[is_flat[polygon]]
    rim = np.stack([flat_edges, outlines.next_point[flat_edges]], axis=1)
    flat = Skin(
        points_of(outlines),
        np.zeros(len(edges)),
        polygon,
        flat_lid,
        0 * flat_lid[:, 0],
        rim,
        flat_edges - first[polygon[flat_edges]],
    )

    # The ground's points come first, so walls can refer to them by the number of their edge.
    points, bodies, triangles, faces = [base], [polygon], [lid[:, ::-1]], [_faces(0 * lid_polygon, Side.GROUND)]
    for skin in (flat, *_pitched(blocks)):
        shift, tops = sum(map(len, points)), _on_grid(skin.xy, skin.z + eave[skin.polygon])
        edge = first[skin.polygon[skin.rim[:, 0]]] + skin.rim_edge
        left, right = (skin.rim + shift).T
        is_last = ~np.isin(skin.rim[:, 1] * len(edges) + edge, skin.rim[:, 0] * len(edges) + edge)
        last = edge[is_last]
        points.append(tops)
        bodies.append(skin.polygon)
        triangles += [
            skin.triangles + shift,
            np.stack([edge, right, left], axis=1),  # a wall is a fan from its lower left corner
            np.stack([last, outlines.next_point[last], right[is_last]], axis=1),
        ]
        faces += [_faces(skin.facet, Side.ROOF), _faces(edge, Side.WALL), _faces(last, Side.WALL)]
    return mended(welded(Patches(*map(np.concatenate, (points, bodies, triangles, faces)))))


def _pitched(blocks: Blocks) -> list[Skin]:
    is_pitched = (blocks.shape != FLAT) & (blocks.outlines.polygon_counts > 0)
    if not is_pitched.any():
        return []
    some, polygons = (
        blocks.take(np.flatnonzero(is_pitched)),
        np.flatnonzero(is_pitched[blocks.outlines.feature_of_polygon]),
    )
    unknown = np.full(len(some.rise), np.nan)
    plan = plan_roofs(some.outlines, Pitch(some.shape, some.rise, unknown, unknown, some.direction, some.across))
    return [skin._replace(polygon=polygons[skin.polygon]) for skin in plan.skins()]


def _faces(number: Ints, side: Side) -> Ints:
    return number * len(Side) + side.value


def _on_grid(xy: Floats, z: Floats) -> Ints:
    return np.floor(np.column_stack([*xy, z]) * PER_METRE + ROUNDING).astype(np.int64)
