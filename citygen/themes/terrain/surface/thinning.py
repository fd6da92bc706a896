"""Leaves out the points of flat terrain that show nothing."""

import numpy as np
from scipy.ndimage import maximum_filter, minimum_filter
from scipy.spatial import Delaunay

from citygen.themes.terrain.surface.heightfield import TerrainMesh

STRIDE = 4  # of the lattice's steps, between the points that show the grass's tone
EVEN = 0.35  # by which the share of paving may vary round a point that is left out
SHEAR = 2.0**-10  # settles which diagonal a square gets


def thinned(mesh: TerrainMesh, shape: tuple[int, int]) -> TerrainMesh:
    """The mesh of a flat grid (rows, columns), with all its points only along its border and the edges of paving."""
    paving = np.broadcast_to(mesh.paving, mesh.heights.shape).reshape(shape)
    is_kept = maximum_filter(paving, 3) - minimum_filter(paving, 3) > EVEN
    is_kept[[0, -1]] = is_kept[:, [0, -1]] = True
    kept = np.flatnonzero(is_kept.ravel() | (mesh.columns % STRIDE == 0) & (mesh.rows % STRIDE == 0))
    x, y = mesh.columns[kept] - mesh.columns[0], mesh.rows[kept] - mesh.rows[0]
    return mesh._replace(triangles=kept[Delaunay(np.column_stack([x - SHEAR * y, y])).simplices].astype(np.uint32))
