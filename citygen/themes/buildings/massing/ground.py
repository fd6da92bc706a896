"""Finds each building's ground level, and how far down its walls must go to reach the terrain."""

from functools import partial
from typing import NamedTuple

import numpy as np

from citygen.arrays import Bools, Floats
from citygen.config.buildings import HIGHEST_GROUND, LOWEST_GROUND
from citygen.config.objects import Z_TAG
from citygen.geometry.footprints import Footprints
from citygen.sources.elevation import HeightSource
from citygen.sources.values import read_levels
from citygen.themes.buildings.massing.attributes import AttributeResolver
from citygen.themes.buildings.massing.heights import LOWEST_FLOOR, BuildingHeights, Storeys
from citygen.themes.buildings.massing.parts import group_maximum

UNDERGROUND = 2.0  # metres: the underground pedestal's depth
SMALL_PART = 0.25  # a part with less than this share of its outline's area is small
MIN_EXPOSED = 0.6  # metres of a small part's wall that stay above the terrain, which is more than eaves hang down
RULES = ["auto", "lowest", "mean", "highest"]


class Foundations(NamedTuple):
    """Where each building meets the ground. Both are (buildings,), in metres."""

    level: Floats  # the elevation that the building's heights count from
    foot: Floats  # where walls that stand on the ground start, from that level


def find_ground(
    attributes: AttributeResolver,
    footprints: Footprints,
    is_built: Bools,
    storeys: Storeys,
    heights: BuildingHeights,
    dem: HeightSource | None,
) -> Foundations:
    """Each building's level: from its override, else its tags, else the terrain under it, else 0.

    Parts take their outline's level. `is_built` is false for an outline that its parts replace.
    """
    settings, root = attributes.settings, attributes.root
    level, has_rule = np.full(len(attributes), np.nan), np.zeros(len(attributes), bool)
    rule = np.full(len(attributes), RULES.index(settings.ground.replace("z", "auto")))
    for building, value in attributes.overridden("ground").items():
        if isinstance(value, str):
            rule[building], has_rule[building] = RULES.index(value), True
        else:
            level[building] = value
    metres = partial(read_levels, unit=settings.height_unit, least=LOWEST_GROUND, most=HIGHEST_GROUND)
    attributes.fill(level, settings.ground_tag + [Z_TAG] * (settings.ground == "z"), metres)
    level[has_rule] = np.nan
    if dem is None:
        if settings.ground_tag or settings.ground == "z":
            is_missing = np.isnan(level) & ~attributes.is_part
            attributes.note(is_missing, "defaulted", "it has no ground level, so it stands at 0")
        return Foundations(np.nan_to_num(level)[root], np.full(len(attributes), -UNDERGROUND))

    terrain = dem.levels(footprints)
    is_wanted = np.isnan(level)[root]
    for is_unknown, where in ((terrain.outside, "outside"), (terrain.nodata, "on nodata in")):
        attributes.note(is_wanted & is_unknown, "defaulted", f"it lies wholly or partly {where} the elevation raster")
    # One storey shows on the uphill side. A small part need only keep its roof out of the hill, and a step not that.
    is_small = attributes.is_part & (footprints.areas < SMALL_PART * footprints.areas[root])
    shows = np.minimum(np.where(is_small, MIN_EXPOSED, storeys.upper), heights.eave)
    counts = is_built & ~(is_small & (heights.eave < LOWEST_FLOOR * storeys.upper))
    clear = group_maximum(np.where(counts, terrain.peak + shows - heights.eave, np.nan), root)
    auto = np.fmax(np.minimum(terrain.highest, terrain.lowest + UNDERGROUND), clear)
    found = np.choose(rule, [auto, terrain.lowest, terrain.mean, terrain.highest])
    level = np.nan_to_num(np.where(np.isnan(level), found, level))[root]
    return Foundations(level, np.fmin(terrain.lowest - level, -UNDERGROUND))
