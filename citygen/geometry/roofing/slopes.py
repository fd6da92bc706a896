"""Raising a sheet to its profile, and its faces: slopes, gables and eaves."""

from typing import NamedTuple

import numpy as np

from citygen.arrays import Floats, Ints
from citygen.geometry.faces import Faces, Surface
from citygen.geometry.roofing.eaves import overhang, undersides
from citygen.geometry.roofing.pieces import THINNEST, normalised, piece, upright
from citygen.geometry.roofing.plane import at, cross, norm
from citygen.geometry.roofing.shapes import Profile
from citygen.geometry.roofing.sheet import Sheet, cut


class Slopes(NamedTuple):
    sheet: Sheet  # at its true heights
    rise: Floats  # (polygons,)
    v_offset: Floats  # (facets,) which makes the texture run on from one band of a profile to the next
    steepness: Floats | None  # (nodes,) of a curved profile, for smooth shading


def raised(sheet: Sheet, profile: Profile, run: Floats, rise: Floats) -> Slopes:
    """The sheet, whose tops are at `run` (polygons,), bent to the profile with its tops at `rise`."""
    for level in _middle_first(profile.run[1:-1]):
        sheet, _ = cut(sheet, sheet.z - level * run[sheet.node_polygon], np.ones(sheet.slope.shape[1], bool))
    share = sheet.z / run[sheet.node_polygon]
    bands = len(profile.run) - 1

    def banded(nodes: Ints, facet: Ints) -> Ints:
        if bands == 1:
            return facet
        middle = sum(share[corner] for corner in nodes.T) / nodes.shape[1]
        return facet * bands + np.searchsorted(profile.run[1:-1], middle)

    polygon = np.zeros(sheet.slope.shape[1], np.int64)  # (facets,)
    polygon[sheet.facet], polygon[sheet.rim_facet] = sheet.triangle_polygon, sheet.node_polygon[sheet.rim[:, 0]]
    runs, rises = run[polygon, None] * np.diff(profile.run), rise[polygon, None] * np.diff(profile.rise)
    lengths = np.sqrt(runs * runs + rises * rises)  # (facets, bands)
    steepness = None
    if profile.is_curved:
        along, up = (np.interp(share, profile.run, axis) for axis in profile.tangents())
        steepness = up / along * rise[sheet.node_polygon] / run[sheet.node_polygon]
    bent = sheet._replace(
        z=np.interp(share, profile.run, profile.rise) * rise[sheet.node_polygon],
        slope=(sheet.slope[:, :, None] * (rises / runs)).reshape(2, -1),
        facet=banded(sheet.triangles, sheet.facet),
        rim_facet=banded(sheet.rim, sheet.rim_facet),
    )
    v_offset = lengths.cumsum(axis=1) - lengths / np.diff(profile.rise) * profile.rise[1:]
    return Slopes(bent, rise, v_offset.ravel(), steepness)


def _middle_first(levels: tuple[float, ...]) -> list[float]:
    """A cut leaves diagonals for later cuts to cross. In this order they are short, which saves triangles."""
    middle = len(levels) // 2
    return [levels[middle], *_middle_first(levels[:middle]), *_middle_first(levels[middle + 1 :])] if levels else []


def slope_faces(slopes: Slopes, eaves: Floats) -> list[Faces]:
    """`eaves` is (polygons,)."""
    sheet = slopes.sheet
    left, right = sheet.rim[np.maximum(*sheet.z[sheet.rim.T]) > THINNEST].T
    gables = upright(at(sheet.xy, left), at(sheet.xy, right), sheet.z[left], sheet.z[right], sheet.node_polygon[left])
    if not eaves.any():
        return [_cover(slopes), gables]
    wider = overhang(sheet, eaves, slopes.rise)
    steepness = None if slopes.steepness is None else slopes.steepness[wider.source]
    return [_cover(slopes._replace(sheet=wider.sheet, steepness=steepness)), gables, undersides(sheet, wider, eaves)]


def _cover(slopes: Slopes) -> Faces:
    sheet = slopes.sheet
    nodes = max(len(sheet.z), 1)
    vertices, corners = np.unique((sheet.facet[:, None] * nodes + sheet.triangles).ravel(), return_inverse=True)
    facet, node = np.divmod(vertices, nodes)
    xy, z, slope = at(sheet.xy, node), sheet.z[node], at(sheet.slope, facet)
    steepness = norm(slope)
    uphill = slope / steepness
    uvs = np.array([cross(xy, uphill), z * np.sqrt(1 + steepness * steepness) / steepness + slopes.v_offset[facet]])
    shaded = slope if slopes.steepness is None else uphill * slopes.steepness[node]
    normals = normalised(np.vstack([-shaded, np.ones(len(z))]))
    return piece(np.vstack([xy, z]), normals, uvs, sheet.node_polygon[node], Surface.COVER, corners.reshape(-1, 3))
