"""A whole theme in one module: a fence along each line of a layer. docs/architecture.md walks through it."""

from dataclasses import dataclass

import numpy as np
import shapely

from citygen.config.fields import LayerSelection, Number
from citygen.dataset.contents import TileContents
from citygen.dataset.kinds import Traits
from citygen.dataset.nodes import ATTRIBUTES, Primitive
from citygen.materials.material import Material
from citygen.materials.palette import Palette
from citygen.partition.cells import cell_boxes
from citygen.partition.features import FeatureQuery
from citygen.partition.spill import read_rows
from citygen.themes.base import Theme
from citygen.themes.planning import ThemePlan
from citygen.themes.tiling import BuiltCell, CellTask, Tiler

SPLIT_LENGTH = 100.0


class FenceSettings(LayerSelection):
    height: Number = 1.5


@dataclass(frozen=True, kw_only=True)
class FenceTiler(Tiler):
    kind = "fences"
    material: Material

    @property
    def palette(self):
        return Palette([], extras=[self.material])

    def build(self, tasks):
        return map(self._cell, tasks)

    def _cell(self, task):
        """One upright quad for each edge of the lines' pieces in the cell. The payload is a handle to the ground."""
        rows, box, height = read_rows([task.rows]).sort_by("id"), task.box, self.settings.height
        lines = shapely.clip_by_rect(shapely.from_wkb(rows["wkb"]), *box)
        rows, lines = rows.filter(shapely.length(lines) > 0), lines[shapely.length(lines) > 0]
        parts, feature = shapely.get_parts(lines, return_index=True)
        xy, part = shapely.get_coordinates(parts, return_index=True)
        edge = np.flatnonzero(part[1:] == part[:-1])
        corner = (edge[:, None] + [0, 1, 1, 0]).ravel()
        ground = task.payload.value.heights(*xy.T) if task.payload else np.zeros(len(xy))
        (east, north), up = (
            (xy[corner] - (box[:2] + box[2:]) / 2).T,
            ground[corner] + np.tile([0, 0, height, height], len(edge)),
        )
        dx, dy = np.repeat(xy[edge + 1] - xy[edge], 4, axis=0).T
        normals = np.stack([dy, 0 * dx, dx], axis=1) / np.hypot(dx, dy)[:, None]
        arrays = np.stack([east, up, -north], axis=1), normals, np.stack([east, up], axis=1), np.ones((len(up), 4))
        attributes = dict(zip(ATTRIBUTES, (one.astype("f4") for one in (*arrays, feature[part[corner]])), strict=True))
        attributes["COLOR_0"] = (255 * attributes["COLOR_0"]).astype("u1")
        triangles = (4 * np.arange(len(edge))[:, None] + [0, 1, 2, 0, 2, 3]).reshape(-1, 3).astype("u4")
        table = self.table(
            shapely.bounds(lines),
            id=rows["id"],
            feature=np.arange(len(rows)),
            material=[self.material.name] * len(rows),
            height=np.full(len(rows), height),
            triangles=2 * np.bincount(feature[part[edge]], minlength=len(rows)),
            shape=rows["shape"],
        )
        contents = TileContents(task.stem, [Primitive(0, attributes, triangles)], [], False)
        return BuiltCell(table, contents, self.translation(box), tuple(box.tolist()))


class FenceTheme(Theme):
    kind, traits, settings_model = "fences", Traits(noun="fence"), FenceSettings

    @property
    def queries(self):
        options = {"selections": [self.settings], "split_length": SPLIT_LENGTH, "dimension": 1}
        return [FeatureQuery(name=self.kind, where=self.where, **options)]

    def plan(self, context, upstream):
        tiler = FenceTiler(
            name=self.kind,
            settings=self.settings,
            split_length=SPLIT_LENGTH,
            output=context.tile_settings(context.credit(self.kind)),
            material=Material("fence_paint", color=(0.8, 0.1, 0.1), double_sided=True),
        )
        cells = context.partitions[self.kind].cells(context.workers)
        grounds = context.heights_under(cell_boxes(np.array([one.key for one in cells], int), SPLIT_LENGTH))
        return ThemePlan(
            [tiler], [CellTask(tiler, rows.key, rows, one) for rows, one in zip(cells, grounds, strict=True)]
        )
