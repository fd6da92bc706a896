"""The trees of one cell, from the mapped features and the forest that reach it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import shapely

from citygen.arrays import Bools, Floats, Ints, picked, run_starts
from citygen.config.planting import Forest, Growth
from citygen.landscape.planting.sites import Nodes, are_within, lattice, patches

CLEARING, GROVE = 420.0, 150.0  # metres across a forest's patches, and across those of one species
EDGE = 0.12  # of the field of patches, over which a forest thins out

# Mapped points, the trees of rows, and polygons all have these columns.
MAPPED = pa.schema(
    {
        "id": pa.string(),
        "growth": pa.int64(),  # its source's number. The forest's is the last.
        "choice": pa.int64(),  # the list of species to pick from
        "height": pa.float64(),  # NaN for none
        "category": pa.string(),  # the tag that named its species
        "bad_height": pa.string(),
        "is_surveyed": pa.bool_(),  # it stands exactly where it is mapped
    }
)


class Plot(NamedTuple):
    """What reaches a cell or its margin."""

    box: Floats  # the cell's
    points: pa.Table  # with x and y
    woods: pa.Table  # with wkb


@dataclass(frozen=True)
class Planter:
    growths: list[Growth]  # the sources, and then the forest if there is one
    forest_choice: int
    seed: int

    @property
    def margin(self) -> float:
        return max(growth.spacing for growth in self.growths) / 2

    def plant(self, plot: Plot) -> pa.Table:
        """Rows of MAPPED with x and y. A sown tree gives way to a mapped one, and to those of earlier sources."""
        wide = plot.box + self.margin * np.array([-1, -1, 1, 1])
        sown = [plot.points]
        for number, growth in enumerate(self.growths):
            woods = plot.woods.filter(pc.equal(plot.woods["growth"], number))
            if len(woods) or isinstance(growth, Forest):
                nodes = lattice(wide, growth.spacing, self.seed + number)
                sown.append(self._forest(nodes, growth) if isinstance(growth, Forest) else _woods(nodes, woods))
        kept = [plot.points]
        for at, trees in enumerate(sown[1:], 1):
            least = self.growths[trees["growth"][0].as_py()].spacing / 2 if len(trees) else 0
            kept.append(trees.filter(~_are_near(trees, pa.concat_tables(sown[:at]), least)))
        trees = pa.concat_tables(kept)
        return trees.filter(are_within(*places(trees), plot.box)).sort_by("id")

    def _forest(self, nodes: Nodes, forest: Forest) -> pa.Table:
        ragged = EDGE * ((nodes.column * 7 + nodes.row * 13) % 17 / 16 - 0.5) * (forest.cover < 1)
        nodes = Nodes(*picked(nodes, patches(nodes.x, nodes.y, CLEARING, self.seed) + ragged < forest.cover))
        row = {"id": "forest", "growth": len(self.growths) - 1, "choice": self.forest_choice, "height": np.nan}
        whole = pa.Table.from_pylist([row | {"is_surveyed": False}], MAPPED)
        return _at(nodes, whole.take(np.zeros(len(nodes.x), np.int64)))


def places(trees: pa.Table) -> tuple[Floats, Floats]:
    return trees["x"].to_numpy(), trees["y"].to_numpy()


def _woods(nodes: Nodes, woods: pa.Table) -> pa.Table:
    """Where polygons overlap, a node is the first's."""
    shapes = shapely.from_wkb(woods["wkb"].to_numpy())
    wood, node = shapely.STRtree(shapely.points(nodes.x, nodes.y)).query(shapes, "intersects")
    order = np.lexsort([wood, node])
    first: Ints = order[run_starts(node[order])[:-1]] if len(order) else order
    return _at(Nodes(*picked(nodes, node[first])), woods.select(MAPPED.names).take(wood[first]))


def _at(nodes: Nodes, rows: pa.Table) -> pa.Table:
    rows = rows.set_column(0, "id", pc.binary_join_element_wise(rows["id"], nodes.labels, "/"))
    return rows.append_column("x", pa.array(nodes.x)).append_column("y", pa.array(nodes.y))


def _are_near(trees: pa.Table, others: pa.Table, metres: float) -> Bools:
    near = np.zeros(len(trees), bool)
    if len(trees) and len(others):
        tree = shapely.STRtree(shapely.points(*places(trees)))
        near[tree.query(shapely.points(*places(others)), "dwithin", metres)[1]] = True
    return near
