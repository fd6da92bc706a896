"""Heights that come as levels above a datum: from the Z of a solid, the tags for roof and eave levels, and lidar."""

from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from citygen.arrays import Bools, Floats
from citygen.config.buildings import HIGHEST_GROUND, LOWEST_GROUND, MAX_HEIGHT
from citygen.config.objects import HEIGHT_TAG, Z_TAG
from citygen.sources.tags import first_value
from citygen.sources.values import MIN_HEIGHT, read_heights, read_levels
from citygen.themes.buildings.massing.attributes import AttributeResolver

LEVEL_ROOF = 0.5  # metres between eaves and top, under which a surveyed roof is flat
NO_DATUM = "cannot be used, since its ground level is not known. Set ground_tag or elevation"


class SolidSpans(NamedTuple):
    """The buildings that come in 3D. Every array is (buildings,), in metres, and NaN for a flat footprint."""

    base: Floats  # the lowest Z of the building and all its parts
    bottom: Floats  # its own lowest point, above `base`
    top: Floats  # its own highest point, above `base`


class RoofLevels(NamedTuple):
    """What the tags for roof and eave levels come to. Every array is (buildings,), in metres, and NaN if unknown."""

    top: Floats  # above the ground
    eave: Floats  # above the ground
    rise: Floats  # from the eaves to the top, which needs no ground


def read_solids(attributes: AttributeResolver) -> SolidSpans:
    """Each solid's extent in Z. For example, a tower from 110 to 140 on a podium from 100 has bottom 10 and top 40."""
    z, height = np.full((2, len(attributes)), np.nan)
    if HEIGHT_TAG not in attributes.tags or attributes.tags[HEIGHT_TAG].null_count == len(attributes):
        return SolidSpans(z, z, z)
    attributes.fill(height, [HEIGHT_TAG], read_heights)
    z = read_levels(attributes.tags[Z_TAG], "m", LOWEST_GROUND, HIGHEST_GROUND).values
    z[np.isnan(height)] = np.nan
    undersides = first_value(attributes.tags, attributes.settings.min_height_tag, len(attributes))
    lifts = read_heights(undersides, attributes.settings.height_unit, least=0).values
    base = z - np.nan_to_num(lifts) * ~attributes.is_part  # a tagged underside says how far below the ground is
    np.fmin.at(base, attributes.root, z)
    base = base[attributes.root]
    bottom = np.where(np.isnan(height), np.nan, np.nan_to_num(z - base))
    return SolidSpans(base, bottom, bottom + height)


def read_roof_levels(attributes: AttributeResolver, ground: Floats, has_datum: Bools) -> RoofLevels:
    """Each roof's tagged levels, less its `ground` level. Levels that give no possible height are listed."""
    settings = attributes.settings
    metres = partial(read_levels, unit=settings.height_unit, least=LOWEST_GROUND, most=HIGHEST_GROUND)
    is_overridden = attributes.is_overridden("height") | attributes.is_overridden("floors")
    levels = []
    for what, names in (("roof", settings.roof_level_tag), ("eave", settings.eave_level_tag)):
        level = attributes.fill(np.full(len(ground), np.nan), names, metres, f"{what}_level")
        if names:
            texts, is_wanted = attributes.text(None, names), ~np.isnan(level) & ~is_overridden
            attributes.note(is_wanted & ~has_datum, "defaulted", f"the {what} level {NO_DATUM}", texts)
            is_off = has_datum & ((level - ground < MIN_HEIGHT) | (level - ground > MAX_HEIGHT))
            reason = f"the {what} level is not between the ground and {MAX_HEIGHT:,.0f} m above it"
            attributes.note(is_wanted & is_off, "defaulted", reason, texts)
            level[is_off] = np.nan
        levels.append(level)
    roof, eave = levels
    is_inverted = eave > roof + LEVEL_ROOF
    attributes.note(is_inverted, "defaulted", "the eave level is above the roof level, so it is not used")
    eave[is_inverted] = np.nan
    ground = np.where(has_datum & ~is_overridden, ground, np.nan)
    return RoofLevels(roof - ground, eave - ground, roof_rise(roof, eave))


def roof_rise(top: Floats, eave: Floats) -> Floats:
    """The height of each roof between two surveyed levels; 0 if they are nearly the same."""
    return np.where(top - eave < LEVEL_ROOF, 0, top - eave)


def measured(derived: Mapping[str, pa.Array], name: str) -> Floats:
    """A column of the lidar survey, with NaN for a null. Without a survey it is one NaN, which broadcasts."""
    column = derived.get(f"lidar:{name}", pa.nulls(1))
    return np.asarray(column.cast(pa.float64()).to_numpy(zero_copy_only=False))


def read_lidar_heights(attributes: AttributeResolver, ground: Floats, has_datum: Bools) -> Floats:
    """The height of each measured roof over its `ground` level, or NaN. One that gives no possible height is listed."""
    top = measured(attributes.derived, "top")
    heights = np.where(attributes.is_part, np.maximum(top - ground, MIN_HEIGHT), top - ground)
    is_sunk = attributes.is_part & has_datum & (top < ground)
    attributes.note(
        is_sunk, "repaired", "the lidar's roof is under its outline's ground level, so it is raised to that"
    )
    is_off = ~np.isnan(top) & ~(has_datum & (heights >= MIN_HEIGHT) & (heights <= MAX_HEIGHT))
    attributes.note(is_off, "defaulted", f"the lidar's roof is not between its ground and {MAX_HEIGHT:,.0f} m above it")
    return np.where(is_off, np.nan, heights)
