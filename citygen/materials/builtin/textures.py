"""Composes the five textures of a family, and the one of a roof covering."""

from __future__ import annotations

from . import pale
from .canvas import Canvas
from .coverings import COVERINGS
from .facades import STYLES, Facade
from .layout import Band
from .noise import seeded
from .spec import ROOF_WIDTH, Maps, Storeys
from .weather import splash


def lower(family: str, storeys: Storeys, size: int, *, openings: bool) -> Maps:
    """The foundation, the pedestal and the ground floor."""
    band = Band.lower(storeys)
    style, canvas = _wall(family, band.width, size, "lower")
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
    band = Band.upper(storeys)
    style, canvas = _wall(family, band.width, size, "upper")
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
    if family in pale.ROOFS:
        return pale.roof(family, canvas)
    (COVERINGS.get(family) or STYLES[family].roof).draw(canvas)
    return canvas.maps()


def _wall(family: str, width: float, size: int, band: str) -> tuple[Facade, Canvas]:
    rng = seeded(family, band)
    if family in pale.STYLES:
        return pale.STYLES[family], pale.PaleCanvas(width, size, rng, *pale.exposure(family))
    return STYLES[family], Canvas(width, size, rng)
