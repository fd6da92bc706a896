"""What is behind the glass. Each function gives the colours for a mask, as (3, rows, columns)."""

import math

import numpy as np

from ..canvas import Canvas, Mask, mix, ramp, rgb
from ..layout import Bay
from ..rect import Rect
from ..spec import FOUNDATION, FloatArray
from .glass import DISPLAY, LAMPS, TUBES, Glass, WindowView

GLOOM = rgb("#2a2622")
LINEN = rgb("#dcd6c8")
CLOTHS = [rgb(code) for code in ("#ddd5c2", "#cbbb9c", "#d8d8d2", "#b9a48a", "#b5bab4")]
GOODS = [rgb(code) for code in ("#b8a888", "#9a5a44", "#d2ccc0", "#55707c", "#b08e4e", "#66745a", "#4a4440")]
PANELLING = rgb("#8c7050")
LEAVES = rgb("#3c4e2e")
POT = rgb("#7c6452")


def room(canvas: Canvas, mask: Mask) -> FloatArray:
    """A dim room: a paler ceiling, and the shapes of doors and furniture."""
    rng, box = canvas.rng, mask.box
    tone = (0.8 + 0.5 * ramp(mask.v, 0.72, 0.8)) * np.ones_like(mask.x) * rng.uniform(0.75, 1.2)
    for contrast in (-0.45, 0.5, -0.35):
        shape = box.upright(box.left + rng.random() * box.width, rng.uniform(0.25, 0.6))
        shape = shape.between(box.bottom - 1, box.bottom + rng.uniform(0.2, 0.7) * box.height)
        tone = tone * (1 + contrast * canvas.cover(shape, mask.x, mask.y, blur=0.05))
    return GLOOM * tone


def curtains(canvas: Canvas, mask: Mask) -> FloatArray:
    """Curtains drawn back to each side."""
    left, right = canvas.rng.uniform(0.17, 0.3, 2).tolist()
    gather = 0.75 + 0.25 * mask.v**2
    drawn = np.maximum(ramp(left * gather - mask.u, -0.01, 0.01), ramp(mask.u - 1 + right * gather, -0.01, 0.01))
    cloth = CLOTHS[canvas.rng.integers(len(CLOTHS))]
    return mix(room(canvas, mask), cloth * _folds(canvas, mask), 0.9 * drawn)


def blind(canvas: Canvas, mask: Mask) -> FloatArray:
    """A slatted blind, part of the way down."""
    box = mask.box
    lowered = canvas.cover(box.head(canvas.rng.uniform(0.3, 0.62) * box.height), mask.x, mask.y)
    return mix(room(canvas, mask), LINEN * (0.88 - 0.3 * canvas.lines(mask.y, 0.055, 0.016)), 0.9 * lowered)


def net(canvas: Canvas, mask: Mask) -> FloatArray:
    """Thin curtains, nearly closed."""
    parting = ramp(np.abs(mask.u - canvas.rng.uniform(0.35, 0.65)), 0.06, 0.08)
    return mix(room(canvas, mask), LINEN, 0.6 * parting * _folds(canvas, mask))


def plant(canvas: Canvas, mask: Mask) -> FloatArray:
    """A pot plant on the window board."""
    x = mask.box.left + mask.box.width * canvas.rng.uniform(0.22, 0.34)
    pot = canvas.cover(mask.box.upright(x, 0.12).foot(0.19), mask.x, mask.y)
    speckle = canvas.noise.speckle[mask.area]
    reach = np.hypot(mask.x - x, 0.85 * (mask.y - mask.box.bottom - 0.3)) + 0.04 * speckle
    return mix(mix(room(canvas, mask), POT, pot), LEAVES * (1 + 0.2 * speckle), ramp(reach, 0.15, 0.12))


def office(canvas: Canvas, mask: Mask) -> FloatArray:
    """Rows of ceiling lights, and now and then a roller blind."""
    box, colours = mask.box, room(canvas, mask)
    for drop, pitch in ((0.09, 1.5), (0.2, 1.0)):
        row = canvas.cover(box.head(0.022 * pitch).moved(0, -drop * box.height), mask.x, mask.y, blur=0.025)
        colours = mix(colours, TUBES, 0.4 * row * canvas.lines(mask.x - pitch / 2, pitch, 0.55 * pitch))
    lowered = box.head(box.height * canvas.rng.uniform(-0.3, 0.4))
    return mix(colours, LINEN, 0.3 * canvas.cover(lowered, mask.x, mask.y))


def lobby(canvas: Canvas, mask: Mask) -> FloatArray:
    """A pale floor and a panelled wall, under downlights."""
    box = mask.box
    colours = mix(room(canvas, mask), PANELLING * (1 - 0.3 * canvas.lines(mask.x, 0.6, 0.02)), 0.22)
    colours = mix(colours, LINEN, 0.25 * ramp(mask.y, FOUNDATION + 0.75, FOUNDATION + 0.7))
    ceiling = canvas.cover(box.between(FOUNDATION + 2.7, FOUNDATION + 2.74), mask.x, mask.y, blur=0.03)
    return mix(colours, LAMPS[3], ceiling * canvas.lines(mask.x - 0.25, 0.5, 0.1, blur=0.03))


def shop(canvas: Canvas, mask: Mask) -> FloatArray:
    """Shelves of goods under pendant lamps."""
    box = mask.box
    colours: FloatArray = room(canvas, mask) * rgb("#fff0dc") * 1.5
    for level, light in ((1.28, 0.35), (0.92, 0.42), (0.56, 0.5), (0.08, 0.8)):
        shelf = box.widened(-0.1).foot(0.03).moved(0, level)
        colours = mix(colours, LINEN, 0.6 * light * canvas.cover(shelf, mask.x, mask.y))
        colours = _goods(canvas, mask, colours, shelf, light)
    for place in box.grid(2):
        lamp = ramp(np.hypot(mask.x - place.centre, mask.y - box.bottom - 0.84 * box.height), 0.3, 0.0)
        colours = mix(colours, LAMPS[1], 0.25 * lamp**2 + 0.6 * ramp(lamp, 0.8, 0.86))
    return colours


HOMES = [curtains, blind, room, net, plant]


def home_view(bay: Bay) -> WindowView:
    """A room of a home, which differs from bay to bay."""
    return WindowView(HOMES[bay.room % len(HOMES)], LAMPS[bay.room % len(LAMPS)] if bay.lit else None)


def work_view(bay: Bay, glass: Glass) -> WindowView:
    """An office behind the given glass."""
    return WindowView(office, TUBES if bay.lit else None, glass)


HALL = WindowView(room, LAMPS[1] * 0.75)
UNLIT = WindowView(room)
SHOP = WindowView(shop, LAMPS[3], DISPLAY)


def _folds(canvas: Canvas, mask: Mask) -> FloatArray:
    phase = mask.x * (math.tau / 0.085) + 1.6 * np.sin(mask.x * 23 + 0.9 * mask.y)
    return 0.8 + 0.16 * min(1.0, 0.02 / canvas.pixel) * np.sin(phase)


def _goods(canvas: Canvas, mask: Mask, colours: FloatArray, shelf: Rect, light: float) -> FloatArray:
    """Stand things of different sizes and colours along a shelf."""
    rng, count = canvas.rng, 24
    edges = shelf.left + shelf.width * (np.arange(count - 1) + rng.uniform(0, 0.9, count - 1)) / (count - 1)
    item = np.searchsorted(edges, mask.x[0])
    heights = (rng.uniform(0.12, 0.3, count) * (rng.random(count) < 0.8)).astype(np.float32)
    heights[[0, -1]] = 0
    coverage = ramp(shelf.top + heights[item] - mask.y, 0, 0.02) * ramp(mask.y - shelf.top, 0, 0.02)
    goods = np.concatenate(GOODS, axis=2)[..., rng.integers(len(GOODS), size=count)[item]]
    return mix(colours, goods * (0.7 + ramp(mask.y - shelf.top, 0, 1)), light * coverage)
