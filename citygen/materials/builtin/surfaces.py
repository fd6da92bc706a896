"""Wall surfaces. Each fills a box at true scale, and tiles if the box is the whole canvas."""

from dataclasses import dataclass

import numpy as np

from .bond import Bond
from .canvas import Canvas, Paint, mix, ramp, rgb
from .rect import Rect, fit


@dataclass(frozen=True)
class Masonry:
    """A kind of brick or stone, and how it is laid."""

    colour: str
    accent: str
    """The colour that some units tend to."""
    mortar: str
    length: float
    course: float
    """With `length`, the size of a unit and its joint."""
    joint: float = 0.01
    variety: float = 0.03
    """How much lighter or darker one unit is than the next."""
    texture: float = 0.025
    """How much the tone varies within a unit."""
    stagger: float | None = 0.5


GRANITE = Masonry("#86817c", "#897f78", "#585552", 1.2, 0.5, joint=0.014, variety=0.05, texture=0.045)
GREY_GRANITE = Masonry("#7b7c7c", "#6c6f73", "#4c4c4b", 1.5, 0.5, joint=0.012, variety=0.05, texture=0.04)
CAST_CONCRETE = Masonry("#94928c", "#8c8b88", "#75736f", 3.0, 1.0, variety=0.015, stagger=0)


def stucco(canvas: Canvas, box: Rect, paint: Paint, coarseness: float = 1.0) -> None:
    """Hand-floated render, or concrete if it is coarse."""
    mask, noise = canvas.mask(box), canvas.noise
    sand = (noise.speckle[mask.area] + 1.4 * noise.grain[mask.area]) * coarseness
    wash = noise.field(1.0, 0.2, stretch=(1, 3))[mask.area] + 0.7 * noise.streaks[mask.area]
    tone = 1 + 0.008 * sand + 0.012 * noise.mottle[mask.area] + 0.01 * wash
    canvas.paint(mask, paint, tone, bump=0.0003 * coarseness * noise.speckle[mask.area])


def masonry(canvas: Canvas, box: Rect, kind: Masonry, depth: float = 0.0) -> Bond:
    """Units of uneven colour in recessed mortar, standing `depth` out of the wall."""
    bond = Bond(canvas, box, kind.length, kind.course, kind.stagger)
    area, noise = bond.mask.area, canvas.noise
    pits = noise.speckle[area] + noise.grain[area]
    joints = bond.joints(kind.joint)
    colour = mix(rgb(kind.colour), rgb(kind.accent), ramp(bond.variation(), -0.3, 2.0))
    colour *= 1 + kind.variety * bond.variation()
    colour += (rgb(kind.mortar) - colour) * joints
    tone = 1 + kind.texture * (0.7 * pits + 0.6 * noise.mottle[area]) + 0.008 * noise.streaks[area]
    bump = depth - 0.004 * joints + 0.015 * kind.texture * noise.speckle[area]
    canvas.paint(bond.mask, Paint(colour, 0.9), tone, bump)
    return bond


def channel(bond: Bond, width: float, darkness: float, upright: bool = True) -> None:
    """Cut the joints of a bond into channels: rustication."""
    joints = bond.joints if upright else bond.beds
    bond.canvas.emboss(bond.mask, -0.4 * width * joints(width, blur=0.6 * width))
    bond.canvas.shade(bond.mask, darkness * (0.75 * joints(0.8 * width) + 0.35 * joints(width, 3 * width)))


def clapboard(canvas: Canvas, box: Rect, paint: Paint, exposure: float = 0.15) -> None:
    """Painted horizontal boards, each lapped over the one below."""
    bond = Bond(canvas, box, 3.0, exposure, stagger=None)
    area = bond.mask.area
    fibres = canvas.noise.field(0.06, 0.015, stretch=(25, 1))[area]
    tone = 1 + 0.014 * bond.variation() + 0.012 * fibres + 0.01 * canvas.noise.mottle[area]
    shadow = 0.3 * bond.beds(0.014, offset=-0.007) + 0.14 * bond.beds(0.04, blur=0.04, offset=-0.025)
    tone *= (1 - shadow) * (1 - 0.2 * bond.ends(0.004))
    canvas.paint(bond.mask, paint, tone, bump=0.012 * (1 - bond.lap()) + 0.0002 * fibres)


def battens(canvas: Canvas, box: Rect, paint: Paint, board: float = 0.2) -> None:
    """Upright sawn boards, with a batten over each joint."""
    bond = Bond(canvas, box, board, box.height, stagger=0)
    area = bond.mask.area
    fibres = canvas.noise.field(0.05, 0.012, stretch=(1, 25))[area]
    batten = bond.ends(0.05)
    tone = 1 + 0.035 * bond.variation() * (1 - batten) + 0.03 * fibres + 0.02 * canvas.noise.mottle[area]
    tone *= 1 + 0.06 * batten - 0.5 * bond.ends(0.07, blur=0.045) * (1 - batten)
    canvas.paint(bond.mask, paint, tone, bump=0.012 * bond.ends(0.05, blur=0.012) + 0.0003 * fibres)


def profiled_sheet(canvas: Canvas, box: Rect, paint: Paint, pitch: float = 0.25) -> None:
    """Steel sheets about a metre wide, with upright trapezoid ribs."""
    bond = Bond(canvas, box, 1.0, box.height, stagger=0)
    mask, noise = bond.mask, canvas.noise
    pitch = bond.length / fit(bond.length, pitch)
    across = mask.x - box.left
    trough = canvas.lines(across, pitch, 0.32 * pitch, blur=0.12 * pitch)
    flank = 4 * trough * (1 - trough) * np.float32(canvas.pixel < 0.12 * pitch)
    tone = 1 + 0.012 * bond.variation() + 0.01 * noise.streaks[mask.area] + 0.006 * noise.mottle[mask.area]
    canvas.paint(mask, paint, tone * (1 - 0.13 * trough - 0.1 * flank), bump=-0.08 * pitch * trough)
