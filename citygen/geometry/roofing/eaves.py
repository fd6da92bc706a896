"""Eaves: extending a roof's slopes past the walls."""

from typing import NamedTuple

import numpy as np

from citygen.arrays import Floats, Ints
from citygen.geometry.faces import Faces, FaceType
from citygen.geometry.roofing.plane import at, cross, dot, left_of, mitres, norm, triangle_areas, unit
from citygen.geometry.roofing.primitives import make_faces, normalised, quad_triangles
from citygen.geometry.roofing.roof_mesh import RoofMesh

# These are in units of the overhang.
LONGEST_MITRE = 2.5
DEEPEST = 1.5  # below the wall top; a steeper slope overhangs less, and so leaves the windows clear
THICKNESS = 0.45  # at the wall, tapering to nothing at the edge
THICKEST = 0.25  # metres
FLAT_ENOUGH = 0.003  # metres between a moved node and its facet's plane
MIN_TEAR = 1e-5  # square metres


class Overhang(NamedTuple):
    """A roof extended by its eaves."""

    mesh: RoofMesh  # its first nodes are the original ones, and its rim is the outer edge, in the original order
    source: Ints  # (nodes,) the original node that each comes from


def overhang(mesh: RoofMesh, eaves: Floats, rise: Floats) -> Overhang:
    """The roof extended by `eaves` metres, but no higher than `rise`. Both are (polygons,).

    A roof's own triangles are stretched where they stay flat. Other roofs get a strip along each segment of the rim.
    """
    tail, head = mesh.rim.T
    nodes, polygon = len(mesh.z), mesh.node_polygon[tail]
    outer_xy, outer_z, warp = _outer_corners(mesh, eaves[polygon], rise[polygon])  # at each segment's tail
    outer = np.arange(nodes)
    outer[tail] = np.where(eaves[polygon] > 0, nodes + np.arange(len(tail)), tail)
    xy, stretched = np.concatenate([mesh.xy, outer_xy], axis=1), outer[mesh.triangles]

    # Stretching can turn a thin triangle over, and tears the roof where a corner lies on another edge.
    areas = triangle_areas(xy, stretched)
    enclosed = np.bincount(polygon, cross(at(xy, outer[tail]), at(xy, outer[head])) / 2, len(eaves))
    needs_strips = np.abs(np.bincount(mesh.triangle_polygon, areas, len(eaves)) - enclosed) > MIN_TEAR
    needs_strips[mesh.triangle_polygon[areas < 0]] = True
    needs_strips[polygon[warp > FLAT_ENOUGH]] = True
    needs_strips &= eaves > 0
    segments = np.flatnonzero(needs_strips[polygon])
    a, b = tail[segments], head[segments]
    strips = _facing_up(xy, np.stack([outer[a], outer[b], b, outer[a], b, a], axis=1).reshape(-1, 3))
    inner = np.where(needs_strips[mesh.triangle_polygon, None], mesh.triangles, stretched)
    source = np.append(np.arange(nodes), tail)
    grown = mesh._replace(
        xy=xy,
        z=np.append(mesh.z, outer_z),
        node_polygon=mesh.node_polygon[source],
        triangles=np.concatenate([inner, strips]),
        facet=np.append(mesh.facet, mesh.rim_facet[segments].repeat(2)),
        rim=outer[mesh.rim],
    )
    return Overhang(grown, source)


def _outer_corners(mesh: RoofMesh, eaves: Floats, rise: Floats) -> tuple[Floats, Floats, Floats]:
    """Where the tail of each rim segment moves to, its height there, and how far that is from its facets' planes."""
    tail, head = mesh.rim.T
    arriving = np.zeros(len(mesh.z), np.int64)
    arriving[head] = np.arange(len(head))
    before = arriving[tail]
    xy, z = at(mesh.xy, tail), mesh.z[tail]
    outward, slope = left_of(unit(xy - at(mesh.xy, head))), at(mesh.slope, mesh.rim_facet)
    outward_before, slope_before = at(outward, before), at(slope, before)
    move = mitres(outward_before, outward)
    move *= LONGEST_MITRE / np.maximum(norm(move), LONGEST_MITRE)

    # Along the crease between two facets, the corner stays in both their planes.
    is_creased = norm(slope - slope_before) > 1e-3 * norm(slope)
    crease = left_of(unit(slope - slope_before))
    crease *= np.sign(dot(crease, move))
    reaches = dot(crease, outward_before), dot(crease, outward)
    least, most = np.minimum(*reaches), np.maximum(np.maximum(*reaches), 1e-9)
    slide, lengths = cross(outward, crease / most - move) * eaves, norm(xy - at(mesh.xy, head))
    has_room = (slide < lengths) & (-slide < lengths[before])  # or it would pass its neighbour along the rim
    follows = is_creased & has_room & (least > 0.3 * most) & (most > 1 / LONGEST_MITRE)
    move = np.where(follows, crease / most, move) * eaves

    # A corner that would end too low draws back up the slope, which keeps the verge's width.
    mean_slope = (slope + slope_before) / 2
    free_z = z + dot(mean_slope, move)
    too_low = np.minimum(free_z + DEEPEST * eaves, 0)
    back = np.where(is_creased, move, -mean_slope)
    move -= back * (too_low / np.minimum(dot(mean_slope, back), -1e-12))
    outer_z = np.minimum(free_z - too_low, rise)
    warp = np.maximum(*(np.abs(z + dot(plane, move) - outer_z) for plane in (slope, slope_before)))
    return xy + move, outer_z, warp


def undersides(mesh: RoofMesh, wider: Overhang, eaves: Floats) -> Faces:
    """The soffits: faces from the eaves' outer edge back to the wall, a little below the slopes."""
    segments = np.flatnonzero(eaves[mesh.node_polygon[mesh.rim[:, 0]]] > 0)
    inner, outer = mesh.rim[segments], wider.mesh.rim[segments]
    polygon = mesh.node_polygon[inner[:, 0]]
    node = np.array([outer[:, 0], inner[:, 0], inner[:, 1], outer[:, 1]])  # (4, segments)
    corners = np.vstack([wider.mesh.xy, wider.mesh.z]).take(node, axis=1)  # (3, 4, segments)
    corners[2, 1:3] -= np.minimum(THICKNESS * eaves[polygon], THICKEST)
    positions = corners.reshape(3, -1)
    triangles = _facing_up(positions[:2], quad_triangles(len(segments)))[:, ::-1]
    a, b, c = (at(positions, corner) for corner in triangles.T)
    halves = np.cross(b - a, c - a, axis=0)
    normals = normalised(halves[:, ::2] + halves[:, 1::2])

    along = normalised(corners[:, 2] - corners[:, 1])
    axes = along, np.cross(normals, along, axis=0)
    uvs = np.array([corners[0] * axis[0] + corners[1] * axis[1] + corners[2] * axis[2] for axis in axes])
    return make_faces(positions, np.tile(normals, 4), uvs.reshape(2, -1), np.tile(polygon, 4), FaceType.WALL, triangles)


def _facing_up(xy: Floats, triangles: Ints) -> Ints:
    """Eaves cross each other in a narrow notch, which turns some of their triangles over."""
    turned = np.flatnonzero(triangle_areas(xy, triangles) < 0)
    triangles[turned] = triangles[turned, ::-1]
    return triangles
