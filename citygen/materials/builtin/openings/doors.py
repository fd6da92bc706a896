"""Doors and shop fronts."""

from dataclasses import replace

from ..canvas import Canvas, Paint, rgb
from ..layout import DOOR_HEIGHT
from ..rect import Rect, fit
from ..trim import block, moulding, sink, slats
from .glass import WindowView
from .interiors import HALL, SHOP, UNLIT
from .windows import Joinery, fit_window, ribbon

BRASS = Paint(rgb("#b79a58"), 0.35, 0.5)
STEEL = Paint(rgb("#b9bcbe"), 0.35, 0.4)
STEP = Paint(rgb("#99958d"))
RUBBER = Paint(rgb("#242424"))

RISER = 0.165
LOWEST_FANLIGHT = 0.35
WIDEST_LEAF = 1.15


def panelled_door(canvas: Canvas, opening: Rect, paint: Paint, reveal: float = 0.2) -> None:
    """A timber door on a stone threshold, of one leaf or two, under a fanlight if there is room."""
    canvas.paint(canvas.mask(opening), paint, 0.85, bump=0.0)
    threshold = opening.foot(0.1)
    doorway = _under_fanlight(canvas, opening.down_to(threshold.top), Joinery(paint, frame=0.05, pane=(0.45, 2)), HALL)
    leaves = doorway.widened(-0.06).grid(1 if doorway.width < WIDEST_LEAF else 2)
    for leaf in leaves:
        block(canvas, leaf.grown(-0.006), paint, 0.01)
        low, middle, high = (row.grown(-0.04) for row in leaf.grown(-0.07).rows(3, 1.5, 5.5))
        for panel in (low, middle):
            sink(canvas, panel, 0.018)
            block(canvas, panel.grown(-0.04), paint._replace(colour=paint.colour * 1.1), 0.01)
        fit_window(canvas, high, Joinery(paint, frame=0.0, sash=0.015), HALL)
        sink(canvas, high, 0.025)
    _handle(canvas, leaves[0], BRASS, 0.2)
    block(canvas, threshold, STEP, 0.01)
    sink(canvas, opening, reveal)


def glazed_door(canvas: Canvas, opening: Rect, paint: Paint, view: WindowView, reveal: float) -> None:
    """A pair of glass doors in metal frames."""
    canvas.paint(canvas.mask(opening), paint, bump=0.0)
    doorway = _under_fanlight(canvas, opening, Joinery(paint, frame=0.03), view)
    left, right = doorway.widened(-0.03).grid(2)
    for leaf in (left, right):
        fit_window(canvas, leaf.down_to(leaf.bottom + 0.16), Joinery(paint, frame=0.004, sash=0.06), view)
        block(canvas, leaf.foot(0.18).grown(-0.015), STEEL, 0.004)
    for offset in (-0.04, 0.15):
        _handle(canvas, left.moved(offset, 0), STEEL, 0.6)
    sink(canvas, opening, reveal)


def steel_door(canvas: Canvas, opening: Rect, paint: Paint) -> None:
    """A flush door with a small light and a kick plate."""
    block(canvas, opening.grown(0.05).down_to(opening.bottom), paint, 0.02)
    light = opening.upright(opening.centre, 0.35 * opening.width).rows(6, 3, 1)[1]
    fit_window(canvas, light, Joinery(RUBBER, frame=0.0, sash=0.02), HALL)
    block(canvas, opening.foot(0.28).grown(-0.03), STEEL, 0.004)
    _handle(canvas, opening.widened(-0.04), STEEL, 0.16)
    sink(canvas, opening, 0.04)


def sectional_door(canvas: Canvas, opening: Rect, paint: Paint, glazed: bool) -> None:
    """An overhead door for vehicles, of ribbed sections, with or without a row of lights."""
    mask = canvas.mask(opening)
    tone = 1 + 0.015 * canvas.noise.streaks[mask.area] + 0.015 * canvas.noise.mottle[mask.area]
    canvas.paint(mask, paint, tone * (0.84 + 0.16 * mask.v**0.4), bump=0.0)
    sections = opening.grid(1, max(4, fit(opening.height, 0.55)))
    slats(canvas, opening, opening.height / len(sections) / 4, 0.13)
    slats(canvas, opening, opening.height / len(sections), 0.35)
    for light in sections[-2].widened(-0.1).grid(4) if glazed else []:
        fit_window(canvas, light.grown(-0.09).widened(0.03), Joinery(RUBBER, frame=0.0, sash=0.02), HALL)
    block(canvas, sections[1].upright(opening.centre, 0.18).foot(0.035).moved(0, 0.15), RUBBER, 0.025)
    canvas.paint(canvas.mask(opening.foot(0.035)), RUBBER)
    sink(canvas, opening, 0.14)


def shop_front(canvas: Canvas, outline: Rect, paint: Paint) -> None:
    """A painted timber front: a panelled riser, a display window between pilasters, and a fascia."""
    fascia = outline.head(min(0.42, 0.14 * outline.height))
    front = outline.between(outline.bottom, fascia.bottom)
    riser = front.widened(-0.14).foot(0.17 * front.height)
    block(canvas, outline, paint, 0.03)
    for panel in riser.grown(-0.05).grid(3):
        sink(canvas, panel.grown(-0.05), 0.02)
    display = riser.between(riser.top, front.top)
    if display.height > 1.9:
        fit_window(canvas, display.head(0.5), Joinery(paint, ribbon, frame=0.01, sash=0.025), UNLIT)
    glass = riser.between(riser.top, front.top - 0.5 * (display.height > 1.9))
    fit_window(canvas, glass, Joinery(paint, frame=0.02, sash=0.025), SHOP)
    sink(canvas, display, 0.1)
    block(canvas, riser.head(0.045), paint, 0.03)
    for pilaster in front.sides(0.14):
        sink(canvas, pilaster.grown(-0.04).down_to(riser.top), 0.008)
    block(canvas, fascia, paint, 0.06)
    sink(canvas, fascia.grown(-0.08).moved(0, -0.025), 0.012)
    moulding(canvas, fascia.head(0.07), paint, 0.06, flare=0.03)


def steps(canvas: Canvas, flight: Rect) -> None:
    """A flight seen from the front, widening towards the ground."""
    count = fit(flight.height, RISER)
    for index, step in reversed(list(enumerate(flight.grid(1, count)))):
        step, base = step.widened(0.025 * (count - index)), 0.03 * (count - index)
        block(canvas, step, STEP._replace(colour=STEP.colour * 0.85), 0.015, base)
        block(canvas, step.head(0.045).widened(0.015), STEP._replace(colour=STEP.colour * 1.12), 0.035, base)


def _under_fanlight(canvas: Canvas, opening: Rect, joinery: Joinery, view: WindowView) -> Rect:
    """Glaze the top of a tall opening, and return what is left for the door."""
    transom = min(opening.bottom + DOOR_HEIGHT + 0.1, opening.spring)
    if opening.top - transom < LOWEST_FANLIGHT:
        return opening.between(opening.bottom, opening.spring - 0.05)
    fit_window(canvas, opening.down_to(transom), replace(joinery, sash=0.025), view)
    doorway = opening.between(opening.bottom, transom)
    block(canvas, doorway.head(0.08), joinery.paint, 0.03)
    return opening.between(opening.bottom, transom - 0.08)


def _handle(canvas: Canvas, leaf: Rect, paint: Paint, length: float) -> None:
    grip = leaf.upright(leaf.right - 0.055, 0.03).foot(length)
    block(canvas, grip.moved(0, 0.47 * leaf.height - length / 2), paint, 0.02)
