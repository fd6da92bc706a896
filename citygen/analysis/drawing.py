"""A building's plan and its walls unrolled in rows, each row with a key to its shells."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas
import shapely
import xxhash

from citygen.analysis.faces import TileMaterial
from citygen.analysis.svg import INK, SvgCanvas, mean_colour, outline_of
from citygen.analysis.text import number_text
from citygen.analysis.unrolling import INSTANCE, ROOF, Unrolled
from citygen.arrays import Bools, Floats

# Lengths on the sheet, in pixels.
WIDTH, MARGIN, AXIS = 960, 24, 34  # AXIS is the room for the heights, left of each row
ROOM = WIDTH - 2 * MARGIN - AXIS
PLAN, TALLEST_ROW, NARROWEST_SLOT, GAP, LINE = 230, 260, 40, 12, 18
MIN_SCALE, MAX_SCALE = 6, 26  # pixels to the metre, where the largest wall allows
SHORTEST_NUMBERED = 5  # of the walls on the plan
ROWS = 3  # of walls to aim for
FAINT, RULE = "#77736b", "#dedbd4"
MESH_BANDS = ["instance", "mesh"]
KINDS = {
    "lower, with openings": "#d9480f",
    "lower, blank": "#b07d00",
    "upper, with openings": "#1864c4",
    "upper, blank": "#0b8f7c",
    "roof": "#7a4bb3",
    "underside": "#5c6670",
    "instance": "#c2337e",
    "mesh": "#8a4a2b",
}


def draw_building(
    title: str,
    caption: str,
    unrolled: Unrolled,
    shells: pandas.DataFrame,
    materials: list[TileMaterial],
    footprint: shapely.Geometry,
    ground: float,
) -> str:
    """The drawing, as SVG. `footprint` is in metres from the origin, and `ground` is the building's `base_z`."""
    drawing = _Drawing(title, unrolled, shells, materials)
    drawing.heading(title, caption)
    drawing.plan(footprint)
    y = drawing.key(shells[shells.wall.isna()], MARGIN + PLAN + 16)
    on_walls = shells[shells.wall.notna()]
    if len(on_walls):
        widths = _wall_widths(on_walls).to_numpy()
        tallest = on_walls.top.max() - min(on_walls.bottom.min(), ground)
        scale = _scale(widths, tallest)
        for lefts in _rows(widths * scale):
            row = on_walls[on_walls.wall.isin(list(lefts))]
            y = drawing.key(row, drawing.walls(row, lefts, y, scale, ground))
    return drawing.canvas.finish(WIDTH, y + MARGIN / 2)


def _wall_widths(shells: pandas.DataFrame) -> pandas.Series:
    """Each wall's width in metres. Meshes that stick out count only where a wall has nothing else."""
    ends = shells.left + shells.width
    return ends.mask(shells.band.isin(MESH_BANDS)).groupby(shells.wall).max().fillna(ends.groupby(shells.wall).max())


def _scale(widths: Floats, tallest: float) -> float:
    """Pixels to the metre: the same for all walls, so that they can be compared."""
    length = max(widths.sum(), 1)
    wanted = np.clip(ROWS * ROOM / length, MIN_SCALE, MAX_SCALE)
    scale = min(wanted, ROOM / max(widths.max(), 1), TALLEST_ROW / max(tallest, 1))
    in_one_row = (ROOM - len(widths) * GAP) / length
    return min(scale, in_one_row) if in_one_row > 0.7 * scale else scale


def _rows(widths: Floats) -> Iterator[dict[int, float]]:
    """For each row of the drawing, the x at which each of its walls starts. `widths` is in pixels."""
    row, x = dict[int, float](), 0.0
    for wall, width in enumerate(widths.tolist()):
        slot = max(width, NARROWEST_SLOT)
        if row and x + slot > ROOM + 1:
            yield row
            row, x = {}, 0.0
        row[wall] = MARGIN + AXIS + x + (slot - width) / 2
        x += slot + GAP
    yield row


def _kind(shell: Any) -> str:
    if shell.band not in ("lower", "upper"):
        return shell.band
    return f"{shell.band}, {'blank' if shell.material.endswith('_blank') else 'with openings'}"


class _Drawing:
    def __init__(self, title: str, unrolled: Unrolled, shells: pandas.DataFrame, materials: list[TileMaterial]) -> None:
        self.canvas = SvgCanvas("b" + xxhash.xxh32_hexdigest(repr((title, shells.to_csv())).encode()))
        self.unrolled, self.shells = unrolled, shells
        self.materials = {material.name: material for material in materials}

    def heading(self, title: str, caption: str) -> None:
        x, y = MARGIN + PLAN + 36, MARGIN + 26
        self.canvas.text(x, y, title if len(title) <= 58 else title[:57] + "…", font_size=19, font_weight=600)
        self.canvas.text(x, y + 22, caption, font_size=13, fill=FAINT)
        present = {_kind(shell) for shell in self.shells.itertuples()}
        for line, kind in enumerate(kind for kind in KINDS if kind in present):
            top = y + 48 + line * LINE
            self.canvas.shape(shapely.box(x, top, x + 14, top + 10), stroke=KINDS[kind], stroke_width=2)
            self.canvas.text(x + 22, top + 9, kind, font_size=12)
        notes = [
            "Walls are seen from outside, and numbered on the plan.",
            "Each outlined shell has its row's number in the table of shells.",
            "White dashes part one repeat of a texture from the next.",
            "u runs to the right and v downwards, in textures. Sizes are metres.",
        ]
        for line, note in enumerate(notes if present else ["It has no triangles of its own."]):
            self.canvas.text(x + 200 * bool(present), y + 57 + line * LINE, note, font_size=12, fill=FAINT)

    def plan(self, footprint: shapely.Geometry) -> None:
        """The roofs from above, with grid north up and each wall's number beside it."""
        unrolled, canvas = self.unrolled, self.canvas
        spots = np.concatenate([unrolled.points[..., :2].reshape(-1, 2), shapely.get_coordinates(footprint)])
        if not len(spots):
            return
        middle = (spots.min(axis=0) + spots.max(axis=0)) / 2
        scale = (PLAN - 44) / max(np.ptp(spots, axis=0).max(), 0.001)

        def on_canvas(points: Floats) -> Floats:
            return (points[..., :2] - middle) * [scale, -scale] + MARGIN + PLAN / 2

        corners = on_canvas(unrolled.points)
        canvas.shape(shapely.box(MARGIN, MARGIN, MARGIN + PLAN, MARGIN + PLAN), fill="#f7f5f1")
        canvas.text(MARGIN + 6, MARGIN + 14, "N ↑", fill=FAINT, font_size=10)
        canvas.shape(shapely.transform(footprint, on_canvas), fill=RULE, stroke=INK)
        roofs = self.shells[self.shells.index.isin(unrolled.shell[unrolled.band == ROOF])]
        self._shells(roofs.sort_values("top"), corners)
        taken: list[Floats] = []
        widths = _wall_widths(self.shells)
        for wall in widths[widths * scale >= SHORTEST_NUMBERED].sort_values(ascending=False, kind="stable").index:
            own = unrolled.wall == wall
            along, points = unrolled.along[own].ravel(), corners[own].reshape(-1, 2)
            order, half = np.argsort(along), along.max() / 2
            near_middle = [0.98 * half, 1.02 * half]
            before, after = np.array([np.interp(near_middle, along[order], z) for z in points[order].T]).T
            dx, dy = (after - before) / max(float(np.linalg.norm(after - before)), 1e-9)
            spot = (before + after) / 2 + 9 * np.array([-dy, dx])
            if all((np.abs(spot - other) > [16, 11]).any() for other in taken):  # the rest follow from their order
                taken.append(spot)
                canvas.text(spot[0], spot[1] + 3.5, str(wall), font_size=10, text_anchor="middle")

    def walls(self, row: pandas.DataFrame, lefts: dict[int, float], y: float, scale: float, ground: float) -> float:
        """Draw these shells' walls below `y`, and return where they end."""
        unrolled, canvas = self.unrolled, self.canvas
        canvas.shape(shapely.LineString([(MARGIN, y), (WIDTH - MARGIN, y)]), stroke=RULE)
        top, y = row.top.max(), y + 40
        starts = pandas.Series(lefts).reindex(unrolled.wall).to_numpy()
        corners = np.stack([starts[:, None] + unrolled.along * scale, y + (top - unrolled.points[..., 2]) * scale], -1)
        right, bottom = np.nanmax(corners[..., 0]), y + (top - min(row.bottom.min(), ground)) * scale
        ground_y, marked = y + (top - ground) * scale, list[float]()
        canvas.shape(shapely.box(MARGIN + AXIS - 4, ground_y, right + 6, bottom + 4), fill="#ece7dd")
        for level in [ground, top, *sorted({*row.bottom, *row.top})]:
            at = y + (top - level) * scale
            if all(abs(at - other) > 10 for other in marked):
                marked.append(at)
                canvas.text(MARGIN + AXIS - 8, at + 3, number_text(level), font_size=10, fill=FAINT, text_anchor="end")
        self._shells(row[~row.band.isin(MESH_BANDS)], corners)
        self._meshes(np.isin(unrolled.wall, list(lefts)) & (unrolled.band >= INSTANCE), corners)
        ground_line = shapely.LineString([(MARGIN + AXIS - 4, ground_y), (right + 6, ground_y)])
        canvas.shape(ground_line, stroke=INK, stroke_width=0.7, opacity=0.6)
        for wall, width in _wall_widths(row).items():
            x = lefts[wall] + width * scale / 2
            canvas.text(x, y - 19, f"wall {wall}", font_weight=600, text_anchor="middle")
            canvas.text(x, y - 7, f"{number_text(width)} m", font_size=10, fill=FAINT, text_anchor="middle")
        return bottom + 16

    def key(self, shells: pandas.DataFrame, y: float) -> float:
        """List these shells in two columns below `y`, and return where they end."""
        lines, column_width = -(-len(shells) // 2), (WIDTH - 2 * MARGIN) / 2
        for index, shell in enumerate(shells.itertuples()):
            x, at = MARGIN + index // lines * column_width, y + index % lines * LINE + 8
            size = f"{number_text(shell.width)} \N{MULTIPLICATION SIGN} {number_text(shell.height)}"
            size = f"{shell.area:,.1f} m²" if np.isnan(shell.width) else size
            self.canvas.badge(x + 14, at - 3.5, shell.Index, KINDS[_kind(shell)])
            self.canvas.text(x + 34, at, shell.material, room=166)
            self.canvas.text(x + 206, at, size, room=70, fill=FAINT)
            self.canvas.text(x + 282, at, f"u {number_text(shell.u_min)} … {number_text(shell.u_max)}", room=84)
            self.canvas.text(x + 372, at, f"v {number_text(shell.v_min)} … {number_text(shell.v_max)}", room=80)
        return y + lines * LINE + 8

    def _meshes(self, wanted: Bools, corners: Floats) -> None:
        """Draw the `wanted` triangles that face the eye, in flat colours, from back to front."""
        (ax, ay), (bx, by) = (corners[:, 1] - corners[:, 0]).T, (corners[:, 2] - corners[:, 0]).T
        shown = np.flatnonzero(wanted & (ay * bx - ax * by > 0.01))
        shown = shown[np.argsort(self.unrolled.depth[shown].round(3), kind="stable")]
        if len(shown):
            albedos = np.array([mean_colour(material) for material in self.materials.values()])
            colours = self.unrolled.colors[shown, :, :3].mean(axis=1) * albedos[self.unrolled.material[shown]]
            self.canvas.flat(corners[shown], colours)

    def _shells(self, shells: pandas.DataFrame, corners: Floats) -> None:
        """Draw each shell textured, outlined and numbered. `corners` is (triangles, 3, 2) on the canvas."""
        badges: list[tuple[float, float, int, str]] = []
        for shell in shells.itertuples():
            own, color = self.unrolled.shell == shell.Index, KINDS[_kind(shell)]
            outline = outline_of(corners[own])
            self.canvas.textured(corners[own], self.unrolled.uvs[own], self.materials[shell.material])
            inner = outline.buffer(-0.9, join_style="mitre")  # so that neighbours' lines lie side by side
            self.canvas.shape(outline if inner.is_empty else inner, stroke=color, stroke_width=1.8)
            x, y = corners[own].mean(axis=(0, 1)) if outline.is_empty else outline.point_on_surface().coords[0]
            free = (y + step for step in (0, -15, 15, -30, 30) if _is_free(x, y + step, badges))
            badges.append((x, next(free, y), shell.Index, color))
        for badge in badges:
            self.canvas.badge(*badge)


def _is_free(x: float, y: float, badges: list[tuple[float, float, int, str]]) -> bool:
    return all(abs(x - other_x) > 22 or abs(y - other_y) > 14 for other_x, other_y, *_ in badges)
