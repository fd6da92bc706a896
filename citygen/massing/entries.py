"""Lists in a config whose first matching entry wins, and the stable pick among its options."""

from collections.abc import Sequence

import numpy as np

from citygen.arrays import Bools, Floats, Hashes, Ints
from citygen.config.models import Range
from citygen.hashing import uniform
from citygen.sources.values import Categories


def in_range(values: Floats | Ints, span: Range | None) -> Bools:
    """No range holds everything."""
    if span is None:
        return np.ones(len(values), bool)
    return (values >= (-np.inf if span.min is None else span.min)) & (
        values < (np.inf if span.max is None else span.max)
    )


def in_category(categories: Categories, wanted: list[str | Range]) -> Bools:
    """An empty list holds everything."""
    matches = categories.are_any_of([name for name in wanted if isinstance(name, str)]) | (not wanted)
    for span in (span for span in wanted if isinstance(span, Range)):
        matches |= in_range(categories.numbers, span)
    return matches


def pick(matches: Sequence[Bools], options: Sequence[Sequence[int]], seeds: Hashes, salt: int) -> Ints:
    """For each building, one of the options of the first entry that it matches. The last must match all."""
    entry, counts = np.argmax(matches, axis=0), np.array([len(listed) for listed in options])
    choice = (uniform(seeds, salt) * counts[entry]).astype(np.int64)
    return np.concatenate(options)[(np.cumsum(counts) - counts)[entry] + choice]
