"""How many floors a building has, and how tall it is."""

from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from citygen.arrays import Floats, Hashes, Ints
from citygen.config.models import Object
from citygen.massing.entries import in_category, in_range, pick
from citygen.problems import Problems
from citygen.sources.tags import Tags
from citygen.sources.values import Categories, Readings, read_floors, read_heights

LOWEST_FLOOR, TALLEST_FLOOR = 2 / 3, 2.0  # shares of `floor_height` that tagged floors may come to
EPSILON = 1e-9  # keeps a value that lies exactly on a limit on the side that the rule names
GUESS = 4  # a salt; those of `looks` come before it


class Heights(NamedTuple):
    floors: Ints  # (buildings,) with the ground floor
    top: Floats  # (buildings,) above the ground


def lower_band_top(settings: Object) -> float:
    return settings.ground_floor_offset + settings._ground_floor


def guess_floors(categories: Categories, areas: Floats, seeds: Hashes, settings: Object) -> Ints:
    """The floors that each building gets if its tags give neither floors nor a height."""
    guesses = settings.guesses
    matches = [in_category(categories, guess.category) & in_range(areas, guess.footprint) for guess in guesses]
    options = [*(guess.floors for guess in guesses), [settings.default_floors]]
    return pick([*matches, np.ones(len(seeds), bool)], options, seeds, GUESS)


def find_heights(tags: Tags, guessed: Ints, rows: Ints, settings: Object, problems: Problems) -> Heights:
    """`tags` holds the buildings' values, and `rows` their rows in `problems`."""
    floors = np.full(len(rows), np.nan)
    height = floors.copy()
    for values, names, read in (
        (floors, settings.floor_number_tag, read_floors),
        (height, settings.height_tag, partial(read_heights, unit=settings.height_unit)),
    ):
        for name in names:
            _fill(values, read(tags[name]), name, tags[name], rows, problems)

    base, storey = lower_band_top(settings), settings.floor_height
    room = (height - base) / storey  # for upper floors; NaN without a height
    fitting = np.maximum(1, np.floor(room + 1 / 3 + EPSILON) + 1)
    upper = floors - 1
    misfit = (upper > 0) & ((room < LOWEST_FLOOR * upper - EPSILON) | (room > TALLEST_FLOOR * upper + EPSILON))
    tagged = pa.array(floors[misfit].astype(np.int64)).cast(pa.string())
    problems.add(rows[misfit], "repaired", "floors do not fit the height, so they come from the height", tagged)

    floors = np.where(np.isnan(floors) | misfit, fitting, floors)
    floors = np.where(np.isnan(floors), guessed, floors)
    return Heights(floors.astype(np.int64), np.where(np.isnan(height), base + (floors - 1) * storey, height))


def _fill(values: Floats, readings: Readings, name: str, texts: pa.Array, rows: Ints, problems: Problems) -> None:
    """Take one tag's readings where no earlier tag had a usable value."""
    wanted = np.isnan(values)
    values[wanted] = readings.values[wanted]
    unusable, guessed = wanted & readings.unusable, wanted & readings.guessed
    problems.add(rows[unusable], "defaulted", f"{name} cannot be used", texts.filter(unusable))
    problems.add(rows[guessed], "repaired", f"{name} is not one plain value", texts.filter(guessed))
