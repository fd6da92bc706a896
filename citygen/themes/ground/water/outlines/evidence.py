"""Points that are known to be land, since a building or a street is there."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import shapely

from citygen.arrays import Floats, Ints
from citygen.config.ground import GROUND_KEYS
from citygen.parallel.workers import Workers
from citygen.partition.cells import cell_keys, cells_at
from citygen.partition.results import Partition
from citygen.partition.spill import BOX, each_spill, read_cells
from citygen.sources.tag_pairs import TagPairs
from citygen.themes.ground.water.outlines.closing import SPACING

# Paths and service roads are left out, as they also run on piers and boardwalks.
STREETS = "highway=motorway|trunk|primary|secondary|tertiary|unclassified|residential|living_street"
OFF_THE_GROUND = "bridge", "tunnel", "ford", "man_made=pier"
CELLS_PER_TASK = 32


def land_points(ground: Partition, building_spills: list[Path], workers: Workers) -> Floats:
    """(n, 2) One point in each square of SPACING that has a building's middle or a street's node."""
    keys = ground.totals.keys[ground.totals.keys >= 0]
    tasks = [(ground.spills, keys[start : start + CELLS_PER_TASK]) for start in range(0, len(keys), CELLS_PER_TASK)]
    found = [np.empty((0, 2)), *workers.map(_street_points, tasks)]
    for rows in each_spill(building_spills):
        west, south, east, north = (rows[name].to_numpy(zero_copy_only=False) for name in BOX)
        found.append(_thinned(np.column_stack([west + east, south + north]) / 2))
    return _thinned(np.concatenate(found))


def _street_points(task: tuple[list[Path], Ints]) -> Floats:
    rows = read_cells(*task, ["kind", "tag_keys", "tag_values", "wkb"])
    rows = rows.filter(pa.array(rows["kind"].to_numpy() == GROUND_KEYS.index("roads")))
    tags = TagPairs.from_lists(rows["tag_keys"], rows["tag_values"])
    streets = rows["wkb"].filter(tags.have(STREETS) & ~tags.have(*OFF_THE_GROUND))
    return _thinned(shapely.get_coordinates(shapely.from_wkb(streets.to_numpy(zero_copy_only=False))))


def _thinned(points: Floats) -> Floats:
    """The westernmost point of each square, whatever their order."""
    points = points[np.isfinite(points).all(axis=1)]
    points = points[np.lexsort(points.T[::-1])]
    return points[np.unique(cell_keys(cells_at(points, SPACING)), return_index=True)[1]]
