"""Glass: a room seen through a reflection of the sky, painted in so that it shows under any light."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .canvas import Canvas, Finish, Mask, mix, ramp, rgb
from .spec import Floats

Interior = Callable[[Canvas, Mask], Floats]  # the colours behind a mask, as (3, rows, columns)

ROUGHNESS = 0.08
LAMPS = [rgb("#ffc880"), rgb("#ffd9a0"), rgb("#f5b66e"), rgb("#ffe6c0")]
TUBES = rgb("#f0f0dc")


class Glass(NamedTuple):
    """A kind of glazing."""

    sky: Floats
    """The colour reflected at the top of a window."""
    street: Floats
    """The colour reflected at the bottom."""
    reflectance: float
    metalness: float


CLEAR = Glass(rgb("#b4cde4"), rgb("#56626a"), 0.4, 0.25)
DISPLAY = Glass(rgb("#b0c6d6"), rgb("#5a6266"), 0.3, 0.2)


class View(NamedTuple):
    """What a window shows."""

    interior: Interior
    lamp: Floats | None = None
    """The colour of the light at night, if it is on."""
    glass: Glass = CLEAR


def glaze(canvas: Canvas, mask: Mask, view: View) -> None:
    """Fill a mask with glass."""
    glass, inside = view.glass, view.interior(canvas, mask)
    clouds = canvas.noise.clouds[mask.area]
    skyline = canvas.rng.uniform(0.3, 0.55)
    height = mask.v + 0.1 * clouds + 0.12 * (0.5 - mask.u)
    sky = 0.6 * ramp(height, 0, 1) + 0.4 * ramp(height, skyline - 0.12, skyline + 0.12)
    reflectance = glass.reflectance * canvas.rng.uniform(0.85, 1.15)
    colour = inside * (1 - 0.8 * reflectance) + mix(glass.street, glass.sky, sky) * reflectance
    glow = 0.0 if view.lamp is None else view.lamp * _lamplight(mask, inside)
    # Panes are never quite flat, which breaks up what an engine reflects in them.
    canvas.paint(mask, Finish(colour, ROUGHNESS, glass.metalness), relief=0.001 * clouds - 0.02, glow=glow)


def _lamplight(mask: Mask, inside: Floats) -> Floats:
    pool = 1 - 0.45 * ramp(np.hypot(mask.u - 0.5, mask.v - 0.8), 0.1, 0.9)
    return pool * (
        0.35 + 0.65 * ramp(inside, 0.0, 0.3) - 0.3 * ramp(inside, 0.35, 0.6) * ramp(inside, 1.0, 0.85)
    )
