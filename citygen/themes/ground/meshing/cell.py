"""The steps from a layout to a cell's primitives."""

import math
from collections.abc import Iterator

import numpy as np
import shapely

from citygen.arrays import Floats, Ints, compacted, widened
from citygen.dataset.nodes import ATTRIBUTES, FEATURE, Primitive, by_material
from citygen.themes.ground.finishes import Finish
from citygen.themes.ground.layout import NATURAL, NO_FEATURE, Layout, Rank, RankedSurfaces
from citygen.themes.ground.materials import GroundMaterials
from citygen.themes.ground.meshing.colouring import colour_ground
from citygen.themes.ground.meshing.decals import lay_decals
from citygen.themes.ground.meshing.heights import raise_overlay
from citygen.themes.ground.meshing.mapping import mapped
from citygen.themes.ground.meshing.mesh import GroundMesh
from citygen.themes.ground.meshing.overlay import COLLAR, overlay
from citygen.themes.ground.site import Site
from citygen.themes.terrain.surface.meshing import AWASH
from citygen.themes.terrain.surface.model import TerrainSurface

WATERS = [finish for finish in Finish if finish.name.startswith("WATER_")]
RELIEF_SPACING = 10.0  # metres between points, at most, where streets lie on relief


def mesh_cell(
    layout: Layout, site: Site, terrain: TerrainSurface, materials: GroundMaterials, land_feature: int
) -> list[Primitive]:
    """One primitive for each finish, relative to the cell's centre. What has no feature gets `land_feature`."""
    lattice, centre = terrain.surface.lattice, (site.box[:2] + site.box[2:]) / 2
    column, row = np.floor(centre / lattice.cell_length).astype(int).tolist()
    if lattice.window((column, row)).is_empty:
        return []
    box = np.array(terrain.bounds((column, row)))
    surfaces, decals = _in_order(layout.surfaces, box), layout.decals
    plan = overlay(surfaces.shapes, site.box, box, *_sample_points(terrain, box))
    ground, steps = raise_overlay(plan, surfaces, terrain)
    sea: list[Primitive] = []
    if terrain.sea_level is not None and not _has_mapped_sea(site, surfaces):
        ground, sea = _flooded(ground, surfaces, terrain, (column, row), land_feature)
    if not len(ground.triangles):
        return sea
    ground = mapped(ground, surfaces)
    parts = [
        (ground, surfaces.feature, *colour_ground(ground, surfaces, terrain)),
        (steps, surfaces.feature, surfaces.side[steps.triangle_owner], np.ones((len(steps.xyz), 3))),
    ]
    for mesh in (mapped(one, surfaces) for one in _water_under_bridges(surfaces, site.box, box, terrain)):
        parts.append((mesh, surfaces.feature, *colour_ground(mesh, surfaces, terrain)))
    for mesh in lay_decals(decals, ground, surfaces.rank[ground.triangle_owner]):
        parts.append((mesh, decals.feature, decals.finish[mesh.triangle_owner], decals.tint[mesh.owner]))
    primitives = list(sea)
    for mesh, features, finishes, colours in parts:
        features = np.where(features == NO_FEATURE, land_feature, features)[mesh.owner]
        primitives += _primitives(mesh, features, finishes, colours, materials, centre)
    return by_material(primitives)


def _in_order(surfaces: RankedSurfaces, box: Floats) -> RankedSurfaces:
    """The bare land, then the surfaces that reach the cell, from the lowest rank up."""
    bounds, reach = shapely.bounds(surfaces.shapes), widened(box, COLLAR)
    near = np.flatnonzero((bounds[:, :2] <= reach[2:]).all(axis=1) & (bounds[:, 2:] >= reach[:2]).all(axis=1))
    return RankedSurfaces.joined(
        [RankedSurfaces([None]), surfaces.take(near[np.argsort(surfaces.rank[near], kind="stable")])]
    )


def _sample_points(terrain: TerrainSurface, box: Floats) -> tuple[Floats, float]:
    """The points (n, 2) at which the terrain's height and colour are taken, and the longest edge along an outline."""
    step, is_flat = terrain.surface.lattice.step, terrain.surface.source is None
    step /= 1 if is_flat else math.ceil(step / RELIEF_SPACING - 0.1)
    axes = (np.linspace(low, high, round((high - low) / step) + 1) for low, high in (box[::2], box[1::2]))
    return np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, 2), step * (1 if is_flat else 0.5)


def _water_under_bridges(
    surfaces: RankedSurfaces, cell: Floats, box: Floats, terrain: TerrainSurface
) -> Iterator[GroundMesh]:
    """The water that bridges hide from the cell's own mesh, if there is any."""
    waters, decks = np.flatnonzero(np.isin(surfaces.finish, WATERS)), surfaces.shapes[surfaces.rank >= Rank.BRIDGE]
    water, deck = shapely.STRtree(decks).query(surfaces.shapes[waters], "intersects")
    if len(water):
        covered, shapes = waters[np.unique(water)], np.full(len(surfaces), None)
        shapes[covered] = shapely.buffer(surfaces.shapes[covered] & shapely.union_all(decks[np.unique(deck)]), 0)
        plan = overlay(shapes, cell, box, np.empty((0, 2)), _sample_points(terrain, box)[1])
        mesh, _ = raise_overlay(plan._replace(is_inside=plan.is_inside & (plan.owner > 0)), surfaces, terrain)
        yield from [mesh] * bool(len(mesh.triangles))


def _has_mapped_sea(site: Site, surfaces: RankedSurfaces) -> bool:
    return bool((surfaces.finish == Finish.WATER_SEA).any() or (site.water.words("natural") == "coastline").any())


def _flooded(
    ground: GroundMesh, surfaces: RankedSurfaces, terrain: TerrainSurface, cell: tuple[int, int], feature: int
) -> tuple[GroundMesh, list[Primitive]]:
    """The terrain's own sea, and the ground without the bare land that would flicker with it."""
    over_sea = ground.xyz[:, 2] - terrain.sea_level
    if not (over_sea <= AWASH).any():
        return ground, []
    sea = [one for one in terrain.tile(cell) if one.material == Finish.TERRAIN_WATER]
    for one in sea:
        one.attributes[FEATURE][:] = feature
    is_awash = (abs(over_sea) <= AWASH) & (surfaces.finish[ground.owner] == NATURAL)
    return ground.only(~(is_awash[ground.triangles].all(axis=1) & bool(sea))), sea


def _primitives(
    mesh: GroundMesh, features: Ints, finishes: Ints, colours: Floats, materials: GroundMaterials, centre: Floats
) -> Iterator[Primitive]:
    """One for each finish. `finishes` is by triangle, and `features` and `colours` by vertex."""
    positions, normals = (
        (one[:, [0, 2, 1]] * [1, 1, -1]).astype("f4") for one in (mesh.xyz - [*centre, 0], mesh.normals)
    )
    stored = np.full((len(colours), 4), 255, np.uint8)
    stored[:, :3] = np.clip(colours * 255 + 0.5, 0, 255)
    for finish in np.flatnonzero(np.bincount(finishes)).tolist():
        used, triangles = compacted(mesh.triangles[finishes == finish], len(positions))
        uvs, owner = mesh.uvs[used] / materials.sizes[finish] + [0, 0.5], mesh.owner[used]
        repeats = np.zeros((owner.max() + 1, 2))
        repeats[owner] = np.floor(uvs)  # whole repeats are taken off, or float32 would blur the texture
        shades = np.full((len(used), 4), 255, np.uint8) if materials.is_replaced[finish] else stored[used]
        arrays = positions[used], normals[used], (uvs - repeats[owner]).astype("f4"), shades
        attributes = dict(zip(ATTRIBUTES, (*arrays, features[used].astype("f4")), strict=True))
        yield Primitive(finish, attributes, triangles.astype(np.uint32))
