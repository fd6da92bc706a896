"""What the scan notes about joins: the buildings that a table has no row for, and the tags that came from one."""

import json

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from citygen.arrays import Bools
from citygen.partition.results import Partition
from citygen.sources.joining.layer import JoinedLayer

# In a partition's `counts`, with a join's number. WITHOUT_ROW is also there with a few ids after that number.
WITH_ROW, WITHOUT_ROW = "with a joined row", "without a joined row"
EXAMPLES = 5


def count_rows(
    joins: list[JoinedLayer], batch: pa.RecordBatch, ids: pa.Array, is_counted: Bools, found: Partition
) -> None:
    """Count the buildings with and without a row. The least ids are the examples, however the source is split."""
    for join in joins:
        lacking = ids.filter(is_counted & batch[join.marker].is_null().to_numpy(zero_copy_only=False))
        found.counts[WITH_ROW, join.number] += int(is_counted.sum()) - len(lacking)
        found.counts[WITHOUT_ROW, join.number] += len(lacking)
        found.counts.update((WITHOUT_ROW, join.number, one) for one in pc.unique(lacking).sort()[:EXAMPLES].to_pylist())


def joined_tags(joins: list[JoinedLayer], batch: pa.RecordBatch, columns: dict[str, str]) -> pa.Array:
    """For each row, JSON such as {"floors": "floors.csv"} of the tags that a table has filled; null if there is none.

    `columns` has the column of each tag to tell of.
    """
    tags = sorted(tag for tag, column in columns.items() if any(column in join.joined for join in joins))
    givers = np.full((len(batch), len(tags) + 1), -1, np.int16)  # the last column stays, so that there is one
    for index, join in enumerate(joins):
        for place, tag in enumerate(tags):
            if columns[tag] in join.joined:
                givers[batch[join.marker].field(columns[tag]).to_numpy(zero_copy_only=False), place] = index
    patterns, which = np.unique(givers, axis=0, return_inverse=True)
    named = ({tag: joins[at].table_name for tag, at in zip(tags, row, strict=False) if at >= 0} for row in patterns)
    return pa.array([json.dumps(one) if one else None for one in named], pa.string()).take(which.ravel())
