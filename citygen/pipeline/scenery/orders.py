"""An order for each cell of terrain and of trees, with the fingerprint of all that the cell depends on."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pyarrow as pa
import shapely

from citygen.arrays import Floats, Ints, expand, widened
from citygen.config.models import MAX_OBJECTS
from citygen.dataset.tables import write_table
from citygen.digests import digest_buffers, digest_values
from citygen.pipeline.cells import cells_at, keys_for, stem_of
from citygen.pipeline.extents import Extents
from citygen.pipeline.scenery.ground import Ground
from citygen.pipeline.scenery.woods import PlotOrder, Woods
from citygen.pipeline.tasks import Order
from citygen.themes.terrain.surface.paving import REACH
from citygen.themes.trees.stands import Plot

if TYPE_CHECKING:
    from citygen.pipeline.scenery.planting import Planting

TERRAIN, TREES = MAX_OBJECTS, MAX_OBJECTS + 1  # their numbers in a cell's key
TERRAIN_COST, PLOT_COST = 30_000, 2_000  # of a cell, as the points of buildings count it


class Buildings(NamedTuple):
    """Their cells."""

    orders: list[Order]
    extents: Extents

    def reaching(self, keys: Ints, boxes: Floats, metres: float) -> Iterator[tuple[list[float], list[int], list[str]]]:
        """Each box grown by `metres`, with the keys and fingerprints of the cells that reach it; none for NaN."""
        inputs, grown = {order.key: order.inputs for order in self.orders}, widened(boxes, metres)
        for box, near in zip(grown.tolist(), Extents(keys, grown).touching(self.extents), strict=True):
            yield box, near, [inputs[key] for key in near]


def ground_orders(ground: Ground, cells: list[tuple[int, int]], buildings: Buildings) -> list[Order]:
    keys, boxes = _keys(TERRAIN, np.array(cells)), np.array(list(map(ground.box, cells)))
    digests, orders = ground.relief.digests(boxes), []
    reaches = buildings.reaching(keys, boxes, REACH if ground.relief.settings.paving else np.nan)
    for key, under, (box, near, inputs) in sorted(zip(keys.tolist(), digests, reaches, strict=True)):
        stem, digest = stem_of(key, ground.name), digest_values(ground.fingerprint, under, inputs)
        orders.append(Order(key, ground.name, stem, digest, points=TERRAIN_COST, box=box, around=near))
    return orders


def tree_orders(woods: Woods, planting: "Planting", buildings: Buildings) -> list[Order]:
    plots, orders = dict(_plots(woods, planting)), list[Order]()
    boxes = np.reshape([plot.box for plot in plots.values()], (-1, 4))
    terrain = woods.ground.digests(widened(boxes, 1)) if woods.ground else [""] * len(plots)
    reaches = buildings.reaching(np.array(list(plots), np.int64), boxes, woods.reach)
    for (key, plot), under, (box, near, inputs) in zip(plots.items(), terrain, reaches, strict=True):
        tables = [table.to_batches()[0] for table in (plot.points, plot.woods) if len(table)]
        choices = sorted({choice for table in tables for choice in table["choice"].unique().to_pylist()})
        species = [[woods.nursery.species[one].digest for one in woods.nursery.choices[choice]] for choice in choices]
        digest = digest_values(woods.fingerprint, species, digest_buffers(map(write_table, tables)), under, inputs)
        stem = stem_of(key, woods.name)
        orders.append(PlotOrder(key, woods.name, stem, digest, points=PLOT_COST, box=box, around=near, plot=plot))
    return orders


def _plots(woods: Woods, planting: "Planting") -> Iterator[tuple[int, Plot]]:
    cells = _cells_in(planting.boxes, woods.split_length)
    keys, first = np.unique(_keys(TREES, cells), return_index=True)
    boxes = np.hstack([cells[first], cells[first] + 1]) * woods.split_length
    wide, wider = (shapely.box(*widened(boxes, woods.planter.margin + more).T) for more in (0, 1))
    cell, point = _sorted(shapely.STRtree(shapely.points(planting.boxes[: len(planting.points), :2])).query(wide))
    holder, wood = _sorted(shapely.STRtree(planting.shapes).query(wide, "intersects"))
    clipped = shapely.to_wkb(shapely.intersection(planting.shapes[wood], wider[holder]))
    polygons = planting.woods.take(wood).append_column("wkb", pa.array(clipped, pa.binary())).combine_chunks()
    firsts, starts = (np.searchsorted(one, np.arange(len(keys) + 1)).tolist() for one in (cell, holder))
    for at, key in enumerate(keys.tolist()):
        own = planting.points.take(point[firsts[at] : firsts[at + 1]]), polygons.take(np.arange(*starts[at : at + 2]))
        if any(map(len, own)):
            yield key, Plot(boxes[at], *own)


def _keys(number: int, cells: Ints) -> Ints:
    east, north = cells.astype(float).T
    return keys_for(np.full(len(cells), number), cells_at(east, north, np.ones(1)))


def _cells_in(boxes: Floats, length: float) -> Ints:
    """(cells, 2) Those that each box meets."""
    low, high = (np.floor(corner / length).astype(np.int64) for corner in (boxes[:, :2], boxes[:, 2:]))
    box, column = expand(low[:, 0], high[:, 0] - low[:, 0] + 1)
    strip, row = expand(low[box, 1], high[box, 1] - low[box, 1] + 1)
    return np.stack([column[strip], row], axis=1)


def _sorted(pairs: Ints) -> Ints:
    return pairs[:, np.lexsort(pairs[::-1])]
