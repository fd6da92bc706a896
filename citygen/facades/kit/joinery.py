"""The parts that windows, doors and shop fronts share."""

from citygen.facades.kit.builder import ShapeBuilder
from citygen.facades.kit.finishes import KitFinish
from citygen.materials.builtin.rect import Rect

REBATE = 0.035  # how far glass lies behind the face of its frame


def light(
    shape: ShapeBuilder, finish: KitFinish, box: Rect, z: float, stile: float, view: str, whole: Rect | None = None
) -> Rect:
    """Fills a box with one framed pane, and returns the pane."""
    shape.frame(finish, box, [(0, z, 0.9), (-stile, z, 1), (-stile, z - REBATE, 0.6)])
    shape.glass(view, box.grown(-stile), z - REBATE, whole)
    return box.grown(-stile)


def bars(
    shape: ShapeBuilder, finish: KitFinish, pane: Rect, z: float, grid: tuple[int, int], width: float = 0.025
) -> None:
    """Flat glazing bars, which divide a pane into columns and rows."""
    for column in pane.grid(grid[0])[1:]:
        shape.rect(finish, pane.upright(column.left, width), z)
    for row in pane.grid(1, grid[1])[1:]:
        shape.rect(finish, row.foot(width).moved(0, -width / 2), z - 0.004)


def mullion(
    shape: ShapeBuilder, finish: KitFinish, pane: Rect, x: float, back: float, front: float, width: float = 0.08
) -> None:
    shape.box(finish, pane.upright(x, width), back, front, "flr")


def transom(
    shape: ShapeBuilder, finish: KitFinish, pane: Rect, y: float, back: float, front: float, width: float = 0.08
) -> None:
    shape.box(finish, pane.between(y - width / 2, y + width / 2), back, front, "ftu")


def fielded(shape: ShapeBuilder, finish: KitFinish, box: Rect, z: float, stile: float = 0.1) -> None:
    """Fills a box with a sunk panel."""
    shape.frame(finish, box, [(0, z, 0.95), (-stile, z, 1), (-stile - 0.02, z - 0.025, 0.45)])
    shape.rect(finish, box.grown(-stile - 0.02), z - 0.025, 0.85)


def reveal(shape: ShapeBuilder, finish: KitFinish, box: Rect, depth: float, closed: bool = True) -> None:
    """The sides of an opening, darker as they go in."""
    shape.frame(finish, box, [(0, 0, 0.9), (0, -depth, 0.55)], closed)


def sill(shape: ShapeBuilder, finish: KitFinish, box: Rect, depth: float, ears: float, out: float = 0.11) -> None:
    """Closes the bottom of an opening that is `depth` deep."""
    y = box.bottom
    profile = [(0, y - 0.09, 0.6), (out, y - 0.08, 0.9), (out, y - 0.015, 1), (0, y, 1)]
    shape.sweep(finish, profile, box.left - ears, box.right + ears)
    shape.sweep(finish, [(0, y, 1), (-depth, y, 0.7)], box.left, box.right, caps=False)


def slats(shape: ShapeBuilder, finish: KitFinish, box: Rect, z: float, count: int, depth: float = 0.04) -> None:
    """Fills a box with louvres or the laths of a shutter, which lean back from `z`."""
    for row in box.grid(1, count):
        profile = [(z - depth, row.bottom, 0.3), (z, row.bottom, 1), (z - depth, row.top, 0.6)]
        shape.sweep(finish, profile, box.left, box.right, caps=False)
