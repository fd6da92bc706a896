"""Roofs and undersides that would share a plane with another building's."""

import numpy as np
import shapely

from citygen.arrays import Floats, Ints, first_in_groups, reduce_groups, run_starts
from citygen.geometry.covers import TOUCHING, Volumes
from citygen.geometry.faces import Faces
from citygen.geometry.footprints import Footprints
from citygen.geometry.outlines import cleaned
from citygen.hashing import uniform

MOST_SWELLS = 4  # steps of TOUCHING


def coplanar_pairs(volumes: Volumes, overlaps: Ints, level: Floats) -> Ints:
    """(pairs, 2) Those overlaps in which the first must give way, since both have a face at this level."""
    one, other = overlaps.T
    return overlaps[(np.abs(level[one] - level[other]) < TOUCHING) & volumes.beat(other, one)]


def give_way(outlines: Footprints, volumes: Volumes, pairs: Ints) -> Footprints:
    """The outlines of the first volumes, without what their rivals cover."""
    if not len(pairs):
        return outlines
    loser, winner = pairs[np.lexsort([volumes.seed[pairs[:, 1]], pairs[:, 0]])].T
    starts = run_starts(loser)
    losers = loser[starts[:-1]]
    taken = [shapely.union_all(group) for group in np.split(volumes.outlines.take(winner).to_shapely(), starts[1:-1])]
    return outlines.replace_features(losers, cleaned(shapely.difference(outlines.take(losers).to_shapely(), taken)))


def inflate_roofs(roofs: Faces, volumes: Volumes, overlaps: Ints) -> None:
    """Enlarges the roofs of buildings that overlap, each by its own few centimetres.

    Slopes, gables and parapets are not cut against each other, and this keeps them out of each other's planes.
    """
    buildings, which = np.unique(overlaps[:, 0], return_inverse=True)
    beaten = np.minimum(np.bincount(which, volumes.beat(*overlaps.T)), MOST_SWELLS - 1)
    growth = TOUCHING * (1 + beaten + 0.7 * uniform(volumes.seed[buildings], 0))
    outlines = volumes.outlines.take(buildings)
    starts, sizes, lengths = (
        outlines.feature_point_starts,
        np.diff(outlines.feature_point_starts),
        outlines.edge_lengths,
    )
    longest = first_in_groups(lengths == np.repeat(reduce_groups(np.maximum, lengths, starts), sizes), starts)
    along = np.stack(outlines.edges, axis=1)[longest] / lengths[longest, None]

    vertices = np.flatnonzero(np.isin(roofs.building, buildings))
    own = np.searchsorted(buildings, roofs.building[vertices])
    x, y, z = roofs.positions[vertices].T
    for way in (along, along[:, ::-1] * [-1, 1]):
        spread = outlines.x * np.repeat(way[:, 0], sizes) + outlines.y * np.repeat(way[:, 1], sizes)
        low, high = (reduce_groups(pick, spread, starts) for pick in (np.minimum, np.maximum))
        share = (2 * (x * way[own, 0] + y * way[own, 1]) - (low + high)[own]) / (high - low)[own]
        roofs.positions[vertices, :2] += way[own] * (share * growth[own])[:, None]
    eave, top = volumes.eave[buildings][own], volumes.top[buildings][own]
    roofs.positions[vertices, 2] += growth[own] * (z - eave) / np.maximum(top - eave, TOUCHING)
