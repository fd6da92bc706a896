"""Filled scopes as meshes: quads, and copies of models."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from citygen.arrays import Bytes, Floats, Ints, picked, ranges, run_starts, stacked
from citygen.facades.model import PLINTH, ROOF, WALL, Model
from citygen.facades.occlusion import CLEAR
from citygen.facades.schema import Quad
from citygen.facades.scopes import SLACK, Plot, Scopes
from citygen.geometry.boxes import Boxes, subtract
from citygen.geometry.instances import Instances, Part
from citygen.geometry.mesh import Mesh, extents_of
from citygen.geometry.quads import QUAD

STEEPEST_MITRE = 2.5  # a sharper corner's trim would be a spike
THINNEST = 0.001  # metres; single precision may flatten a thinner quad
TO_GLTF = np.array([0, 2, 1]), np.array([1.0, 1.0, -1.0])


class MaterialSlot(NamedTuple):
    """How one material lies on each building. Every array is (buildings, ...)."""

    material: Ints
    color: Bytes  # (buildings, 4)
    width: Floats  # metres to one texture
    height: Floats
    foot: Floats  # the height of a texture's bottom edge


class Placements(NamedTuple):
    """Every array is (copies, ...), in east, north and up."""

    building: Ints
    origin: Floats
    right: Floats
    up: Floats
    scale: Floats  # (copies, 2)
    mitres: Floats  # (copies, 2)


class _Quads(NamedTuple):
    building: Ints
    material: Ints
    color: Bytes
    corners: np.ndarray  # (quads, 4, 3) in glTF's axes, as is the normal
    normal: np.ndarray
    uvs: np.ndarray  # (quads, 4, 2)


@dataclass(frozen=True)
class MaterialBindings:
    """What each building wears."""

    own: Mapping[str, MaterialSlot]  # for WALL, PLINTH and ROOF
    untinted: Mapping[str, Bytes]  # their colours without what varies from building to building
    indices: Mapping[str, int]  # of the other materials, by name
    widths: Floats  # (materials,)
    colours: Mapping[str, Bytes]  # (buildings, 4) for each parameter and each plain colour
    tile: Ints
    feature: Ints

    def coat(self, name: str) -> MaterialSlot:
        if name in self.own:
            return self.own[name]
        count, index = len(self.tile), self.indices[name]
        width = np.full(count, self.widths[index])
        return MaterialSlot(np.full(count, index), self.white, width, width, self.own[PLINTH].foot)

    @cached_property
    def white(self) -> Bytes:
        return np.full((len(self.tile), 4), 255, np.uint8)


def quads_of(scopes: Scopes, rule: Quad, plot: Plot, outfits: MaterialBindings) -> _Quads:
    """Without what neighbours hide of them, or what lies outside a roof."""
    frames = plot.frames
    if (on_lid := frames.up[:, 2][scopes.frame] == 0).any():
        scopes = scopes.take(~on_lid | (plot.states(scopes) == CLEAR))
    boxes = Boxes(np.arange(len(scopes.x)), scopes.x, scopes.x + scopes.width, scopes.z, scopes.z + scopes.height)
    if len(plot.occluders.hidden.on):
        edges = frames.edge[scopes.frame]
        boxes = subtract(boxes, np.where(edges < 0, len(plot.occluders.outlines.x), edges), plot.occluders.hidden)[0]
        boxes = boxes.take(np.lexsort([boxes.left, boxes.bottom, boxes.on]))
    scope, left, right, bottom, top = boxes.take(
        np.minimum(boxes.right - boxes.left, boxes.top - boxes.bottom) > THINNEST
    )
    scopes = scopes.take(scope)
    if rule.offset:
        ends = _mitres(scopes, plot) * rule.offset
        ends /= np.maximum(1, -ends.sum(axis=1) / (0.9 * (right - left)))[:, None]
        left, right = (
            left - ends[:, 0] * (left < scopes.x + SLACK),
            right + ends[:, 1] * (right > scopes.x + scopes.width - SLACK),
        )

    building, coat = plot.buildings_of(scopes), outfits.coat(rule.material)
    if "max_repeat" in rule.model_fields_set:
        most = rule.max_repeat or (np.inf, np.inf)
        width, height = (
            size / np.maximum(1, np.ceil((size - SLACK) / limit)) for size, limit in zip(scopes[3:5], most, strict=True)
        )
        start, foot = scopes.x, scopes.z
    else:
        width, height, start = coat.width[building], coat.height[building], 0 * left
        foot = coat.foot[building] * (frames.up[:, 2][scopes.frame] != 0)
    x, z = np.stack([left, right, right, left], axis=1), np.stack([bottom, bottom, top, top], axis=1)
    uvs = np.empty((len(x), 4, 2), np.float32)
    uvs[..., 0], uvs[..., 1] = (x - start[:, None]) / width[:, None], 1 - (z - foot[:, None]) / height[:, None]

    origin, across, up = (_in_gltf(axis[scopes.frame]) for axis in frames[1:4])
    normal, corners = np.cross(across, up) + 0.0, np.empty((len(x), 4, 3), np.float32)
    origin += normal * rule.offset
    for axis in range(3):
        corners[..., axis] = origin[:, axis, None] + across[:, axis, None] * x + up[:, axis, None] * z
    color = (outfits.colours[rule.colour] if rule.colour else coat.color)[building]
    return _Quads(building, coat.material[building], color, corners, normal.astype(np.float32), uvs)


def mesh_quads(tables: list[_Quads], outfits: MaterialBindings) -> tuple[Mesh, Ints]:
    """The mesh, and how many of its triangles each building has."""
    quads = _Quads(*stacked(*tables))
    materials = len(outfits.widths)
    part = outfits.tile[quads.building] * materials + quads.material
    order = np.argsort(part * len(outfits.tile) + quads.building, kind="stable")
    quads, part = _Quads._make(column.take(order, axis=0) for column in quads), part[order]
    starts = run_starts(part) if len(part) else np.zeros(1, np.int64)
    counts, positions = np.diff(starts), quads.corners.reshape(-1, 3)
    mesh = Mesh(
        positions=positions,
        normals=np.repeat(quads.normal, 4, axis=0),
        uvs=quads.uvs.reshape(-1, 2),
        colors=np.repeat(quads.color, 4, axis=0),
        features=np.repeat(outfits.feature[quads.building].astype(np.float32), 4),
        triangles=(4 * ranges(np.zeros_like(counts), counts).astype(np.uint32)[:, None] + QUAD).reshape(-1, 3),
        vertex_starts=4 * starts,
        triangle_starts=2 * starts,
        tile=part[starts[:-1]] // materials,
        material=part[starts[:-1]] % materials,
        extents=extents_of(list(positions.T), list(positions.T), 4 * starts),
    )
    return mesh, 2 * np.bincount(quads.building, minlength=len(outfits.tile))


def placements_of(scopes: Scopes, model: Model, is_mitred: bool, plot: Plot) -> Placements:
    scopes = scopes.take(np.minimum(scopes.width, scopes.height) > 10 * THINNEST)
    origin, right, up = (axis[scopes.frame] for axis in plot.frames[1:4])
    scale = np.stack([scopes.width, scopes.height], axis=1) / model.size
    mitres = _mitres(scopes, plot) if is_mitred else 0 * scale
    return Placements(
        plot.buildings_of(scopes), origin + right * scopes.x[:, None] + up * scopes.z[:, None], right, up, scale, mitres
    )


def copies_of(
    model: Model, placed: Placements, is_mitred: bool, is_solid: bool, outfits: MaterialBindings
) -> Iterator[Instances]:
    """One set for each tile and each combination of the materials and colours that the model takes from buildings."""
    count = len(outfits.tile)
    materials, colours = [], []
    for piece in model.pieces:
        name = piece.material if isinstance(piece.material, str) else piece.material.name
        materials.append(
            outfits.own[name].material if name in (WALL, PLINTH, ROOF) else np.full(count, outfits.indices[name])
        )
        colours.append(outfits.colours[piece.colour] if piece.colour else outfits.untinted.get(name, outfits.white))
    traits = np.stack(
        [outfits.tile, *materials, *(np.ascontiguousarray(one).view("<u4")[:, 0] for one in colours)], axis=1
    )
    wearers = np.unique(placed.building)
    kind = np.zeros(count, np.int64)
    kind[wearers] = np.unique(traits[wearers], axis=0, return_inverse=True)[1].ravel()
    placed = Placements(*picked(placed, np.argsort(kind[placed.building] * count + placed.building, kind="stable")))

    right, up, origin = _in_gltf(placed.right), _in_gltf(placed.up), _in_gltf(placed.origin)
    axes, scale = (
        np.stack([right, up, np.cross(right, up)], axis=1),
        np.column_stack([placed.scale, np.ones(len(right))]),
    )
    starts = run_starts(kind[placed.building]).tolist() if len(right) else []
    for span in map(slice, starts, starts[1:]):
        first = placed.building[span.start]
        parts = [
            Part(
                int(material[first]),
                piece.positions,
                piece.normals,
                piece.uvs,
                _multiplied(piece.colors, colour[first]),
                piece.triangles,
            )
            for piece, material, colour in zip(model.pieces, materials, colours, strict=True)
        ]
        arrays = outfits.feature[placed.building[span]], origin[span], axes[span], scale[span]
        mitres = placed.mitres[span] if is_mitred else None
        yield Instances(model.name, parts, int(outfits.tile[first]), is_solid, *arrays, mitres, model.size[0])


def _mitres(scopes: Scopes, plot: Plot) -> Floats:
    return np.tan(np.nan_to_num(np.stack(plot.turns(scopes), axis=1)) / 2).clip(-STEEPEST_MITRE, STEEPEST_MITRE)


def _multiplied(colors: Bytes, colour: Bytes) -> Bytes:
    return ((colors.astype(np.uint16) * colour + 127) // 255).astype(np.uint8)


def _in_gltf(vectors: Floats) -> Floats:
    return vectors[:, TO_GLTF[0]] * TO_GLTF[1] + 0.0
