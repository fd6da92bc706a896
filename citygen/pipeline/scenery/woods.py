"""A cell of trees."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa
import shapely

from citygen.arrays import Bools, Floats, Hashes, picked, starts_of
from citygen.config.planting import Forest, Trees
from citygen.dataset.contents import TileContents
from citygen.dataset.manifest import POSTFIXES, SidecarKind
from citygen.dataset.scene import Scene
from citygen.dataset.tables import make_table
from citygen.geometry.footprints import Footprints
from citygen.hashing import hash_text, mix, uniform
from citygen.pipeline.construction import BuiltCell, count_skipped
from citygen.pipeline.scenery.recipe import Scenery, blank_columns, rectangles
from citygen.pipeline.scenery.trunks import trunks
from citygen.pipeline.tasks import Order
from citygen.problems import Problems
from citygen.sources.elevation import Dem
from citygen.themes.terrain.surface import TerrainSurface
from citygen.themes.trees.instancing import CRAMPING, Salt, Stand, TreeInstancer
from citygen.themes.trees.stands import Planter, Plot, places

LOOSE = 2.0  # metres by which a low form may reach beyond its tree
SHORE = 1.0  # metres over the sea from which trees are sown


@dataclass(frozen=True, kw_only=True)
class PlotOrder(Order):
    plot: Plot


@dataclass(frozen=True, kw_only=True)
class Woods(Scenery):
    name = "trees"
    settings: Trees
    planter: Planter
    nursery: TreeInstancer
    ground: TerrainSurface | Dem | None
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

        stand = self.nursery.stand(trees, np.stack([x, y, z], axis=1), seeds, room)
        planted = Stand(*picked(stand, is_planted))
        contents, translation = (
            TileContents(order.stem, [], self.nursery.copies(planted, box), self.settings.instancing),
            self.translation(box),
        )
        (west, _, north), (east, _, south) = contents.extent if len(planted.form) else np.zeros((2, 3))
        extent = np.tile((box[:2] + box[2:]) / 2, 2) + np.array(
            [west - LOOSE, -south - LOOSE, east + LOOSE, -north + LOOSE]
        )
        companions: dict[SidecarKind, Callable[[], Scene]] = {}
        worn = contents.materials
        if self.settings.lod:
            low = contents._replace(
                name=order.stem + POSTFIXES["lod"], copies=self.nursery.copies(planted, box, low=True)
            )
            companions["lod"] = lambda: Scene(low.name, translation, low.nodes(), self.materials)
            worn += low.materials
        if self.collision:
            companions["collision"] = partial(self._collision, order.stem, planted, box)
        return BuiltCell(
            rows=(rows := self._table(trees, stand, is_planted, problems)),
            contents=contents,
            translation=translation,
            bounds=tuple(np.append(np.floor(extent[:2]), np.ceil(extent[2:])).tolist()),
            features=len(planted.form),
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
        level = self.ground.sea_level if isinstance(self.ground, TerrainSurface) else None
        return -np.inf if level is None else level

    def _are_unsuited(self, trees: pa.Table, x: Floats, y: Floats, z: Floats, seeds: Hashes) -> Bools:
        """Those of the forest that stand too low, too high or on too steep a slope. It thins towards its tree line."""
        forest = self.planter.growths[-1]
        if not (isinstance(forest, Forest) and isinstance(self.ground, TerrainSurface)):
            return np.zeros(len(x), bool)
        lowest = -np.inf if forest.lowest is None else forest.lowest
        highest = self.tree_line - 0.15 * min(400, abs(self.tree_line)) * uniform(seeds, Salt.TREE_LINE)
        suits = (z >= lowest) & (z <= highest) & (self.ground.slopes(x, y) <= forest.steepest)
        return ~suits & (trees["growth"].to_numpy() == len(self.planter.growths) - 1)

    def _collision(self, name: str, stand: Stand, box: Floats) -> Scene:
        radius = (
            np.array([one.high.trunk_radius / one.high.height for one in self.nursery.forms])[stand.form] * stand.height
        )
        nodes = trunks(name, stand.within(box), radius, stand.height, self.collision == "godot")
        return Scene(name + POSTFIXES["collision"], self.translation(box), nodes, [])

    def _table(self, trees: pa.Table, stand: Stand, is_planted: Bools, problems: Problems) -> pa.RecordBatch:
        def planted(values: np.ndarray, kind: pa.DataType) -> pa.Array:
            return pa.array(values, kind, mask=~is_planted)

        triangles = np.array([sum(len(part.triangles) for part in one.high.parts) for one in self.nursery.forms])
        names = pa.array([one.name for one in self.nursery.species])
        columns = blank_columns(len(trees)) | {
            "id": trees["id"].combine_chunks(),
            "feature": planted(starts_of(is_planted)[:-1], pa.int32()),
            "material": names.take(planted(stand.form // self.settings.variants, pa.int64())),
            "height": planted(stand.height, pa.float64()),
            "base_z": planted(stand.foot[:, 2], pa.float64()),
            "triangles": planted(triangles[stand.form], pa.int32()),
            "category": trees["category"].combine_chunks(),
            "shape": pa.array(mix(mix(stand.foot[:, 0].view(np.uint64)) + stand.foot[:, 1].view(np.uint64))),
            "problems": problems.by_row(),
        }
        squares = np.tile(stand.foot[:, :2], 2) + np.array([-0.5, -0.5, 0.5, 0.5])
        return make_table(columns, {}, rectangles(squares), self.crs)


def _distances(x: Floats, y: Floats, buildings: Footprints, most: float) -> Floats:
    """To the nearest building; infinite beyond `most`."""
    found = np.full(len(x), np.inf)
    if len(x) and len(buildings.x):
        tree = shapely.STRtree(buildings.to_shapely())
        (near, _), metres = tree.query_nearest(shapely.points(x, y), most, return_distance=True, all_matches=False)
        found[near] = metres
    return found
