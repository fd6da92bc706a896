"""Finds the plane faces of roofs among samples. Chimneys are too small to be one, and trees too rough or too round."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from citygen.arrays import Floats, Ints, starts_of
from citygen.themes.buildings.survey.sampling import ROOF, FootprintSamples

NEIGHBOURS = 9  # samples in a local plane, with the one at its middle
ROUGHNESS = (0.08, 0.4)  # metres from its plane that a patch may always lie, and may never lie, on average
STEEPEST = 2.75  # rise over run: 70 degrees
ROUNDEST = 0.06  # curvature, in 1/m, from which a smooth and unclassified surface is the crown of a tree
SMALLEST = 2.0  # square metres
GROWTH = 2  # rings of samples that a facet takes in along its edges, where local planes span a ridge or a step
APART = 1e6  # metres between footprints in the search for neighbours


class SampleFacets(NamedTuple):
    """What the surface is like at each sample. Every array is (samples,)."""

    facet: Ints  # -1 for a sample on none
    slope: Floats  # rise over run
    noise: Floats  # metres: how far its footprint's smoother patches lie from their planes


def quantiles(values: Floats, group: Ints, count: int, share: float) -> Floats:
    """(count,) The value that `share` of each group's values lie under; NaN for an empty group."""
    sizes = np.bincount(group, minlength=count)
    ordered = np.append(values[np.lexsort([values, group])], np.nan)
    return np.asarray(
        ordered[np.where(sizes > 0, starts_of(sizes)[:-1] + np.rint(share * (sizes - 1)), -1).astype(int)]
    )


def find_facets(samples: FootprintSamples, sample_areas: Floats) -> SampleFacets:
    """`sample_areas` (footprints,) are the square metres that one sample of each footprint stands for."""
    owner, count = samples.owner, len(samples.owner)
    nudge = samples.shuffle * 1e-3  # so that no two pixels are equally near
    places = np.stack([samples.x + nudge, samples.y + nudge * 997 % 1e-3, owner * APART], axis=1)
    distances, near = KDTree(places).query(places, NEIGHBOURS, distance_upper_bound=APART / 2)
    near = np.where(np.isfinite(distances), near, np.arange(count)[:, None])  # (samples, NEIGHBOURS)
    dx, dy, dz = (axis[near] - axis[:, None] for axis in (samples.x, samples.y, samples.z))
    east, north, lift, roughness = _local_planes(dx, dy, dz)
    noise, slope = quantiles(roughness, owner, len(sample_areas), 0.25)[owner], np.hypot(east, north)
    limit = np.clip(2.2 * noise, *ROUGHNESS)
    is_smooth = (roughness < limit) & (slope < STEEPEST)

    # Two smooth samples are on one facet if each lies on the other's plane, and the planes are nearly parallel.
    turn_east, turn_north = east[near] - east[:, None], north[near] - north[:, None]
    misses = np.abs(dz - east[near] * dx - north[near] * dy + lift[near])  # from each neighbour's plane
    is_linked = is_smooth[:, None] & is_smooth[near] & (misses < 2 * limit[:, None])
    is_linked &= (np.hypot(turn_east, turn_north) < 0.2 + 0.15 * slope[:, None] + limit[:, None]) & (dx**2 + dy**2 > 0)
    one, other = np.nonzero(is_linked)[0], near[is_linked]
    facet = connected_components(coo_array((np.ones(len(one), bool), (one, other)), (count, count)), directed=False)[1]

    bends = (turn_east * dx + turn_north * dy)[is_linked] / (dx**2 + dy**2)[is_linked]
    is_round = np.bincount(facet[one], bends, count) < -ROUNDEST * np.bincount(facet[one], minlength=count)
    sizes = np.bincount(facet)[facet]
    is_kept = (sizes >= 3) & (sizes * sample_areas[owner] >= SMALLEST) & (~is_round[facet] | (samples.kind == ROOF))
    facet, rows = np.where(is_kept, facet, -1).astype(np.int64), np.arange(count)
    plane = np.array([east, north, lift])
    for _ in range(GROWTH):
        misses = np.abs(dz - plane[0][near] * dx - plane[1][near] * dy + plane[2][near])
        best = np.where(facet[near] >= 0, misses, np.inf).argmin(axis=1)
        joins = (facet < 0) & (facet[near[rows, best]] >= 0) & (misses[rows, best] < 2 * limit)
        facet[joins], plane[:, joins] = facet[near[rows, best][joins]], plane[:, near[rows, best][joins]]
        plane[2, joins] = 0
    return SampleFacets(facet, np.hypot(plane[0], plane[1]), noise)


def _local_planes(dx: Floats, dy: Floats, dz: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """Each patch's plane, as its gradient and its height over the middle sample, and the RMS distance from it."""
    means = [axis.mean(axis=1) for axis in (dx, dy, dz)]
    x, y, z = (axis - mean[:, None] for axis, mean in zip((dx, dy, dz), means, strict=True))
    xx, xy, yy, xz, yz = ((one * other).sum(axis=1) for one, other in ((x, x), (x, y), (y, y), (x, z), (y, z)))
    xx, yy = xx + 1e-3, yy + 1e-3  # samples in a row then slope only along it
    east, north = (xz * yy - yz * xy) / (xx * yy - xy * xy), (yz * xx - xz * xy) / (xx * yy - xy * xy)
    misses = ((z - east[:, None] * x - north[:, None] * y) ** 2).mean(axis=1) / (1 + east**2 + north**2) ** 0.5
    return east, north, means[2] - east * means[0] - north * means[1], np.sqrt(misses)
