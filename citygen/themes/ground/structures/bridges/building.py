"""Puts together the structure of a cell's bridges."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from citygen.arrays import Floats, Ints
from citygen.themes.ground.finishes import Finish
from citygen.themes.ground.layout import RankedSurfaces
from citygen.themes.ground.meshing.levels import LevelMesh
from citygen.themes.ground.meshing.mesh import GroundMesh
from citygen.themes.ground.site import Site
from citygen.themes.ground.structures.bridges.decks import abutments, fascias, undersides
from citygen.themes.ground.structures.bridges.edges import deck_edges
from citygen.themes.ground.structures.bridges.parapets import parapets
from citygen.themes.ground.structures.bridges.piers import piers
from citygen.themes.ground.structures.bridges.spans import Spans

SQUARES = 64  # along each side of a cell, in the grid that tells where its decks are


def bridges(levels: list[LevelMesh], surfaces: RankedSurfaces, site: Site) -> Iterator[tuple[GroundMesh, Finish]]:
    """A mesh of concrete and one of steel for all the levels above the ground. Their owners are rows of `surfaces`."""
    if not (decks := [one for one in levels if one.level > 0]):
        return
    ground = _near(levels[0], decks, site.box)
    concrete, steel = list[GroundMesh](), list[GroundMesh]()
    for deck in decks:
        spans = Spans.of(deck, ground, decks, surfaces, site)
        concrete += undersides(spans)
        if len(deck.edges):
            edges = deck_edges(spans)
            walls, railings = parapets(edges, site.box)
            concrete += [fascias(spans, edges), abutments(spans, edges), *walls, *piers(spans)]
            steel += railings
    for meshes, finish in ((concrete, Finish.BRIDGE_CONCRETE), (steel, Finish.BRIDGE_STEEL)):
        if meshes:
            yield GroundMesh.joined(meshes), finish


def _near(ground: LevelMesh, decks: list[LevelMesh], box: Floats) -> LevelMesh:
    """The ground's triangles that may lie under or beside a deck. So few are much quicker to search than all."""

    def squares(mesh: GroundMesh, margin: float) -> Ints:
        a, b, c = (mesh.xyz[:, :2] - box[:2])[mesh.triangles.T]
        low, high = np.minimum(np.minimum(a, b), c) - margin, np.maximum(np.maximum(a, b), c) + margin
        return (np.hstack([low, high]) * (SQUARES / (box[2] - box[0]))).astype(np.int64).clip(0, SQUARES - 1).T

    west, south, east, north = np.hstack([squares(one.mesh, 2.0) for one in decks])
    corners = np.zeros((SQUARES + 1, SQUARES + 1), np.int64)
    for x, y, sign in ((west, south, 1), (east + 1, south, -1), (west, north + 1, -1), (east + 1, north + 1, 1)):
        np.add.at(corners, (x, y), sign)
    sums = np.pad((corners.cumsum(0).cumsum(1) > 0).cumsum(0).cumsum(1), (1, 0))
    west, south, east, north = squares(ground.mesh, 0.0)
    covered = sums[east + 1, north + 1] - sums[west, north + 1] - sums[east + 1, south] + sums[west, south]
    return replace(ground, mesh=ground.mesh.only(covered > 0))
