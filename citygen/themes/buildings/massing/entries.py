"""Lists in a config whose first matching entry wins, and the stable pick among its options."""

from collections.abc import Sequence

import numpy as np

from citygen.arrays import Bools, Floats, Hashes, Ints
from citygen.config.entries import Range
from citygen.hashing import uniform
from citygen.sources.values import Categories

# So that one id gives independent numbers. Changing one changes users' buildings.
BASE, SHADE, WARMTH, FLOORS, ROOF_SHAPE, ROOF_BASE, COLOUR, ROOF_COLOUR = range(1, 9)


def in_range(values: Floats | Ints, span: Range | None) -> Bools:
    """No range holds everything."""
    if span is None:
        return np.ones(len(values), bool)
    return (values >= (-np.inf if span.min is None else span.min)) & (
        values < (np.inf if span.max is None else span.max)
    )


def in_category(categories: Categories, wanted: Sequence[str | Range]) -> Bools:
    """An empty list holds everything."""
    matches = categories.are_any_of([name for name in wanted if isinstance(name, str)]) | (not wanted)
    for span in (span for span in wanted if isinstance(span, Range)):
        matches |= in_range(categories.numbers, span)
    return matches


def first_match(matches: Sequence[Bools], count: int) -> Ints:
    """For each building, the first entry that it matches, or the number of entries."""
    return np.argmax([*matches, np.ones(count, bool)], axis=0)


def pick(entry: Ints, options: Sequence[Sequence[int]], seeds: Hashes, salt: int) -> Ints:
    """For each building, one of its entry's options."""
    counts = np.array([len(listed) for listed in options])
    choice = (uniform(seeds, salt) * counts[entry]).astype(np.int64)
    return np.concatenate(options)[(np.cumsum(counts) - counts)[entry] + choice]
