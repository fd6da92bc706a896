"""What a stage repaired, defaulted or skipped, kept as data beside its result."""

from typing import Literal

import numpy as np
import pyarrow as pa

from citygen.arrays import Ints, count_groups, starts_of

Action = Literal["repaired", "defaulted", "skipped"]
PROBLEM = pa.struct([("action", pa.string()), ("reason", pa.string()), ("value", pa.string())])


class Problems:
    """The problems of a table's rows. A row may have several."""

    def __init__(self) -> None:
        self._rows: list[Ints] = [np.empty(0, np.int64)]
        self._entries: list[pa.Array] = [pa.array([], PROBLEM)]
        self._actions: list[Action] = []

    def add(self, rows: Ints, action: Action, reason: str | pa.Array, value: pa.Array | None = None) -> None:
        """List `rows`, with one reason for all or one each, and the value at fault if there is one."""
        if count := len(rows):
            fields = [
                pa.repeat(action, count),
                pa.repeat(reason, count) if isinstance(reason, str) else reason,
                pa.nulls(count, pa.string()) if value is None else value,
            ]
            self._rows.append(rows)
            self._actions.append(action)
            self._entries.append(pa.StructArray.from_arrays(fields, fields=list(PROBLEM)))

    def count(self, action: Action, starts: Ints) -> list[int]:
        """How many rows of each group have a problem with this action."""
        listed = np.zeros(starts[-1], bool)
        for rows, taken in zip(self._rows[1:], self._actions, strict=True):
            listed[rows] |= taken == action
        return count_groups(listed, starts).tolist()

    def by_row(self, count: int) -> pa.ListArray:
        """Each of `count` rows' list of problems, in the order they were found."""
        rows = np.concatenate(self._rows)
        entries = pa.concat_arrays(self._entries).take(np.argsort(rows, kind="stable"))
        return pa.ListArray.from_arrays(starts_of(np.bincount(rows, minlength=count)), entries)
