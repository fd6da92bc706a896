"""Warnings about a join: keys that are repeated, respelt or unmatched, and columns that nothing reads."""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from citygen.arrays import Ints
from citygen.config.buildings import Join
from citygen.config.loading import is_packaged
from citygen.config.models import Config
from citygen.errors import plural, short_list
from citygen.partition.results import Partition
from citygen.sources.joining.keys import KeyMatches, has_exponent, unmatched
from citygen.sources.joining.layer import joins_of
from citygen.sources.joining.tables import KeyedTable
from citygen.sources.meanings.names import read_name
from citygen.themes.buildings.joining.scanning import EXAMPLES, WITH_ROW, WITHOUT_ROW
from citygen.themes.buildings.selection import FootprintLayerBase

ROUNDED = (
    " A spreadsheet rounds long numbers, as in 1.2E+15. Enter the keys again in a column that is formatted as text."
)


def row_warnings(join: Join, table: KeyedTable, keys: pa.Array, first_rows: Ints) -> Iterator[str]:
    """About rows with no key or a repeated one. `first_rows` has the first row of each of the distinct `keys`."""
    name, keyless = join.path.name, table.columns.filter(table.keys.is_null())
    if count := np.any([column.is_valid().to_numpy() for column in keyless.columns], axis=0).sum():
        yield f'{name} has {plural(count, "row")} with no "{join.key}", which cannot be joined.'
    if not len(keys):
        yield f"{name} has no rows to join."
    if len(keys) == len(table.keys) - len(keyless):
        return
    codes = pc.index_in(table.keys, keys).fill_null(-1).to_numpy()
    later = np.flatnonzero((codes >= 0) & (first_rows[codes] != np.arange(len(codes))))
    first, again = (table.columns.take(rows).columns for rows in (first_rows[codes[later]], later))
    unequal = (pc.not_equal(a.fill_null(""), b.fill_null("")).to_numpy() for a, b in zip(first, again, strict=True))
    differing = np.unique(codes[later[np.any(list(unequal), axis=0)]])
    if len(differing):
        hint = ROUNDED if has_exponent(keys.take(differing)).any() else ""
        yield (
            f"{name} repeats {plural(len(differing), 'key')} with different values, and the first row of each counts: "
            f"{_examples(keys.take(differing))}.{hint}"
        )
    if len(alike := np.setdiff1d(codes[later], differing)):
        yield f"{name} repeats {plural(len(alike), 'key')} with the same values: {_examples(keys.take(alike))}."


def key_warnings(join: Join, keys: pa.Array, features: pa.Array, found: KeyMatches, is_whole: bool) -> Iterator[str]:
    """About the table's `keys` that are not exactly a feature's. `is_whole` is false if only an area was read."""
    name = join.path.name
    if len(respelt := np.flatnonzero(found.is_respelt)):
        shown = respelt[np.argsort(found.rows[respelt])[:EXAMPLES]]
        pairs = [f"{_quoted(keys[found.rows[at]].as_py())} as {_quoted(features[at].as_py())}" for at in shown]
        yield f"joined {plural(len(respelt), 'key')} of {name} in another spelling: {_listed(pairs, len(respelt))}."
    if len(doubtful := keys.filter(found.is_ambiguous)):
        hint = ROUNDED if has_exponent(doubtful).any() else " Write each exactly as its feature has it."
        yield (
            f"left {plural(len(doubtful), 'key')} of {name} unmatched as ambiguous, since other keys are spelt alike: "
            f"{_examples(doubtful)}.{hint}"
        )
    if len(left := keys.filter(unmatched(found.rows, len(keys)) & ~found.is_ambiguous)):
        hint = "" if is_whole else " They may lie outside it."
        if has_exponent(left).any():
            hint += ROUNDED
        elif len(left) == len(keys) and len(features):
            some = ", ".join(map(_quoted, features.take(pc.bottom_k_unstable(features, 3)).to_pylist()))
            hint += f' Check `key` and `match`: the features\' "{join.match}" has values such as {some}.'
        place = "feature" if is_whole else "feature in the `area`"
        share = "any key" if len(left) == len(keys) else f"{len(left):,} of the {len(keys):,} keys"
        yield f"no {place} matches {share} of {name}: {_examples(left)}.{hint}"


def join_warnings(config: Config, sources: Sequence[FootprintLayerBase], found: Partition) -> Iterator[str]:
    """What the scan has shown: the selected buildings that a table has no row for, and columns that nothing reads."""
    for number, join in enumerate(config.join):
        where, name = config._document.where("join", number), join.path.name
        if lacking := found.counts[WITHOUT_ROW, number]:
            ids = sorted(key[2] for key in found.counts if key[:2] == (WITHOUT_ROW, number) and len(key) > 2)
            total = plural(lacking + found.counts[WITH_ROW, number], "building")
            examples = _listed(list(map(_quoted, ids[:EXAMPLES])), lacking)
            yield f"{where}: {name} has no row for {lacking:,} of the {total}: {examples}."
        if unread := list(map(_quoted, _unread_columns(config, sources, number))):
            advice = "Name each column that you want in a key such as height_tag, or in keep_tags."
            yield f"{where}: nothing reads {short_list(unread)} of {name}. {advice}"


def _unread_columns(config: Config, sources: Sequence[FootprintLayerBase], number: int) -> list[str]:
    """All of a table's columns if none is read; else, for the packaged object, unread ones named like measures."""
    given, read = dict[str, str](), {later.match for later in config.join[number + 1 :]}
    for source in sources:
        joined = joins_of(source.layer)[number].joined
        given |= dict.fromkeys(joined.values(), "")
        read.update(joined[column] for column in source.matches.values() if column in joined)
    if read.isdisjoint(given):
        return list(given)
    measures = [name for name in given if name not in read and read_name(name).kind in ("floors", "top")]
    return measures if any(map(is_packaged, config.objects)) else []


def _quoted(text: str) -> str:
    return '"' + "".join(letter if letter.isprintable() else "?" for letter in text[:60]) + '"'


def _listed(examples: list[str], count: int) -> str:
    return ", ".join(examples) + (f" and {count - len(examples):,} more" if count > len(examples) else "")


def _examples(keys: pa.Array) -> str:
    return _listed(list(map(_quoted, keys[:EXAMPLES].to_pylist())), len(keys))
