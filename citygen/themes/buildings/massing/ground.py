"""The level that each building stands at, and how far down its walls must go to reach the soil."""

from functools import partial
from typing import NamedTuple

import numpy as np

from citygen.arrays import Bools, Floats
from citygen.config.objects import Z_TAG
from citygen.config.shaping import HIGHEST_GROUND, LOWEST_GROUND
from citygen.geometry.footprints import Footprints
from citygen.sources.elevation import HeightSource
from citygen.sources.values import read_levels
from citygen.themes.buildings.massing.attributes import AttributeResolver
from citygen.themes.buildings.massing.heights import LOWEST_FLOOR, Heights, Storeys
from citygen.themes.buildings.massing.parts import group_maximum

UNDERGROUND = 2.0  # the underground pedestal's depth
SMALL_PART = 0.25  # a share of its outline
LEAST_SHOWING = 0.6  # more than eaves hang down
RULES = ["auto", "lowest", "mean", "highest"]


class Ground(NamedTuple):
    """Both are (buildings,)."""

    level: Floats
    foot: Floats  # where walls that stand on the ground start, from that level


def find_ground(
    facts: AttributeResolver,
    footprints: Footprints,
    is_built: Bools,
    storeys: Storeys,
    heights: Heights,
    dem: HeightSource | None,
) -> Ground:
    """A group takes its outline's level. `is_built` is false for an outline that its parts replace."""
    settings, root = facts.settings, facts.root
    level, rule = np.full(len(facts), np.nan), np.full(len(facts), RULES.index(settings.ground.replace("z", "auto")))
    ruled = np.zeros(len(facts), bool)
    for building, value in facts.overridden("ground").items():
        if isinstance(value, str):
            rule[building], ruled[building] = RULES.index(value), True
        else:
            level[building] = value
    metres = partial(read_levels, unit=settings.height_unit, least=LOWEST_GROUND, most=HIGHEST_GROUND)
    facts.fill(level, settings.ground_tag + [Z_TAG] * (settings.ground == "z"), metres)
    level[ruled] = np.nan
    if dem is None:
        if settings.ground_tag or settings.ground == "z":
            facts.note(np.isnan(level) & ~facts.is_part, "defaulted", "it has no ground level, so it stands at 0")
        return Ground(np.nan_to_num(level)[root], np.full(len(facts), -UNDERGROUND))

    soil = dem.levels(footprints)
    is_wanted = np.isnan(level)[root]
    facts.note(is_wanted & soil.outside, "defaulted", "it lies wholly or partly outside the elevation raster")
    facts.note(is_wanted & soil.nodata, "defaulted", "it lies wholly or partly on nodata in the elevation raster")
    # One storey shows on the uphill side. A small part need only keep its roof out of the hill, and a step not that.
    is_small = facts.is_part & (footprints.areas < SMALL_PART * footprints.areas[root])
    shows = np.minimum(np.where(is_small, LEAST_SHOWING, storeys.upper), heights.eave)
    counts = is_built & ~(is_small & (heights.eave < LOWEST_FLOOR * storeys.upper))
    clear = group_maximum(np.where(counts, soil.peak + shows - heights.eave, np.nan), root)
    auto = np.fmax(np.minimum(soil.highest, soil.lowest + UNDERGROUND), clear)
    found = np.choose(rule, [auto, soil.lowest, soil.mean, soil.highest])
    level = np.nan_to_num(np.where(np.isnan(level), found, level))[root]
    return Ground(level, np.fmin(soil.lowest - level, -UNDERGROUND))
