"""Finding a tag's column when a format or a portal has changed its spelling."""

import re
from collections.abc import Collection, Iterable

import pyarrow as pa

from citygen.sources.readers.layer import WKB

SHAPEFILE_WIDTH = 10  # characters in a column's name


def normalised_name(name: str) -> str:
    """A name without its letter case and separators."""
    return re.sub(r"[\W_]+", "", name.casefold())


def candidate_columns(tag: str, columns: Collection[str]) -> list[str]:
    """The columns that may hold a tag: the exact name, else names spelt alike, else names cut to ten characters.

    For `building:levels`, `BUILDING_LEVELS` is spelt alike and `building_l` is cut.
    """
    if tag in columns:
        return [tag]
    same_prefix = (column for column in columns if column.startswith("@") == tag.startswith("@"))
    alike = [column for column in same_prefix if normalised_name(column) == normalised_name(tag)]
    cut = normalised_name(tag[:SHAPEFILE_WIDTH]) if len(tag) > SHAPEFILE_WIDTH else None
    return alike or [column for column in columns if len(column) == SHAPEFILE_WIDTH and normalised_name(column) == cut]


def match_columns(tags: Iterable[str], columns: Collection[str]) -> dict[str, str]:
    """The column of each tag that exactly one column fits."""
    found = {tag: candidate_columns(tag, columns) for tag in tags}
    return {tag: options[0] for tag, options in found.items() if len(options) == 1}


def with_tag_names(batch: pa.RecordBatch, matches: dict[str, str]) -> pa.RecordBatch:
    """The batch with each column under its tag's name. `matches` maps tags to columns."""
    return pa.record_batch([batch.column(column) for column in (*matches.values(), WKB)], [*matches, WKB])
