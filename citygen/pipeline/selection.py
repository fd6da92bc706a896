"""Which object takes each row of a source, and whether as a building or a part."""

from enum import IntEnum

import numpy as np

from citygen.arrays import Ints
from citygen.pipeline.feeds import Feed
from citygen.sources.tags import Tags, first_value
from citygen.sources.values import are_selected


class Kind(IntEnum):
    BUILDING = 0
    PART = 1
    BOTH = 2  # a part if it lies in a larger building
    NAMING = 3  # a part if its `parent_tag` is another building's id


def select(tags: Tags, feed: Feed, count: int) -> tuple[Ints, np.ndarray]:
    """The number of the first object that selects each row, or -1, and the row's Kind."""
    objects, kinds = np.full(count, -1), np.zeros(count, np.int8)
    parts = {number: are_selected(settings.part_tag, tags, count) for number, settings in feed.objects.items()}
    for number, are_parts in reversed(parts.items()):
        objects[are_parts], kinds[are_parts] = number, Kind.PART
    for number, settings in [] if feed.has_only_parts else reversed(feed.objects.items()):
        taken = are_selected(settings.vector_tag, tags, count) if settings.vector_tag else ~parts[number]
        names_one = first_value(tags, settings.parent_tag, count).is_valid().to_numpy(zero_copy_only=False)
        objects[taken] = number
        kinds[taken] = np.select([parts[number], names_one], [Kind.BOTH, Kind.NAMING], Kind.BUILDING)[taken]
    return objects, kinds
