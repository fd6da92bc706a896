"""Composes the five textures of a family."""

from __future__ import annotations

from .canvas import Canvas
from .facades import STYLES
from .layout import Band
from .noise import seeded
from .spec import ROOF_WIDTH, Maps, Storeys
from .weather import splash


def lower(family: str, storeys: Storeys, size: int, *, openings: bool) -> Maps:
    """The foundation, the pedestal and the ground floor."""
    style, band = STYLES[family], Band.lower(storeys)
    canvas = Canvas(band.width, size, seeded(family, "lower"))
    style.wall(canvas, band)
    style.ground_floor(canvas, band.storeys[0])
    if openings:
        with canvas.openings():
            for bay in band.bays(canvas.rng):
                fill = style.entrance if bay.column == 0 else style.ground_window
                fill(canvas, bay)
    splash(canvas)
    return canvas.maps()


def upper(family: str, storeys: Storeys, size: int, *, openings: bool) -> Maps:
    """The floors above the ground floor."""
    style, band = STYLES[family], Band.upper(storeys)
    canvas = Canvas(band.width, size, seeded(family, "upper"))
    style.wall(canvas, band)
    for storey in band.storeys:
        style.upper_floor(canvas, storey)
    if openings:
        with canvas.openings():
            for bay in band.bays(canvas.rng):
                style.upper_window(canvas, bay)
    return canvas.maps()


def roof(family: str, size: int) -> Maps:
    canvas = Canvas(ROOF_WIDTH, size, seeded(family, "roof"))
    STYLES[family].roof.draw(canvas)
    return canvas.maps()
