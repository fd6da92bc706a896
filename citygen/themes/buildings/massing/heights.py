"""How many floors a building has, and where its walls start and end."""

from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from citygen.arrays import Bools, Floats, Hashes, Ints
from citygen.config.entries import MAX_FLOORS
from citygen.config.objects import Object
from citygen.dataset.origins import EVERYONE
from citygen.sources.values import CategoryColumn, read_floors, read_heights
from citygen.themes.buildings.massing.attributes import AttributeResolver
from citygen.themes.buildings.massing.matching import FLOORS, entry_origins, first_match, in_category, in_range, pick
from citygen.themes.buildings.massing.surveys import RoofLevels, SolidSpans, roof_rise

LOWEST_FLOOR, TALLEST_FLOOR = 2 / 3, 2.0  # shares of `floor_height` that tagged floors may come to
EPSILON = 1e-9  # keeps a value that lies exactly on a limit on the side that the rule names
SLAB = 0.3  # metres: a canopy's thickness
LOWEST_SURVEYED = 2.2  # metres a floor, over the whole height, from which tagged floors are believed
LOWEST_SHOWN = 2.0  # metres a floor that such floors may come to under a roof
COUNTED = "the height of its floors and its roof"
TWO_FLOORS = 5 / 3  # times `floor_height`: measured eaves from which a building has an upper floor
HEIGHT_SOURCES = ["override", "tag", "geometry", "lidar", "floors", "guess"]


class Storeys(NamedTuple):
    """How high each building's floors are. Both are (buildings,), in metres."""

    lower: Floats  # the top of the lower band
    upper: Floats  # the height of an upper floor

    def top_of(self, floors: Floats | Ints) -> Floats:
        """The height above the ground of the top of so many floors."""
        return self.lower + (floors - 1) * self.upper

    def floors_in(self, height: Floats) -> Floats:
        """How many floors fit in a height: at least 1, and two thirds of a floor count as one."""
        return np.maximum(1, np.floor((height - self.lower) / self.upper + 1 / 3 + EPSILON) + 1)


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


class BuildingHeights(NamedTuple):
    """Each building's heights as built. Every array is (buildings,), in metres above the ground."""

    floors: Ints  # with the ground floor, and any that are left out under a raised building
    wall_floors: Floats  # the floors that its walls show; 0 if a raised building's are blank
    bottom: Floats
    lower: Floats  # the top of the lower band
    sunk: Floats  # how much of the pedestal gives way to low floors
    eave: Floats  # the top of the walls
    top: Floats


def lower_band_top(settings: Object) -> float:
    return settings.ground_floor_offset + settings._ground_floor


def _storey_heights(attributes: AttributeResolver) -> Storeys:
    settings = attributes.settings
    attributes.origins.record("floor_height", EVERYONE, "key:floor_height")
    upper = attributes.setting("floor_height", settings.floor_height)
    ground_floor = attributes.setting("ground_floor_height", settings.ground_floor_height or upper)
    return Storeys(attributes.setting("ground_floor_offset", settings.ground_floor_offset) + ground_floor, upper)


def guess_floors(attributes: AttributeResolver, categories: CategoryColumn, areas: Floats, seeds: Hashes) -> Ints:
    """The floors that each building gets if its tags give neither floors nor a height."""
    settings, guesses = attributes.settings, attributes.settings.guesses
    matches = [in_category(categories, guess.category) & in_range(areas, guess.footprint) for guess in guesses]
    options = [*(guess.floors for guess in guesses), [settings.default_floors]]
    entry, origins = first_match(matches, len(seeds)), [*entry_origins("guesses", guesses), "key:default_floors"]
    attributes.origins.record_choice("guess", EVERYONE, origins, entry)
    floors = pick(entry, options, seeds, FLOORS)
    if "guess:floors" in attributes.derived:  # the context comes after `guesses`, and before `default_floors`
        from_context = attributes.derived["guess:floors"].fill_null(0).to_numpy()[attributes.root]
        is_taken = (entry == len(guesses)) & (from_context > 0)
        attributes.origins.record("guess", is_taken, "context")
        floors = np.where(is_taken, from_context, floors)
    return floors


def read_tagged_heights(
    attributes: AttributeResolver, guessed: Ints, solids: SolidSpans, levels: RoofLevels, lidar: Floats
) -> TaggedHeights:
    """Each building's floors, height and underside from its override, tags, solid and `lidar`, else `guessed`.

    Parts stack. If a podium has 4 floors and is 18 m tall, a tower with `building:min_level=4` starts at 18 m.
    """
    settings, root, storeys = attributes.settings, attributes.root, _storey_heights(attributes)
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


def find_heights(
    attributes: AttributeResolver, tagged: TaggedHeights, rise: Floats, is_slab: Bools, is_blank: Bools
) -> BuildingHeights:
    """Settles floors and eaves. The roof's `rise` is taken out of a tagged height, and added to any other.

    A building that `is_slab` has only a thin slab under its roof. A raised one that `is_blank` has no floors.
    """
    storeys, has_height = tagged.storeys, ~np.isnan(tagged.height)
    eave = np.where(has_height, tagged.top - rise, tagged.top)
    room, upper = (eave - storeys.lower) / storeys.upper, tagged.floors - 1
    is_low = (upper > 0) & (room < LOWEST_FLOOR * upper - EPSILON)
    misfit = (is_low & ~tagged.has_room) | ((upper > 0) & (room > TALLEST_FLOOR * upper + EPSILON))
    lidar = attributes.settings.lidar
    outranks = misfit & tagged.is_measured & bool(lidar and not lidar.over_tags)  # the floors count, but do not show
    if misfit.any():
        texts = pa.array(np.nan_to_num(tagged.floors).astype(np.int64)).cast(pa.string())
        reason = "floors do not fit the height, so they come from the height"
        attributes.note(misfit & ~outranks, "repaired", reason, texts)
        attributes.note(outranks, "repaired", "floors do not fit the lidar's height, so its walls show others", texts)
    floors = np.where(np.isnan(tagged.floors) | misfit, storeys.floors_in(eave), tagged.floors)
    attributes.origins.record("floors", misfit & ~outranks, "value:height")
    # Many measured houses have two floors under eaves that, with a pedestal, would hold one and a blank band.
    has_two = tagged.is_measured & (floors == 1) & (tagged.floors != 1) & (eave >= TWO_FLOORS * storeys.upper)
    floors, is_low, misfit = floors + has_two, is_low | has_two, misfit & ~has_two

    # Low floors share the walls evenly, and the pedestal gives way. Floors that the walls cannot hold lie in the roof.
    is_shared = is_low & ~misfit & (eave >= LOWEST_SHOWN * floors - EPSILON)
    wall_floors = np.where(is_low & ~is_shared, np.minimum(floors, storeys.floors_in(eave)), floors)
    pedestal = attributes.setting("ground_floor_offset", attributes.settings.ground_floor_offset)
    kept = np.where(is_shared, np.clip((eave - LOWEST_SURVEYED * floors) / 2, 0, pedestal), pedestal)
    lower = np.where(is_shared, np.minimum(storeys.lower, kept + (eave - kept) / floors), storeys.lower)

    bottom = np.where(is_slab, np.maximum(eave - SLAB, tagged.bottom * (eave - SLAB < tagged.bottom)), tagged.bottom)
    attributes.origins.record("min_height", bottom != tagged.bottom, "rule:a canopy is a thin slab under its roof")
    room, tagged_floors = (eave - bottom) / storeys.upper, floors - tagged.min_floor
    lowest = np.minimum(LOWEST_FLOOR, LOWEST_SURVEYED / storeys.upper)
    fits = (room >= lowest * tagged_floors - EPSILON) & (room <= TALLEST_FLOOR * tagged_floors + EPSILON)
    raised_floors = np.where(fits, tagged_floors, np.floor(room + 1 / 3 + EPSILON)) * ~is_blank
    wall_floors = np.where(bottom > 0, raised_floors, wall_floors)
    top = np.where(has_height, tagged.top, eave + rise)
    floors = np.where(outranks, tagged.floors, floors)
    return BuildingHeights(floors.astype(np.int64), wall_floors, bottom, lower, pedestal - kept, eave, top)
