"""Each building's floors, height and underside as its sources give them, before it has a roof."""

from functools import partial
from typing import NamedTuple

import numpy as np

from citygen.arrays import Bools, Floats, Ints
from citygen.config.entries import MAX_FLOORS
from citygen.dataset.origins import EVERYONE
from citygen.sources.values import read_floors, read_heights
from citygen.themes.buildings.massing.attributes import AttributeResolver
from citygen.themes.buildings.massing.heights.storeys import (
    EPSILON,
    LOWEST_SURVEYED,
    Storeys,
    storey_heights,
)
from citygen.themes.buildings.massing.surveys import RoofLevels, SolidSpans, roof_rise

COUNTED = "the height of its floors and its roof"
HEIGHT_SOURCES = ["override", "tag", "geometry", "lidar", "floors", "guess"]


class TaggedHeights(NamedTuple):
    """What is known of each building before it has a roof. Every array is (buildings,), in metres above the ground."""

    floors: Floats  # NaN where they are not tagged
    height: Floats  # with the roof; NaN likewise
    top: Floats  # the height, or else the top of the walls
    bottom: Floats  # 0 unless it is raised
    min_floor: Floats  # NaN where it is not tagged
    rise: Floats  # the roof's height, where the level of its eaves is tagged; else NaN
    source: Ints  # into HEIGHT_SOURCES: what `top` comes from
    is_inherited: Bools  # a part that has its outline's floors and height
    storeys: Storeys

    @property
    def has_room(self) -> Bools:
        """Whether the tagged floors are high enough to be believed, whatever the object's floors are like."""
        return self.top >= LOWEST_SURVEYED * self.floors - EPSILON

    @property
    def is_guessed(self) -> Bools:
        """Whether neither floors nor a height is known."""
        return self.source == HEIGHT_SOURCES.index("guess")

    @property
    def is_measured(self) -> Bools:
        """Whether the height comes from lidar."""
        return self.source == HEIGHT_SOURCES.index("lidar")

    @property
    def floor_counts(self) -> Floats:
        """The tagged floors, or else as many as fit under `top`."""
        return np.where(np.isnan(self.floors), self.storeys.floors_in(self.top), self.floors)


def read_tagged_heights(
    attributes: AttributeResolver, guessed: Ints, solids: SolidSpans, levels: RoofLevels, lidar: Floats
) -> TaggedHeights:
    """Each building's floors, height and underside from its override, tags, solid and `lidar`, else `guessed`.

    Parts stack. If a podium has 4 floors and is 18 m tall, a tower with `building:min_level=4` starts at 18 m.
    """
    settings, root, storeys = attributes.settings, attributes.root, storey_heights(attributes)
    metres, origins = partial(read_heights, unit=settings.height_unit), attributes.origins
    floors = attributes.number("floors", settings.floor_number_tag, read_floors)
    has_floors, has_height = attributes.is_overridden("floors"), attributes.is_overridden("height")
    height = attributes.number("height", settings.height_tag, metres)
    min_height = attributes.number("min_height", settings.min_height_tag, partial(metres, least=0))
    # A solid's tagged height counts from its own base, unless its underside is tagged too.
    height += np.nan_to_num(solids.bottom) * (~has_height & np.isnan(min_height))
    height = np.where(np.isnan(levels.top), height, levels.top)
    is_solid = np.isnan(height) & ~np.isnan(solids.top)
    height = np.where(is_solid, solids.top, height)
    origins.copy("height", ~np.isnan(levels.top), "roof_level")
    origins.record("height", is_solid, "geometry")
    height[has_floors & ~has_height], floors[has_height & ~has_floors] = np.nan, np.nan  # a tag must not undo either
    rise = np.where(np.isnan(levels.rise), roof_rise(height, levels.eave), levels.rise)
    origins.copy("rise", EVERYONE, "eave_level")
    min_floor = attributes.number("min_floor", settings.min_floor_tag, partial(read_floors, least=0))
    min_height[attributes.is_overridden("min_floor") & ~attributes.is_overridden("min_height")] = np.nan
    # A solid that starts less than a floor above its building's base stands on a slope, and is not raised.
    is_raised_solid = np.isnan(min_height) & (solids.bottom >= LOWEST_SURVEYED)
    min_height = np.where(is_raised_solid, solids.bottom, min_height)
    origins.record("min_height", is_raised_solid, "geometry")
    origins.copy("min_height", np.isnan(min_height), "min_floor")

    # Low floors stay low under a raised building. Tall ones do not lift it clear of the part that it stands on.
    squeeze = np.fmin(1, np.maximum(height, EPSILON) / storeys.top_of(floors))
    bottom = np.where(np.isnan(min_height), np.where(min_floor > 0, storeys.top_of(min_floor) * squeeze, 0), min_height)
    under = _top_of_floors(root, floors, height, min_floor)
    stands_on_one = np.isnan(min_height) & attributes.is_part & ~np.isnan(under) & ~(height <= under)
    bottom = np.where(stands_on_one, under, bottom)
    origins.note("min_height", stands_on_one, "it starts on the top of the part that has so many floors")
    is_measured = np.isnan(height) & (lidar > bottom)
    height = np.where(is_measured, lidar, height)
    origins.record("height", is_measured, "lidar")
    upside_down = height <= bottom
    attributes.note(upside_down, "repaired", "the height is not above the underside, so it counts from there")
    height = np.where(upside_down, bottom + height, height)
    is_counted_up = np.isnan(height) & (floors <= min_floor)
    floors = np.where(is_counted_up, floors + min_floor, floors)
    origins.note("floors", is_counted_up, "with the floors that are left out under it")

    # A part with neither floors nor a height takes its outline's, unless it starts above the outline's top.
    outline_top = np.where(np.isnan(height), storeys.top_of(np.nan_to_num(floors)), height)[root]
    follows = attributes.is_part & np.isnan(floors) & np.isnan(height) & ((outline_top > bottom) | (bottom == 0))
    follows &= np.isnan(levels.eave)
    is_tagged = ~is_solid & ~is_measured & ~np.isnan(np.fmax(height, levels.eave))
    known = [has_height, is_tagged, ~is_measured & ~np.isnan(height), is_measured, ~np.isnan(floors)]
    source = np.select(known, range(len(known)), len(known))
    floors, height, eave, guessed, source = (
        np.where(follows, values[root], values) for values in (floors, height, levels.eave, guessed, source)
    )
    is_guessed, top = source == len(known), np.where(np.isnan(height), eave, height)
    top = np.where(np.isnan(top), storeys.top_of(np.where(is_guessed, guessed, floors)), top)
    is_short = np.isnan(height) & (bottom > 0) & ((top <= bottom) | (is_guessed & attributes.is_part))
    is_short |= is_guessed & (bottom > 0) & (top < bottom + storeys.upper)
    # Floors that would end below the underside, or that start on another part's top, count from there.
    is_stacked = np.isnan(height) & ~is_guessed & (is_short | (stands_on_one & np.isnan(eave)))
    own_floors = np.where(is_stacked, np.maximum(1, floors - np.nan_to_num(min_floor)), 1)
    top = np.where(is_short | is_stacked, bottom + own_floors * storeys.upper, top)
    floors = np.where(is_short | is_stacked, np.nan, floors)

    is_counted = np.isnan(height) & np.isnan(eave)
    origins.copy("floors", is_guessed, "guess")
    origins.copy("height", np.isnan(height), "eave_level")
    origins.copy("height", is_counted, "floors")
    origins.note("height", is_counted, COUNTED)
    origins.record("floors", np.isnan(floors) & (~is_guessed | is_short), "value:height")
    origins.record("height", follows, "outline")
    origins.record("floors", follows, "outline")
    origins.note("height", is_short | is_stacked, "counted from its underside")
    return TaggedHeights(floors, height, top, bottom, min_floor, rise, source, follows, storeys)


def _top_of_floors(root: Ints, floors: Floats, height: Floats, wanted: Floats) -> Floats:
    """The least tagged height of a building in the same group that has the wanted number of floors, or NaN."""
    found, known = np.full(len(root), np.nan), np.flatnonzero(~np.isnan(floors + height))
    if len(known) and len(asking := np.flatnonzero(wanted > 0)):
        keys = root * (MAX_FLOORS + 1) + floors
        known = known[np.lexsort([height[known], keys[known]])]
        asked = root[asking] * (MAX_FLOORS + 1) + wanted[asking]
        nearest = known[np.searchsorted(keys[known], asked).clip(max=len(known) - 1)]
        found[asking] = np.where(keys[nearest] == asked, height[nearest], np.nan)
    return found
