"""From a config's `terrain` and `trees` to an order for each of their cells."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import shapely

from citygen.arrays import Floats, Ints, Shapes, expand
from citygen.config.models import MAX_OBJECTS, Config
from citygen.config.planting import Growth, Trees
from citygen.digests import digest_buffers, digest_values
from citygen.errors import InputError
from citygen.landscape.planting.sites import ROW_PITCH, along
from citygen.landscape.planting.stands import Planter, Plot
from citygen.landscape.terrain import Relief
from citygen.pipeline.cells import cell_of, cells_at, keys_for, stem_of
from citygen.pipeline.extents import Extents
from citygen.pipeline.jobs import Order
from citygen.pipeline.scenery.ground import Ground
from citygen.pipeline.scenery.mapped import MIXED_WOOD, Mapped
from citygen.pipeline.scenery.woods import PlotOrder, Woods
from citygen.sources.areas import Area
from citygen.sources.elevation import Dem
from citygen.storage.tables import write_table

TERRAIN, TREES = MAX_OBJECTS, MAX_OBJECTS + 1  # their numbers in a cell's key
MOST_TREES, MOST_IN_CELL = 20_000_000, 1_000_000
TERRAIN_COST, TREE_COST = 30_000, 4  # as a building's points count it
SMALL_WOOD = 3  # square spacings. A lattice could miss a smaller polygon, which gets one tree in its middle.


def ground_orders(ground: Ground, cells: list[tuple[int, int]]) -> list[Order]:
    boxes = np.array([ground.box(cell) for cell in cells]).reshape(-1, 4)
    keys = _keys(TERRAIN, (boxes[:, :2] + boxes[:, 2:]) / 2, ground.split_length).tolist()
    return [
        Order(
            key,
            ground.name,
            stem_of(key, ground.name),
            digest_values(ground.fingerprint, digest),
            "",
            1,
            TERRAIN_COST,
            [],
            {},
        )
        for key, digest in sorted(zip(keys, ground.relief.digests(boxes), strict=True))
    ]


def _keys(number: int, places: Floats, length: float) -> Ints:
    return keys_for(np.full(len(places), number), cells_at(places[:, 0], places[:, 1], np.array(length)))


@dataclass(frozen=True)
class Planting:
    """The mapped features in the build's CRS: single trees, those of rows among them, and polygons."""

    config: Config
    settings: Trees
    points: pa.Table
    woods: pa.Table
    shapes: Shapes  # of the woods

    @classmethod
    def of(cls, config: Config, mapped: Mapped, crs: str, areas: tuple[Area | None, Area | None]) -> "Planting":
        assert config.trees
        rows, shapes = mapped.projected(crs)
        spacing = np.array([one.spacing for one in config.trees._sources])[rows["growth"].to_numpy()]
        _refuse_too_many(
            config,
            np.where(
                shapely.area(shapes) > 0, shapely.area(shapes) / spacing**2, shapely.length(shapes) / spacing
            ).sum()
            if not areas[0]
            else 0,
        )
        wanted, unwanted = (area and area.to_crs(crs).shape for area in areas)
        kind = shapely.get_dimensions(shapes)
        kind[(kind == 2) & (shapely.area(shapes) < SMALL_WOOD * spacing**2)] = 0
        kind[pc.is_in(rows["id"], pa.array(config.exclude.ids, pa.string())).to_numpy()] = -1
        single, lines, woods = (np.flatnonzero(kind == dimensions) for dimensions in range(3))

        in_rows, line, step = along(shapes[lines], spacing[lines])
        lined = rows.take(lines[line])
        lined = lined.set_column(
            0, "id", pc.binary_join_element_wise(lined["id"], pa.array(step).cast(pa.string()), "/")
        )
        x, y = np.vstack([shapely.get_coordinates(shapely.point_on_surface(shapes[single])), in_rows]).T
        points = (
            pa.concat_tables([rows.take(single), lined]).append_column("x", pa.array(x)).append_column("y", pa.array(y))
        )
        if wanted:
            points, shapes = points.filter(shapely.intersects_xy(wanted, x, y)), shapely.intersection(shapes, wanted)
        if unwanted:
            points = points.filter(~shapely.intersects_xy(unwanted, points["x"].to_numpy(), points["y"].to_numpy()))
            shapes = shapely.difference(shapes, unwanted)
        woods = woods[shapely.area(shapes[woods]) > 0]
        return cls(config, config.trees, points.combine_chunks(), rows.take(woods), shapes[woods])

    @property
    def boxes(self) -> Floats:
        """(features, 4)"""
        return np.vstack(
            [np.stack([self.points[axis].to_numpy() for axis in "xyxy"], axis=1), shapely.bounds(self.shapes)]
        )

    def recipe(self, mapped: Mapped, ground: Relief | Dem | None, **shared: Any) -> Woods:
        from citygen.landscape.trees import load_species

        settings, forest, where = self.settings, self.settings.forest, self.config._document.where("trees")
        growths: list[Growth] = [*settings._sources, *([forest] if forest else [])]
        forest_choice = mapped.choice(forest.species or MIXED_WOOD) if forest else 0
        used = {
            *self.points["choice"].to_pylist(),
            *self.woods["choice"].to_pylist(),
            *([forest_choice] if forest else []),
        }
        names = sorted({name for choice in used for name in mapped.choices[choice]})
        species = [load_species(name, where) for name in names]
        if len({one.name for one in species}) < len(species):
            raise InputError(f"{where}: two species have one name, among {', '.join(names)}. Rename one's file.")
        choices = [[names.index(name) for name in one] if at in used else [0] for at, one in enumerate(mapped.choices)]
        highest = forest.highest if forest else None
        return Woods(
            materials=[material for one in species for material in one.materials],
            keys=settings.model_dump(mode="json", exclude={"sources", "species_names"})
            | {
                "sources": [
                    one.model_dump(mode="json", include=set(Growth.model_fields) - {"species"}) for one in growths
                ]
            },
            split_length=settings.split_length,
            settings=settings,
            planter=Planter(growths, forest_choice, settings.seed),
            species=species,
            choices=choices,
            ground=ground,
            tree_line=highest
            if highest is not None
            else ground.settings.rock_height
            if isinstance(ground, Relief)
            else np.inf,
            **shared,
        )

    def orders(self, woods: Woods, land: Floats | None, buildings: list[Order], extents: Extents) -> list[Order]:
        """`land` is the terrain's box. A cell depends on the cells of buildings that reach it."""
        plots = dict(self._plots(woods, land))
        boxes = np.array([plot.box for plot in plots.values()]).reshape(-1, 4)
        reach = boxes + (self.settings.clearance + 1) * np.array([-1, -1, 1, 1])
        around = Extents(np.array(list(plots), np.int64), reach).touching(extents)
        terrain = woods.ground.digests(reach) if woods.ground else [""] * len(plots)
        inputs = {order.key: order.inputs for order in buildings}
        kinds = [[woods.species[one].digest for one in choice] for choice in woods.choices if woods.species]
        orders: list[Order] = []
        for (key, plot), box, near, under in zip(plots.items(), reach.tolist(), around, terrain, strict=True):
            contents = digest_buffers(write_table(one.to_batches()[0]) for one in (plot.points, plot.woods) if len(one))
            digest = digest_values(woods.fingerprint, kinds, contents, under, [inputs[other] for other in near])
            cost = TREE_COST * (len(plot.points) + (500 if len(plot.woods) or self.settings.forest else 0))
            orders.append(
                PlotOrder(key, woods.name, stem_of(key, woods.name), digest, "", 0, cost, [], {}, box, near, plot=plot)
            )
        return orders

    def _plots(self, woods: Woods, land: Floats | None) -> Iterator[tuple[int, Plot]]:
        length, forest, count = woods.split_length, self.settings.forest, len(self.points)
        boxes, where = self.boxes, self.config._document.where("trees")
        least = min(one.spacing for one in woods.planter.growths)
        if (len(self.woods) or forest) and (length / least) ** 2 > MOST_IN_CELL:
            raise InputError(f"{where}: a cell would hold over {MOST_IN_CELL:,} trees. Shorten split_length.")
        sown = boxes[count:]
        if forest and land is not None:
            _refuse_too_many(self.config, np.prod(land[2:] - land[:2]) * forest.cover / forest.spacing**2 / ROW_PITCH)
            sown = np.vstack([sown, land - [0, 0, 1e-3, 1e-3]])
        keys = np.union1d(_keys(TREES, boxes[:count], length), _cells_in(sown, length))
        cells = np.array([woods.box(cell_of(key) or (0, 0)) for key in keys.tolist()]).reshape(-1, 4)
        wide = shapely.box(*(cells + woods.planter.margin * np.array([-1, -1, 1, 1])).T)
        cell, point = _sorted(shapely.STRtree(shapely.points(boxes[:count, :2])).query(wide))
        holder, wood = _sorted(shapely.STRtree(self.shapes).query(wide, "intersects"))
        clipped = shapely.intersection(self.shapes[wood], shapely.envelope(shapely.buffer(wide, 1))[holder])
        points = self.points.take(point).combine_chunks()
        polygons = (
            self.woods.take(wood).append_column("wkb", pa.array(shapely.to_wkb(clipped), pa.binary())).combine_chunks()
        )
        firsts, starts = (np.searchsorted(one, np.arange(len(keys) + 1)).tolist() for one in (cell, holder))
        for at, key in enumerate(keys.tolist()):
            own = points.take(np.arange(*firsts[at : at + 2])), polygons.take(np.arange(*starts[at : at + 2]))
            if forest or any(map(len, own)):
                yield key, Plot(cells[at], *own)


def _cells_in(boxes: Floats, length: float) -> Ints:
    low, high = (np.floor(corner / length).astype(np.int64) for corner in (boxes[:, :2], boxes[:, 2:]))
    box, column = expand(low[:, 0], high[:, 0] - low[:, 0] + 1)
    strip, row = expand(low[box, 1], high[box, 1] - low[box, 1] + 1)
    return _keys(TREES, (np.stack([column[strip], row], axis=1) + 0.5) * length, length)


def _sorted(pairs: Ints) -> Ints:
    return pairs[:, np.lexsort(pairs[::-1])]


def _refuse_too_many(config: Config, count: float) -> None:
    if count > MOST_TREES:
        raise InputError(
            f"{config._document.where('trees')}: makes about {count / 1e6:,.0f} million trees, and the limit is "
            f"{MOST_TREES // 10**6} million. Use a wider `spacing`, or build an `area`."
        )
