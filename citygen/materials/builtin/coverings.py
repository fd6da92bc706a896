"""The roofs that any building may wear. The slope runs down the image.

A large roof shows the image many times over, so their variety lies in units and grain of under a metre.
Their colours are lighter than life, since the roof detail darkens them.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .bond import Bond, sawtooth
from .box import fit
from .canvas import Canvas, Finish, mix, ramp, rgb
from .roofs import Gravel, Rolls, Roof, StandingSeam, Tiles
from .spec import Floats


@dataclass(frozen=True)
class Shingles:
    """Split boards of random widths, in lapped courses with ragged butts."""

    colour: str
    silvered: str
    width: float = 0.15
    gauge: float = 0.24

    def draw(self, canvas: Canvas) -> None:
        mask, noise, rng = canvas.mask(canvas.box), canvas.noise, canvas.rng
        span = canvas.box.width
        courses, units = fit(span, self.gauge), fit(span, self.width)
        gauge = span / courses
        # (courses, columns) A smooth count of boards along each course, which is whole at every gap.
        gaps = (np.arange(units) + rng.uniform(0, 0.7, (courses, units)) + rng.random((courses, 1))) * span / units
        along = np.array(
            [np.interp(mask.x[0], [*row - span, *row, *row + span], np.arange(3 * units)) for row in gaps], np.float32
        )
        board = np.arange(courses)[:, None], along.astype(np.intp) % units
        shade, age, butt = rng.standard_normal((3, courses, units), np.float32).clip(-2, 2)[:, *board]
        course = (mask.y[:, 0] // gauge).astype(np.intp)
        up = mask.y - 0.02 - 0.008 * butt[course]
        lap, split = sawtooth(canvas, up, gauge), canvas.lines(along * span / units, span / units, 0.012)[course]
        fibres = noise.field(0.04, 0.012, stretch=(1, 14))
        colour = mix(
            rgb(self.colour), rgb(self.silvered), ramp(age[course] + 0.5 * noise.mottle - 1.5 * lap, -2.5, 1.5)
        )
        tone = (1 + 0.055 * shade[course] + 0.04 * fibres) * (1.07 - 0.16 * lap) * (1 - 0.5 * split)
        tone *= 1 - 0.5 * canvas.lines(up + 0.012, gauge, 0.03, blur=0.02)
        canvas.paint(mask, Finish(colour, 0.85), tone, relief=-0.014 * lap - 0.004 * split + 0.0005 * fibres)


@dataclass(frozen=True)
class Thatch:
    """Reed, dressed in courses that barely show."""

    colour: str
    weathered: str

    def draw(self, canvas: Canvas) -> None:
        mask, noise = canvas.mask(canvas.box), canvas.noise
        reeds, bundles = noise.field(0.025, 0.012, stretch=(1, 9)), noise.field(0.14, 0.04, stretch=(1, 4))
        lap = _wavy_lap(canvas, mask.y + 0.03 * bundles + 0.025 * reeds + 0.02 * noise.mottle, 0.5)
        colour = mix(rgb(self.colour), rgb(self.weathered), ramp(0.6 * noise.streaks + 0.5 * noise.mottle, -2, 2))
        tone = (1 + 0.09 * reeds + 0.04 * bundles + 0.03 * noise.grain) * (1.07 - 0.17 * lap**2)
        canvas.paint(mask, Finish(colour, 1.0), tone, relief=0.002 * reeds + 0.004 * bundles - 0.012 * lap)


@dataclass(frozen=True)
class Concrete:
    """A slab, floated in bays between sealed joints."""

    colour: str

    def draw(self, canvas: Canvas) -> None:
        bays, noise = Bond(canvas, canvas.box, 2.0, 2.0, stagger=0), canvas.noise
        joints = bays.joints(0.022)
        damp = bays.joints(0.2, blur=0.25) * ramp(noise.mottle, -1.5, 2)
        tone = 1 + 0.007 * bays.variation() + 0.018 * noise.field(0.45, 0.06) + 0.016 * noise.speckle
        tone = (tone + 0.025 * noise.grain) * (1 - 0.3 * joints - 0.08 * damp)
        canvas.paint(bays.mask, Finish(rgb(self.colour), 0.9), tone, relief=0.0004 * noise.speckle - 0.005 * joints)


@dataclass(frozen=True)
class Turf:
    """Tufts of grass, with dry patches and cushions of sedum."""

    colour: str
    dry: str
    sedum: str

    def draw(self, canvas: Canvas) -> None:
        noise = canvas.noise
        tufts, blades = noise.field(0.16, 0.05), noise.field(0.03, 0.014, stretch=(1, 2))
        colour = mix(rgb(self.colour), rgb(self.dry), ramp(noise.field(0.4, 0.1) + 0.6 * noise.speckle, -1.5, 3.5))
        colour = mix(colour, rgb(self.sedum), 0.6 * ramp(noise.field(0.22, 0.08) + 0.5 * blades, 1.0, 2.2))
        tone = 1 + 0.06 * tufts + 0.08 * blades + 0.03 * noise.grain
        canvas.paint(canvas.mask(canvas.box), Finish(colour, 1.0), tone, relief=0.006 * tufts + 0.002 * blades)


@dataclass(frozen=True)
class Glazing:
    """Panes between bars that run down the slope, over the faint shapes of the purlins that carry them."""

    colour: str
    bars: str

    def draw(self, canvas: Canvas) -> None:
        panes, noise = Bond(canvas, canvas.box, 1.0, 2.0, stagger=0), canvas.noise
        dust = ramp(panes.lap(), 0.25, 0) * ramp(noise.streaks, -2, 2)
        tone = 1 + 0.014 * panes.variation() + 0.08 * (panes.lap() - 0.5) + 0.08 * dust
        tone *= 1 - 0.08 * panes.beds(0.14, blur=0.05, offset=-0.3) - 0.3 * panes.joints(0.1, blur=0.03)
        canvas.paint(panes.mask, Finish(rgb(self.colour), 0.22, 0.3), tone, relief=0.001 * noise.clouds)
        bars = np.maximum(panes.ends(0.06), panes.beds(0.04))
        canvas.paint(panes.mask * bars, Finish(rgb(self.bars), 0.5, 0.2), relief=0.02)


def _wavy_lap(canvas: Canvas, up: Floats, gauge: float) -> Floats:
    """0 at the bottom of each course and 1 at its top."""
    return sawtooth(canvas, up, canvas.box.height / fit(canvas.box.height, gauge))


COVERINGS: dict[str, Roof] = {
    "tiles": Tiles("#b47a62", "#986757"),
    "tiles_dark": Tiles("#75665f", "#615b5a", width=0.3),
    "slate": Tiles("#737983", "#67666f", width=0.3, gauge=0.25, rolled=False),
    "sheet": StandingSeam("#666a6f", "#74787c", tray=0.5),
    "copper": StandingSeam("#5f7d74", "#78938a"),
    "shingles": Shingles("#94785e", "#9a9187"),
    "thatch": Thatch("#ad966c", "#8c806a"),
    "concrete": Concrete("#b5b3ad"),
    "gravel": Gravel("#aeaaa2", "#968f84"),
    "bitumen": Rolls("#68686a"),
    "grass": Turf("#6c7f50", "#999660", "#8a6a50"),
    "glazing": Glazing("#88a5b5", "#c9cdd0"),
}
