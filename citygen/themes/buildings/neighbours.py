"""The buildings near a cell, for party walls, rulesets and other themes.

A building's mass never depends on its neighbours, so a cell needs only their rows, and not their neighbours' too.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import groupby
from pathlib import Path
from typing import NamedTuple, cast

import numpy as np
import pyarrow as pa

from citygen.arrays import Floats, Ints, Shapes
from citygen.geometry.adjacency import Volumes
from citygen.partition.cells import object_of
from citygen.partition.extents import Extents
from citygen.sources.values import read_floors, read_heights
from citygen.themes.buildings.features import columns_for, read_features, read_footprints
from citygen.themes.buildings.selection import read_near
from citygen.themes.buildings.tiler_base import BuildingTilerBase, NearbyCells
from citygen.themes.tiling import CellTask

HEADROOM = 2.0  # metres. A street may pass under a building that begins higher than this.


@dataclass(frozen=True)
class BuildingIndex:
    """Finds the cells of buildings that reach into boxes."""

    tasks: dict[int, CellTask]  # by key, without neighbours of their own
    spills: list[Path]
    widest: float = np.inf  # metres across, beyond which a building is not looked for

    @cached_property
    def extents(self) -> Extents:
        return Extents.of(self.spills, self.widest).take(list(self.tasks))

    def near(self, boxes: Floats) -> list[NearbyCells]:
        """For each box (n, 4). A box of NaN has none."""
        found = zip(boxes.tolist(), self.extents.meeting(boxes) if len(boxes) else [], strict=True)
        return [NearbyCells(box, [self.tasks[key] for key in keys]) for box, keys in found]


NO_BUILDINGS = BuildingIndex({}, [])


class NearbyBuildings(NamedTuple):
    """The volumes of the buildings that reach into some boxes, with the key of each one's cell."""

    volumes: Volumes
    keys: Ints

    @classmethod
    def read(cls, wanted: Sequence[NearbyCells]) -> "NearbyBuildings":
        volumes, keys = Volumes.none(), [np.empty(0, np.int64)]
        for rows, tasks, tiler in rows_near(wanted):
            features = read_features(rows, tasks, tiler)
            volumes = volumes.joined(features.volumes(tiler.name))
            keys.append(features.rows["key"].to_numpy()[features.built])
        return cls(volumes, np.concatenate(keys))

    def within(self, wanted: Iterable[NearbyCells], without: Iterable[CellTask] = ()) -> Volumes:
        """Those in the cells that `wanted` names, less the buildings of some tasks."""
        reached = {task.key for one in wanted for task in one.tasks} - {task.key for task in without}
        return self.volumes.take(np.flatnonzero(np.isin(self.keys, list(reached))))


def rows_near(wanted: Sequence[NearbyCells]) -> Iterator[tuple[pa.RecordBatch, list[CellTask], BuildingTilerBase]]:
    """For each object, the rows that reach into some boxes, with the tasks of their cells and its tiler."""
    tasks = {task.key: task for one in wanted for task in one.tasks}
    for number, group in groupby(sorted(tasks), object_of):
        own = [tasks[key] for key in group]
        tiler = cast(BuildingTilerBase, own[0].tiler)
        around = [[task.key for task in one.tasks if object_of(task.key) == number] for one in wanted]
        if rows := read_near(own[0].rows.spills, [one.box for one in wanted], around, columns_for(tiler, True)):
            yield rows, own, tiler


def standing_footprints(wanted: Sequence[NearbyCells]) -> Shapes:
    """The footprints that reach into some boxes, less canopies, parts and raised buildings. Nothing is massed."""
    found = [np.empty(0, object)]
    for rows, tasks, tiler in rows_near(wanted):
        (rows, footprints, attributes), settings = read_footprints(rows, tasks, tiler), tiler.settings
        bottom = attributes.number(
            "min_height", settings.min_height_tag, partial(read_heights, unit=settings.height_unit)
        )
        is_raised = (bottom > HEADROOM) | (attributes.number("min_floor", settings.min_floor_tag, read_floors) >= 1)
        is_part = rows["parent"].to_numpy() != 0 if settings._has_parts else False
        is_open = is_raised | is_part | attributes.flag("canopy", settings.canopy_tag)
        found.append(footprints.take(np.flatnonzero(~is_open & (footprints.polygon_counts > 0))).to_shapely())
    return np.concatenate(found)
