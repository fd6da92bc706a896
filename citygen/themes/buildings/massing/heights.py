"""How many floors a building has, and where its walls start and end."""

from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from citygen.arrays import Bools, Floats, Hashes, Ints
from citygen.config.entries import MAX_FLOORS
from citygen.config.objects import Object
from citygen.sources.values import Categories, read_floors, read_heights
from citygen.themes.buildings.massing.attributes import AttributeResolver
from citygen.themes.buildings.massing.entries import FLOORS, first_match, in_category, in_range, pick

LOWEST_FLOOR, TALLEST_FLOOR = 2 / 3, 2.0  # shares of `floor_height` that tagged floors may come to
EPSILON = 1e-9  # keeps a value that lies exactly on a limit on the side that the rule names
SLAB = 0.3  # a canopy's thickness


class Storeys(NamedTuple):
    """Both are (buildings,)."""

    lower: Floats  # the top of the lower band
    upper: Floats  # the height of an upper floor

    def top_of(self, floors: Floats | Ints) -> Floats:
        return self.lower + (floors - 1) * self.upper

    def floors_in(self, height: Floats) -> Floats:
        return np.maximum(1, np.floor((height - self.lower) / self.upper + 1 / 3 + EPSILON) + 1)


class TaggedHeights(NamedTuple):
    """What is known of each building before it has a roof. Every array is (buildings,), in metres above the ground."""

    floors: Floats  # NaN where they are not tagged
    height: Floats  # with the roof; NaN likewise
    stature: Floats  # the height, or else the top of the walls
    bottom: Floats  # 0 unless it is raised
    min_floor: Floats  # NaN where it is not tagged
    is_guessed: Bools


class Heights(NamedTuple):
    """Every array is (buildings,), in metres above the ground."""

    floors: Ints  # with the ground floor, and any that are left out under a raised building
    shown: Floats  # the floors of a raised building's walls; 0 if they are blank
    bottom: Floats
    eave: Floats  # the top of the walls
    top: Floats


def lower_band_top(settings: Object) -> float:
    return settings.ground_floor_offset + settings._ground_floor


def find_storeys(facts: AttributeResolver) -> Storeys:
    settings = facts.settings
    upper = facts.setting("floor_height", settings.floor_height)
    ground_floor = facts.setting("ground_floor_height", settings.ground_floor_height or upper)
    return Storeys(facts.setting("ground_floor_offset", settings.ground_floor_offset) + ground_floor, upper)


def guess_floors(categories: Categories, areas: Floats, seeds: Hashes, settings: Object) -> Ints:
    """The floors that each building gets if its tags give neither floors nor a height."""
    guesses = settings.guesses
    matches = [in_category(categories, guess.category) & in_range(areas, guess.footprint) for guess in guesses]
    options = [*(guess.floors for guess in guesses), [settings.default_floors]]
    return pick(first_match(matches, len(seeds)), options, seeds, FLOORS)


def read_stated(facts: AttributeResolver, storeys: Storeys, guessed: Ints) -> TaggedHeights:
    settings, root = facts.settings, facts.root
    metres = partial(read_heights, unit=settings.height_unit)
    floors = facts.number("floors", settings.floor_number_tag, read_floors)
    height = facts.number("height", settings.height_tag, metres)
    if facts.overrides:  # a tag must not undo an override of the other
        has_floors, has_height = facts.is_overridden("floors"), facts.is_overridden("height")
        height[has_floors & ~has_height], floors[has_height & ~has_floors] = np.nan, np.nan
    min_floor = facts.number("min_floor", settings.min_floor_tag, partial(read_floors, least=0))
    min_height = facts.number("min_height", settings.min_height_tag, partial(metres, least=0))
    min_height[facts.is_overridden("min_floor") & ~facts.is_overridden("min_height")] = np.nan

    # Low floors stay low under a raised building. Tall ones do not lift it clear of the part that it stands on.
    squeeze = np.fmin(1, np.maximum(height, EPSILON) / storeys.top_of(floors))
    bottom = np.where(np.isnan(min_height), np.where(min_floor > 0, storeys.top_of(min_floor) * squeeze, 0), min_height)
    under = _top_of_floors(root, floors, height, min_floor)
    stands_on_one = np.isnan(min_height) & facts.is_part & ~np.isnan(under) & ~(height <= under)
    bottom = np.where(stands_on_one, under, bottom)
    upside_down = height <= bottom
    facts.note(upside_down, "repaired", "the height is not above the underside, so it counts from there")
    height = np.where(upside_down, bottom + height, height)
    floors = np.where(np.isnan(height) & (floors <= min_floor), floors + min_floor, floors)

    follows = facts.is_part & np.isnan(floors) & np.isnan(height)
    follows &= np.where(np.isnan(height), storeys.top_of(np.nan_to_num(floors)), height)[root] > bottom
    follows |= facts.is_part & np.isnan(floors) & np.isnan(height) & (bottom == 0)
    floors, height, guessed = (np.where(follows, values[root], values) for values in (floors, height, guessed))
    is_guessed = np.isnan(floors) & np.isnan(height)
    stature = np.where(np.isnan(height), storeys.top_of(np.where(is_guessed, guessed, floors)), height)
    is_short = np.isnan(height) & (bottom > 0) & ((stature <= bottom) | (is_guessed & facts.is_part))
    is_short |= is_guessed & (bottom > 0) & (stature < bottom + storeys.upper)
    # Floors that would end below the underside, or that start on another part's top, count from there.
    is_stacked = np.isnan(height) & ~is_guessed & (is_short | stands_on_one)
    own_floors = np.where(is_stacked, np.maximum(1, floors - np.nan_to_num(min_floor)), 1)
    stature = np.where(is_short | is_stacked, bottom + own_floors * storeys.upper, stature)
    return TaggedHeights(
        np.where(is_short | is_stacked, np.nan, floors), height, stature, bottom, min_floor, is_guessed
    )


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


def find_heights(
    facts: AttributeResolver, storeys: Storeys, stated: TaggedHeights, rise: Floats, is_canopy: Bools
) -> Heights:
    """`rise` is the roof's own height, which comes out of a tagged height and on top of any other."""
    has_height = ~np.isnan(stated.height)
    eave = np.where(has_height, stated.stature - rise, stated.stature)
    room, upper = (eave - storeys.lower) / storeys.upper, stated.floors - 1
    misfit = (upper > 0) & ((room < LOWEST_FLOOR * upper - EPSILON) | (room > TALLEST_FLOOR * upper + EPSILON))
    if misfit.any():
        tagged = pa.array(np.nan_to_num(stated.floors).astype(np.int64)).cast(pa.string())
        facts.note(misfit, "repaired", "floors do not fit the height, so they come from the height", tagged)
    floors = np.where(np.isnan(stated.floors) | misfit, storeys.floors_in(eave), stated.floors)

    bottom = np.where(is_canopy, np.maximum(eave - SLAB, stated.bottom * (eave - SLAB < stated.bottom)), stated.bottom)
    room, tagged_floors = (eave - bottom) / storeys.upper, floors - stated.min_floor
    fits = (room >= LOWEST_FLOOR * tagged_floors - EPSILON) & (room <= TALLEST_FLOOR * tagged_floors + EPSILON)
    shown = np.where(fits, tagged_floors, np.floor(room + 1 / 3 + EPSILON))
    return Heights(floors.astype(np.int64), shown, bottom, eave, np.where(has_height, stated.stature, eave + rise))
