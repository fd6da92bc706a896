"""What a building needs of the profiles: the height of its street, and the tunnels and bridges that meet it."""

import numpy as np
import shapely
from scipy.spatial import KDTree

from citygen.arrays import Floats, Ints, expand, starts_of
from citygen.geometry.footprints import Footprints
from citygen.themes.buildings.massing.slopes.pads import Tunnels
from citygen.themes.ground.grading.profiles import HEADROOM, Profiles, Traffic

FARTHEST = 15.0  # metres from a wall to the kerb of a street that it faces
SEARCH = 30.0  # metres from a wall to that street's centre line
HALVING = 2.0  # metres further from the kerb at which a wall counts half as much
BESIDE_TUNNEL, OVER_TUNNEL = 1.6, 0.1  # metres that buildings keep from a tunnel's carriageway, and from its roof
OVERLAP = 1.0  # metres by which a piece of tunnel goes on at each end, so that a bend has no gap
OUTLINE_STEP = 3.0  # metres between the points at which an outline is sampled, at most


def outline_samples(footprints: Footprints) -> tuple[Ints, Floats, Floats]:
    """Points spread along the outlines: each one's footprint, its place (points, 2), and the metres it stands for."""
    counts = np.maximum(np.ceil(footprints.edge_lengths / OUTLINE_STEP), 1).astype(np.int64)
    edge, number = expand(np.zeros(len(counts), np.int64), counts)
    (east, north), share = footprints.edges, number / counts[edge]
    xy = np.column_stack([footprints.x[edge] + share * east[edge], footprints.y[edge] + share * north[edge]])
    return footprints.feature_of_ring[footprints.ring_of_point][edge], xy, (footprints.edge_lengths / counts)[edge]


def nearest_streets(profiles: Profiles, xy: Floats) -> tuple[Floats, Floats]:
    """The height of the nearest street on the ground abreast of each point, and how much it counts; 0 for none."""
    streets = profiles.take(np.flatnonzero((profiles.level == 0) & (profiles.traffic == Traffic.ROAD)))
    if not len(streets):
        return np.zeros(len(xy)), np.zeros(len(xy))
    distance, found = KDTree(streets.ends.mean(axis=1)).query(xy, distance_upper_bound=SEARCH)
    near = streets.take(np.minimum(found, len(streets) - 1))
    offset, along = xy - near.ends[:, 0], near.ends[:, 1] - near.ends[:, 0]
    share = np.clip((offset * along).sum(axis=1) / np.maximum((along**2).sum(axis=1), 1e-6), 0, 1)
    gap = np.maximum(np.hypot(*(offset - share[:, None] * along).T) - near.half, 0)
    weights = np.where(np.isfinite(distance) & (gap <= FARTHEST), near.half * 0.5 ** (gap / HALVING), 0)
    return near.heights[:, 0] + share * (near.heights[:, 1] - near.heights[:, 0]), weights


def tunnels_of(profiles: Profiles) -> Tunnels:
    """The tunnels, and the bridges, which are tunnels to a building that they pass through."""
    pieces = profiles.take(np.flatnonzero((profiles.level != 0) & (profiles.traffic != Traffic.FOOT)))
    along = pieces.ends[:, 1] - pieces.ends[:, 0]
    along /= np.maximum(np.hypot(*along.T), 1e-6)[:, None]
    lines = shapely.linestrings(pieces.ends + OVERLAP * np.stack([-along, along], axis=1))
    strips = shapely.buffer(lines, pieces.half + BESIDE_TUNNEL, cap_style="flat")
    return Tunnels(strips, pieces.heights.max(axis=1), np.full(len(pieces), HEADROOM + OVER_TUNNEL), pieces.level > 0)


def weighted_medians(group: Ints, values: Floats, weights: Floats, count: int) -> Floats:
    """(count,) The median of each group's values, or NaN if they have no weight."""
    order = np.lexsort([values, group])
    totals = starts_of(np.ceil(1e6 * weights[order]).astype(np.int64))  # whole, so that no group affects another
    bounds = totals[starts_of(np.bincount(group, minlength=count))]
    middle = np.searchsorted(totals, (bounds[:-1] + bounds[1:]) // 2, "right") - 1
    return np.where(np.diff(bounds) > 0, np.append(values[order], np.nan)[middle], np.nan)
