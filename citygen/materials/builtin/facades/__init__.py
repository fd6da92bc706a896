"""The styles of building, one module each, with their colourways."""

from . import brick, curtain_wall, garage, metal, panel, plaster, stone, timber
from .base import Facade

STYLES: dict[str, Facade] = {
    **plaster.STYLES,
    **brick.STYLES,
    **stone.STYLES,
    **panel.STYLES,
    **curtain_wall.STYLES,
    **timber.STYLES,
    **metal.STYLES,
    **garage.STYLES,
}
