"""Each building's bands, and how its textures lie on them."""

from typing import NamedTuple

import numpy as np

from citygen.arrays import Bools, Floats, Ints, expand, picked, stacked
from citygen.config.objects import Object
from citygen.geometry.shells import TOLERANCE, Bands, Finish
from citygen.materials.material import POSTFIXES, ROOF_WIDTH, Role
from citygen.materials.palette import Palette
from citygen.themes.buildings.massing.buildings import Buildings
from citygen.themes.buildings.massing.ground import UNDERGROUND
from citygen.themes.buildings.massing.heights import EPSILON, lower_band_top

MOST_SQUEEZED = 2 / 3  # the share of the lower band below which it is cropped instead
INSET = 0.06  # metres of a course's texture that are left out, since the image's top edge shows through there
MOST_COURSES = 16  # of a foundation; a deeper one stretches them


class Scales(NamedTuple):
    """Both are (materials,), as in the palette."""

    width: Floats  # metres of wall or roof to one texture
    floors: Floats  # upper floors to one texture


def texture_scales(palette: Palette, settings: Object) -> Scales:
    widths, floors = [], []
    roles = [*Role] * len(palette.families) + [Role.ROOF] * len(palette.roofs)
    roles += [next(role for role in reversed(Role) if one.name.endswith(POSTFIXES[role])) for one in palette.extras]
    for role, material in zip(roles, palette.materials, strict=True):
        floors.append(material.floors_per_texture or settings.floors_per_texture)
        lower, upper = UNDERGROUND + lower_band_top(settings), settings.floor_height * floors[-1]
        widths.append(material.width or (lower, lower, upper, upper, ROOF_WIDTH)[role])
    return Scales(np.array(widths, float), np.array(floors, float))


class _Strips(NamedTuple):
    """Bands before they have materials. Every array is (bands,)."""

    building: Ints
    bottom: Floats  # above the ground
    top: Floats
    is_upper: Bools
    floors: Floats  # with openings; 0 for a blank band
    start: Floats  # of the texture: v in the lower band, and floors from its bottom edge in the upper
    end: Floats


def stack_bands(buildings: Buildings, family: Ints, scales: Scales, is_modelled: Bools) -> Bands:
    """The bands of each building, from the lowest. A modelled one has them only below the ground."""
    is_raised = buildings.heights.bottom > 0
    strips = _standing(buildings)
    if is_raised.any() or is_modelled.any() or (buildings.ground.foot < -UNDERGROUND).any():
        standing = picked(strips, ~(is_raised | is_modelled)[strips.building])
        foundations, raised = (
            _foundations(buildings, ~is_raised, is_modelled),
            _raised(buildings, is_raised & ~is_modelled),
        )
        strips = _Strips(*stacked(foundations, standing, raised))
        order = np.argsort(strips.building, kind="stable")
        strips = _Strips(*picked(strips, order))
    building, is_upper = strips.building, strips.is_upper

    # Textures are drawn to the object's floors. They keep their proportions on a building that has its own.
    settings, storeys = buildings.facts.settings, buildings.storeys
    lower_zoom = (UNDERGROUND + storeys.lower) / (UNDERGROUND + lower_band_top(settings))
    zoom = np.where(is_upper, (storeys.upper / settings.floor_height)[building], lower_zoom[building])

    def finish(lower: Role, upper: Role) -> Finish:
        material = family[building] * len(Role) + np.where(is_upper, upper, lower)
        v_bottom, v_top = (
            np.where(is_upper, 1 - at / scales.floors[material], at) for at in (strips.start, strips.end)
        )
        return Finish(material, scales.width[material] * zoom, v_bottom, v_top)

    level = buildings.ground.level[building]
    openings, blank = finish(Role.LOWER, Role.UPPER), finish(Role.LOWER_BLANK, Role.UPPER_BLANK)
    return Bands(building, level + strips.bottom, level + strips.top, strips.floors, openings, blank)


def whole_bands(buildings: Buildings, family: Ints, scales: Scales) -> Bands:
    """One blank band for each building, from its foot to its eaves."""
    heights, ground = buildings.heights, buildings.ground
    bottom = np.where(heights.bottom > 0, heights.bottom, ground.foot)
    building = np.flatnonzero(heights.eave > bottom + TOLERANCE)
    material = family[building] * len(Role) + Role.UPPER_BLANK
    bottom, top, width = (
        (ground.level + bottom)[building],
        (ground.level + heights.eave)[building],
        scales.width[material],
    )
    finish = Finish(material, width, (top - bottom) / width, 0 * top)
    return Bands(building, bottom, top, 0 * top, finish, finish)


def upper_floors(buildings: Buildings) -> Floats:
    """(buildings,) How many floors of the upper texture lie under the top of the walls."""
    floors, room = buildings.upper_band
    return np.where(floors > 0, floors, np.maximum(0, room) / buildings.storeys.upper)


def _standing(buildings: Buildings) -> _Strips:
    """Up to two for each building. A squeezed lower band comes in two, since its underground part keeps its scale."""
    floors, top, base = buildings.heights.floors, buildings.heights.eave, buildings.storeys.lower
    ground_v = base / (UNDERGROUND + base)
    cropped = top < MOST_SQUEEZED * base - EPSILON
    squeezed = ~cropped & (top < base - TOLERANCE)
    taller = top > base + TOLERANCE
    seam = np.select([squeezed, taller], [0.0, base], top)  # where the first band ends
    seam_v = np.select([cropped, squeezed], [ground_v * (1 - top / base), ground_v], 0.0)

    building, level = np.nonzero(np.stack([np.ones_like(taller), squeezed | taller], axis=1))  # (bands,)
    is_first, is_upper = level == 0, (level == 1) & taller[building]
    return _Strips(
        building=building,
        bottom=np.where(is_first, -UNDERGROUND, seam[building]),
        top=np.where(is_first, seam[building], top[building]),
        is_upper=is_upper,
        floors=np.where(is_upper, floors[building] - 1.0, ~cropped[building]),
        start=np.select([is_first, is_upper], [1.0, 0.0], ground_v[building]),
        end=np.select([is_first, is_upper], [seam_v[building], upper_floors(buildings)[building]], 0.0),
    )


def _raised(buildings: Buildings, is_raised: Bools) -> _Strips:
    """Upper floors alone, with no pedestal or doors. A roof that fills its whole height leaves no wall."""
    heights = buildings.heights
    building = np.flatnonzero(is_raised & (heights.eave > heights.bottom + TOLERANCE))
    zeros, floors = np.zeros(len(building)), upper_floors(buildings)[building]
    return _Strips(
        building, heights.bottom[building], heights.eave[building], zeros == 0, heights.shown[building], zeros, floors
    )


def _foundations(buildings: Buildings, stands: Bools, to_ground: Bools) -> _Strips:
    """Courses of the texture's underground strip, from the pedestal down to the soil."""
    depth = np.where(stands, -UNDERGROUND - buildings.ground.foot, 0)
    courses = np.minimum(np.ceil((depth - TOLERANCE / 10) / UNDERGROUND), MOST_COURSES).astype(np.int64)
    building, course = expand(-courses, courses + (stands & to_ground))  # course 0 is the underground pedestal
    height, base = np.maximum(UNDERGROUND, depth / MOST_COURSES)[building], buildings.storeys.lower[building]
    zeros = np.zeros(len(building))
    bottom, top = np.minimum(height * np.array([course, course + 1]) - UNDERGROUND, 0)
    return _Strips(
        building, bottom, top, zeros > 0, zeros, 1 - INSET / (UNDERGROUND + base), base / (UNDERGROUND + base)
    )
