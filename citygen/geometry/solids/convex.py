"""Closed volumes as a few convex pieces: one over each convex cell of the ground face, so courtyards stay open."""

from collections.abc import Iterator

import numpy as np
import shapely

from citygen.arrays import Bools, Floats, Ints, compacted, run_starts, stacked
from citygen.geometry.roofing.plane import cross
from citygen.geometry.solids.closing import Solids, SolidSide
from citygen.geometry.solids.topology import GridMesh, edges_of, regions_of, twins_of

ON_EDGE = 1.5  # grid steps; a roof's rim is rounded, so it may lie this far outside its cell
THINNEST = 0.01  # metres; a flat mesh's hull is given this depth


def convex_pieces(solids: Solids) -> Iterator[tuple[int, Ints, Ints]]:
    """The building, points and triangles of each piece, in order of building.

    A piece is the convex hull of the part of a solid above one convex cell of its ground face.
    """
    mesh = solids.mesh
    if not len(mesh.triangles):
        return
    ground = mesh.triangles[solids.side == SolidSide.GROUND, ::-1]
    cell, diagonals, beside = _cells(mesh.points, ground)
    body = np.zeros(cell.max() + 1, np.int64)
    body[cell] = mesh.body[ground[:, 0]]

    plan, order = _side_by_side(mesh), np.argsort(cell, kind="stable")
    shapes = shapely.convex_hull(shapely.multipoints(plan[ground[order].ravel()], indices=cell[order].repeat(3)))
    within, point = shapely.STRtree(shapely.points(plan)).query(shapes, "dwithin", ON_EDGE)
    diagonal, crossings = _crossings(solids, plan, diagonals)
    on_diagonals = (beside[diagonal].ravel(), crossings.repeat(2, axis=0))
    cell, points = stacked((within, mesh.points[point]), on_diagonals)
    order = np.lexsort([*points.T, cell])
    groups = np.split(points[order], run_starts(cell[order])[1:-1])
    for building, group in zip(solids.building[body].tolist(), groups, strict=True):
        corners, triangles = _hull((group - group[0]).astype(float))
        yield building, group[corners], triangles


def _side_by_side(mesh: GridMesh) -> Floats:
    """(points, 2) The points in plan, with the bodies moved into a row, so that a search finds only a body's own."""
    starts = run_starts(mesh.body)
    plan = mesh.points[:, :2] - np.repeat(mesh.points[starts[:-1], :2], np.diff(starts), axis=0)
    plan[:, 0] += mesh.body * (np.ptp(plan[:, 0]) + int(2 * ON_EDGE))
    return plan.astype(float)


def hull_of(points: Floats) -> tuple[Floats, Ints]:
    """The convex hull of points (n, 3), as points and outward triangles. Flat input is thickened to `THINNEST`."""
    centred = points - points.mean(axis=0)
    for axis in np.linalg.eigh(centred.T @ centred)[1].T:
        if np.ptp(points @ axis) < THINNEST / 2:
            points = np.concatenate([points - axis * THINNEST / 2, points + axis * THINNEST / 2])
    points = points.round(3)  # so that no two corners become one in float32
    corners, triangles = _hull(points)
    return points[corners], triangles


def _hull(points: Floats) -> tuple[Ints, Ints]:
    """Which points are corners, and outward triangles over those."""
    from scipy.spatial import ConvexHull

    hull = ConvexHull(points)
    a, b, c = points[hull.simplices.T]
    is_inward = np.linalg.det(np.stack([b - a, c - a, hull.equations[:, :3]], axis=1)) < 0
    return compacted(np.where(is_inward[:, None], hull.simplices[:, ::-1], hull.simplices), len(points))


def _cells(points: Ints, triangles: Ints) -> tuple[Ints, Ints, Ints]:
    """Hertel and Mehlhorn's merging: a diagonal goes, the longest first, if that leaves no inward corner.

    Returns the cell of each triangle, the diagonals that stay (n, 2), and the cells beside those (n, 2).
    """
    (tail, head), twins = edges_of(triangles), twins_of(triangles)
    course, edges = (points[head] - points[tail])[:, :2].T.astype(float), np.arange(len(tail))
    after, before = (edges - edges % 3 + (edges + step) % 3 for step in (1, 2))
    trying = np.flatnonzero(twins > edges)
    trying = trying[np.argsort(-(course[:, trying] ** 2).sum(axis=0), kind="stable")]
    is_gone = np.zeros(len(edges), bool)
    while len(trying):
        sides = trying, twins[trying]
        turns = [cross(course[:, before[one]], course[:, after[other]]) for one, other in (sides, sides[::-1])]
        trying = trying[(turns[0] >= 0) & (turns[1] >= 0)]

        # Diagonals that follow each other round a cell must not go in the same round.
        rank = np.full(len(edges), len(trying))
        rank[trying] = rank[twins[trying]] = np.arange(len(trying))
        adjacent = [rank[step[side]] for step in (before, after) for side in (trying, twins[trying])]
        goes: Bools = rank[trying] < np.minimum.reduce(adjacent)
        sides = trying[goes], twins[trying[goes]]
        for one, other in (sides, sides[::-1]):
            after[before[one]], before[after[other]] = after[other], before[one]
            is_gone[one] = True
        trying = trying[~goes]
    cell, kept = regions_of(twins, is_gone), np.flatnonzero((twins > edges) & ~is_gone)
    return cell, np.stack([tail[kept], head[kept]], axis=1), cell[np.stack([kept, twins[kept]], axis=1) // 3]


def _crossings(solids: Solids, plan: Floats, diagonals: Ints) -> tuple[Ints, Ints]:
    """Where the creases of roofs cross the diagonals in plan: the diagonal (n,) and the point on the crease (n, 3)."""
    mesh, twins = solids.mesh, twins_of(solids.mesh.triangles)
    face, is_roof = mesh.face.repeat(3), (solids.side == SolidSide.ROOF).repeat(3)
    folds = np.stack(edges_of(mesh.triangles), axis=1)[is_roof & is_roof[twins] & (face < face[twins])]
    lines = [shapely.linestrings(plan[ends]) for ends in (folds, diagonals)]
    diagonal, fold = shapely.STRtree(lines[0]).query(lines[1], "crosses")
    (start, end), (tail, head) = (mesh.points[ends.T] for ends in (diagonals[diagonal], folds[fold]))
    share = cross((end - start).T, (start - tail).T) / cross((end - start).T, (head - tail).T)
    return diagonal, tail + np.rint(share[:, None] * (head - tail)).astype(np.int64)
