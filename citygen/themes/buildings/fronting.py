"""The streets that rulesets see where the config has `roads` and no `streets`."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import shapely

from citygen.arrays import Floats, widened
from citygen.config.ground import GROUND_KEYS, GROUND_OBJECT
from citygen.facades.wall_names import STREET_REACH
from citygen.partition.cells import DEFERRED, cell_boxes
from citygen.partition.spill import CellRows, read_rows
from citygen.sources.tag_pairs import TagPairs
from citygen.themes.planning import PlanContext

# Houses turn their fronts to these, and not to drives, tracks, paths or motorways.
FRONTED = (
    "highway=trunk|primary|secondary|tertiary|trunk_link|primary_link|secondary_link|tertiary_link"
    "|unclassified|residential|living_street|pedestrian|busway|road"
)


def roads_near(boxes: Floats, context: PlanContext) -> list[list[CellRows]]:
    """For each box (n, 4), the rows of the ground that hold every street in reach of it."""
    assert context.config.terrain
    found = context.partitions[GROUND_OBJECT]
    cells, large = list(found.cells(context.workers)), found.rows_of(DEFERRED)
    squares = cell_boxes(np.array([one.key for one in cells], np.int64), context.config.terrain.split_length)
    box, cell = shapely.STRtree(shapely.box(*squares.T)).query(shapely.box(*widened(boxes, STREET_REACH).T))
    near = [[large] if large.features else [] for _ in boxes]
    for number, at in sorted(zip(box.tolist(), cell.tolist(), strict=True)):
        near[number].append(cells[at])
    return near


def read_roads(cells: Sequence[CellRows]) -> set[tuple[bytes, str]]:
    """The WKB and the class of each street on the ground among these rows."""
    rows = read_rows(cells, ["kind", "tag_keys", "tag_values", "wkb"])
    tags = TagPairs.from_lists(rows["tag_keys"], rows["tag_values"])
    is_street = (rows["kind"].to_numpy() == GROUND_KEYS.index("roads")) & tags.have(FRONTED) & ~tags.have("tunnel")
    wkb, classes = rows["wkb"].filter(is_street), tags.column("highway").filter(is_street)
    is_line = pa.array(shapely.get_dimensions(shapely.from_wkb(wkb.to_numpy(zero_copy_only=False))) == 1)
    return set(zip(wkb.filter(is_line).to_pylist(), classes.filter(is_line).to_pylist(), strict=True))
