"""The levels of the meshed terrain under footprints.

Outlines are cut where they cross a triangle's edge, so that the height along each segment is linear.
"""

from collections.abc import Callable

import numpy as np
import shapely

from citygen.arrays import Floats, Ints, expand, stacked
from citygen.geometry.footprints import Footprints
from citygen.sources.elevation import GroundLevels
from citygen.sources.elevation.peaks import batches
from citygen.sources.elevation.reader import OUTSIDE
from citygen.themes.terrain.surface.heightfield import Facets

POINTS_AT_ONCE = 200_000  # bounds the memory of a call
SHORTEST_SEGMENT = 1e-7  # metres

FacetsAt = Callable[[Floats, Floats], Facets]


def levels_on(facets: FacetsAt, step: float, footprints: Footprints) -> GroundLevels:
    """The lowest, highest and mean terrain along each outline, and the highest within it.

    `step` is the side of the squares whose two triangles `facets` describes.
    """
    if not len(footprints):
        return GroundLevels(*np.empty((4, 0)), *np.empty((2, 0), bool))
    costs = np.add.reduceat(2 * footprints.edge_lengths / step + 1, footprints.feature_point_starts[:-1])
    features = np.arange(len(footprints))
    parts = (footprints.take(features[part]) for part in batches(costs, POINTS_AT_ONCE))
    return GroundLevels(*stacked(*(_levels(facets, step, part) for part in parts)))


def _levels(facets: FacetsAt, step: float, footprints: Footprints) -> GroundLevels:
    count, (dx, dy) = len(footprints), footprints.edges
    edge, start, end = _segments(footprints, step)
    middle, half = (start + end) / 2, (end - start) / 2
    under = facets(footprints.x[edge] + middle * dx[edge], footprints.y[edge] + middle * dy[edge])
    feature = footprints.feature_of_ring[footprints.ring_of_point][edge]
    outside, nodata = (np.bincount(feature, flag, count) > 0 for flag in (under[0] == OUTSIDE, np.isnan(under[0])))

    known = np.isfinite(under.heights)
    feature, edge, half, (heights, east, north) = feature[known], edge[known], half[known], np.array(under)[:, known]
    rise, lengths = abs(east * dx[edge] + north * dy[edge]) * half, footprints.edge_lengths[edge] * half
    lowest, highest = np.full((2, count), np.nan)
    np.fmin.at(lowest, feature, heights - rise)
    np.fmax.at(highest, feature, heights + rise)
    length, area = (np.bincount(feature, part, count) for part in (lengths, lengths * heights))
    mean = np.clip(area / np.where(length > 0, length, 1), lowest, highest)
    peak = np.maximum(highest, np.fmax(highest, _inner_peaks(facets, step, footprints)))
    return GroundLevels(lowest, highest, mean, peak, outside, nodata)


def _segments(footprints: Footprints, step: float) -> tuple[Ints, Floats, Floats]:
    """Cuts the outlines at the lattice's columns, rows and diagonals.

    Returns each segment's edge, and the shares of the way along that edge at which it starts and ends.
    """
    (x, y), (dx, dy), edges = (footprints.x, footprints.y), footprints.edges, np.arange(len(footprints.x))
    cuts = [(edges, np.zeros(len(edges))), (edges, np.ones(len(edges)))]
    for first, extent in np.array([(x, dx), (y, dy), (x - y, dx - dy)]) / step:
        low = np.floor(np.minimum(first, first + extent)).astype(np.int64) + 1
        edge, line = expand(low, np.maximum(np.ceil(np.maximum(first, first + extent)).astype(np.int64) - low, 0))
        cuts.append((edge, (line - first[edge]) / extent[edge]))
    edge, share = stacked(*cuts)
    order = np.lexsort((share, edge))
    edge, share = edge[order], share[order]
    kept = np.diff(share) * footprints.edge_lengths[edge[:-1]] > SHORTEST_SEGMENT  # the share falls between two edges
    return edge[:-1][kept], share[:-1][kept], share[1:][kept]


def _inner_peaks(facets: FacetsAt, step: float, footprints: Footprints) -> Floats:
    """The highest point of the lattice inside each feature, or NaN."""
    peaks, shapes = np.full(len(footprints), np.nan), footprints.to_shapely()
    first, last = np.ceil(footprints.bounds[:, :2] / step), np.floor(footprints.bounds[:, 2:] / step)
    first, (widths, depths) = first.astype(np.int64), (last - first + 1).astype(np.int64).T
    owners, rows = expand(first[:, 1], depths)
    for batch in batches(widths[owners], POINTS_AT_ONCE):
        run, columns = expand(first[owners[batch], 0], widths[owners[batch]])
        feature, x, y = owners[batch][run], columns * step, rows[batch][run] * step
        inside = shapely.contains_xy(shapes[feature], x, y)
        heights = facets(x[inside], y[inside]).heights
        np.fmax.at(peaks, feature[inside], np.where(heights == OUTSIDE, np.nan, heights))
    return peaks
