"""Probes: weighted points in plan, over which a sum is an integral across a building and its parts."""

from typing import NamedTuple

import numpy as np
import shapely

from citygen.analysis.measures.masses import Masses
from citygen.arrays import Bools, Floats, Ints, expand, reduce_groups, run_starts, stable_order, stacked
from citygen.geometry.footprints import Footprints
from citygen.geometry.outlines import canonical
from citygen.geometry.solids.closing import FLAT
from citygen.geometry.triangulation import triangulate

# The time that an overlay takes can grow with the cube of a building's rows. So it has a limit on their number, and
# one on the sum of squares of how many rows each one meets: 30 parts in one heap stay within that.
MOST_OVERLAID, MOST_CROWDED = 150, 30_000
PER_ROW = 400  # probes, on average, in the grid that a building beyond those limits gets instead
FINEST, MOST_CUTS = 0.25, 16  # under a pitched roof: square metres for a probe, and cuts along a triangle's side


class Probes(NamedTuple):
    """Every array is (probes,)."""

    x: Floats
    y: Floats
    area: Floats  # that the probe stands for
    root: Ints  # the outline of the building that it probes


def probes_of(masses: Masses, rows: Ints) -> Probes:
    """Probes over the buildings that these rows make up."""
    rows = rows[stable_order(masses.root[rows])]
    is_many = _are_crowded(masses, rows)
    kinds = ((_in_overlay, rows[~is_many]), (_in_grid, rows[is_many]))
    return Probes(*stacked(*(make(masses, own) for make, own in kinds if len(own))))


def _are_crowded(masses: Masses, rows: Ints) -> Bools:
    """(rows,) Whether each row's building is beyond the limits of an overlay. `rows` are in order of building."""
    starts, bounds = run_starts(masses.root[rows]), masses.footprints.bounds[rows]
    sizes = np.diff(starts)
    row, other = expand(starts[:-1].repeat(sizes), (sizes * (sizes <= MOST_OVERLAID)).repeat(sizes))
    meets = ((bounds[row, :2] < bounds[other, 2:]) & (bounds[other, :2] < bounds[row, 2:])).all(axis=1)
    crowding = reduce_groups(np.add, np.bincount(row[meets], minlength=len(rows)) ** 2, starts)
    return ((sizes > MOST_OVERLAID) | (crowding > MOST_CROWDED)).repeat(sizes)


def _in_overlay(masses: Masses, rows: Ints) -> Probes:
    """The centres of triangles that no footprint's edge crosses. Under flat roofs, their sum is exact."""
    roots, building = np.unique(masses.root[rows], return_inverse=True)
    shapes = np.stack([one.take(rows).to_shapely() for one in (masses.footprints, masses.blocks.outlines)], axis=1)
    edges = shapely.geometrycollections(shapely.boundary(shapes.ravel()), indices=building.repeat(2))
    noded = shapely.union_all(edges[:, None], axis=1)
    faces = canonical(Footprints.from_shapely(shapely.polygonize(noded[:, None])))
    triangles, face = triangulate(faces)
    root, corners = roots[faces.feature_of_polygon[face]], np.array([faces.x, faces.y])[:, triangles.T]  # (2, 3, n)
    first, along, across = corners[:, 0], corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]
    areas = np.abs(along[0] * across[1] - along[1] * across[0]) / 2

    is_uneven = np.isin(root, masses.root[(masses.blocks.shape != FLAT) | masses.is_buried])
    cuts = np.where(is_uneven, np.ceil(np.sqrt(areas / FINEST)).clip(1, MOST_CUTS), 1).astype(np.int64)
    # A triangle is half of a parallelogram of n by n cells. The cells beyond its long side are folded back into it.
    triangle, cell = expand(0 * cuts, cuts**2)
    steps = (np.array(np.divmod(cell, cuts[triangle])) + 1 / 3) / cuts[triangle]
    steps = np.where(steps.sum(axis=0) > 1, 1 - steps, steps)
    x, y = first[:, triangle] + steps[0] * along[:, triangle] + steps[1] * across[:, triangle]
    return Probes(x, y, (areas / cuts**2)[triangle], root[triangle])


def _in_grid(masses: Masses, rows: Ints) -> Probes:
    """A square grid over each building, so fine that its rows hold PER_ROW probes on average."""
    starts, bounds = run_starts(masses.root[rows]), masses.footprints.bounds[rows]
    low, high = reduce_groups(np.minimum, bounds[:, :2], starts), reduce_groups(np.maximum, bounds[:, 2:], starts)
    covered = reduce_groups(np.add, (bounds[:, 2:] - bounds[:, :2]).prod(axis=1), starts) + (high - low).prod(axis=1)
    counts = np.ceil((high - low) / np.sqrt(covered / (PER_ROW * np.diff(starts)))[:, None]).astype(np.int64)
    building, cell = expand(0 * counts[:, 0], counts.prod(axis=1))
    steps = ((high - low) / counts)[building]
    x, y = (low[building] + steps * (np.column_stack(np.divmod(cell, counts[building, 1])) + 0.5)).T
    return Probes(x, y, steps.prod(axis=1), masses.root[rows[starts[building]]])
