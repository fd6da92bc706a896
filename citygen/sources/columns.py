"""Finding a tag's column when a format or a portal has changed its spelling."""

import re
from collections.abc import Collection, Iterable

import pyarrow as pa

from citygen.sources.readers.layer import WKB

SHAPEFILE_WIDTH = 10  # characters in a column's name


def plain(name: str) -> str:
    """A name without its letter case and separators."""
    return re.sub(r"[\W_]+", "", name.casefold())


def fitting(tag: str, columns: Collection[str]) -> list[str]:
    """The columns that may be this tag: its own, else those spelt alike, else those cut from it."""
    if tag in columns:
        return [tag]
    alike = [
        column for column in columns if plain(column) == plain(tag) and column.startswith("@") == tag.startswith("@")
    ]
    cut = plain(tag[:SHAPEFILE_WIDTH]) if len(tag) > SHAPEFILE_WIDTH else None
    return alike or [column for column in columns if len(column) == SHAPEFILE_WIDTH and plain(column) == cut]


def match_columns(tags: Iterable[str], columns: Collection[str]) -> dict[str, str]:
    """The column of each tag that exactly one column fits."""
    found = {tag: fitting(tag, columns) for tag in tags}
    return {tag: options[0] for tag, options in found.items() if len(options) == 1}


def renamed(batch: pa.RecordBatch, matches: dict[str, str]) -> pa.RecordBatch:
    """With each column under its tag's name."""
    return pa.record_batch([batch.column(column) for column in (*matches.values(), WKB)], [*matches, WKB])
