"""Joining the config's tables to the opened layers of footprints, before the scan."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from citygen.config.objects import PARENT_TAG
from citygen.digests import field_values
from citygen.errors import InputError, suggest
from citygen.partition.scan import CHUNK_ROWS
from citygen.sources.columns import match_columns, normalised_name
from citygen.sources.ids import ID_COLUMNS, SUFFIX_MARK
from citygen.sources.joining.keys import KeyMatches, match_keys
from citygen.sources.joining.layer import JoinedLayer, KeyReader, distinct_keys, write_joined_rows
from citygen.sources.joining.tables import KeyedTable, read_keyed_table
from citygen.sources.readers.layer import Layer, OpenRequest
from citygen.sources.solids.flattening import GEOMETRY_TAGS
from citygen.sources.tags import PACKED
from citygen.themes.buildings.joining.report import key_warnings, row_warnings
from citygen.themes.buildings.selection import FootprintLayerBase
from citygen.themes.buildings.solids import AnyLayer
from citygen.themes.planning import ScanContext

# Up to this many features, all keys are read in spite of an `area`, to tell keys that lie outside it from wrong ones.
ALWAYS_READ = 500_000


def with_joins(layers: list[AnyLayer], context: ScanContext) -> list[AnyLayer]:
    """The layers with each table's columns. A later table wins over an earlier one, and may match on its columns."""
    for number in range(len(context.config.join)):
        layers = _with_join(layers, number, context)
    return layers


def _with_join(layers: list[AnyLayer], number: int, context: ScanContext) -> list[AnyLayer]:
    join, where = context.config.join[number], context.config._document.where("join", number)
    request = OpenRequest(join.path, join.path, context.scratch / f"join-{number}", join.layer, encoding=join.encoding)
    try:
        table = read_keyed_table(request, join.key)
    except InputError as error:
        raise InputError(f"{where}: {error}") from None
    keys = pc.unique(table.keys).drop_null()
    first_rows = pc.index_in(keys, table.keys).to_numpy()
    has_suffixes = bool(pc.any(pc.match_substring(keys, SUFFIX_MARK)).as_py())
    readers = [_key_reader(one, join._tag, has_suffixes) for one in layers]
    features, found, is_whole = _matched(keys, layers, readers, context)
    if join._tag and is_whole and not len(features):
        hint = suggest(join.match, {name for one in layers for name in one.layer.columns}, listing="The columns are")
        raise InputError(f'{where}.match: no feature has the tag "{join.match}".{hint}')
    warnings = [*row_warnings(join, table, keys, first_rows), *key_warnings(join, keys, features, found, is_whole)]
    context.warnings.extend(f"{where}: {warning}" for warning in (*table.notes, *warnings))

    location, is_matched = request.new_file("rows.arrow"), found.rows >= 0
    write_joined_rows(location, features.filter(is_matched), table.columns, first_rows[found.rows[is_matched]])
    joined = []
    for one, reader in zip(layers, readers, strict=True):
        names = _joined_names(table, one)
        header = {name: value for name, value in field_values(one.layer).items() if name in Layer.__dataclass_fields__}
        header["columns"] = tuple(dict.fromkeys([*one.layer.columns, *names]))
        header |= {"base": one.layer, "reader": reader, "location": location, "joined": names}
        joined.append(replace(one, layer=JoinedLayer(**header, number=number, table_name=join.path.name)))
    return joined


def _key_reader(source: FootprintLayerBase, tag: str | None, has_suffixes: bool) -> KeyReader:
    if tag:
        matches = match_columns([tag, *PACKED], source.layer.columns)
    else:
        naming = {*source.id_tags, *ID_COLUMNS, PARENT_TAG, *(PACKED if source.id_tags else ())}
        matches = {name: column for name, column in source.matches.items() if name in naming}
    return KeyReader(
        tag=tag,
        matches=matches,
        id_tags=source.id_tags,
        layer_name=source.layer.name,
        units=source.units,
        are_lines=source.has_only_parts,
        with_suffixes=has_suffixes,
    )


def _matched(
    keys: pa.Array, layers: list[AnyLayer], readers: list[KeyReader], context: ScanContext
) -> tuple[pa.Array, KeyMatches, bool]:
    """The features' keys, their matches among the table's `keys`, and whether those are the keys of all features.

    A key in another spelling is safe only if no feature anywhere has a like one, so then the `area` is set aside.
    """
    is_large = sum(one.layer.rows for one in layers) > ALWAYS_READ
    for is_whole in [False, True] if is_large and context.config.area else [True]:
        tasks = [
            (piece, reader, None if is_whole else one.box)
            for one, reader in zip(layers, readers, strict=True)
            for piece in one.layer.split(CHUNK_ROWS)
        ]
        features = pc.unique(pa.chunked_array(context.workers.map(distinct_keys, tasks), pa.string()))
        found = match_keys(keys, features)
        if not np.any(found.is_respelt):
            break
    return features, found, is_whole


def _joined_names(table: KeyedTable, source: FootprintLayerBase) -> dict[str, str]:
    """The table's name for each column that it gives, by the layer's name: `Height` fills the layer's `height`.

    Columns that would change the features' ids are left out.
    """
    reserved = {*map(normalised_name, [*source.id_tags, *ID_COLUMNS, *PACKED, *GEOMETRY_TAGS]), ""}
    own = {normalised_name(name): name for name in source.layer.columns}
    names = [name for name in table.columns.column_names if normalised_name(name) not in reserved]
    exact = {name: name for name in names if name in source.layer.columns}
    return {own.get(normalised_name(name), name): name for name in names if name not in exact} | exact
