"""A tile's low detail: its plain volumes as one mesh, in an atlas baked from its detailed form.

`charts` finds the faces that need a patch. `marking` and `stamping` project triangles and meshes onto them, `reuse`
finds the charts that look alike, `painting` makes their texels, and `atlas` lays those out for `images`.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from citygen.arrays import Ints, Singles, parents_of, picked, reduce_groups, stacked, starts_of
from citygen.baking.atlas import Atlas
from citygen.baking.charts import Charts, roof_charts, wall_charts
from citygen.baking.images import baked_material
from citygen.baking.marking import Triangles, roof_marks, wall_marks
from citygen.baking.occlusion import light
from citygen.baking.painting import Decals, Marks, lay_decals, paint
from citygen.baking.pictures import COVER
from citygen.baking.reuse import alike
from citygen.baking.stamping import stamp
from citygen.config.objects import LowDetail
from citygen.dataset.contents import TileContents
from citygen.dataset.nodes import FEATURE, Node, Primitive, by_material, joined
from citygen.materials.material import Material

ROOF_COARSER = 1.5  # than walls, which hold more to see
ROOF_SOFTNESS = 2.5  # texels. Seams lie about one apart, and would beat with them.
LIGHT_COARSER, LIGHT_SMALLER = 8, 4  # the lighting texture's texels and side, against the atlas's


class Plain(NamedTuple):
    """One tile's plain volumes, as they would be with their own materials."""

    walls: list[Primitive]  # quads
    roofs: list[Primitive]
    trim: list[Primitive]  # gables, parapets, undersides and posts, which take their material's mean


def bake(
    name: str, plain: Plain, detail: TileContents, picture: Callable[[int], Singles], settings: LowDetail
) -> tuple[Node, Material]:
    """`picture` gives a material's, by its index."""
    plain = Plain(*map(by_material, plain))
    mesh = joined([*plain.walls, *plain.roofs, *plain.trim])
    counts = [[len(one.attributes[FEATURE]) for one in group] for group in plain]
    group = parents_of(np.array([sum(each) for each in counts]))  # (vertices,)
    walls = wall_charts(mesh.only(group == 0))
    roofs, roof = roof_charts(mesh.only(group == 1), walls)
    charts, count = Charts(*stacked(walls, roofs)), len(walls.feature) + len(roofs.feature)
    swatch = parents_of(np.array(counts[2], np.int64))
    chart = np.concatenate([np.arange(len(walls.feature)).repeat(4), len(walls.feature) + roof])  # (charted vertices,)
    shares = np.zeros((len(group), 2))
    shares[: len(chart)] = charts.locate(chart, mesh.attributes["POSITION"][: len(chart), None])[0][:, 0]

    worn = {*detail.materials, *(one.material for each in plain for one in each)}
    pictures = [picture(index) if index in worn else np.empty(0, np.float32) for index in range(max(worn) + 1)]
    decals, stamps = stamp(detail.ordered_instances, walls, roofs, pictures)
    marks = _marks(plain, detail, walls, roofs, chart[mesh.triangles[group[mesh.triangles[:, 0]] < 2, 0]], decals)
    marks, tints = _untinted(marks, decals, count)

    is_roof = charts.normal[:, 1] > 0
    lengths = charts.size / np.where(is_roof, ROOF_COARSER, 1)[:, None]
    first, kind = alike(lengths, marks, decals, settings.texel)
    atlas = Atlas.fit(np.vstack([lengths[first], np.zeros((len(plain.trim), 2))]), settings.texel, settings.size)
    sizes, softness = atlas.sizes[: len(first)], np.where(is_roof[first], ROOF_SOFTNESS, 1)
    texels = paint(Marks(*_of_firsts(marks, first, kind)), sizes, pictures, softness)
    lay_decals(texels, Decals(*_of_firsts(decals, first, kind)), sizes, stamps)
    texels = np.vstack([_opaque(texels, sizes), *(pictures[one.material].mean(axis=(0, 1)) for one in plain.trim)])

    side = settings.size // LIGHT_SMALLER
    lighting = Atlas.fit(np.vstack([charts.size, [0, 0]]), settings.texel * LIGHT_COARSER, side)
    lit = np.append(light(charts, lighting.sizes[:count], Triangles.of(plain.roofs).points), 1)

    colors = mesh.attributes["COLOR_0"].copy()
    colors[: len(chart), :3] = np.rint(255 * tints[chart])
    attributes = mesh.attributes | {
        "TEXCOORD_0": atlas.uvs(np.append(kind[chart], len(first) + swatch), shares),
        "TEXCOORD_1": lighting.uvs(np.append(chart, np.full(len(swatch), count)), shares),
        "COLOR_0": colors,
    }
    node = Node(name, [Primitive(0, attributes, mesh.triangles)], extras={"texel": round(atlas.texel, 3)})
    return node, baked_material(name, texels, atlas, lit, lighting)


def _marks(plain: Plain, detail: TileContents, walls: Charts, roofs: Charts, own_chart: Ints, decals: Decals) -> Marks:
    """A chart on which the detailed form has nothing keeps its own blank material."""
    triangles = Triangles.of(by_material(detail.primitives))
    trim = sorted({one.material for one in plain.trim} - {one.material for one in plain.roofs})
    on_walls, on_roofs = wall_marks(triangles, walls), roof_marks(triangles, roofs, trim)
    on_roofs = on_roofs._replace(patch=on_roofs.patch + len(walls.feature))
    bare = np.flatnonzero(~np.isin(own_chart, np.concatenate([on_walls.patch, on_roofs.patch, decals.patch])))
    blank = Triangles.of(plain.walls + plain.roofs).marks(Charts(*stacked(walls, roofs)), bare, own_chart[bare])
    return Marks(*stacked(on_walls, on_roofs, blank))


def _untinted(marks: Marks, decals: Decals, count: int) -> tuple[Marks, Singles]:
    """With each chart's tint (charts, 3) taken out for its vertices, so that tints do not keep patches apart."""
    tints = np.zeros((count, 3), np.float32)
    np.maximum.at(tints, marks.patch, marks.tint)
    tints[decals.patch] = 1
    return marks._replace(tint=marks.tint / tints[marks.patch].clip(1e-6)), tints


def _of_firsts(table: Marks | Decals, first: Ints, kind: Ints) -> list[np.ndarray]:
    """The rows on the first chart of each kind, with the kind for their patch, and in its order."""
    rows = np.flatnonzero(first[kind[table.patch]] == table.patch)
    return picked(table._replace(patch=kind[table.patch]), rows[np.argsort(kind[table.patch[rows]], kind="stable")])


def _opaque(texels: Singles, sizes: Ints) -> Singles:
    """Where nothing covers a patch, it takes the mean of the rest."""
    starts, bare = starts_of(sizes.prod(axis=1)), np.flatnonzero(texels[:, COVER] < 0.05)
    sums = reduce_groups(np.add, texels, starts)
    sums[sums[:, COVER] < 1e-3] = [0.3, 0.3, 0.3, 1, 0, 0, 1, 0]  # all that it has slipped between its texels
    texels[bare] = sums[np.searchsorted(starts, bare, "right") - 1]
    return texels / texels[:, COVER, None]
