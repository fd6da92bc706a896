"""Whatever stands out of a wall or is sunk into it, with its shadow painted in."""

import math

import numpy as np

from .canvas import Canvas, Paint, mix, ramp, rgb
from .rect import Rect, fit
from .surfaces import Masonry
from .weathering import drips

SHADOW = rgb("#fffbf2")  # takes away less blue, as shadows are lit by the sky
IRON = Paint(rgb("#26282a"), 0.55)


def cast_shadow(canvas: Canvas, box: Rect, depth: float) -> None:
    """The shadow on the wall of something that stands `depth` out of it."""
    strength = min(0.22 + 2.4 * depth, 0.46)
    canvas.shade(canvas.mask(box.moved(0, -0.75 * depth), blur=1.4 * depth), SHADOW * strength)
    canvas.shade(canvas.mask(box.grown(0.007), blur=0.02), SHADOW * 0.22)


def block(canvas: Canvas, box: Rect, paint: Paint, depth: float, base: float = 0.0) -> None:
    """A slab that stands `depth` proud of a surface, which is itself `base` out of the wall."""
    cast_shadow(canvas, box, depth)
    mask = canvas.mask(box)
    tone = 1 + 0.014 * canvas.noise.mottle[mask.area] + 0.008 * canvas.noise.speckle[mask.area]
    canvas.paint(mask, paint, tone, bump=base + depth)


def sink(canvas: Canvas, box: Rect, depth: float) -> None:
    """Push what is painted in a box back into the wall, and shade it as its reveals would."""
    mask = canvas.mask(box)
    open_box = box.down_to(box.bottom - 4 * depth)
    sunlit = canvas.cover(open_box.moved(0.4 * depth, -1.25 * depth), mask.x, mask.y, blur=0.9 * depth)
    open_air = canvas.cover(open_box.grown(-0.15 * depth), mask.x, mask.y, blur=0.7 * depth)
    strength = min(0.22 + 1.8 * depth, 0.45)
    canvas.shade(mask * (1 - (1 - strength * (1 - sunlit)) * (0.65 + 0.35 * open_air)), SHADOW)
    canvas.emboss(mask, -depth)


def moulding(canvas: Canvas, box: Rect, paint: Paint, depth: float, flare: float = 0.0) -> None:
    """A cornice of three members that step outwards as they rise, and sideways by `flare`."""
    cast_shadow(canvas, box, depth)
    for step, member in enumerate(box.rows(3, 3, 4)):
        block(canvas, member.widened(flare * step / 2), paint, min(depth, box.height) / 7, step * depth / 3)


def dentils(canvas: Canvas, box: Rect, pitch: float) -> None:
    """Cut a course into teeth."""
    mask = canvas.mask(box)
    pitch = box.width / fit(box.width, pitch)
    gaps = mask * canvas.lines(mask.x - box.left, pitch, 0.45 * pitch)
    canvas.shade(gaps, SHADOW * (0.28 + 0.2 * mask.v))
    canvas.emboss(gaps, -0.03)


def sill(canvas: Canvas, opening: Rect, paint: Paint, thickness: float = 0.07, horns: float = 0.08) -> None:
    """A ledge under an opening and `horns` past each side, with the stains below it."""
    ledge = opening.below(thickness).widened(horns)
    drips(canvas, ledge)
    block(canvas, ledge, paint, 0.04 + 0.4 * thickness)


def architrave(canvas: Canvas, opening: Rect, paint: Paint, width: float) -> Rect:
    """A moulded band up the sides and over the head of an opening. Returns its outline."""
    outline = opening.grown(width).down_to(opening.bottom)
    block(canvas, outline, paint, 0.03)
    sink(canvas, opening.grown(0.62 * width).down_to(opening.bottom), 0.01)
    return outline


def voussoirs(canvas: Canvas, opening: Rect, kind: Masonry, depth: float, unit: float) -> None:
    """An arch `depth` high of wedges about `unit` wide. Over a square head it is a flat arch."""
    radius = opening.radius or 1.4 * opening.width
    focus = opening.top - radius
    outline = opening.grown(depth).down_to(opening.spring - 0.01)
    mask = canvas.mask(outline)
    half_angle = math.atan2(opening.width / 2, opening.spring - focus)
    count = fit(2 * half_angle * radius, unit) | 1  # odd, so that one wedge is the key
    along = (np.arctan2(mask.x - opening.centre, mask.y - focus) + half_angle) * radius
    span = 2 * half_angle * radius
    wedge = np.clip(along * count // span, 0, count - 1).astype(np.intp)
    shade, hue = canvas.rng.standard_normal((2, count), np.float32)[:, wedge]
    rim = 1 - canvas.cover(outline.grown(-kind.joint).down_to(outline.bottom), mask.x, mask.y)
    joints = np.maximum(canvas.lines(along, span / count, kind.joint), rim)
    colour = mix(rgb(kind.colour), rgb(kind.accent), ramp(hue, -0.3, 2.0)) * (1 + kind.variety * shade)
    within = ramp(np.minimum(along, span - along) + kind.joint / 2, -canvas.pixel / 2, canvas.pixel / 2)
    tone = 1 + kind.texture * (0.7 * canvas.noise.speckle[mask.area] + 0.6 * canvas.noise.mottle[mask.area])
    canvas.paint(mask * within, Paint(mix(colour, rgb(kind.mortar), joints)), tone, 0.006 - 0.4 * kind.joint * joints)


def railing(canvas: Canvas, box: Rect) -> None:
    """Upright bars between rails."""
    mask = canvas.mask(box)
    bars = canvas.lines(mask.x - box.left, box.width / fit(box.width, 0.105), 0.018)
    canvas.paint(mask * bars, IRON)
    for rail in (box.head(0.035), box.head(0.018).moved(0, -0.13), box.foot(0.025), *box.sides(0.025)):
        canvas.paint(canvas.mask(rail), IRON, bump=0.04)


def slats(canvas: Canvas, box: Rect, pitch: float, darkness: float) -> None:
    """Score what is painted in a box into horizontal slats."""
    mask = canvas.mask(box)
    pitch = max(box.height, pitch) / fit(box.height, pitch)
    gaps = mask * canvas.lines(mask.y - box.bottom, pitch, min(0.35 * pitch, 0.02), blur=0.012)
    canvas.shade(gaps, darkness)
    canvas.emboss(gaps, -0.006)


def vent(canvas: Canvas, box: Rect, paint: Paint) -> None:
    """A louvred grille."""
    block(canvas, box, paint, 0.012)
    slats(canvas, box.grown(-0.025), 0.05, 0.75)
