"""Glass: a room seen through a reflection of the sky, painted in so that it shows under any light."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..canvas import Canvas, Mask, Paint, mix, ramp, rgb
from ..spec import FloatArray

Interior = Callable[[Canvas, Mask], FloatArray]  # the colours behind a mask, as (3, rows, columns)

ROUGHNESS = 0.08
CLOUD_HEIGHT = 0.1  # how far the reflected skyline wavers
LAMPS = [rgb("#ffc880"), rgb("#ffd9a0"), rgb("#f5b66e"), rgb("#ffe6c0")]
TUBES = rgb("#f0f0dc")


class Glass(NamedTuple):
    """A kind of glazing."""

    sky: FloatArray
    """The colour reflected at the top of a window."""
    street: FloatArray
    """The colour reflected at the bottom."""
    reflectance: float
    metalness: float


CLEAR = Glass(rgb("#b0d2f2"), rgb("#5e6c76"), 0.48, 0.2)
DISPLAY = Glass(rgb("#a9c8e2"), rgb("#5a6266"), 0.34, 0.2)


class WindowView(NamedTuple):
    """What a window shows."""

    interior: Interior
    lamp: FloatArray | None = None
    """The colour of the light at night, if it is on."""
    glass: Glass = CLEAR


def glaze(canvas: Canvas, mask: Mask, view: WindowView) -> None:
    """Fill a mask with glass."""
    glass, inside = view.glass, view.interior(canvas, mask)
    clouds = canvas.noise.clouds[mask.area]
    skyline = canvas.rng.uniform(0.25, 0.45)
    height = mask.v + CLOUD_HEIGHT / max(mask.box.height, 1.0) * clouds + 0.12 * (0.5 - mask.u)
    sky = 0.6 * ramp(height, 0, 1) + 0.4 * ramp(height, skyline - 0.2, skyline + 0.2)
    reflectance = glass.reflectance * canvas.rng.uniform(0.95, 1.05)
    colour = inside * (1 - 0.8 * reflectance) + mix(glass.street, glass.sky, sky) * reflectance
    emissive = 0.0 if view.lamp is None else view.lamp * _lamplight(mask, inside)
    # Panes are never quite flat, which breaks up what an engine reflects in them.
    canvas.paint(mask, Paint(colour, ROUGHNESS, glass.metalness), bump=0.0005 * clouds - 0.02, emissive=emissive)


def _lamplight(mask: Mask, inside: FloatArray) -> FloatArray:
    pool = 1 - 0.45 * ramp(np.hypot(mask.u - 0.5, mask.v - 0.8), 0.1, 0.9)
    return pool * (0.25 + 0.75 * np.sqrt(ramp(inside, 0.05, 0.75)))
