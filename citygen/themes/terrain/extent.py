"""How far the terrain reaches: round all that is built, but not to the ends of long ways, coasts and lakes."""

from pathlib import Path

import numpy as np
import shapely

from citygen.arrays import Floats, widened
from citygen.partition.extents import Extents
from citygen.partition.spill import each_spill
from citygen.partition.spread import are_strays
from citygen.themes.planning import PlanContext

MARGIN = 200.0  # metres of terrain round the data
# With streets, water or land cover, a feature counts only if it is at most LONG metres across. Where over a share of
# the streets are longer, as in open country or in a layer that is not cut at junctions, they count up to LONGEST.
LONG, LONGEST, LONG_SHARE = 1_500.0, 10_000.0, 0.15
STREETS = "streets"  # in a partition's `counts`, with whether they are long


def widest_counted(context: PlanContext) -> float:
    """How many metres across a feature may be, and still stretch the terrain."""
    if not context.config._has_ground:
        return np.inf
    short, long = (sum(found.counts[STREETS, side] for found in context.partitions.values()) for side in (False, True))
    return LONGEST if long > LONG_SHARE * (short + long) else LONG


def extent_of(context: PlanContext, buildings: Floats) -> tuple[float, float, float, float]:
    """The box round the `area`, or else round all that counts except strays, with a margin."""
    if context.region.area:
        boxes = np.array([context.region.area.bounds])
    else:
        others = {layer.partition for layer in context.layers if layer.is_built and not layer.places_city}
        spills = [spill for query in sorted(others) for spill in context.partitions[query].spills]
        boxes = np.vstack([buildings, Extents.of(spills, widest_counted(context)).boxes])
        if context.config._has_ground and are_strays(boxes, context.origin).all():
            boxes = _whole_boxes(spills)
    boxes = boxes[~are_strays(boxes, context.origin)]
    boxes = boxes if len(boxes) else np.tile(context.origin, (1, 2))
    return tuple(widened([*boxes[:, :2].min(axis=0), *boxes[:, 2:].max(axis=0)], MARGIN))


def _whole_boxes(spills: list[Path]) -> Floats:
    """(rows, 4) The bounds of every spilled shape, for when there is nothing but large features."""
    shapes = (shapely.from_wkb(rows["wkb"].to_numpy(zero_copy_only=False)) for rows in each_spill(spills))
    return np.vstack([np.empty((0, 4)), *map(shapely.bounds, shapes)])
