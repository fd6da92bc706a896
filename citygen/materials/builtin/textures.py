"""Composes the textures of a family, and the one of a roof covering."""

from . import PALE, kit, pale
from .canvas import Canvas
from .facades.base import FacadeStyle
from .facades.styles import STYLES
from .layout import Band
from .noise import seeded
from .roof_detail import AGES, FAINT_AGES, patchwork
from .roofs import COVERINGS
from .spec import ROOF_WIDTH, Maps, Pixels, StoreyHeights
from .weathering import splash


def draw(family: str, postfix: str, storeys: StoreyHeights, size: int) -> Maps:
    """Draw the material `family + postfix`, `size` pixels square. `family` may be a covering or a pale variant."""
    match postfix:
        case "" | "_level_1_blank":
            return _lower(family, storeys, size, openings=postfix == "")
        case "_level_1_window":
            return _lower(family, storeys, size, openings=True, only_windows=True)
        case "_level_2_complex" | "_level_2_blank":
            return _upper(family, storeys, size, openings=postfix == "_level_2_complex")
        case "_roof":
            return _roof(family, size)
        case "_kit":
            return kit.draw(family, size)
    raise ValueError(f'no built-in material has the postfix "{postfix}"')


def draw_roof_detail(family: str) -> Pixels:
    """The tileable sRGB image, `DETAIL_WIDTH` metres across, that varies the colour between roofs."""
    return patchwork(seeded(family, "roof_detail"), FAINT_AGES if family in PALE.values() else AGES)


def _lower(family: str, storeys: StoreyHeights, size: int, *, openings: bool, only_windows: bool = False) -> Maps:
    """The foundation, the pedestal and the ground floor."""
    band = Band.lower(storeys)
    style, canvas = _wall(family, band.width, size, "lower")
    style.wall(canvas, band)
    style.ground_floor(canvas, band.storeys[0])
    if openings:
        with canvas.openings():
            for bay in band.bays(canvas.rng):
                fill = style.entrance if bay.column == 0 else style.ground_window
                (style.raised_window if only_windows else fill)(canvas, bay)
    splash(canvas)
    return canvas.maps()


def _upper(family: str, storeys: StoreyHeights, size: int, *, openings: bool) -> Maps:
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


def _roof(family: str, size: int) -> Maps:
    canvas = Canvas(ROOF_WIDTH, size, seeded(family, "roof"))
    if family in pale.ROOFS:
        return pale.roof(family, canvas)
    (COVERINGS.get(family) or STYLES[family].roof).draw(canvas)
    return canvas.maps()


def _wall(family: str, width: float, size: int, band: str) -> tuple[FacadeStyle, Canvas]:
    rng = seeded(family, band)
    if family in pale.STYLES:
        return pale.STYLES[family], pale.PaleCanvas(width, size, rng, *pale.exposure(family))
    return STYLES[family], Canvas(width, size, rng)
