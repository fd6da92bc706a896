"""Windows: frames, the patterns of their lights, and what hangs beside them."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..canvas import Canvas, Mask, Paint, rgb
from ..rect import Rect, fit
from ..spec import FloatArray
from ..trim import block, sink, slats
from .glass import WindowView, glaze

WHITE_PAINT = Paint(rgb("#ecebe4"), 0.5)
DARK_METAL = Paint(rgb("#383c3f"), 0.45, 0.2)
ZINC = Paint(rgb("#8a8e90"), 0.5, 0.2)

GLAZING_BAR = 0.024

Pattern = Callable[[Rect], list[Rect]]  # divides a window into its lights


def single(box: Rect) -> list[Rect]:
    return [box]


def pair(box: Rect) -> list[Rect]:
    return box.grid(2)


def sashes(box: Rect) -> list[Rect]:
    return box.grid(1, 2)


def tee(box: Rect) -> list[Rect]:
    """Two casements under one top light."""
    casements, top_light = box.rows(7, 3)
    return [*casements.grid(2), top_light]


def cross(box: Rect) -> list[Rect]:
    return [light for row in box.rows(7, 3) for light in row.grid(2)]


def picture(box: Rect) -> list[Rect]:
    """A wide fixed light, and a narrow one that opens."""
    return box.columns(7, 3)


def ribbon(box: Rect) -> list[Rect]:
    return box.grid(fit(box.width, 0.8))


@dataclass(frozen=True)
class Joinery:
    """A window's frame and glazing pattern, with lengths in metres."""

    paint: Paint
    pattern: Pattern = single
    frame: float = 0.04
    sash: float = 0.036
    """The width of the frame round each light."""
    pane: tuple[float, float] | None = None
    """The rough width and height of a pane, if glazing bars divide the lights."""
    reveal: float = 0.13


def window(canvas: Canvas, opening: Rect, joinery: Joinery, view: WindowView) -> None:
    """A framed window, set back in its opening."""
    fit_window(canvas, opening, joinery, view)
    sink(canvas, opening, joinery.reveal)


def fit_window(canvas: Canvas, opening: Rect, joinery: Joinery, view: WindowView) -> None:
    """A framed window, flush with the wall."""
    mask = canvas.mask(opening)
    inner = opening.grown(-joinery.frame)
    lights = joinery.pattern(inner)
    canvas.paint(mask, joinery.paint, 1 + 0.012 * canvas.noise.mottle[mask.area], bump=0.0)
    gaps = _joint_coverage(canvas, mask, lights) - _joint_coverage(
        canvas, mask, [light.grown(-0.006) for light in lights]
    )
    canvas.shade(mask * gaps, 0.3)

    panes = [pane for light in lights for pane in _panes(light.grown(-joinery.sash), joinery)]
    glazed = _joint_coverage(canvas, mask, panes) * canvas.cover(inner.grown(-joinery.sash), mask.x, mask.y)
    glaze(canvas, mask * glazed, view)
    clear = _joint_coverage(canvas, mask, [pane.moved(0.004, -0.014) for pane in panes], blur=0.025)
    canvas.shade(mask * (glazed * (1 - clear)), 0.55)


def shutters(canvas: Canvas, opening: Rect, paint: Paint) -> None:
    """Louvred shutters, folded back against the wall."""
    width = 0.38 * opening.width
    for leaf in opening.widened(width + 0.03).sides(width):
        block(canvas, leaf, paint, 0.045)
        for louvres in leaf.grown(-0.025).rows(2, 3):
            slats(canvas, louvres.grown(-0.03), 0.06, 0.45)


def _panes(light: Rect, joinery: Joinery) -> list[Rect]:
    if joinery.pane is None:
        return [light]
    cells = light.grown(GLAZING_BAR / 2).grid(fit(light.width, joinery.pane[0]), fit(light.height, joinery.pane[1]))
    return [cell.grown(-GLAZING_BAR / 2) for cell in cells]


def _joint_coverage(canvas: Canvas, mask: Mask, boxes: list[Rect], blur: float = 0.0) -> FloatArray:
    """The joint cover of boxes that do not overlap, over the area of a mask."""
    total = np.zeros((mask.y.size, mask.x.size), np.float32)
    for box in boxes:
        total += canvas.cover(box, mask.x, mask.y, blur)
    return np.minimum(total, 1)
