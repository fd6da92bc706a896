"""Decides what of each row's survey is used. Overrides and 3D shapes win over lidar, and so do tags unless the object
has `lidar.over_tags`."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from citygen.arrays import Bools, first_in_groups
from citygen.config.buildings import HIGHEST_GROUND, LOWEST_GROUND
from citygen.config.objects import HEIGHT_TAG, Lidar, Object
from citygen.problems import Problems
from citygen.sources.values import read_floors, read_heights, read_levels, read_numbers
from citygen.themes.buildings.massing.attributes import AttributeResolver
from citygen.themes.buildings.massing.heights import LOWEST_SHOWN
from citygen.themes.buildings.massing.roofs import FLAT
from citygen.themes.buildings.massing.surveys import measured
from citygen.themes.buildings.survey.columns import ROOF_FIELDS

SHAPING = ("roof_shape", "roof_height", "roof_angle", "roof_direction", "roof_orientation")  # keys of an override
TOO_LOW = "the lidar shows it too low for its floors, so the height comes from those"


class UsedSurvey(NamedTuple):
    """The survey of some rows, as far as it is used."""

    tags: dict[str, pa.Array]  # without those that lidar replaces
    columns: dict[str, pa.Array]  # the derived columns, with a null for each value that must not be used
    is_divided: Bools  # whether `lidar:parts` replace the footprint


def roof_tags(settings: Object) -> list[str]:
    """The tags that give a roof its form."""
    roof = settings.roof
    return [*roof.shape_tag, *roof.height_tag, *roof.angle_tag, *roof.orientation_tag, *roof.direction_tag]


def blanked(column: pa.Array, where: Bools) -> pa.Array:
    return pc.if_else(where, None, column)


def settle_survey(attributes: AttributeResolver, is_built: Bools, is_part: Bools, has_parts: Bools) -> UsedSurvey:
    """What is used of the rows' `lidar:*` columns. A row that needs a measured height and has none is listed.

    Mapped parts may lie on top of each other, where lidar cannot tell them apart. So in a building that `has_parts`,
    it gives a height only to what has neither a height nor floors.
    """
    settings, columns, tags = attributes.settings, dict(attributes.derived), dict(attributes.tags)
    lidar = settings.lidar or Lidar()
    top, in_group = measured(columns, "top"), is_part | has_parts
    is_fixed = attributes.is_overridden("height") | attributes.is_overridden("floors") | ~is_built
    is_fixed |= tags[HEIGHT_TAG].is_valid().to_numpy(zero_copy_only=False) if HEIGHT_TAG in tags else False
    is_first = lidar.over_tags & ~np.isnan(top) & ~in_group & ~is_fixed
    has_roof = lidar.roofs & ~np.isnan(measured(columns, "shape"))
    level_tags = [*settings.roof_level_tag, *settings.eave_level_tag]
    tags = {**tags, **{name: blanked(tags[name], is_first) for name in (*settings.height_tag, *level_tags)}}
    tags |= {name: blanked(tags[name], is_first & has_roof) for name in roof_tags(settings)}

    quiet = replace(attributes, tags=tags, problems=Problems(len(attributes)))  # massing lists the unusable tags
    number, metres = quiet.number, partial(read_heights, unit=settings.height_unit)
    levels = partial(read_levels, unit=settings.height_unit, least=LOWEST_GROUND, most=HIGHEST_GROUND)
    floors = number("floors", settings.floor_number_tag, read_floors)
    is_open = ~is_fixed & np.isnan(number("height", settings.height_tag, metres)) & (np.isnan(floors) | ~in_group)
    is_open &= np.isnan(number("height", level_tags, levels))
    faults = columns["lidar:fault"]
    is_listed = is_open & ~has_parts & faults.is_valid().to_numpy(zero_copy_only=False)
    attributes.problems.add(np.flatnonzero(is_listed), "defaulted", faults.filter(is_listed))
    is_too_low = is_open & ~is_first & (floors > 1) & (top - measured(columns, "ground") < LOWEST_SHOWN * floors)
    attributes.note(is_too_low, "defaulted", TOO_LOW)
    is_used = is_open & ~is_too_low & ~np.isnan(top)

    is_whole = in_group | quiet.flag("canopy", settings.canopy_tag) | np.any(list(map(quiet.is_overridden, SHAPING)), 0)
    is_whole |= number("min_height", settings.min_height_tag, metres) > 0
    is_whole |= number("min_floor", settings.min_floor_tag, read_floors) > 0
    has_levels = pc.list_value_length(columns["lidar:parts"]).fill_null(0).to_numpy() > 0
    is_divided = lidar.parts & is_used & has_levels & ~is_whole
    columns |= _largest_parts(columns, has_levels & ~is_divided)

    # A measured shape gives way to tags that say that the roof has a pitch, or has none.
    rise = number("roof_height", settings.roof.height_tag, partial(metres, least=0))
    has_pitch = (rise > 0) | (
        number("roof_angle", settings.roof.angle_tag, partial(read_numbers, least=1, most=85)) > 0
    )
    has_roof &= np.where(measured(columns, "shape") == FLAT, ~has_pitch, rise != 0)
    has_roof &= is_used | ~(in_group | is_too_low)
    columns |= {f"lidar:{name}": blanked(columns[f"lidar:{name}"], ~has_roof) for name in ("shape", "direction")}
    columns["lidar:rise"] = blanked(pc.subtract(columns["lidar:top"], columns["lidar:eave"]), ~has_roof)
    columns["lidar:top"] = blanked(columns["lidar:top"], ~is_used)
    return UsedSurvey(tags, columns, is_divided)


def _largest_parts(columns: dict[str, pa.Array], is_whole: Bools) -> dict[str, pa.Array]:
    """The roofs' columns, with the roof of its largest level for each footprint that `is_whole` despite its levels."""
    if not is_whole.any():
        return {}
    parts = columns["lidar:parts"].filter(is_whole)
    flat, starts = parts.flatten(), parts.offsets.to_numpy().astype(np.int64)
    points = flat.field("points").to_numpy()
    largest = flat.take(
        first_in_groups(points == np.maximum.reduceat(points, starts[:-1]).repeat(np.diff(starts)), starts)
    )
    return {
        f"lidar:{name}": pc.replace_with_mask(columns[f"lidar:{name}"], is_whole, largest.field(name))
        for name in ROOF_FIELDS
    }
