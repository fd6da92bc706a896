"""Each building's bands, and how its textures lie on them."""

from typing import NamedTuple

import numpy as np

from citygen.arrays import Floats, Ints
from citygen.config.models import Object
from citygen.geometry.shells import TOLERANCE, Bands, Finish
from citygen.massing.heights import EPSILON, Heights, lower_band_top
from citygen.materials.material import ROOF_WIDTH, Family, Role

UNDERGROUND = 2.0  # the underground pedestal's depth
MOST_SQUEEZED = 2 / 3  # the share of the lower band below which it is cropped instead


class Scales(NamedTuple):
    """Both are (materials,), where a material's index is its family's * len(Role) + its role."""

    width: Floats  # metres of wall or roof to one texture
    floors: Floats  # upper floors to one texture


def texture_scales(families: list[Family], settings: Object) -> Scales:
    widths, floors = [], []
    for family in families:
        for role, material in zip(Role, family, strict=True):
            floors.append(material.floors_per_texture or settings.floors_per_texture)
            lower, upper = UNDERGROUND + lower_band_top(settings), settings.floor_height * floors[-1]
            widths.append(material.width or (lower, lower, upper, upper, ROOF_WIDTH)[role])
    return Scales(np.array(widths, float), np.array(floors, float))


def stack_bands(heights: Heights, family: Ints, scales: Scales, settings: Object) -> Bands:
    """Up to two bands for each building, the lower one first.

    A squeezed building's lower band comes in two pieces, since its underground part keeps its scale.
    """
    floors, top, base = heights.floors, heights.top, lower_band_top(settings)
    ground_v = base / (UNDERGROUND + base)
    cropped = top < MOST_SQUEEZED * base - EPSILON
    squeezed = ~cropped & (top < base - TOLERANCE)
    taller = top > base + TOLERANCE
    seam = np.select([squeezed, taller], [0.0, base], top)  # where the first band ends
    seam_v = np.select([cropped, squeezed], [ground_v * (1 - top / base), ground_v], 0.0)
    upper_floors = np.where(floors > 1, floors - 1, (top - base) / settings.floor_height)

    building, level = np.nonzero(np.stack([np.ones_like(taller), squeezed | taller], axis=1))  # (bands,)
    is_first, is_upper = level == 0, (level == 1) & taller[building]

    def finish(lower: Role, upper: Role) -> Finish:
        material = family[building] * len(Role) + np.where(is_upper, upper, lower)
        upper_v = 1 - upper_floors[building] / scales.floors[material]
        v_bottom = np.where(is_first | is_upper, 1.0, ground_v)
        v_top = np.select([is_first, is_upper], [seam_v[building], upper_v], 0.0)
        return Finish(material, scales.width[material], v_bottom, v_top)

    return Bands(
        building=building,
        bottom=np.where(is_first, -UNDERGROUND, seam[building]),
        top=np.where(is_first, seam[building], top[building]),
        has_openings=np.where(is_upper, floors[building] > 1, ~cropped[building]),
        openings=finish(Role.LOWER, Role.UPPER),
        blank=finish(Role.LOWER_BLANK, Role.UPPER_BLANK),
    )
