"""The built-in materials, drawn procedurally at true scale. This module lists their names.

`textures` composes a family's images from its style in `facades`. A style places `openings` and `trim` in the bays of
`layout`, and all of them paint in metres on a `canvas`. `roofs` has the roof coverings, and `pale` makes the near-white
variants that take a tagged colour. `kit` draws the textures of modelled facades.
"""

from dataclasses import dataclass

from .spec import DETAIL_WIDTH, PALE_ALBEDO, StoreyHeights

__all__ = ["DETAIL_WIDTH", "FAMILIES", "PALE", "PALE_ALBEDO", "ROOFS", "WITH_SHOPS", "StoreyHeights"]


@dataclass(frozen=True)
class FamilyInfo:
    """A built-in base material and its four children."""

    description: str
    tint: float
    """How far, from 0 to 1, a building's own vertex colour may darken or shift its walls."""


FAMILIES: dict[str, FamilyInfo] = {
    "plaster": FamilyInfo("Town house in warm cream plaster", 0.18),
    "plaster_ochre": FamilyInfo("Town house in ochre plaster", 0.18),
    "plaster_rose": FamilyInfo("Town house in dusty rose plaster", 0.16),
    "plaster_sage": FamilyInfo("Town house in sage green plaster", 0.16),
    "plaster_white": FamilyInfo("Town house in white plaster", 0.14),
    "brick": FamilyInfo("Red brick with sash windows", 0.22),
    "brick_buff": FamilyInfo("Buff brick with casement windows", 0.2),
    "stone": FamilyInfo("Classical stone over a rusticated ground floor", 0.18),
    "panel": FamilyInfo("Concrete panel block", 0.2),
    "glass": FamilyInfo("Office curtain wall", 0.22),
    "timber": FamilyInfo("Boarded house in pale paint", 0.22),
    "timber_red": FamilyInfo("Boarded house in red ochre paint", 0.18),
    "metal": FamilyInfo("Industrial hall in profiled sheet", 0.25),
    "garage": FamilyInfo("Blockwork garage", 0.2),
}

# The bases whose ground floor has a shop front beside its door.
WITH_SHOPS = {"plaster_rose", "plaster_white", "brick_buff", "stone", "stone_pale", "glass", "glass_pale"}

# Coverings that any building may have. Their only postfix is "_roof".
ROOFS: dict[str, str] = {
    "tiles": "Red clay pantiles",
    "tiles_dark": "Dark brown pantiles",
    "slate": "Blue-grey slates",
    "sheet": "Dark standing seam",
    "copper": "Green copper",
    "shingles": "Wooden shingles",
    "thatch": "Reed thatch",
    "concrete": "Cast concrete",
    "gravel": "Gravel ballast",
    "bitumen": "Bitumen felt",
    "grass": "Turf and sedum",
    "glazing": "Glass on metal bars",
}

# The near-white variant of each family and covering, to be multiplied by a colour. Colour variants share one.
PALE: dict[str, str] = {name: f"{name.partition('_')[0]}_pale" for name in (*FAMILIES, *ROOFS)} | {
    "copper": "sheet_pale"
}
