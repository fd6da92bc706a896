"""Which object takes each row of a source, whether as a building or a part, and whether it is wanted."""

from enum import IntEnum

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from citygen.arrays import Bools, Hashes, Ints
from citygen.geometry.footprints import Footprints
from citygen.pipeline.feeds import Feed
from citygen.pipeline.findings import Findings
from citygen.sources.ids import SUFFIX_MARK, with_suffix
from citygen.sources.tags import Tags, first_value
from citygen.sources.values import are_selected


class Kind(IntEnum):
    BUILDING = 0
    PART = 1
    BOTH = 2  # a part if it lies in a larger building
    NAMING = 3  # a part if its `parent_tag` is another building's id


# Marks on a Kind. Such a row is not built for its own sake, but a part goes wherever its outline does.
OUTSIDE, EXCLUDED, EXCLUDED_BY_ID = 4, 8, 16
KIND = 3  # the bits under those marks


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


def mark_unwanted(footprints: Footprints, ids: pa.Array, shapes: Hashes, feed: Feed, found: Findings) -> np.ndarray:
    """Each feature's marks, by the config's `area` and `exclude`."""
    inside = feed.area.holds(footprints) if feed.area else np.ones(len(ids), bool)
    excluded = feed.excluded_area.holds(footprints) if feed.excluded_area else np.zeros(len(ids), bool)
    named = np.zeros(len(ids), bool)
    if feed.excluded_ids:
        suffixed = any(SUFFIX_MARK in name for name in feed.excluded_ids)
        for spelling in [ids, with_suffix(ids, shapes)] if suffixed else [ids]:
            listed = pc.is_in(spelling, pa.array(feed.excluded_ids))
            found.excluded_ids.update(spelling.filter(listed).to_pylist())
            named |= listed.to_numpy(zero_copy_only=False)
    return (OUTSIDE * ~inside + EXCLUDED * excluded + EXCLUDED_BY_ID * named).astype(np.int8)


def count_excluded(marks: np.ndarray) -> int:
    return int(np.count_nonzero((marks >= EXCLUDED) & (marks & OUTSIDE == 0)))


def may_be_grouped(footprints: Footprints, objects: Ints, feed: Feed) -> Bools:
    """Whether each feature, though unwanted itself, may be the outline or a part of one that is wanted."""
    west, south, east, north = feed.box or (-np.inf, -np.inf, np.inf, np.inf)
    bounds, numbers = footprints.bounds, [number for number, settings in feed.objects.items() if settings._has_parts]
    is_near = (bounds[:, 0] <= east) & (bounds[:, 2] >= west) & (bounds[:, 1] <= north) & (bounds[:, 3] >= south)
    return is_near & np.isin(objects, numbers)
