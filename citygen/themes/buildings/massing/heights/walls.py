"""Where a building's walls start and end under its roof, and how many floors they show."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from citygen.arrays import Bools, Floats, Ints
from citygen.themes.buildings.massing.attributes import AttributeResolver
from citygen.themes.buildings.massing.heights.storeys import (
    EPSILON,
    LOWEST_FLOOR,
    LOWEST_SHOWN,
    LOWEST_SURVEYED,
    TALLEST_FLOOR,
)
from citygen.themes.buildings.massing.heights.tagged import TaggedHeights

SLAB = 0.3  # metres: a canopy's thickness
TWO_FLOORS = 5 / 3  # times `floor_height`: measured eaves from which a building has an upper floor


class BuildingHeights(NamedTuple):
    """Each building's heights as built. Every array is (buildings,), in metres above the ground."""

    floors: Ints  # with the ground floor, and any that are left out under a raised building
    wall_floors: Floats  # the floors that its walls show; 0 if a raised building's are blank
    bottom: Floats
    lower: Floats  # the top of the lower band
    sunk: Floats  # how much of the pedestal gives way to low floors
    eave: Floats  # the top of the walls
    top: Floats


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
