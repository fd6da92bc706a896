"""Buildings as meshes: walls, roofs, undersides and posts, and modelled fronts where they have a ruleset."""

from typing import NamedTuple

import numpy as np

from citygen.arrays import Bools, Ints, picked
from citygen.facades.catalogue import Catalogue
from citygen.geometry.coplanar import coplanar_pairs, give_way, inflate_roofs
from citygen.geometry.covers import Covers, Volumes, find_covers
from citygen.geometry.dressing import SurfaceMaterials, mesh_faces
from citygen.geometry.faces import Faces, Surface
from citygen.geometry.footprints import Footprints
from citygen.geometry.instances import Instances
from citygen.geometry.mesh import Mesh, Paint
from citygen.geometry.party_walls import cover_shells
from citygen.geometry.quads import mesh_shells
from citygen.geometry.roofing import Pitch, plan_roofs
from citygen.geometry.roofs import FlatRoofs, mesh_roofs
from citygen.geometry.shells import ALIGNMENTS, Bands, split_walls
from citygen.geometry.undersides import posts, undersides
from citygen.geometry.walls import find_walls
from citygen.themes.buildings.massing.assignment import MaterialAssignment
from citygen.themes.buildings.massing.bands import stack_bands, texture_scales, whole_bands
from citygen.themes.buildings.massing.buildings import Buildings
from citygen.themes.buildings.massing.places import OverlayFeatures, Places
from citygen.themes.buildings.massing.roofs import FLAT
from citygen.themes.buildings.massing.surfaces import by_bearing, dress_of

HIGHEST_ON_POSTS = 12.0  # a canopy that is tagged to start higher hangs from something


class Meshes(NamedTuple):
    meshes: list[Mesh]
    copies: list[Instances]
    triangles: Ints  # (buildings,)
    attached: Ints  # the building of each point of a layer of attachments that found one
    unmodelled: Bools  # (buildings,) whose ruleset made too many scopes, so that they were meshed without it


class _Lids(NamedTuple):
    top: Footprints  # each building's outline at the top of its walls
    is_bevelled: Bools  # (buildings,) that differs from the outline of its plan
    flat: Footprints  # what it has of a bare, flat roof
    is_shaped: Bools  # (buildings,) it has the roof of its plan instead
    under: Footprints

    @classmethod
    def of(cls, buildings: Buildings) -> "_Lids":
        outlines, is_raised = buildings.outlines, buildings.heights.bottom > 0
        return cls(
            outlines, np.zeros(len(outlines), bool), outlines, buildings.roofs.rise > 0, outlines.only(is_raised)
        )


def mesh_buildings(
    buildings: Buildings,
    looks: MaterialAssignment,
    catalogue: Catalogue,
    places: Places,
    volumes: Volumes | None,
    around: OverlayFeatures,
) -> Meshes:
    """`volumes` are the buildings', and then their neighbours'."""
    outlines, scales = buildings.outlines, texture_scales(catalogue.palette, buildings.facts.settings)
    covers, lids = _covers(buildings, volumes), _Lids.of(buildings)
    fronts, unmodelled, faces = None, np.zeros(len(outlines), bool), list[Faces]()
    if volumes and covers and (catalogue.facades or catalogue.placed):
        from citygen.facades.rounding import bevelled, caps
        from citygen.themes.buildings.massing.facades import FacadeMesher, outfit

        fronts = FacadeMesher(buildings, catalogue, around, volumes, covers)
        unmodelled, corners = fronts.run_rules()
        buildings = buildings.without_rulesets(unmodelled)
        top, is_bevelled = bevelled(outlines, corners, fronts.plot.measures.eave)
        under = bevelled(outlines, corners, fronts.plot.measures.bottom)[0]
        under = under.only((buildings.heights.bottom > 0) & ~fronts.bare["underside"])
        lids = _Lids(top, is_bevelled, top.only(~fronts.bare["roof"] | lids.is_shaped), lids.is_shaped, under)
        faces.append(caps(outlines, corners, fronts.plot))
    lids = _apart(lids, buildings, volumes, covers)

    dress = dress_of(buildings, looks, scales, catalogue)
    bands = stack_bands(buildings, looks.family, scales, buildings.ruleset >= 0)
    meshes = [_walls(buildings, looks, bands, places, volumes, covers), _flat_roofs(buildings, lids, dress, places)]
    roofs = _shaped_roofs(buildings, lids, volumes, covers)
    if len((others := Faces.join([roofs, *faces, *_supports(buildings, lids)])).building):
        if fronts:
            bare = fronts.bare["roof"][others.building] & (others.surface == 0)
            others = by_bearing(others.only(~bare))
        meshes.append(mesh_faces(others, dress, *places))
    copies, attached = list[Instances](), np.empty(0, np.int64)
    if fronts:
        quads, copies, triangles = fronts.meshes(
            outfit(buildings, looks, scales, places, catalogue, fronts.plot), places, roofs
        )
        meshes.append((quads, triangles))
        attached = fronts.attached
    triangles = np.sum([counts for _, counts in meshes], axis=0)
    return Meshes([mesh for mesh, _ in meshes], copies, triangles, attached, unmodelled)


def mesh_volumes(
    buildings: Buildings, looks: MaterialAssignment, catalogue: Catalogue, places: Places, volumes: Volumes | None
) -> tuple[list[Mesh], list[Mesh], list[Mesh]]:
    """The same buildings with blank walls and no ruleset: quads of wall, what covers the roofs, and all the rest."""
    scales, covers = texture_scales(catalogue.palette, buildings.facts.settings), _covers(buildings, volumes)
    lids, dress = _apart(_Lids.of(buildings), buildings, volumes, covers), dress_of(buildings, looks, scales, catalogue)
    faces = Faces.join([_shaped_roofs(buildings, lids, volumes, covers), *_supports(buildings, lids)])
    faces = by_bearing(faces) if dress.material.shape[1] > Surface.NORTH else faces
    is_cover = faces.surface == Surface.COVER
    slopes, trim = (
        [mesh_faces(faces.only(own), dress, *places)[0]] if own.any() else [] for own in (is_cover, ~is_cover)
    )
    walls, _ = _walls(buildings, looks, whole_bands(buildings, looks.family, scales), places, volumes, covers)
    return [walls], [_flat_roofs(buildings, lids, dress, places)[0], *slopes], trim


def _covers(buildings: Buildings, volumes: Volumes | None) -> Covers | None:
    is_seeking = buildings.facts.setting("party_walls", buildings.facts.settings.party_walls) | (buildings.ruleset >= 0)
    return volumes and find_covers(volumes, is_seeking)


def _local(outlines: Footprints, places: Places) -> Footprints:
    east, north = (np.repeat(axis, np.diff(outlines.feature_point_starts)) for axis in places.pivot.T)
    return outlines.moved(outlines.x - east, outlines.y - north)


def _walls(
    buildings: Buildings,
    looks: MaterialAssignment,
    bands: Bands,
    places: Places,
    volumes: Volumes | None,
    covers: Covers | None,
) -> tuple[Mesh, Ints]:
    facts, settings = buildings.facts, buildings.facts.settings
    walls = find_walls(_local(buildings.outlines, places), facts.setting("corner_angle", settings.corner_angle))
    shells = split_walls(walls, bands, facts.setting("align", ALIGNMENTS.index(settings.align), ALIGNMENTS.index))
    if volumes and covers:
        shells = cover_shells(walls, bands, shells, volumes, covers)
    return mesh_shells(walls, shells, Paint(places.tile, places.feature, looks.wall_colour))


def _apart(lids: _Lids, buildings: Buildings, volumes: Volumes | None, covers: Covers | None) -> _Lids:
    """Without what lies in the plane of another building's roof or underside."""
    if not (volumes and covers and len(covers.overlaps)):
        return lids
    pairs = coplanar_pairs(volumes, covers.overlaps, volumes.eave)
    pairs = pairs[volumes.roof[pairs[:, 0]] == volumes.roof[pairs[:, 1]]]
    flat, is_shaped = give_way(lids.flat, volumes, pairs), lids.is_shaped.copy()
    # A roof that gives way loses its parapet. A pitched one gives way only to its double.
    is_shaped[pairs[buildings.roofs.shape[pairs[:, 0]] == FLAT, 0]] = False
    pairs = coplanar_pairs(volumes, covers.overlaps, volumes.bottom)
    under = give_way(lids.under, volumes, pairs[lids.under.polygon_counts[pairs[:, 0]] > 0])
    return lids._replace(flat=flat, is_shaped=is_shaped & (flat.polygon_counts > 0), under=under)


def _flat_roofs(buildings: Buildings, lids: _Lids, dress: SurfaceMaterials, places: Places) -> tuple[Mesh, Ints]:
    flat = FlatRoofs(buildings.ground.level + buildings.heights.eave, dress.material[:, 0], dress.width[:, 0])
    paint = Paint(places.tile, places.feature, dress.color[:, 0].copy())
    return mesh_roofs(_local(lids.flat.only(~lids.is_shaped), places), flat, paint)


def _shaped_roofs(buildings: Buildings, lids: _Lids, volumes: Volumes | None, covers: Covers | None) -> Faces:
    roofs, facts, faces = buildings.roofs, buildings.facts, list[Faces]()
    if not (roofs.plan and roofs.pitch):
        return Faces.join(faces)
    eaves = facts.setting("eaves", facts.settings.roof.eaves) * (~covers.is_attached if covers else 1)
    plans, is_left = [(roofs.planned, roofs.plan)], lids.is_shaped.copy()
    if len(again := np.flatnonzero(lids.is_shaped & lids.is_bevelled)):
        plans.insert(
            0, (again, plan_roofs(lids.top.take(again), Pitch(*picked(roofs.pitch._replace(rise=roofs.rise), again))))
        )
    for planned, plan in plans:
        shaped = plan.faces(eaves[planned])
        building = planned[shaped.building]
        shaped.positions[:, 2] += (buildings.ground.level + buildings.heights.eave)[building]
        faces.append(shaped._replace(building=building).only(is_left[building]))
        is_left[planned[~plan.failed]] = False
    whole = Faces.join(faces)
    if volumes and covers and len(covers.overlaps):
        inflate_roofs(whole, volumes, covers.overlaps)
    return whole


def _supports(buildings: Buildings, lids: _Lids) -> list[Faces]:
    level, heights = buildings.ground.level, buildings.heights
    faces = [undersides(lids.under, level + heights.bottom)] if len(lids.under.x) else []
    if (on_posts := buildings.is_canopy & (heights.bottom > 0) & (buildings.stated.bottom < HIGHEST_ON_POSTS)).any():
        faces.append(posts(buildings.outlines.only(on_posts), level + buildings.ground.foot, level + heights.bottom))
    return faces
