"""The mapped coast on a coarse raster, whose pixels mix the water with cliffs, boats and the town behind."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import shapely

from citygen.arrays import Bools, Floats, Singles, widened
from citygen.digests import digest_buffers

LEVEL_WITHIN, REACH = 25.0, 80.0  # metres from a quay, up to which the land is lowered in full, and at all
STEP = 8.0  # metres between the points, at most
MOST_LOWERED = 12.0  # metres, so that a cliff beside a harbour stays one


@dataclass(frozen=True)
class Waterfront:
    """Points along the coast, some of which are on quays."""

    points: Floats  # (n, 2)
    is_quay: Bools
    level: float  # of the quays

    def lowered(self, x: Floats, y: Floats, heights: Singles) -> Floats:
        """The heights at these points, brought down towards the quays' level."""
        (point, _), metres = self._quays.query_nearest(shapely.points(x, y), REACH, True, all_matches=False)
        shares = np.zeros(len(x))
        shares[point] = np.interp(metres, [LEVEL_WITHIN, REACH], [1, 0])
        return heights - shares * np.clip(np.nan_to_num(heights - self.level), 0, MOST_LOWERED)

    def meets(self, boxes: Floats) -> Bools:
        """Whether the coast passes through each box (n, 4), or close by."""
        return np.bincount(self._tree.query(shapely.box(*widened(boxes, STEP).T))[0], minlength=len(boxes)) > 0

    def digests(self, boxes: Floats) -> list[str]:
        """For each box (n, 4), a digest of the points that reach it."""
        near = (np.sort(self._tree.query(box)) for box in shapely.box(*widened(boxes, REACH).T))
        return [
            digest_buffers([self.points[rows].tobytes(), self.is_quay[rows].tobytes()])[1] if len(rows) else ""
            for rows in near
        ]

    @cached_property
    def _quays(self) -> shapely.STRtree:
        return shapely.STRtree(shapely.points(self.points[self.is_quay]))

    @cached_property
    def _tree(self) -> shapely.STRtree:
        return shapely.STRtree(shapely.points(self.points))
