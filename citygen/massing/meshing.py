"""Buildings as meshes: walls, roofs, undersides and posts."""

from typing import NamedTuple

import numpy as np

from citygen.arrays import Bools, Floats, Ints
from citygen.geometry.covers import Covers, Volumes, find_covers
from citygen.geometry.dressing import Dress, mesh_faces
from citygen.geometry.faces import Faces
from citygen.geometry.footprints import Footprints
from citygen.geometry.lids import give_way, rivals
from citygen.geometry.mesh import Mesh, Paint
from citygen.geometry.party_walls import cover_shells
from citygen.geometry.quads import mesh_shells
from citygen.geometry.roofs import FlatRoofs, mesh_roofs
from citygen.geometry.shells import ALIGNMENTS, split_walls
from citygen.geometry.undersides import posts, undersides
from citygen.geometry.walls import find_walls
from citygen.massing.bands import Scales, stack_bands, upper_floors
from citygen.massing.buildings import Buildings
from citygen.massing.looks import Looks
from citygen.massing.roofs import FLAT
from citygen.materials.material import Role

HIGHEST_ON_POSTS = 12.0  # a canopy that is tagged to start higher hangs from something


class Places(NamedTuple):
    """Where each building goes. Every array is (buildings, ...)."""

    tile: Ints
    feature: Ints
    pivot: Floats  # (buildings, 2)


class _Lids(NamedTuple):
    flat: Footprints  # what each building has of a bare, flat roof
    is_shaped: Bools  # (buildings,) it has the roof of its plan instead
    under: Footprints


def mesh_buildings(
    buildings: Buildings, looks: Looks, scales: Scales, places: Places, volumes: Volumes | None
) -> tuple[list[Mesh], Ints]:
    """The meshes, and each building's number of triangles. `volumes` are the buildings', and then their neighbours'."""
    facts, settings = buildings.facts, buildings.facts.settings

    def local(outlines: Footprints) -> Footprints:
        east, north = (np.repeat(axis, np.diff(outlines.feature_point_starts)) for axis in places.pivot.T)
        return outlines.moved(outlines.x - east, outlines.y - north)

    outlines = local(buildings.outlines)
    walls = find_walls(outlines, facts.setting("corner_angle", settings.corner_angle))
    bands = stack_bands(buildings, looks.family, scales)
    shells = split_walls(walls, bands, facts.setting("align", ALIGNMENTS.index(settings.align), ALIGNMENTS.index))
    covers, is_attached = None, np.zeros(len(facts), bool)
    if volumes:
        covers = find_covers(volumes, facts.setting("party_walls", settings.party_walls))
        shells = cover_shells(walls, bands, shells, volumes, covers)
        is_attached = covers.is_attached
    paint = Paint(places.tile, places.feature, looks.wall_colour)
    meshes = [mesh_shells(walls, shells, paint)]

    lids, eave = _lids(buildings, volumes, covers), buildings.ground.level + buildings.heights.eave
    flat = outlines if lids.flat is buildings.outlines else local(lids.flat)
    roofs = FlatRoofs(eave, looks.roof, scales.width[looks.roof])
    meshes.append(mesh_roofs(flat, roofs, paint._replace(color=looks.roof_colour)))
    if faces := _faces(buildings, lids, np.where(is_attached, 0, facts.setting("eaves", settings.roof.eaves))):
        meshes.append(mesh_faces(Faces.join(faces), _dress(buildings, looks, scales), *places))
    return [mesh for mesh, _ in meshes], np.sum([counts for _, counts in meshes], axis=0)


def _lids(buildings: Buildings, volumes: Volumes | None, covers: Covers | None) -> _Lids:
    outlines, roofs = buildings.outlines, buildings.roofs
    is_shaped, under = roofs.rise > 0, outlines.only(buildings.heights.bottom > 0)
    if not (volumes and covers and len(covers.overlaps)):
        return _Lids(outlines.only(~is_shaped), is_shaped, under)
    pairs = rivals(volumes, covers.overlaps, volumes.eave)
    pairs = pairs[volumes.roof[pairs[:, 0]] == volumes.roof[pairs[:, 1]]]
    flat = give_way(outlines, volumes, pairs)
    # A roof that gives way loses its parapet. A pitched one gives way only to its double.
    is_shaped[pairs[roofs.shape[pairs[:, 0]] == FLAT, 0]] = False
    is_shaped &= flat.polygon_counts > 0
    pairs = rivals(volumes, covers.overlaps, volumes.bottom)
    return _Lids(
        flat.only(~is_shaped), is_shaped, give_way(under, volumes, pairs[under.polygon_counts[pairs[:, 0]] > 0])
    )


def _faces(buildings: Buildings, lids: _Lids, eaves: Floats) -> list[Faces]:
    roofs, level, heights = buildings.roofs, buildings.ground.level, buildings.heights
    faces = []
    if roofs.plan:
        shaped = roofs.plan.faces(eaves[roofs.planned])
        building = roofs.planned[shaped.building]
        shaped.positions[:, 2] += (level + heights.eave)[building]
        faces.append(shaped._replace(building=building).only(lids.is_shaped[building]))
    if len(lids.under.x):
        faces.append(undersides(lids.under, level + heights.bottom))
    if (on_posts := buildings.is_canopy & (heights.bottom > 0) & (buildings.stated.bottom < HIGHEST_ON_POSTS)).any():
        faces.append(posts(buildings.outlines.only(on_posts), level + buildings.ground.foot, level + heights.bottom))
    return faces


def _dress(buildings: Buildings, looks: Looks, scales: Scales) -> Dress:
    """Gables and parapets carry on the blank wall under them."""
    wall, storey = looks.family * len(Role) + Role.UPPER_BLANK, buildings.storeys.upper
    floors, roof_width = scales.floors[wall], scales.width[looks.roof]
    pairs: list[tuple[np.ndarray, np.ndarray]] = [
        (looks.roof, wall),
        (looks.roof_colour, looks.wall_colour),
        (roof_width, scales.width[wall] * storey / buildings.facts.settings.floor_height),
        (roof_width, storey * floors),
        (np.ones(len(wall)), 1 - upper_floors(buildings) / floors),
    ]
    return Dress(*(np.stack(pair, axis=1) for pair in pairs))
