"""From a scan's sums to an order for each cell, with the fingerprint of all that the cell depends on."""

import math
from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from citygen.arrays import Floats, picked, widened
from citygen.config.shaping import Override
from citygen.digests import digest_bytes, digest_values
from citygen.facades.panels.dishes import SIGHT
from citygen.hashing import hash_text
from citygen.parallel.workers import Workers
from citygen.pipeline.cells import object_of, stem_of
from citygen.pipeline.extents import Extents
from citygen.pipeline.findings import Findings
from citygen.pipeline.overlays import Overlays
from citygen.pipeline.recipe import Recipe
from citygen.pipeline.spill import IdShare, find_ids, find_repeats
from citygen.pipeline.tasks import Order
from citygen.sources.elevation import HeightSource
from citygen.sources.ids import SUFFIX_MARK
from citygen.themes.buildings.massing.places import NO_OVERLAYS

IDS_PER_SHARE = 1_000_000
BOXES_PER_TASK = 64


@dataclass(frozen=True)
class Ordering:
    found: Findings
    recipes: dict[int, Recipe]
    overlays: Overlays
    workers: Workers

    def orders(self, overrides: dict[str, Override], dem: HeightSource | None) -> tuple[list[Order], list[str]]:
        """The orders, and the ids of the overrides that match no feature."""
        repeated, (overridden, unmatched), terrain = self._repeated(), self._overridden(overrides), self._terrain(dem)
        orders = []
        for key, features, points, contents, members in zip(*map(np.ndarray.tolist, self.found.tally), strict=True):
            recipe, ids, own = self.recipes[object_of(key)], sorted(repeated.get(key, ())), overridden.get(key, {})
            inputs = digest_bytes(f"{recipe.fingerprint} {features} {contents} {ids} {own} {terrain.get(key)}".encode())
            stem = stem_of(key, recipe.name)
            orders.append(Order(key, recipe.name, stem, inputs, f"{members:016x}", features, points, ids, own))
        return self._with_neighbours(orders), unmatched

    def _repeated(self) -> dict[int, set[int]]:
        count = math.ceil(self.found.tally.features.sum() / IDS_PER_SHARE)
        repeated = defaultdict[int, set[int]](set)
        shares = [IdShare(self.found.spills, share, count) for share in range(count)]
        for keys, hashes in self.workers.map(find_repeats, shares):
            for key, name in zip(keys.tolist(), hashes.tolist(), strict=True):
                repeated[key].add(name)
        return repeated

    def _overridden(self, overrides: dict[str, Override]) -> tuple[dict[int, dict[str, Override]], list[str]]:
        """By key. An id with a suffix goes to every cell that has its stem."""
        names = sorted(overrides)
        spellings = pa.array([*names, *(name.rpartition(SUFFIX_MARK)[0] or name for name in names)], pa.string())
        by_key = defaultdict[int, dict[str, Override]](dict)
        found = find_ids(self.found.spills, hash_text(spellings)) if names else []
        for key, name in sorted((key, names[index % len(names)]) for index, key in found):
            by_key[key][name] = overrides[name]
        return by_key, sorted(set(names).difference(*by_key.values()))

    def _terrain(self, dem: HeightSource | None) -> dict[int, str]:
        """The digest of the raster under each cell's features."""
        if dem is None:
            return {}
        extents = Extents.of(self.found.spills, math.inf).take(self.found.tally.keys)
        keys, boxes = picked(extents, ~np.isnan(extents.boxes[:, 0]))
        spans = (slice(first, first + BOXES_PER_TASK) for first in range(0, len(keys), BOXES_PER_TASK))
        tasks = [(dem, keys[span].tolist(), boxes[span]) for span in spans]
        return {key: digest for digests in self.workers.map(_digest_terrain, tasks) for key, digest in digests.items()}

    def _with_neighbours(self, orders: list[Order]) -> list[Order]:
        """Party walls and rulesets make a cell depend on what its features reach."""
        inputs = {order.key: order.inputs for order in orders}
        seeking = [
            order.key
            for order in orders
            if (recipe := self.recipes[object_of(order.key)]).settings.party_walls
            or recipe.is_modelled
            or any(one.party_walls for one in order.overrides.values())
        ]
        if not seeking:
            return orders
        extents = Extents.of(self.found.spills).take(list(inputs))
        own = extents.take(seeking)
        has_dishes = {number: recipe.catalogue.has_dishes for number, recipe in self.recipes.items()}
        sees_far = [has_dishes[object_of(key)] for key in seeking]
        own.boxes[sees_far] = widened(own.boxes[sees_far], SIGHT + 1)
        near = dict(zip(seeking, zip(own.boxes.tolist(), own.touching(extents), strict=True), strict=True))

        def reaching(order: Order, box: list[float], around: list[int]) -> Order:
            is_modelled = self.recipes[object_of(order.key)].is_modelled
            found = self.overlays.within(box) if is_modelled else NO_OVERLAYS
            marks = (
                [line.hex() for line in found.streets],
                found.street_names,
                [(solid, xy.tolist()) for solid, xy in found.points],
            )
            digest = digest_values(order.inputs, [inputs[key] for key in around], marks)
            return replace(order, inputs=digest, box=box, around=around, landmarks=found)

        return [reaching(order, *near[order.key]) if order.key in near else order for order in orders]


def _digest_terrain(task: tuple[HeightSource, list[int], Floats]) -> dict[int, str]:
    dem, keys, boxes = task
    return dict(zip(keys, dem.digests(boxes), strict=True))
