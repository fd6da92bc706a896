"""Flat roofs and undersides: what is left of them where two share a plane."""

import numpy as np
import shapely

from citygen.arrays import Floats, Ints, run_starts
from citygen.geometry.covers import TOUCHING, Volumes
from citygen.geometry.footprints import Footprints
from citygen.geometry.outlines import cleaned


def rivals(volumes: Volumes, overlaps: Ints, level: Floats) -> Ints:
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
