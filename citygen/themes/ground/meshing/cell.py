"""The steps from a layout to a cell's primitives."""

from collections.abc import Iterator

import numpy as np
import shapely

from citygen.arrays import Floats, Ints, compacted, widened
from citygen.dataset.nodes import ATTRIBUTES, Primitive, by_material
from citygen.themes.ground.finishes import Finish
from citygen.themes.ground.layout import NO_FEATURE, Layout, RankedSurfaces
from citygen.themes.ground.materials import GroundMaterials
from citygen.themes.ground.meshing.colouring import colour_ground
from citygen.themes.ground.meshing.decals import lay_decals
from citygen.themes.ground.meshing.flooding import flooded
from citygen.themes.ground.meshing.heights import Relief
from citygen.themes.ground.meshing.levels import mesh_levels
from citygen.themes.ground.meshing.mapping import mapped
from citygen.themes.ground.meshing.mesh import GroundMesh
from citygen.themes.ground.meshing.overlay import COLLAR
from citygen.themes.ground.site import Site
from citygen.themes.ground.structures.bridges import bridges
from citygen.themes.ground.structures.tunnels.lining import lined_tunnels
from citygen.themes.terrain.surface.model import TerrainSurface

HIGHEST_KERB = 0.3  # metres


def mesh_cell(
    layout: Layout, site: Site, terrain: TerrainSurface, materials: GroundMaterials, land_feature: int
) -> list[Primitive]:
    """One primitive for each finish, relative to the cell's centre. What has no feature gets `land_feature`."""
    lattice, centre = terrain.surface.lattice, (site.box[:2] + site.box[2:]) / 2
    column, row = np.floor(centre / lattice.cell_length).astype(int).tolist()
    if lattice.window((column, row)).is_empty:
        return []
    box, terrain = np.array(terrain.bounds((column, row))), terrain.storing((column, row), COLLAR + lattice.step)
    surfaces, decals = _in_order(layout.surfaces, box), layout.decals
    relief = Relief(terrain, site)
    levels = mesh_levels(surfaces, site.box, box, relief)
    levels[0], lining = lined_tunnels(levels, surfaces)
    ground, sea, sea_colours = flooded(levels[0].mesh, surfaces, site, terrain)
    if not len(ground.triangles) + len(sea.triangles):
        return []
    ground = mapped(GroundMesh.joined([ground, *(one.mesh for one in levels[1:])]), surfaces)
    steps = GroundMesh.joined([one.steps for one in levels])
    parts = [
        (ground, surfaces.feature, *colour_ground(ground, surfaces, terrain)),
        (steps, surfaces.feature, _step_finishes(steps, surfaces), np.ones((len(steps.xyz), 3))),
        (sea, surfaces.feature, np.full(len(sea.triangles), Finish.TERRAIN_WATER), sea_colours),
    ]
    for mesh in lay_decals(decals, ground, surfaces.rank[ground.triangle_owner]):
        parts.append((mesh, decals.feature, decals.finish[mesh.triangle_owner], decals.tint[mesh.owner]))
    for mesh, finish in [*bridges(levels, surfaces, site), *((one, Finish.TUNNEL_LINING) for one in lining)]:
        parts.append((mesh, surfaces.feature, np.full(len(mesh.triangles), finish), np.ones((len(mesh.xyz), 3))))
    primitives: list[Primitive] = []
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


def _step_finishes(steps: GroundMesh, surfaces: RankedSurfaces) -> Ints:
    """A step that is too high for a kerb is a retaining wall."""
    a, b, c = steps.xyz[steps.triangles.T]
    rises = [abs(one[:, 2] - other[:, 2]) * (one[:, :2] == other[:, :2]).all(axis=1) for one, other in ((a, b), (b, c))]
    sides = surfaces.side[steps.triangle_owner]
    return np.where((sides == Finish.PATH_KERB) & (np.maximum(*rises) > HIGHEST_KERB), Finish.WALL_STONE, sides)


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
