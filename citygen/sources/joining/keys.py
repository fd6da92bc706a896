"""Matching a table's keys to those of features, where the two may spell one key differently."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from citygen.arrays import Bools, Ints
from citygen.sources.tags import as_text
from citygen.sources.values import plain_numbers

OSM_TYPE = "^(?:way|relation|node)/"
EXPONENT = r"(?i)^\d(?:[.,]\d+)?e\+\d\d?$"  # without its plus sign, 12e4 is more likely hexadecimal
SHOWN_DIGITS = 6  # of a long number, when a spreadsheet writes it with an exponent
# Each pattern, and what replaces it in a key that is already in lower case.
RESPELLINGS = [
    (r"[\x{200b}-\x{200f}\x{feff}]|^'", ""),  # invisible characters, and a spreadsheet's mark for text
    (r'^="(.*)"$', r"\1"),  # a formula that keeps leading zeros
    (r"^(?:https?://[\w.]+/)?(way|relation|node)[ /]*(\d+)$", r"\1/\2"),
    (r"^0*(\d+?)(?:[.,](?:00?|0{4,}))?$", r"\1"),  # 1.000 may be a thousand, so three zeros stay
]
GROUPED = r"^[1-9]\d{0,2}(?:[, ']\d{3})+$"  # thousands; with points it may be a parcel's number


class KeyMatches(NamedTuple):
    """Which of a table's keys each feature's key stands for."""

    rows: Ints  # (feature keys,) an index among the table's keys, or -1
    is_respelt: Bools  # (feature keys,) matched, though the two texts differ
    is_ambiguous: Bools  # (table keys,) unmatched, since it or its match could be taken for another key


def match_keys(table: pa.Array, features: pa.Array) -> KeyMatches:
    """Match two arrays of distinct keys: equal texts first, then by spelling, then without OpenStreetMap's type.

    Unequal texts match only if no other key on either side is spelt alike. So `7` matches `007`, unless there is
    also a `07` or another `7`, and `123` matches `way/123`, unless there is also a `relation/123`.
    """
    rows = pc.index_in(features, table).fill_null(-1).to_numpy().astype(np.int64)
    is_exact, is_ambiguous = rows >= 0, np.zeros(len(table), bool)
    if is_exact.all() or not unmatched(rows, len(table)).any():
        return KeyMatches(rows, np.zeros_like(is_exact), is_ambiguous)
    spelt = _plain_spelling(pa.concat_arrays([table, features]))
    is_ambiguous = _may_be_rounded(table, spelt[: len(table)], spelt[len(table) :])
    has_type = _fits(spelt, OSM_TYPE)
    for forms, may_both_have_types in (spelt, True), (pc.replace_substring_regex(spelt, OSM_TYPE, ""), False):
        codes = forms.dictionary_encode().indices.to_numpy()
        of_table, of_features = codes[: len(table)], codes[len(table) :]
        in_table, in_features = (np.bincount(side, minlength=len(codes)) for side in (of_table, of_features))
        is_ambiguous |= (in_features[of_table] > 0) & (in_table[of_table] + in_features[of_table] > 2)
        free = np.flatnonzero(unmatched(rows, len(table)) & ~is_ambiguous)
        row_of_code = np.full(len(codes), -1)
        row_of_code[of_table[free]] = free
        found = row_of_code[of_features]
        types_agree = may_both_have_types | ~(has_type[len(table) :] & has_type[found])
        rows = np.where((rows < 0) & types_agree, found, rows)
    return KeyMatches(rows, (rows >= 0) & ~is_exact, is_ambiguous & unmatched(rows, len(table)))


def unmatched(rows: Ints, count: int) -> Bools:
    """(count,) Which of a table's keys are not among `rows`."""
    return np.bincount(rows[rows >= 0], minlength=count) == 0


def has_exponent(keys: pa.Array) -> Bools:
    """Which keys are written as spreadsheets write long numbers: 1.2E+15."""
    return _fits(keys, EXPONENT)


def _fits(keys: pa.Array, pattern: str) -> Bools:
    return pc.match_substring_regex(keys, pattern).to_numpy(zero_copy_only=False)


def _plain_spelling(keys: pa.Array) -> pa.Array:
    """The keys without what differs between spellings of one key: `007`, `7.0` and `7E+00` all become `7`."""
    keys = pc.utf8_lower(pc.utf8_normalize(keys, "NFKC"))
    is_grouped = pa.array(_fits(keys, GROUPED))
    keys = pc.replace_with_mask(keys, is_grouped, pc.replace_substring_regex(keys.filter(is_grouped), r"\D", ""))
    for pattern, replacement in RESPELLINGS:
        keys = pc.replace_substring_regex(keys, pattern, replacement)
    is_long = pa.array(has_exponent(keys))
    numbers = plain_numbers(pc.replace_substring(keys.filter(is_long), ",", "."))
    return pc.replace_with_mask(keys, is_long, as_text(pa.array(numbers)))


def _may_be_rounded(table: pa.Array, spelt: pa.Array, features: pa.Array) -> Bools:
    """(table keys,) Which have an exponent, and lie within their last digit of several features' numbers."""
    is_crowded = has_exponent(table)
    if is_crowded.any():
        mantissas = pc.replace_substring_regex(table.filter(is_crowded), r"[eE].*|[.,]", "")
        digits = np.maximum(pc.utf8_length(mantissas).to_numpy(), SHOWN_DIGITS)
        values = plain_numbers(spelt.filter(is_crowded))
        last_digit = 10 ** (np.floor(np.log10(np.maximum(values, 1))) + 1 - digits)
        numbers = np.sort(plain_numbers(pc.replace_substring_regex(features, OSM_TYPE, "")))
        near = np.searchsorted(numbers, values + last_digit) - np.searchsorted(numbers, values - last_digit, "right")
        is_crowded[is_crowded.copy()] = near > 1
    return is_crowded
