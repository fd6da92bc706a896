"""The built-in materials, drawn procedurally at true scale."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .spec import DETAIL_SIZE, DETAIL_WIDTH, Maps, Pixels, Storeys

__all__ = ["DETAIL_WIDTH", "FAMILIES", "Family", "Maps", "Storeys", "draw", "draw_roof_detail"]


@dataclass(frozen=True)
class Family:
    """A built-in base material and its four children."""

    description: str
    tint: float
    """How far, from 0 to 1, a building's own vertex colour may darken or shift its walls."""
    colour: tuple[int, int, int]


FAMILIES: dict[str, Family] = {
    "plaster": Family("Town house in warm cream plaster", 0.18, (222, 208, 178)),
    "plaster_ochre": Family("Town house in ochre plaster", 0.18, (214, 174, 108)),
    "plaster_rose": Family("Town house in dusty rose plaster", 0.16, (204, 160, 142)),
    "plaster_sage": Family("Town house in sage green plaster", 0.16, (170, 178, 154)),
    "plaster_white": Family("Town house in white plaster", 0.14, (228, 226, 218)),
    "brick": Family("Red brick with sash windows", 0.22, (150, 84, 62)),
    "brick_buff": Family("Buff brick with casement windows", 0.2, (194, 168, 124)),
    "stone": Family("Classical stone over a rusticated ground floor", 0.18, (196, 186, 166)),
    "panel": Family("Concrete panel block", 0.2, (190, 188, 180)),
    "glass": Family("Office curtain wall", 0.22, (96, 120, 134)),
    "timber": Family("Boarded house in pale paint", 0.22, (212, 200, 164)),
    "timber_red": Family("Boarded house in red ochre paint", 0.18, (140, 60, 48)),
    "metal": Family("Industrial hall in profiled sheet", 0.25, (166, 172, 174)),
    "garage": Family("Blockwork garage", 0.2, (180, 176, 166)),
}


def draw(family: str, postfix: str, storeys: Storeys, size: int) -> Maps:
    """Draw the material `family + postfix`, `size` pixels square."""
    albedo = np.full((size, size, 3), FAMILIES[family].colour, np.uint8)
    has_openings = postfix in ("", "_level_2_complex")
    if has_openings:
        albedo[size // 4 : size // 2, size // 3 : 2 * size // 3] = (60, 70, 80)
    normal, roughness = (np.full_like(albedo, value) for value in [(128, 128, 255), (255, 230, 0)])
    return Maps(albedo, normal, roughness, np.zeros_like(albedo) if has_openings else None)


def draw_roof_detail(family: str) -> Pixels:
    """The tileable sRGB image, `DETAIL_WIDTH` across, that varies the colour between roofs."""
    return np.full((DETAIL_SIZE, DETAIL_SIZE, 3), 255, np.uint8)
