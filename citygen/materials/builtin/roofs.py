"""Roof coverings. Each fills the canvas, with the slope running down the image."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from .bond import Bond
from .box import Box, fit
from .canvas import Canvas, Finish, mix, ramp, rgb
from .spec import Floats
from .surfaces import Masonry, masonry
from .trim import block

LICHEN = Finish(rgb("#8f9070"), 0.95)
COWL = Finish(rgb("#9a9c9c"), 0.6)
ROOFLIGHT = Finish(rgb("#c9cecb"), 0.45)


class Roof(Protocol):
    def draw(self, canvas: Canvas) -> None: ...


@dataclass(frozen=True)
class StandingSeam:
    """Trays of sheet metal, joined by upstands."""

    colour: str
    patina: str
    tray: float = 0.6

    def draw(self, canvas: Canvas) -> None:
        sheets, noise = Bond(canvas, canvas.box, 2.0, self.tray, stagger=None), canvas.noise
        across = sheets.mask.x
        # The bond is laid in rows, and turned so that the trays run down the slope.
        variation, welts = sheets.variation().T, sheets.ends(0.018).T
        seam = canvas.lines(across, sheets.course, 0.04, blur=0.015)
        gutter = canvas.lines(across - 0.04, sheets.course, 0.11, blur=0.07) * (1 - seam)
        worn = ramp(0.5 * noise.streaks + 0.6 * noise.mottle + 0.25 * variation, -1.2, 2.4)
        tone = 1 + 0.016 * variation + 0.008 * noise.speckle + _weathering(canvas)
        tone *= 1 + 0.16 * seam - 0.3 * gutter - 0.14 * welts
        finish = Finish(mix(rgb(self.colour), rgb(self.patina), worn), 0.6, 0.1)
        canvas.paint(sheets.mask, finish, tone, relief=0.018 * seam + 0.002 * welts + 0.001 * noise.mottle)


@dataclass(frozen=True)
class Rolls:
    """Lapped strips of mineral felt or plastic membrane."""

    colour: str
    strip: float = 1.0
    grit: float = 0.04
    seam: float = 0.3
    """How much darker the joints are."""

    def draw(self, canvas: Canvas) -> None:
        strips, noise = Bond(canvas, canvas.box, 6.0, self.strip, stagger=None), canvas.noise
        grit = noise.grain + 0.5 * noise.speckle
        bleed = np.maximum(strips.beds(0.045), 0.45 * strips.ends(0.035)) * ramp(noise.mottle, -3.5, 1.0)
        lap = strips.beds(0.12, blur=0.02, offset=0.08)
        dust = noise.field(0.5, 0.08, stretch=(3, 1))
        silt = strips.beds(0.2, blur=0.25, offset=-0.1) * ramp(dust, -1.0, 2.0)  # gathers behind each lap
        tone = (
            1
            + self.grit * grit
            + 0.018 * noise.mottle
            + 0.012 * strips.variation()
            + 0.015 * dust
            + _weathering(canvas)
        )
        tone *= 1 - self.seam * bleed + 0.06 * lap - 0.12 * silt
        canvas.paint(strips.mask, Finish(rgb(self.colour), 0.9), tone, 0.004 * lap + 0.0002 * noise.speckle)
        _vent(canvas, 2.5 * strips.course)


@dataclass(frozen=True)
class Gravel:
    """Washed ballast."""

    colour: str
    accent: str

    def draw(self, canvas: Canvas) -> None:
        noise = canvas.noise
        stones = noise.field(0.04, 0.025)
        colour = mix(rgb(self.colour), rgb(self.accent), ramp(noise.speckle + 0.4 * noise.mottle, -1.0, 1.8))
        drifts = noise.field(0.35, 0.12)
        tone = 1 + 0.1 * np.minimum(stones, 1.2) + 0.03 * noise.grain + 0.03 * drifts + _weathering(canvas)
        canvas.paint(canvas.mask(canvas.box), Finish(colour, 0.95), tone, relief=0.003 * stones)


@dataclass(frozen=True)
class Pavers:
    """Concrete flags, laid loose."""

    colour: str
    side: float = 0.75

    def draw(self, canvas: Canvas) -> None:
        flags = Masonry(self.colour, self.colour, "#6e6d68", self.side, self.side, 0.025, variety=0.015, stagger=0)
        bond = masonry(canvas, canvas.box, flags)
        canvas.shade(bond.mask, 0.13 * bond.joints(0.1, blur=0.15) * ramp(canvas.noise.mottle, -1.5, 1.5))


@dataclass(frozen=True)
class Tiles:
    """Lapped courses: rolled pantiles in straight ranks, or flat slates that break joint."""

    colour: str
    accent: str
    width: float = 0.24
    gauge: float = 0.33
    rolled: bool = True

    def draw(self, canvas: Canvas) -> None:
        tiles = Bond(canvas, canvas.box, self.width, self.gauge, stagger=0 if self.rolled else 0.5)
        noise = canvas.noise
        roll = _wave(canvas, tiles.mask.x, tiles.length) * self.rolled
        tail = tiles.up - 0.018 * roll  # the lower edge of a rolled tile shows as a scallop
        shadow = canvas.lines(tail + 0.015, tiles.course, 0.035, blur=0.025)
        colour = mix(rgb(self.colour), rgb(self.accent), ramp(tiles.variation(), -1.0, 2.2))
        tone = 1 + 0.035 * tiles.variation() + 0.02 * noise.speckle + _weathering(canvas) + 0.1 * roll
        tone *= (1 - 0.42 * shadow) * (1 - 0.3 * tiles.ends(0.014)) * (1.06 - 0.12 * tiles.lap())
        canvas.paint(tiles.mask, Finish(colour, 0.8), tone, relief=0.016 * roll - 0.015 * tiles.lap())
        _lichen(canvas, 0.3)


@dataclass(frozen=True)
class Corrugated:
    """Lapped sheets with waves that run down the slope."""

    colour: str
    stain: str
    pitch: float
    lichen: float = 0.0
    rooflights: bool = False

    def draw(self, canvas: Canvas) -> None:
        sheets, noise = Bond(canvas, canvas.box, 1.0, 3.0, stagger=0), canvas.noise
        pitch = sheets.length / fit(sheets.length, self.pitch)
        wave = np.clip(1.4 * _wave(canvas, sheets.mask.x, pitch), -1, 1)
        dirt = ramp(noise.streaks + 0.4 * noise.mottle - 0.5 * wave + sheets.beds(0.3, blur=0.5), -1.0, 3.5)
        purlins = canvas.lines(sheets.up - 0.1, 1.0, 0.025)
        screws = purlins * canvas.lines(sheets.mask.x - pitch / 2, pitch, 0.025)
        tone = (1 + 0.016 * sheets.variation() + 0.008 * noise.speckle) * (1 + 0.08 * wave)
        tone *= 1 - 0.22 * sheets.beds(0.025) - 0.15 * sheets.ends(0.02) - 0.35 * screws
        finish = Finish(mix(rgb(self.colour), rgb(self.stain), dirt), 0.7)
        canvas.paint(sheets.mask, finish, tone, relief=0.06 * pitch * wave)
        _lichen(canvas, self.lichen)
        if self.rooflights:
            sheet = canvas.mask(canvas.box.upright(2.5 * sheets.length, sheets.length))
            canvas.paint(sheet, ROOFLIGHT, tone[sheet.area])


def _wave(canvas: Canvas, position: Floats, pitch: float) -> Floats:
    """From -1 at each multiple of `pitch` to 1 between them, fading out where too fine to draw."""
    return -np.cos(position * (math.tau / pitch)) * min(max(pitch / canvas.pixel / 2 - 1, 0.0), 1.0)


def _weathering(canvas: Canvas) -> Floats:
    """A change of tone broad enough to show from the air, and too faint to show that it repeats."""
    return 0.02 * canvas.noise.field(1.2, 0.4, stretch=(1, 1.5))


def _vent(canvas: Canvas, y: float) -> None:
    """One of the small cowls that let a flat roof breathe."""
    foot = Box(canvas.box.centre, y, canvas.box.centre, y)
    canvas.shade(canvas.mask(foot.grown(0.2), blur=0.15), 0.2)
    block(canvas, foot.grown(0.1), COWL, 0.05)


def _lichen(canvas: Canvas, amount: float) -> None:
    if amount:
        spots = ramp(canvas.noise.speckle + 0.8 * canvas.noise.mottle, 1.0, 2.4)
        canvas.paint(canvas.mask(canvas.box) * (amount * spots), LICHEN)
