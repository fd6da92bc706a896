"""Buildings as their neighbours see them."""

from typing import NamedTuple

import numpy as np

from citygen.arrays import Bools, Floats, Hashes, Ints, stacked, take_rows
from citygen.geometry.footprints import Footprints


class Volumes(NamedTuple):
    """Buildings as extruded outlines, for comparing neighbours.

    Every array is (volumes,). Heights are metres above one datum.
    """

    outlines: Footprints
    is_solid: Bools  # false leaves a volume out of all comparisons
    is_canopy: Bools  # a canopy hides no wall that it touches
    bottom: Floats
    eave: Floats
    top: Floats
    roof: Ints  # the roof's shape; 0 is flat
    owner: Ints  # the index of the config's object that the volume belongs to
    seed: Hashes  # settles a tie
    pad: Floats  # the level that the land round it is brought towards, or NaN

    @classmethod
    def none(cls) -> "Volumes":
        """No volumes."""
        heights, flags, numbers = np.empty(0), np.empty(0, bool), np.empty(0, np.int64)
        outlines = Footprints(heights, heights, *[np.zeros(1, np.int64)] * 3)
        return cls(outlines, flags, flags, heights, heights, heights, numbers, numbers, np.empty(0, np.uint64), heights)

    def take(self, volumes: Ints) -> "Volumes":
        return Volumes(self.outlines.take(volumes), *take_rows(self[1:], volumes))

    def joined(self, others: "Volumes") -> "Volumes":
        return Volumes(self.outlines.joined(others.outlines), *stacked(self[1:], others[1:]))

    @property
    def ranks(self) -> list[np.ndarray]:
        """The values that `outranks` compares, with the one that counts most last."""
        return [self.owner, self.seed, -np.round(self.outlines.areas, 2), np.round(self.eave, 2)]

    def outranks(self, one: Ints, other: Ints) -> Bools:
        """(pairs,) Whether `one` keeps a face that it shares with `other`.

        The higher eave wins, then the smaller footprint, then the greater seed, then the later object.
        """
        wins = np.zeros(len(one), bool)
        for rank in self.ranks:
            wins = np.where(rank[one] == rank[other], wins, rank[one] > rank[other])
        return wins
