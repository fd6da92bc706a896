"""Weathering: streaks of rain, and dirt at the foot of a wall."""

import numpy as np

from .canvas import Canvas, ramp, rgb
from .rect import Rect
from .spec import FOUNDATION

# How much of red, green and blue each kind of dirt takes away.
SOOT = rgb("#f0f6ff")
MUD = rgb("#d2dcff")

SPLASH_HEIGHT = 0.55


def run_off(canvas: Canvas, ledge: Rect, length: float, strength: float) -> None:
    """Streaks that start under a ledge and fade on their way down."""
    mask = canvas.mask(ledge.below(length))
    streaks = np.clip(0.45 + 0.4 * canvas.noise.streaks[mask.area], 0, 1.4)
    canvas.shade(mask * (streaks * mask.v**2), SOOT * strength)


def drips(canvas: Canvas, sill: Rect, strength: float = 0.13) -> None:
    """Streaks under a sill, longest where water runs off its ends."""
    room = sill.bottom - 0.02
    run_off(canvas, sill, min(0.5, room), strength)
    for end in sill.sides(0.08):
        mask = canvas.mask(end.below(min(canvas.rng.uniform(0.4, 0.75), room - 0.04)), blur=0.07)
        canvas.shade(mask * mask.v, SOOT * (strength * canvas.rng.uniform(0.5, 1.1)))


def splash(canvas: Canvas) -> None:
    """Dirt thrown up at the ground line, and the damp below it."""
    mask = canvas.mask(canvas.box.foot(FOUNDATION + 2 * SPLASH_HEIGHT))
    ragged = 0.05 * canvas.noise.mottle[mask.area] + 0.03 * canvas.noise.streaks[mask.area]
    dirt = ramp(mask.y + ragged, FOUNDATION + SPLASH_HEIGHT, FOUNDATION - 0.1)
    canvas.shade(mask * (dirt * dirt), MUD * 0.22)
