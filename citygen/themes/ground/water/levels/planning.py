"""Reads all the waters of a build, and hands each cell the levels of those near it."""

from pathlib import Path

import numpy as np
import shapely

from citygen.arrays import Floats, Ints, widened
from citygen.config.ground import GROUND_KEYS
from citygen.errors import plural, short_list
from citygen.hashing import hash_text
from citygen.partition.cells import cell_boxes
from citygen.partition.spill import each_spill
from citygen.problems import Problems
from citygen.themes.ground.grading.waters import WaterLevels, flowing_bodies
from citygen.themes.ground.reading.sites import SCHEMA, CellFeatures
from citygen.themes.ground.site import MARGIN, Features
from citygen.themes.ground.water.levels.solving import HeightsAt, solve_levels
from citygen.themes.ground.water.shores import REACH
from citygen.themes.terrain.surface.model import TerrainSurface

WATER = GROUND_KEYS.index("water")
GORGE = 40.0  # metres. Water that is cut deeper into a raster is more likely drawn the wrong way round.


def water_levels(spills: list[Path], keys: Ints, terrain: TerrainSurface, warnings: list[str]) -> list[WaterLevels]:
    """The levels for each of the ground's cells. Flat ground needs none."""
    if terrain.surface.source is None or not len(water := _read_water(spills, keys)):
        return [WaterLevels()] * len(keys)
    boxes = cell_boxes(keys, terrain.settings.split_length)
    land = widened(np.append(boxes[:, :2].min(axis=0), boxes[:, 2:].max(axis=0)), MARGIN)

    def heights_at(xy: Floats) -> Floats:
        """Beyond the margin, polygons are cut off, and have no true shore."""
        found, is_near = np.full(len(xy), np.nan), ((xy > land[:2]) & (xy < land[2:])).all(axis=1)
        found[is_near] = terrain.heights(*xy[is_near].T)
        return found

    levels, shapes, reach = solve_levels(water, heights_at, terrain.sea_level)
    if not terrain.settings._is_generated:
        warnings.extend(_gorge_warnings(water, levels, heights_at, terrain.where))
    row, cell = shapely.STRtree(shapely.box(*boxes.T)).query(shapes, "dwithin", reach + 3 * REACH)
    order = np.lexsort([row, cell])
    return [levels.take(rows) for rows in np.split(row[order], np.searchsorted(cell[order], np.arange(1, len(keys))))]


def _gorge_warnings(water: Features, levels: WaterLevels, heights_at: HeightsAt, where: str) -> list[str]:
    deep = levels.body[heights_at(levels.ends[:, 1]) - levels.heights[:, 1] > GORGE]
    if not (names := sorted(set(water.rows["id"].filter(np.isin(flowing_bodies(water.rows), deep)).to_pylist()))):
        return []
    return [
        f"{where}: to keep it from flowing uphill, the water of {plural(len(names), 'feature')} lies over {GORGE:g} m "
        f"below the raster: {short_list(names)}. Check that each line is drawn from its source to its mouth."
    ]


def _read_water(spills: list[Path], keys: Ints) -> Features:
    """The waters that were handed to these cells. A large polygon comes in pieces."""
    batches = []
    for rows in each_spill(spills):
        rows = rows.select(SCHEMA.names).filter((rows["kind"].to_numpy() == WATER) & np.isin(rows["key"], keys))
        batches.append(rows.take(np.unique(hash_text(rows["wkb"]) + hash_text(rows["id"]), return_index=True)[1]))
    features = CellFeatures.of(batches)
    count = len(features.firsts)
    return features.by_key(np.ones(count, bool), Problems(count))[WATER]
