"""A cell of trees."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pyarrow as pa
import shapely

from citygen.arrays import Bools, Floats, Hashes, Ints, picked, starts_of
from citygen.config.planting import Forest, Trees
from citygen.errors import InputError
from citygen.geometry.copies import Copies
from citygen.geometry.footprints import Footprints
from citygen.hashing import hash_text, mix, uniform
from citygen.landscape.planting.sites import patches
from citygen.landscape.planting.stands import GROVE, Planter, Plot, places
from citygen.landscape.terrain import Relief
from citygen.pipeline.construction import BuiltCell, count_skipped
from citygen.pipeline.manifest import POSTFIXES, CompanionKind
from citygen.pipeline.scenery.recipe import Scenery, blank_columns, rectangles
from citygen.pipeline.scenery.trunks import trunks
from citygen.pipeline.tasks import Order
from citygen.problems import Problems
from citygen.sources.elevation import Dem
from citygen.storage.instances import Contents
from citygen.storage.scene import Scene
from citygen.storage.tables import make_table

if TYPE_CHECKING:
    from citygen.landscape.trees import Species, Tree

SIZES, STREET_SIZES = (0.7, 1.1), (0.5, 0.8)  # shares of a species' own height: in a wood, and alone or in a row
CRAMPING, OVERHANG, LEAST_CRAMPED = (
    12.0,
    1.0,
    0.3,
)  # metres in which a wall matters, and that a crown passes it; a share
LOOSE = 2.0  # metres by which a low form may reach beyond its tree
SHORE = 1.0  # metres over the sea from which trees are sown
MIXING = 0.35  # the share of a wood's trees that are not of their grove's species
SPECIES, VARIANT, SIZE, TURN, MIXED, TREE_LINE = range(6)  # salts


@dataclass(frozen=True, kw_only=True)
class PlotOrder(Order):
    plot: Plot


class Form(NamedTuple):
    """One variant of a species, with its parts in the object's materials."""

    name: str
    high: "Tree"
    low: "Tree"


class _Stand(NamedTuple):
    """Every array is (trees,)."""

    x: Floats
    y: Floats
    z: Floats
    form: Ints
    height: Floats
    turn: Floats


@dataclass(frozen=True, kw_only=True)
class Woods(Scenery):
    name = "trees"
    settings: Trees
    planter: Planter
    species: "list[Species]"
    choices: list[list[int]]  # into `species`
    ground: Relief | Dem | None
    tree_line: float

    def build(self, order: Order, buildings: Footprints) -> BuiltCell:
        assert isinstance(order, PlotOrder)
        trees, box = self.planter.plant(order.plot), order.plot.box
        seeds = mix(hash_text(trees["id"].combine_chunks()), self.settings.seed)
        x, y = places(trees)
        z = self.ground.heights(x, y) if self.ground else np.zeros(len(x))
        is_surveyed = trees["is_surveyed"].to_numpy()
        room = _distances(x, y, buildings, self.reach)
        faults = {
            "it stands in a building": room <= np.where(is_surveyed, 0, self.settings.clearance),
            "there is no terrain under it": np.isnan(z),
            "it stands in the sea": z < self._sea + np.where(is_surveyed, -SHORE, SHORE),
        }
        is_planted = ~np.any([*faults.values(), self._are_unsuited(trees, x, y, z, seeds)], axis=0)
        listed = is_planted | is_surveyed  # a sown tree that does not fit was never there
        trees, (x, y, z, seeds, room, is_planted) = (
            trees.filter(listed),
            picked((x, y, z, seeds, room, is_planted), listed),
        )

        problems, is_left = Problems(len(x)), ~is_planted
        problems.places = np.stack([x, y], axis=1)
        for reason, at_fault in faults.items():
            problems.add(np.flatnonzero(is_left & at_fault[listed]), "skipped", reason)
            is_left &= ~at_fault[listed]
        bad = np.flatnonzero(trees["bad_height"].is_valid().to_numpy() & is_planted)
        problems.add(bad, "defaulted", "its height cannot be used", trees["bad_height"].take(bad).combine_chunks())

        stand = self._stand(trees, x, y, z, seeds, room)
        planted = _Stand(*picked(stand, is_planted))
        contents, translation = self._contents(order.stem, planted, box, "high"), self.translation(box)
        (west, _, north), (east, _, south) = contents.extent if len(planted.x) else np.zeros((2, 3))
        extent = np.tile((box[:2] + box[2:]) / 2, 2) + np.array(
            [west - LOOSE, -south - LOOSE, east + LOOSE, -north + LOOSE]
        )
        companions: dict[CompanionKind, Callable[[], Scene]] = {}
        worn = contents.materials
        if self.settings.lod:
            low = self._contents(order.stem + POSTFIXES["lod"], planted, box, "low")
            companions["lod"] = lambda: Scene(low.name, translation, low.nodes(), self.materials)
            worn += low.materials
        if self.collision:
            companions["collision"] = partial(self._collision, order.stem, planted, box)
        return BuiltCell(
            rows=(rows := self._table(trees, stand, is_planted, problems)),
            contents=contents,
            translation=translation,
            bounds=tuple(np.append(np.floor(extent[:2]), np.ceil(extent[2:])).tolist()),
            features=len(planted.x),
            skipped=count_skipped(rows),
            bases=sorted({self.materials[index].name for index in worn}),
            defaulted=len(bad),
            companions=companions,
        )

    @property
    def reach(self) -> float:
        """Metres within which a building matters to a tree."""
        return max(self.settings.clearance, CRAMPING)

    @property
    def _sea(self) -> float:
        level = self.ground.sea_level if isinstance(self.ground, Relief) else None
        return -np.inf if level is None else level

    @cached_property
    def _forms(self) -> list[Form]:
        firsts = starts_of(np.array([len(one.materials) for one in self.species], np.int64)).tolist()

        def grown(number: int, variant: int, low: bool) -> "Tree":
            tree = self.species[number].grow(self.settings.seed + variant, low=low)
            if not (tree.parts and tree.height > 0):
                raise InputError(
                    f'trees: nothing of "{self.species[number].name}" grows. Raise its counts, or give its trunk sides.'
                )
            return tree._replace(parts=[part._replace(material=part.material + firsts[number]) for part in tree.parts])

        return [
            Form(f"{one.name}_{variant + 1}", grown(number, variant, False), grown(number, variant, True))
            for number, one in enumerate(self.species)
            for variant in range(self.settings.variants)
        ]

    def _are_unsuited(self, trees: pa.Table, x: Floats, y: Floats, z: Floats, seeds: Hashes) -> Bools:
        """Those of the forest that stand too low, too high or on too steep a slope. It thins towards its tree line."""
        forest = self.planter.growths[-1]
        if not (isinstance(forest, Forest) and isinstance(self.ground, Relief)):
            return np.zeros(len(x), bool)
        lowest = -np.inf if forest.lowest is None else forest.lowest
        highest = self.tree_line - 0.15 * min(400, abs(self.tree_line)) * uniform(seeds, TREE_LINE)
        suits = (z >= lowest) & (z <= highest) & (self.ground.slopes(x, y) <= forest.steepest)
        return ~suits & (trees["growth"].to_numpy() == len(self.planter.growths) - 1)

    def _stand(self, trees: pa.Table, x: Floats, y: Floats, z: Floats, seeds: Hashes, room: Floats) -> _Stand:
        """A tree that nothing gives a height is kept from growing through the nearest wall, `room` metres away."""
        choice, growth = trees["choice"].to_numpy(), trees["growth"].to_numpy()
        is_alone = trees["is_surveyed"].to_numpy() | (uniform(seeds, MIXED) < MIXING)
        draw = np.where(is_alone, uniform(seeds, SPECIES), patches(x, y, GROVE, self.settings.seed + 1))
        counts = np.array(list(map(len, self.choices)))
        species = np.concatenate(self.choices)[starts_of(counts)[choice] + (draw * counts[choice]).astype(np.int64)]
        form = species * self.settings.variants + (uniform(seeds, VARIANT) * self.settings.variants).astype(np.int64)
        natural, crown = np.array([[one.high.height, one.high.radius] for one in self._forms])[form].T
        shares = np.where(trees["is_in_wood"].to_numpy(), *np.array([SIZES, STREET_SIZES])[..., None])
        shares = np.minimum(shares, np.maximum((room + OVERHANG) / crown, LEAST_CRAMPED))
        ranges = np.array([one.height or [np.nan] * 2 for one in self.planter.growths])[growth].T
        low, high = np.where(np.isnan(ranges), shares * natural, ranges)
        tagged = trees["height"].to_numpy()
        height = np.where(np.isnan(tagged), low + (high - low) * uniform(seeds, SIZE), tagged)
        return _Stand(x, y, z, form, height, 2 * np.pi * uniform(seeds, TURN))

    def _contents(self, name: str, stand: _Stand, box: Floats, level: str) -> Contents:
        copies, origin = [], _local(stand, box)
        cos, sin, none = np.cos(stand.turn), np.sin(stand.turn), 0 * stand.turn
        axes = np.array([[cos, none, -sin], [none, none + 1, none], [sin, none, cos]]).transpose(2, 0, 1)
        for number in np.unique(stand.form).tolist():
            form, own = self._forms[number], np.flatnonzero(stand.form == number)
            scale = np.repeat(stand.height[own, None] / form.high.height, 3, axis=1)
            copies.append(
                Copies(form.name, getattr(form, level).parts, 0, False, own, origin[own], axes[own], scale, None, 0)
            )
        return Contents(name, [], copies, self.settings.instancing)

    def _collision(self, name: str, stand: _Stand, box: Floats) -> Scene:
        radius = np.array([one.high.trunk_radius / one.high.height for one in self._forms])[stand.form] * stand.height
        nodes = trunks(name, _local(stand, box), radius, stand.height, self.collision == "godot")
        return Scene(name + POSTFIXES["collision"], self.translation(box), nodes, [])

    def _table(self, trees: pa.Table, stand: _Stand, is_planted: Bools, problems: Problems) -> pa.RecordBatch:
        def planted(values: np.ndarray, kind: pa.DataType) -> pa.Array:
            return pa.array(values, kind, mask=~is_planted)

        triangles = np.array([sum(len(part.triangles) for part in one.high.parts) for one in self._forms])
        names = pa.array([one.name for one in self.species])
        columns = blank_columns(len(trees)) | {
            "id": trees["id"].combine_chunks(),
            "feature": planted(starts_of(is_planted)[:-1], pa.int32()),
            "material": names.take(planted(stand.form // self.settings.variants, pa.int64())),
            "height": planted(stand.height, pa.float64()),
            "base_z": planted(stand.z, pa.float64()),
            "triangles": planted(triangles[stand.form], pa.int32()),
            "category": trees["category"].combine_chunks(),
            "shape": pa.array(mix(mix(stand.x.view(np.uint64)) + stand.y.view(np.uint64))),
            "problems": problems.by_row(),
        }
        squares = np.stack([stand.x, stand.y] * 2, axis=1) + np.array([-0.5, -0.5, 0.5, 0.5])
        return make_table(columns, {}, rectangles(squares), self.crs)


def _local(stand: _Stand, box: Floats) -> Floats:
    east, north = (box[:2] + box[2:]) / 2
    return np.stack([stand.x - east, stand.z, north - stand.y], axis=1)


def _distances(x: Floats, y: Floats, buildings: Footprints, most: float) -> Floats:
    """To the nearest building; infinite beyond `most`."""
    found = np.full(len(x), np.inf)
    if len(x) and len(buildings.x):
        tree = shapely.STRtree(buildings.to_shapely())
        (near, _), metres = tree.query_nearest(shapely.points(x, y), most, return_distance=True, all_matches=False)
        found[near] = metres
    return found
