"""Every style of facade, by the name of its material family."""

from . import brick, curtain_wall, garage, metal, panel, plaster, stone, timber
from .base import FacadeStyle

STYLES: dict[str, FacadeStyle] = {
    **plaster.STYLES,
    **brick.STYLES,
    **stone.STYLES,
    **panel.STYLES,
    **curtain_wall.STYLES,
    **timber.STYLES,
    **metal.STYLES,
    **garage.STYLES,
}
