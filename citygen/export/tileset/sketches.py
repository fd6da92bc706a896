"""What the levels above need to know of a tile, or of a square of tiles: a few numbers, and the largest prisms.

Sketches are kept as files, and a square's is made from its quarters' alone. So memory does not grow with the city,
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
from citygen.export.request import Export, Piece
from citygen.export.tileset.boxes import Box, box_round, joined_boxes
from citygen.export.tileset.globe import Globe
from citygen.export.tileset.images import Use, uses_of
from citygen.export.tileset.measures import colours, extents
from citygen.export.tileset.prisms import PRISM, TOLERANCE, coarser, largest, make_prisms
from citygen.export.tileset.properties import numbered_by_row, properties_of

COARSENESS = 1 / 1000  # the share of a square's diagonal by which its outlines may move
LOW_DETAIL_ERROR = 4.0  # metres, at least: a bake flattens balconies and trim, and blurs a floor's windows


class TileSummary(NamedTuple):
    box: Box
    prisms: int
    digest: str  # of the prisms
    misfit: float  # metres by which a prism may differ from its building
    missing: float  # the size of the largest thing that has no prism; infinite for ground, which must always show
    low_detail_error: float = 0.0  # this and the rest are a tile's alone
    images: Sequence[Use] = ()
    has_levels: bool = False  # whether anything stands at another height than 0


def sketch_tile(export: Export, piece: Piece, globe: Globe) -> list[pa.Buffer]:
    rows = export.rows(piece)
    scene = numbered_by_row(export.scene(piece), rows)
    low, high = extents(scene, len(rows))
    shows = np.isfinite(low[:, 0])
    sizes = np.linalg.norm(np.where(shows[:, None], high - low, 0), axis=1)
    if piece.tile.kind == "buildings":
        table, misfit, missing = _prisms_of(rows, scene, low, high, sizes, piece.tile.object)
    else:
        table, misfit, missing = pa.table({}), 0.0, sizes.max()

    error, images = 0.0, uses_of(scene)
    if "lod" in piece.companions:
        far = numbered_by_row(export.scene(piece, "lod"), rows)
        images += uses_of(far, embedded=False)
        baked_low, baked_high = extents(far, len(rows))
        both = shows & np.isfinite(baked_low[:, 0])
        gaps = np.abs([baked_low[both] - low[both], baked_high[both] - high[both]])
        error = max(gaps.max(initial=LOW_DETAIL_ERROR), sizes[shows & ~both].max(initial=0))
        low, high = np.minimum(low, baked_low), np.maximum(high, baked_high)

    present = np.isfinite(low[:, 0])
    box = box_round(low[present], high[present], globe)
    has_levels = "base_z" in rows.column_names and bool(rows["base_z"].to_numpy().any())
    is_ground = piece.tile.kind == "terrain" or shows[-1]
    return _file(table, TileSummary(box, 0, "", misfit, math.inf if is_ground else missing, error, images, has_levels))


def sketch_square(quarters: list[Path], globe: Globe) -> list[pa.Buffer]:
    sketches = list(map(read_sketch, quarters))
    box = joined_boxes([one.box for one in sketches], globe)
    table, moved, missing = pa.table({}), 0.0, 0.0
    if tables := [table for table in map(read_prisms, quarters) if len(table)]:
        tolerance = 2.0 ** round(math.log2(box.diagonal * COARSENESS))  # in steps, so that it seldom changes
        table, moved = coarser(pa.concat_tables(tables, promote_options="default"), tolerance)
        table, missing = largest(table)
    missing = max(missing, *(one.missing for one in sketches))
    return _file(table, TileSummary(box, 0, "", moved + max(one.misfit for one in sketches), missing))


def read_sketch(path: Path) -> TileSummary:
    with pa.OSFile(str(path)) as file:
        box, *rest = json.loads(pa.ipc.open_file(file).schema.metadata[b"sketch"])
    return TileSummary(Box(*box), *rest)


def read_prisms(path: Path) -> pa.Table:
    return pa.ipc.open_file(pa.py_buffer(path.read_bytes())).read_all().replace_schema_metadata()


def _prisms_of(
    rows: pa.Table, scene: Scene, low: Floats, high: Floats, sizes: Floats, object_name: str
) -> tuple[pa.Table, float, float]:
    """The table, its `misfit` and what is `missing`. An outline that its parts replace has a row, and no mesh."""
    shown = np.flatnonzero(sizes[:-1])
    tints, rows = colours(scene, len(rows))[shown], rows.take(shown)
    bottom, highest = low[shown, 1], high[shown, 1]
    rise = np.nan_to_num(rows["roof_height"].to_numpy()) if "roof_height" in rows.column_names else 0
    top = (rows["base_z"].to_numpy() + rows["height"].to_numpy() - rise / 2).clip(bottom, highest)
    prisms = make_prisms(rows, bottom, top, sizes[shown], tints)
    table, missing = largest(properties_of(rows, object_name).append_column(PRISM, prisms))
    return table, TOLERANCE + (highest - top).max(initial=0), missing


def _file(table: pa.Table, sketch: TileSummary) -> list[pa.Buffer]:
    sketch = sketch._replace(prisms=len(table), digest=digest_bytes(_arrow(table)))
    return [_arrow(table.replace_schema_metadata({"sketch": json.dumps(sketch)}), "zstd")]


def _arrow(table: pa.Table, compression: str | None = None) -> pa.Buffer:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_file(sink, table.schema, options=pa.ipc.IpcWriteOptions(compression=compression)) as writer:
        writer.write_table(table.combine_chunks())
    return sink.getvalue()
