"""What the levels above need to know of a quadtree's node: a few numbers, and its largest prisms.

Summaries are kept as files, and a node's is made from its quarters' alone. So memory does not grow with the city,
and an export reads only the tiles that changed.
"""

import json
import math
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from citygen.arrays import Floats
from citygen.dataset.scene import Scene
from citygen.digests import digest_bytes
from citygen.export.request import ChosenTile, Export
from citygen.export.tileset.boxes import OrientedBox, box_round, joined_boxes
from citygen.export.tileset.globe import Globe
from citygen.export.tileset.images import ImageUse, uses_of
from citygen.export.tileset.measures import colours, extents
from citygen.export.tileset.prisms import PRISM, TOLERANCE, coarser, largest, make_prisms
from citygen.export.tileset.properties import numbered_by_row, properties_of

COARSENESS = 1 / 1000  # the share of a node's diagonal by which its outlines may move
LOW_DETAIL_ERROR = 4.0  # metres, at least: baking flattens balconies and trim, and blurs a floor's windows


class TileSummary(NamedTuple):
    """A node's figures. They are stored in the metadata of its Arrow file of prisms."""

    box: OrientedBox
    prisms: int
    digest: str  # of the prisms
    prism_error: float  # metres by which a prism may differ from its building
    missing: float  # the size of the largest thing that has no prism; infinite for ground, which must always show
    low_detail_error: float = 0.0  # this and the rest are a tile's alone
    images: Sequence[ImageUse] = ()
    has_elevations: bool = False  # whether anything stands at another height than 0


def summarise_tile(export: Export, chosen: ChosenTile, globe: Globe) -> list[pa.Buffer]:
    """The summary file of one tile. Only solid kinds get prisms."""
    rows = export.rows(chosen)
    scene = numbered_by_row(export.scene(chosen), rows)
    low, high = extents(scene, len(rows))
    shows = np.isfinite(low[:, 0])
    sizes = np.linalg.norm(np.where(shows[:, None], high - low, 0), axis=1)
    if chosen.traits.solid:
        table, prism_error, missing = _prisms_of(rows, scene, low, high, sizes, chosen.tile.object)
    else:
        table, prism_error, missing = pa.table({}), 0.0, sizes.max()

    error, images = 0.0, uses_of(scene)
    if "lod" in chosen.sidecars:
        far = numbered_by_row(export.scene(chosen, "lod"), rows)
        images += uses_of(far, embedded=False)
        baked_low, baked_high = extents(far, len(rows))
        both = shows & np.isfinite(baked_low[:, 0])
        gaps = np.abs([baked_low[both] - low[both], baked_high[both] - high[both]])
        error = max(gaps.max(initial=LOW_DETAIL_ERROR), sizes[shows & ~both].max(initial=0))
        low, high = np.minimum(low, baked_low), np.maximum(high, baked_high)

    present = np.isfinite(low[:, 0])
    box = box_round(low[present], high[present], globe)
    has_elevations = bool(rows["base_z"].fill_null(0).to_numpy().any())
    missing = math.inf if chosen.traits.ground or shows[-1] else missing
    return _file(table, TileSummary(box, 0, "", prism_error, missing, error, images, has_elevations))


def summarise_node(quarters: list[Path], globe: Globe) -> list[pa.Buffer]:
    """The summary file of a node, from the files of its quarters."""
    summaries = list(map(read_summary, quarters))
    box = joined_boxes([one.box for one in summaries], globe)
    table, moved, missing = pa.table({}), 0.0, 0.0
    if tables := [table for table in map(read_prisms, quarters) if len(table)]:
        tolerance = 2.0 ** round(math.log2(box.diagonal * COARSENESS))  # in steps, so that it seldom changes
        table, moved = coarser(pa.concat_tables(tables, promote_options="default"), tolerance)
        table, missing = largest(table)
    missing = max(missing, *(one.missing for one in summaries))
    return _file(table, TileSummary(box, 0, "", moved + max(one.prism_error for one in summaries), missing))


def read_summary(path: Path) -> TileSummary:
    with pa.OSFile(str(path)) as file:
        box, *rest = json.loads(pa.ipc.open_file(file).schema.metadata[b"sketch"])
    return TileSummary(OrientedBox(*box), *rest)


def read_prisms(path: Path) -> pa.Table:
    return pa.ipc.open_file(pa.py_buffer(path.read_bytes())).read_all().replace_schema_metadata()


def _prisms_of(
    rows: pa.Table, scene: Scene, low: Floats, high: Floats, sizes: Floats, object_name: str
) -> tuple[pa.Table, float, float]:
    """The prisms, `prism_error` and `missing`. An outline that its parts replace has no mesh, and gets no prism."""
    shown = np.flatnonzero(sizes[:-1])
    tints, rows = colours(scene, len(rows))[shown], rows.take(shown)
    bottom, highest = low[shown, 1], high[shown, 1]
    rise = np.nan_to_num(rows["roof_height"].to_numpy()) if "roof_height" in rows.column_names else 0
    top = (rows["base_z"].to_numpy() + rows["height"].to_numpy() - rise / 2).clip(bottom, highest)
    prisms = make_prisms(rows, bottom, top, sizes[shown], tints)
    table, missing = largest(properties_of(rows, object_name).append_column(PRISM, prisms))
    return table, TOLERANCE + (highest - top).max(initial=0), missing


def _file(table: pa.Table, summary: TileSummary) -> list[pa.Buffer]:
    summary = summary._replace(prisms=len(table), digest=digest_bytes(_arrow(table)))
    return [_arrow(table.replace_schema_metadata({"sketch": json.dumps(summary)}), "zstd")]


def _arrow(table: pa.Table, compression: str | None = None) -> pa.Buffer:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_file(sink, table.schema, options=pa.ipc.IpcWriteOptions(compression=compression)) as writer:
        writer.write_table(table.combine_chunks())
    return sink.getvalue()
