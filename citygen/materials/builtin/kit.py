"""The textures of the facade kit: its glass, and two surfaces that take their colour from a mesh."""

from functools import partial

import numpy as np

from .canvas import Canvas, Mask, Paint, mix, ramp, rgb
from .noise import seeded
from .openings import interiors
from .openings.glass import LAMPS, TUBES, Glass, WindowView, glaze
from .openings.interiors import GOODS, LEAVES, LINEN, PANELLING, POT, room
from .panes import BLEED, PANES, SURFACE_WIDTH, WIDTH, WORKS_GRID
from .spec import FloatArray, Maps
from .surfaces import Masonry, masonry

HOME = Glass(rgb("#a9c8e6"), rgb("#46525c"), 0.46, 0.15)
SHOP = Glass(rgb("#a9c8e2"), rgb("#4a5256"), 0.25, 0.1)
TINTED = Glass(rgb("#96c0de"), rgb("#48687a"), 0.64, 0.3)
WIRED = Glass(rgb("#a8c2cc"), rgb("#4c5a5c"), 0.56, 0.15)
BLOOMS = [rgb(code) for code in ("#d8607a", "#e8c84a", "#e8e0d8", "#b04a8a", "#e0803c")]
# A cafe table's leg, its two chair backs and their seats. Each is a shift sideways, a width, a bottom and a top.
FURNITURE = ((0, 0.05, 0, 0.5), (-0.5, 0.05, 0, 0.75), (0.5, 0.05, 0, 0.75), (0, 1, 0.2, 0.25))
BRICKS = Masonry("#96503c", "#6a3a30", "#a09684", 0.225, 0.075, variety=0.07, texture=0.04)


def draw(name: str, size: int) -> Maps:
    canvas = Canvas(WIDTH if name == "kit_glass" else SURFACE_WIDTH, size, seeded(name))
    {"kit_glass": _glass, "kit_stone": _stone, "kit_brick": _brick}[name](canvas)
    return canvas.maps()


def _glass(canvas: Canvas) -> None:
    canvas.emissive = np.zeros_like(canvas.colour)
    canvas.paint(canvas.mask(canvas.box), Paint(HOME.street, 0.08))
    for name, view in VIEWS.items():
        glaze(canvas, canvas.mask(PANES[name]), view)


def _stone(canvas: Canvas) -> None:
    noise = canvas.noise
    tone = 1 + 0.012 * noise.mottle + 0.008 * noise.streaks + 0.008 * (noise.speckle + noise.grain)
    canvas.paint(canvas.mask(canvas.box), Paint(rgb("#f4f4f4")), tone)


def _brick(canvas: Canvas) -> None:
    masonry(canvas, canvas.box, BRICKS)


def _blob(mask: Mask, x: float, y: float, radius: float) -> FloatArray:
    return ramp(np.hypot(mask.x - x, mask.y - y), radius, 0.8 * radius)


def _lit_room(canvas: Canvas, mask: Mask) -> FloatArray:
    """A warm back wall under three pendant lamps."""
    colours = mix(room(canvas, mask), PANELLING, 0.2 + 0.3 * ramp(mask.v, 0.1, 0.8))
    for place in mask.box.grid(3):
        height = place.bottom + 0.8 * place.height
        flex = canvas.cover(place.upright(place.centre, 0.015).between(height, place.top), mask.x, mask.y)
        halo = ramp(np.hypot(mask.x - place.centre, mask.y - height), 0.5, 0.0) ** 2
        colours = mix(colours * (1 - 0.6 * flex), LAMPS[1], 0.3 * halo + 0.7 * _blob(mask, place.centre, height, 0.07))
    return colours


def _cafe(canvas: Canvas, mask: Mask) -> FloatArray:
    """Tables and chairs, before a counter and a menu board."""
    box, colours = mask.box, _lit_room(canvas, mask)
    board = box.upright(box.centre + 0.5, 0.7).foot(0.6).moved(0, 1.35)
    chalk = canvas.cover(board.grown(-0.08), mask.x, mask.y) * canvas.lines(mask.y, 0.1, 0.02)
    colours = mix(colours * (1 - 0.7 * canvas.cover(board, mask.x, mask.y)), LINEN, 0.5 * chalk)
    colours = mix(colours, PANELLING * 0.8, canvas.cover(box.foot(0.95), mask.x, mask.y, blur=0.03))
    for place in box.grid(2):
        for shift, width, bottom, top in FURNITURE:
            part = place.upright(place.centre + shift, width).between(box.bottom + bottom, box.bottom + top)
            colours = colours * (1 - 0.65 * canvas.cover(part, mask.x, mask.y))
        cloth = place.upright(place.centre, 0.65).foot(0.12).moved(0, 0.46)
        colours = mix(colours, LINEN, 0.85 * canvas.cover(cloth, mask.x, mask.y))
    return colours


def _clothes(canvas: Canvas, mask: Mask) -> FloatArray:
    """Coats on tailors' dummies."""
    colours = _lit_room(canvas, mask)
    for place, cloth in zip(mask.box.widened(-0.2).grid(3), (GOODS[1], GOODS[2], GOODS[3]), strict=True):
        up, aside = mask.y - place.bottom, np.abs(mask.x - place.centre)
        outline = np.interp(up, [0.3, 0.32, 0.95, 1.28, 1.38], [-0.05, 0.27, 0.13, 0.2, -0.02]).astype(np.float32)
        colours = colours * (1 - 0.7 * ramp(aside, 0.025, 0.01) * (up < 0.4))
        colours = mix(colours, LINEN, _blob(mask, place.centre, place.bottom + 1.47, 0.095))
        colours = mix(colours, cloth * (1.15 - 1.5 * aside), ramp(outline - aside, 0, 0.015))
    return colours


def _florist(canvas: Canvas, mask: Mask) -> FloatArray:
    """Buckets of flowers, in two tiers."""
    rng, colours, speckle = canvas.rng, _lit_room(canvas, mask), canvas.noise.speckle[mask.area]
    for level, count in ((0.6, 5), (0.08, 6)):
        for place in mask.box.widened(-0.1).grid(count):
            pot = place.upright(place.centre, 0.2).foot(0.25).moved(0, level)
            colours = mix(colours, POT, canvas.cover(pot, mask.x, mask.y))
            bunch = ramp(np.hypot(mask.x - pot.centre, mask.y - pot.top - 0.17) + 0.03 * speckle, 0.24, 0.2)
            colours = mix(colours, LEAVES * (1.3 + 0.25 * speckle), bunch)
            bloom = BLOOMS[rng.integers(len(BLOOMS))]
            for x, y in rng.uniform(-0.15, 0.15, (7, 2)).tolist():
                colours = mix(colours, bloom, _blob(mask, pot.centre + x, pot.top + 0.22 + y, 0.04))
    return colours


def _baker(canvas: Canvas, mask: Mask) -> FloatArray:
    """Shelves of loaves."""
    colours = _lit_room(canvas, mask)
    for level in (0.15, 0.6, 1.05):
        shelf = mask.box.widened(-0.15).foot(0.035).moved(0, level)
        colours = mix(colours, LINEN, 0.8 * canvas.cover(shelf, mask.x, mask.y))
        for place in shelf.above(0.15).grid(int(canvas.rng.integers(7, 11))):
            loaf = canvas.cover(place.widened(-0.03).arched(0.09), mask.x, mask.y)
            colours = mix(colours, rgb("#c08a48") * canvas.rng.uniform(0.7, 1.15), loaf)
    return colours


def _gallery(canvas: Canvas, mask: Mask) -> FloatArray:
    """Framed pictures on a pale wall."""
    colours = mix(_lit_room(canvas, mask), LINEN, 0.25)
    for index, place in enumerate(mask.box.widened(-0.15).grid(3)):
        frame = place.widened(-0.14).foot(canvas.rng.uniform(0.6, 0.95)).moved(0, 0.65)
        picture = mix(GOODS[2 * index + 1], GOODS[index], ramp(canvas.noise.mottle[mask.area], -0.5, 1.0))
        for margin, colour in ((0.0, GOODS[6] * 0.5), (0.03, LINEN), (0.1, picture)):
            colours = mix(colours, colour, canvas.cover(frame.grown(-margin), mask.x, mask.y))
    return colours


def _shaded(drop: float, canvas: Canvas, mask: Mask) -> FloatArray:
    """An office with its roller blind this share of the way down."""
    blind = canvas.cover(mask.box.head(drop * mask.box.height), mask.x, mask.y)
    return mix(interiors.office(canvas, mask), LINEN, 0.55 * blind)


def _works(dusty: float, canvas: Canvas, mask: Mask) -> FloatArray:
    """Small panes, of which this share is dusty or has been replaced."""
    colours = room(canvas, mask)
    for pane in mask.box.grown(-BLEED).grid(*WORKS_GRID):
        dust = canvas.rng.uniform(0.15, 0.45) if canvas.rng.random() < dusty else canvas.rng.uniform(0, 0.07)
        colours = mix(colours, rgb("#b8c0b4"), dust * canvas.cover(pane, mask.x, mask.y))
    return colours


VIEWS = {
    "curtains": WindowView(interiors.curtains, LAMPS[0], HOME),
    "blind": WindowView(interiors.blind, None, HOME),
    "nets": WindowView(interiors.net, None, HOME),
    "plant": WindowView(interiors.plant, LAMPS[1] * 0.8, HOME),
    "drapes": WindowView(interiors.curtains, None, HOME),
    "room": WindowView(room, None, HOME),
    "hall": WindowView(room, LAMPS[1], HOME),
    "stairs": WindowView(room, LAMPS[2] * 0.6, HOME),
    "lobby": WindowView(interiors.lobby, LAMPS[3], TINTED._replace(reflectance=0.42)),
    "grocer": WindowView(interiors.shop, LAMPS[3], SHOP),
    "bookshop": WindowView(interiors.shop, LAMPS[1], SHOP),
    "cafe": WindowView(_cafe, LAMPS[0], SHOP),
    "clothes": WindowView(_clothes, LAMPS[3], SHOP),
    "florist": WindowView(_florist, LAMPS[3], SHOP),
    "baker": WindowView(_baker, LAMPS[1], SHOP),
    "gallery": WindowView(_gallery, LAMPS[3], SHOP),
    "office": WindowView(interiors.office, None, TINTED),
    "office_blind": WindowView(partial(_shaded, 0.35), None, TINTED),
    "office_dark": WindowView(room, None, TINTED._replace(reflectance=0.58)),
    "office_late": WindowView(interiors.office, TUBES, TINTED),
    "office_shaded": WindowView(partial(_shaded, 0.7), None, TINTED),
    "works": WindowView(partial(_works, 0.1), TUBES * 0.7, WIRED),
    "works_dusty": WindowView(partial(_works, 0.45), None, WIRED),
    "works_patched": WindowView(partial(_works, 0.2), None, WIRED),
    "works_dark": WindowView(partial(_works, 0.0), None, WIRED),
}
