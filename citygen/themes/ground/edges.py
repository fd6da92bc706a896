"""Warns of features that lie beyond the edge of the ground, since they were too large to widen it."""

from collections.abc import Iterator, Mapping

import numpy as np
import shapely

from citygen.arrays import Floats, Ints
from citygen.errors import plural, short_list
from citygen.partition.cells import DEFERRED
from citygen.partition.results import Partition
from citygen.partition.spill import CellRows, read_rows

USUAL_SHARE = 0.01  # of the features. Any extract of a town has a few rivers and woods that run on beyond it.


def edge_warnings(
    found: Partition, cells: Mapping[int, CellRows], keys: Ints, land: Floats, where: str
) -> Iterator[str]:
    """Names the features that the ground misses, and those that it cuts if they are more than a few.

    `cells` are the partition's. The ground has the cells with `keys`, which fill the box `land`.
    """
    box, inside = shapely.box(*land), set(keys.tolist())
    beyond, shown = set[str](), set[str]()
    for handle in [found.rows_of(DEFERRED), *(rows for key, rows in cells.items() if key not in inside)]:
        if handle.features:
            rows = read_rows([handle], ["id", "wkb"])
            ids, wkb = (rows[name].to_numpy(zero_copy_only=False) for name in ("id", "wkb"))
            shapes = shapely.from_wkb(wkb)
            beyond.update(ids[~shapely.covers(box, shapely.envelope(shapes)) & (shapely.get_dimensions(shapes) > 0)])
            shown.update(ids[shapely.intersects(box, shapes)])
    selected = np.sum([count for key, count in found.counts.items() if key[0] == "selected"])
    cut = beyond & shown if len(beyond & shown) > USUAL_SHARE * selected else set()
    for verb, names in ("leaves out", beyond - shown), ("cuts", cut):
        if names:
            yield (
                f"{where}: the edge of the ground {verb} {plural(len(names), 'large or outlying feature')}: "
                f"{short_list(sorted(names))}. Set `area`, or the `size` of generated land, to reach them."
            )
