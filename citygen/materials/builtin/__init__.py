"""The built-in materials, drawn procedurally at true scale.

`textures` composes a family's images from its style in `facades`. A style places windows, doors and
trim in the bays of `layout`, and all of them paint in metres on a `canvas`. `coverings` are roofs for
any building, and `pale` makes the near-white variants that take a tagged colour. `kit` draws the
textures of modelled facades.
"""

from __future__ import annotations

from dataclasses import dataclass

from .spec import DETAIL_WIDTH, PALE_ALBEDO, Maps, Pixels, Storeys

__all__ = [
    "DETAIL_WIDTH",
    "FAMILIES",
    "PALE",
    "PALE_ALBEDO",
    "ROOFS",
    "Family",
    "Maps",
    "Storeys",
    "draw",
    "draw_roof_detail",
]


@dataclass(frozen=True)
class Family:
    """A built-in base material and its four children."""

    description: str
    tint: float
    """How far, from 0 to 1, a building's own vertex colour may darken or shift its walls."""


FAMILIES: dict[str, Family] = {
    "plaster": Family("Town house in warm cream plaster", 0.18),
    "plaster_ochre": Family("Town house in ochre plaster", 0.18),
    "plaster_rose": Family("Town house in dusty rose plaster", 0.16),
    "plaster_sage": Family("Town house in sage green plaster", 0.16),
    "plaster_white": Family("Town house in white plaster", 0.14),
    "brick": Family("Red brick with sash windows", 0.22),
    "brick_buff": Family("Buff brick with casement windows", 0.2),
    "stone": Family("Classical stone over a rusticated ground floor", 0.18),
    "panel": Family("Concrete panel block", 0.2),
    "glass": Family("Office curtain wall", 0.22),
    "timber": Family("Boarded house in pale paint", 0.22),
    "timber_red": Family("Boarded house in red ochre paint", 0.18),
    "metal": Family("Industrial hall in profiled sheet", 0.25),
    "garage": Family("Blockwork garage", 0.2),
}

# Coverings that any building may wear. Their only postfix is "_roof".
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

# The near-white variant of each family and covering, to be multiplied by a colour. Colourways share one.
PALE: dict[str, str] = {name: f"{name.partition('_')[0]}_pale" for name in (*FAMILIES, *ROOFS)} | {
    "copper": "sheet_pale"
}


def draw(family: str, postfix: str, storeys: Storeys, size: int) -> Maps:
    """Draw the material `family + postfix`, `size` pixels square. `family` may be a covering or a pale variant."""
    from . import textures

    match postfix:
        case "" | "_level_1_blank":
            return textures.lower(family, storeys, size, openings=postfix == "")
        case "_level_2_complex" | "_level_2_blank":
            return textures.upper(family, storeys, size, openings=postfix == "_level_2_complex")
        case "_roof":
            return textures.roof(family, size)
        case "_kit":
            from . import kit

            return kit.draw(family, size)
    raise ValueError(f'no built-in material has the postfix "{postfix}"')


def draw_roof_detail(family: str) -> Pixels:
    """The tileable sRGB image, `DETAIL_WIDTH` across, that varies the colour between roofs."""
    from .noise import seeded
    from .roof_detail import AGES, FAINT_AGES, patchwork

    return patchwork(seeded(family, "roof_detail"), FAINT_AGES if family in PALE.values() else AGES)
