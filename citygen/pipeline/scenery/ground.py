"""A cell of terrain."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa

from citygen.dataset.contents import TileContents
from citygen.dataset.manifest import POSTFIXES
from citygen.dataset.nodes import NO_MATERIAL, Node, Primitive, joined
from citygen.dataset.scene import Scene
from citygen.dataset.tables import make_table
from citygen.geometry.footprints import Footprints
from citygen.pipeline.cells import cell_of
from citygen.pipeline.collision import GODOT
from citygen.pipeline.construction import BuiltCell
from citygen.pipeline.scenery.recipe import Scenery, blank_columns, rectangles
from citygen.pipeline.tasks import Order
from citygen.problems import Problems
from citygen.themes.terrain.surface import TerrainSurface
from citygen.themes.terrain.surface.cover import Kind


@dataclass(frozen=True, kw_only=True)
class Ground(Scenery):
    name = "terrain"
    relief: TerrainSurface

    def build(self, order: Order, buildings: Footprints) -> BuiltCell:
        cell = cell_of(order.key) or (0, 0)
        contents, box = TileContents(order.stem, self.relief.tile(cell, buildings), [], False), self.box(cell)
        count = int(contents.triangles > 0)  # of its rows
        (_, low, _), (_, high, _) = contents.extent.astype(float).round(3) if count else np.zeros((2, 3))
        row = {
            "id": pa.array([order.stem]),
            "feature": pa.array([0], pa.int32()),
            "material": pa.array([self.name]),
            "height": pa.array([high - low]),
            "base_z": pa.array([low]),
            "triangles": pa.array([contents.triangles], pa.int32()),
            "shape": pa.array([0], pa.uint64()),
            "problems": Problems(1).by_row(),
        }
        translation = self.translation(box)
        return BuiltCell(
            rows=make_table(blank_columns(1) | row, {}, rectangles(box[None]), self.crs)[:count],
            contents=contents,
            translation=translation,
            bounds=self.relief.bounds(cell),
            features=count,
            skipped={},
            bases=sorted({self.materials[index].name for index in contents.materials}),
            companions={"collision": partial(self._collision, contents, translation)} if self.collision else {},
        )

    def _collision(self, contents: TileContents, translation: list[float]) -> Scene:
        """The ground as it is, without the water. It cannot be in convex pieces."""
        name = contents.name + POSTFIXES["collision"]
        dry = [one for one in contents.primitives if one.material != Kind.WATER]
        bare = [Primitive(NO_MATERIAL, {"POSITION": one.attributes["POSITION"]}, one.triangles) for one in dry]
        label = contents.name + GODOT if self.collision == "godot" else name
        return Scene(name, translation, [Node(label, [joined(bare)])] if bare else [], [])
