"""Hipped roofs: a facet for each edge, bounded by the straight skeleton."""

from functools import cache
from typing import NamedTuple

import numpy as np

from citygen.arrays import Bools, Floats, Ints, count_groups, parents_of, stacked, starts_of
from citygen.geometry.footprints import Footprints
from citygen.geometry.roofing.plane import (
    at,
    dot,
    inward_normals,
    mitres,
    norm,
    points_of,
    polygon_of_point,
)
from citygen.geometry.roofing.sheet import SNAP, Sheet, join
from citygen.geometry.roofing.wavefront import Skeleton, straight_skeleton
from citygen.geometry.triangulation import triangulate

MOST_POINTS = 2000  # a polygon takes a round for each point, so about a second at this size
LONGEST_MITRE = 20  # times the shrinking, at the tip of a spike
MOST_WARP = 0.03  # metres between a node and its facet's plane
AREA_TOLERANCE = 1e-5  # a share of the footprint


class Attempt(NamedTuple):
    """In metres."""

    shake: float  # how far points move at random, so that no two events coincide
    shrink: float  # how far holes draw back, so that rings no longer touch
    merge: float  # nodes this close become one


ATTEMPTS = (
    Attempt(1e-5, 1e-4, SNAP),
    Attempt(2e-6, 2e-5, 1e-5),  # for fine curves, whose thin facets would turn over if nodes moved
    Attempt(3e-5, 3e-4, SNAP),
    Attempt(2e-4, 1e-3, SNAP),
    Attempt(5e-4, 5e-3, 1e-4),  # for rings that cross by a few millimetres
)


class Hips(NamedTuple):
    sheet: Sheet  # facet i rises from edge i
    neighbours: Ints  # (2, arcs) the facets that meet along a line
    summits: Floats  # (3, arcs) that line's higher end


def hips(outlines: Footprints) -> Hips:
    """A polygon on which every attempt fails is left out."""
    sizes, polygon = np.diff(outlines.polygon_point_starts), polygon_of_point(outlines)
    is_wanted = sizes <= MOST_POINTS
    sheets, neighbours, summits = [], [], []
    for attempt in ATTEMPTS:
        polygons, edges = np.flatnonzero(is_wanted), np.flatnonzero(is_wanted[polygon])
        found, is_sound = _attempt(outlines.take_polygons(polygons), attempt)
        sheet = found.sheet.only(is_sound).of(polygons)
        sheets.append(
            sheet._replace(slope=np.empty((2, 0)), facet=edges[sheet.facet], rim_facet=edges[sheet.rim_facet])
        )
        is_wanted[polygons[is_sound]] = False
        arcs = np.flatnonzero(~is_wanted[polygon[edges[found.neighbours[0]]]])
        neighbours.append(edges[found.neighbours[:, arcs]])
        summits.append(at(found.summits, arcs))
        if not is_wanted.any():
            break
    return Hips(join(sheets)._replace(slope=inward_normals(outlines)), np.hstack(neighbours), np.hstack(summits))


def _attempt(outlines: Footprints, attempt: Attempt) -> tuple[Hips, Bools]:
    """Roofs, and which of them (polygons,) are sound."""
    points, polygon, normals = points_of(outlines), polygon_of_point(outlines), inward_normals(outlines)
    edges = np.arange(len(polygon))
    growth = attempt.shrink * (np.diff(outlines.polygon_starts) > 1)  # (polygons,)
    inward = mitres(at(normals, outlines.previous_point), normals)
    inward /= np.maximum(norm(inward) / LONGEST_MITRE, 1)
    noise = at(_noise(attempt.shake), edges - outlines.polygon_point_starts[polygon])
    skeleton = straight_skeleton(outlines.moved(*(points + noise - growth[polygon] * inward)))

    xy, z = skeleton.xy, np.maximum(skeleton.time - growth[skeleton.polygon], 0)
    xy[:, edges], z[edges] = points, 0
    is_sound = np.ones(len(outlines), bool)
    is_sound[skeleton.stuck] = False
    merged = _merged_nodes(skeleton, len(edges), attempt.merge)
    facet, node = _facet_rings(outlines, skeleton, merged, is_sound)
    warp = dot(at(xy, node) - at(points, facet), at(normals, facet)) - z[node]
    is_sound[polygon[facet[~(np.abs(warp) < MOST_WARP)]]] = False

    kept = is_sound[polygon[facet]] & (np.bincount(facet)[facet] > 2)
    facet, node = facet[kept], node[kept]
    sizes = np.bincount(facet)
    each = np.arange(np.count_nonzero(sizes) + 1)
    corners, _ = triangulate(Footprints(xy[0, node], xy[1, node], starts_of(sizes[sizes > 0]), each, each))
    rim = np.stack([edges, outlines.next_point], axis=1)
    sheet = Sheet(at(xy, merged), z[merged], skeleton.polygon, normals, node[corners], facet[corners[:, 0]], rim, edges)
    is_sound &= np.abs(sheet.areas(len(outlines)) - outlines.areas) < AREA_TOLERANCE * outlines.areas
    arcs = np.flatnonzero(merged[skeleton.birth] != merged[skeleton.death])
    summits = at(np.vstack([xy, z]), skeleton.death[arcs])
    return Hips(sheet, np.array([skeleton.left[arcs], skeleton.right[arcs]]), summits), is_sound


@cache
def _noise(size: float) -> Floats:
    """(2, MOST_POINTS) The same for every polygon, so that none depends on its company."""
    return np.random.default_rng(round(1 / size)).uniform(-size, size, (2, MOST_POINTS))


def _merged_nodes(skeleton: Skeleton, points: int, distance: float) -> Ints:
    """(nodes,) The first node of each cluster that short arcs join. The outlines' own points stay apart."""
    is_short = norm(at(skeleton.xy, skeleton.birth) - at(skeleton.xy, skeleton.death)) < distance
    ends = skeleton.birth[is_short], skeleton.death[is_short]
    node, other = np.concatenate(ends), np.concatenate(ends[::-1])
    node, other = node[node >= points], other[node >= points]
    merged = np.arange(len(skeleton.time))
    while (merged[other] < merged[node]).any():
        np.minimum.at(merged, node, merged[other])
    return merged


def _facet_rings(outlines: Footprints, skeleton: Skeleton, merged: Ints, wanted: Bools) -> tuple[Ints, Ints]:
    """Each facet's nodes, anticlockwise from the start of its edge, as the columns facet and node."""
    nodes, edges = len(merged), np.arange(len(outlines.x))
    facet, tail, head = stacked(
        (edges, edges, outlines.next_point),
        (skeleton.left, skeleton.birth, skeleton.death),
        (skeleton.right, skeleton.death, skeleton.birth),
    )  # (sides,)
    keys = facet * nodes + tail
    order = np.argsort(keys, kind="stable")
    following = order[np.searchsorted(keys[order], (facet * nodes + head)[order]).clip(max=len(keys) - 1)]
    following[order] = following.copy()

    sizes = np.bincount(facet, minlength=len(edges)) * wanted[polygon_of_point(outlines)]  # (facets,)
    starts = starts_of(sizes)
    ring = np.empty(starts[-1], np.int64)  # of sides
    walking = side = np.flatnonzero(sizes)
    for step in range(sizes.max(initial=0)):
        ring[starts[walking] + step] = side
        goes_on = sizes[walking] > step + 1
        walking, side = walking[goes_on], following[side[goes_on]]
    has_length = merged[tail[ring]] != merged[head[ring]]
    return parents_of(count_groups(has_length, starts)), merged[tail[ring[has_length]]]
