"""Finding a tag's column when a format or a portal has changed its spelling, or has nested it in another."""

import json
import re
from collections.abc import Collection, Iterable
from functools import lru_cache

import pyarrow as pa
import pyarrow.compute as pc

from citygen.sources.readers.layer import WKB
from citygen.sources.tags import as_text

SHAPEFILE_WIDTH = 10  # characters in a column's name
FALLBACKS = {"name": "names.primary"}  # where Overture keeps a tag


@lru_cache(4096)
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
    """The column of each tag that exactly one column fits. The column of `names.primary` may be `names`."""
    found = {tag: candidate_columns(tag, columns) or _outer_columns(tag, columns) for tag in tags}
    return {tag: options[0] for tag, options in found.items() if len(options) == 1}


def with_tag_names(batch: pa.RecordBatch, matches: dict[str, str]) -> pa.RecordBatch:
    """The batch with each column under its tag's name. `matches` maps tags to columns."""
    columns = [_nested(batch.column(column), _path_within(column, tag)) for tag, column in matches.items()]
    return pa.record_batch([*columns, batch.column(WKB)], [*matches, WKB])


def _outer_columns(tag: str, columns: Collection[str]) -> list[str]:
    """The column that a dotted name starts with, or that has the tag's fallback."""
    dotted = FALLBACKS.get(tag, tag)
    if "." not in dotted:
        return []
    return candidate_columns(dotted, columns) or [name for name in columns if dotted.startswith(f"{name}.")]


def _path_within(column: str, tag: str) -> list[str]:
    dotted = FALLBACKS.get(tag, tag)
    return dotted[len(column) + 1 :].split(".") if dotted.startswith(f"{column}.") else []


def _nested(column: pa.Array, path: list[str]) -> pa.Array:
    """The member at `path` in a column of structs, of maps or of JSON text; null where a row has none."""
    if not path:
        return column
    if pa.types.is_struct(column.type) and column.type.get_field_index(path[0]) >= 0:
        return _nested(pc.struct_field(column, [column.type.get_field_index(path[0])]), path[1:])
    if pa.types.is_map(column.type) and pa.types.is_string(column.type.key_type):
        return _nested(pc.map_lookup(column, path[0], "first"), path[1:])
    texts = as_text(column.storage if isinstance(column, pa.ExtensionArray) else column).dictionary_encode()
    members = [_json_member(text, path) for text in texts.dictionary.to_pylist()]
    return pa.array(members, pa.string()).take(texts.indices)


def _json_member(text: str, path: list[str]) -> str | None:
    try:
        value = json.loads(text)
        for key in path:
            value = value[key]
    except (ValueError, KeyError, TypeError, RecursionError):
        return None
    if value is None or isinstance(value, bool):
        return {True: "yes", False: "no", None: None}[value]
    return (
        (value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)).encode(errors="replace").decode()
    )
