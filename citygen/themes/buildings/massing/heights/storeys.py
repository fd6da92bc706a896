"""How high a building's floors are, and how far they may be squeezed or stretched."""

from typing import NamedTuple

import numpy as np

from citygen.arrays import Floats, Ints
from citygen.config.objects import Object
from citygen.dataset.origins import EVERYONE
from citygen.themes.buildings.massing.attributes import AttributeResolver

LOWEST_FLOOR, TALLEST_FLOOR = 2 / 3, 2.0  # shares of `floor_height` that tagged floors may come to
EPSILON = 1e-9  # keeps a value that lies exactly on a limit on the side that the rule names
LOWEST_SURVEYED = 2.2  # metres a floor, over the whole height, from which tagged floors are believed
LOWEST_SHOWN = 2.0  # metres a floor that such floors may come to under a roof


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


def lower_band_top(settings: Object) -> float:
    return settings.ground_floor_offset + settings._ground_floor


def storey_heights(attributes: AttributeResolver) -> Storeys:
    """Each building's floor heights, from its override or its object."""
    settings = attributes.settings
    attributes.origins.record("floor_height", EVERYONE, "key:floor_height")
    upper = attributes.setting("floor_height", settings.floor_height)
    ground_floor = attributes.setting("ground_floor_height", settings.ground_floor_height or upper)
    return Storeys(attributes.setting("ground_floor_offset", settings.ground_floor_offset) + ground_floor, upper)
