"""Finds the few features that lie far from all the others."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa

from citygen.partition.extents import narrow_boxes
from citygen.partition.spill import each_spill
from citygen.partition.spread import are_strays

MOST = 20  # more features than this are a place of their own
SHARE = 0.05  # and so is more than this share of all features, unless it is a single one
GAP, LEAST = 4.0, 10_000.0  # an outlier is this many times as far from the middle as the rest, and this many metres


def find_outliers(
    spills: Sequence[Path], origin: tuple[float, float], widest: float = np.inf
) -> list[tuple[str, float]]:
    """The id of each outlier and its distance in metres from the median feature, the farthest first.

    Features that are too far from the origin to count for the city's extent are left aside, as are those over
    `widest` metres across.
    """
    middles, weights = [], []
    for rows in each_spill(spills):
        boxes = narrow_boxes(rows, widest)
        if (is_near := ~are_strays(boxes, origin)).any():
            middles.append(np.quantile(boxes[is_near, :2], 0.5, axis=0, method="lower"))
            weights.append(len(rows["id"].filter(is_near).unique()))
    if not middles:
        return []
    middle, farthest = np.quantile(middles, 0.5, axis=0, weights=weights, method="inverted_cdf"), []
    for rows in each_spill(spills):
        boxes = narrow_boxes(rows, widest)
        distances = np.hypot(*np.maximum(boxes[:, 2:] - middle, middle - boxes[:, :2]).T)
        features = pa.table({"id": rows["id"], "distance": distances}).filter(~are_strays(boxes, origin))
        farthest.append(_farthest(features))
    ids, distances = _farthest(pa.concat_tables(farthest)).to_pydict().values()
    for count in range(min(max(1, int(SHARE * sum(weights))), len(ids) - 1), 0, -1):
        if distances[count - 1] > max(LEAST, GAP * distances[count]):
            return list(zip(ids[:count], distances[:count], strict=True))
    return []


def _farthest(features: pa.Table) -> pa.Table:
    """The MOST + 1 ids with the greatest distances. A feature has a row for each cell that it reaches."""
    each = features.group_by("id").aggregate([("distance", "max")]).rename_columns({"distance_max": "distance"})
    return each.select(["id", "distance"]).sort_by([("distance", "descending"), ("id", "ascending")])[: MOST + 1]
