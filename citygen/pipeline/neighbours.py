"""Reading what a job needs from the spills: its own columns, and the buildings beyond its borders."""

from typing import NamedTuple

import numpy as np

from citygen.arrays import Ints
from citygen.dataset.tables import TAG
from citygen.geometry.covers import Volumes
from citygen.pipeline.cells import object_of
from citygen.pipeline.extents import Surroundings
from citygen.pipeline.features import Names, read_features
from citygen.pipeline.recipe import Recipe
from citygen.pipeline.spill import ROW
from citygen.pipeline.tasks import Job, Order


def columns_for(recipe: Recipe, job: Job) -> list[str]:
    has_neighbours = any(order.box for order in job.orders)
    more = [*(["reach"] if has_neighbours else []), *(["kind", "parent"] if recipe.settings._has_parts else [])]
    return [*ROW, *more, *(TAG + tag for tag in recipe.tags)]


def names_in(orders: list[Order]) -> Names:
    repeated = np.array([name for order in orders for name in order.repeated_ids], np.uint64)
    return Names(repeated, {name: override for order in orders for name, override in order.overrides.items()})


class Neighbours(NamedTuple):
    """The buildings that stand near the borders of a job's cells, with the key of each."""

    volumes: Volumes
    keys: Ints

    def of(self, orders: list[Order]) -> Volumes:
        """Those that these cells reach, and do not hold themselves."""
        reached = {key for order in orders for key in order.around} - {order.key for order in orders}
        return self.volumes.take(np.flatnonzero(np.isin(self.keys, list(reached))))


def find_neighbours(job: Job) -> Neighbours | None:
    if not (seeking := [order for order in job.orders if order.box]):
        return None
    volumes, keys = Volumes.none(), [np.empty(0, np.int64)]
    for number, recipe in job.others.items():
        around = [[key for key in order.around if object_of(key) == number] for order in seeking]
        surroundings = Surroundings.of([order.box or [] for order in seeking], around)
        if rows := surroundings.read(job.spills, columns_for(recipe, job)):
            features = read_features(rows, names_in(job.near), recipe)
            volumes = volumes.joined(features.volumes(recipe))
            keys.append(features.rows.column("key").to_numpy()[features.built])
    return Neighbours(volumes, np.concatenate(keys))
