"""Every style of facade, by the name of its material family."""

from . import brick, curtain_wall, garage, metal, panel, plaster, stone, timber
from .base import FacadeStyle

_MODULES = (plaster, brick, stone, panel, curtain_wall, timber, metal, garage)
STYLES: dict[str, FacadeStyle] = {name: style for module in _MODULES for name, style in module.STYLES.items()}
