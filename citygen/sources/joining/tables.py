"""Reading the table of a `join` from any format: a CSV file, a spreadsheet, or a layer with or without geometry."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from citygen.config.document import missing_file
from citygen.errors import InputError, short_list, suggest
from citygen.sources.columns import match_columns
from citygen.sources.joining.cells import TableEntry, csv_entry, sheet_entry, text_column
from citygen.sources.readers.archives import unpacked
from citygen.sources.readers.formats import detect_format
from citygen.sources.readers.gdal import attribute_columns, read_attributes
from citygen.sources.readers.layer import WKB, Layer, OpenRequest, reading
from citygen.sources.readers.opening import list_entries
from citygen.sources.readers.text import head_of, in_utf8
from citygen.sources.tags import as_text

SPREADSHEETS = (".xlsx", ".xlsm", ".ods")
OLD_EXCEL = b"\xd0\xcf\x11\xe0"  # how an .xls file starts, and a workbook with a password


class KeyedTable(NamedTuple):
    """A table's keys and its other columns, all as text, row for row."""

    keys: pa.Array
    columns: pa.Table
    notes: list[str]  # warnings about guesses, such as the text encoding


def read_keyed_table(request: OpenRequest, key: str) -> KeyedTable:
    """The sheet or layer that the request names, else the only one with the column `key`."""
    notes: list[str] = []
    try:
        with reading(request.path):
            table = _chosen(_entries(key, request, notes), key, request).read()
    except InputError as error:
        raise InputError(str(error).replace("GIS vector file", "CSV file, workbook or GIS file")) from None
    key = match_columns([key], table.column_names)[key]
    columns = {name: text_column(table[name]) for name in table.column_names}
    keys = columns.pop(key).combine_chunks()
    if not columns:
        raise InputError(f'{request.path}: has no column besides "{key}", so there is nothing to join.')
    return KeyedTable(keys, pa.table(columns), [note.replace("source.encoding", "its encoding") for note in notes])


def _chosen(entries: dict[str, TableEntry], key: str, request: OpenRequest) -> TableEntry:
    if request.layer is not None:
        if request.layer not in entries:
            hint = suggest(request.layer, entries, listing="It has")
            raise InputError(f'{request.path}: has no sheet or layer "{request.layer}".{hint}')
        entries = {request.layer: entries[request.layer]}
    keyed = [name for name, entry in entries.items() if match_columns([key], entry.columns)]
    if len(keyed) > 1:
        raise InputError(f'{request.path}: {short_list(keyed, 20)} all have a column "{key}". Name one as `layer`.')
    if not keyed:
        known = {name[:60] for entry in entries.values() for name in entry.columns if name}
        hint = suggest(key, known, listing="Its columns are") or " Add a row of column names."
        raise InputError(f'{request.path}: has no column "{key}" for `key`.{hint}')
    return entries[keyed[0]]


def _entries(key: str, request: OpenRequest, notes: list[str]) -> dict[str, TableEntry]:
    """The tables of a file or an archive, by name."""
    location = request.location
    if not location.exists():
        raise InputError(f"{request.path}: {missing_file(request.path)}")
    start = head_of(location) if location.is_file() else b"folder"
    if not start.strip():
        raise InputError(f"{request.path}: is empty. Give a table with a row of column names.")
    if start.startswith(OLD_EXCEL):
        raise InputError(f"{request.path}: is an old Excel file, or has a password. Save it as plain .xlsx, or as CSV.")
    if location.suffix.lower() in SPREADSHEETS:
        sheets = attribute_columns(location, request)
        return {sheet: sheet_entry(location, sheet, key, request) for sheet in sheets}
    data_sets = unpacked(request).values()
    return {name: entry for one in data_sets for name, entry in _data_set_entries(one, key, request, notes).items()}


def _data_set_entries(given: Path, key: str, request: OpenRequest, notes: list[str]) -> dict[str, TableEntry]:
    kind, location = ("other", given) if given.suffix.lower() == ".dbf" else detect_format(given, request)
    if kind == "table":
        location, remarks = in_utf8(location, request)
        notes.extend(remarks)
        return {given.stem: csv_entry(location, key, request)}
    if kind == "parquet":
        names = [one.name for one in pq.read_schema(location) if one.type not in (pa.binary(), pa.large_binary())]
        return {given.stem: TableEntry(names, partial(pq.read_table, location, columns=names, partitioning=None))}
    if kind == "other":
        listed = attribute_columns(location, request).items()
        return {name: TableEntry(names, partial(read_attributes, location, name, request)) for name, names in listed}
    layers = {name: entry.open() for name, entry in list_entries(replace(request, location=location)).items()}
    notes.extend(note for layer in layers.values() for note in layer.notes)
    return {name: TableEntry(layer.columns, partial(_read_layer, layer)) for name, layer in layers.items()}


def _read_layer(layer: Layer) -> pa.Table:
    batches = [batch.drop_columns([WKB]) for batch in layer.batches(list(layer.columns), None)]
    chunks = {name: [as_text(one[name]) for one in batches] for name in layer.columns}
    return pa.table({name: pa.chunked_array(column, pa.string()) for name, column in chunks.items()})
