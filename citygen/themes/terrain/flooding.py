"""Warns of buildings that stand under the terrain's water."""

from pathlib import Path

import numpy as np

from citygen.arrays import Ints
from citygen.errors import plural
from citygen.partition.spill import BOX, boxes_of, each_spill
from citygen.themes.buildings.neighbours import BuildingIndex
from citygen.themes.planning import PlanContext
from citygen.themes.terrain.surface.model import TerrainSurface

FLOODED = 0.05  # metres of water at a building's middle; a pier on a raster's level sea has none
# A coarse raster puts a few buildings on quays slightly under water. That is no flood within both of these limits.
SHALLOW, FEW = 1.0, 0.01  # metres of water, and a share of the buildings


def flood_warnings(context: PlanContext, surface: TerrainSurface, buildings: BuildingIndex) -> list[str]:
    """A warning if buildings stand under water, unless the config itself sets `sea_level`."""
    if surface.sea_level is None or surface.settings._is_generated or "sea_level" in surface.settings.model_fields_set:
        return []
    keys = np.array(list(buildings.tasks), np.int64)
    found = list(context.workers.map(_flooded, [(surface, spill, keys) for spill in buildings.spills]))
    if not (count := sum(count for count, _ in found)):
        return []
    level, name = min(lowest for _, some in found for lowest in some)
    total = sum(task.rows.features for task in buildings.tasks.values())
    if level > surface.sea_level - SHALLOW and count < FEW * total:
        return []
    return [
        f"{surface.where}: the water at {surface.sea_level:g} m covers the ground of {plural(count, 'building')}, such "
        f"as {name} at {level:.1f} m. Set terrain.sea_level to none for dry land, or to the water's real level."
    ]


def _flooded(task: tuple[TerrainSurface, Path, Ints]) -> tuple[int, list[tuple[float, str]]]:
    """How many footprints of a spill lie under water in the cells with some keys, and the lowest one's level and id."""
    surface, spill, keys = task
    assert surface.sea_level is not None
    for rows in each_spill([spill]):
        rows = rows.select(["id", "key", *BOX]).filter(np.isin(rows["key"].to_numpy(), keys))
        boxes = boxes_of(rows)
        levels = surface.heights(*(boxes[:, :2] + boxes[:, 2:]).T / 2)
        if count := int((levels < surface.sea_level - FLOODED).sum()):
            lowest = np.nanmin(levels)
            return count, [(float(lowest), min(rows["id"].filter(levels == lowest).to_pylist()))]
    return 0, []
