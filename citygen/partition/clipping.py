"""Handing points, lines and polygons to every cell that they reach."""

import numpy as np
import shapely

from citygen.arrays import Floats, Ints, Shapes, stacked, take_rows
from citygen.errors import InputError
from citygen.partition.cells import MAX_CELLS, cell_keys, cells_at

SLACK = 1.0  # metres by which a piece reaches past the margin, so that a cut is never taken for the shape's own edge
OUTWARDS = np.array([-1.0, -1.0, 1.0, 1.0])


def clip_to_cells(shapes: Shapes, length: float, margins: Floats, where: str) -> tuple[Ints, Ints, Shapes]:
    """For each cell that a shape comes within its margin of: the shape's index, the cell's key, and the piece there.

    A shape's block of cells is halved, and the shape cut with it, until each block is one cell. A shape with n
    points in c cells thus costs n log c, and a long diagonal line never visits the empty cells of its box.
    """
    owner = np.flatnonzero(np.isfinite(shapely.bounds(shapes)[:, 0]))
    blocks, pieces = np.tile(OUTWARDS * 2**62, (len(owner), 1)).astype(np.int64), shapes[owner]
    done, count = [(owner[:0], owner[:0], pieces[:0])], 0
    while len(owner):
        reach = cells_at(shapely.bounds(pieces) + margins[owner, None] * OUTWARDS, length)
        low, high = np.maximum(blocks[:, :2], reach[:, :2]), np.minimum(blocks[:, 2:], reach[:, 2:])
        is_single = (high - low).max(axis=1) <= 0
        done.append((owner[is_single], cell_keys(low[is_single]), pieces[is_single]))
        owner, pieces, low, high = take_rows((owner, pieces, low, high), ~is_single)
        if (count := count + is_single.sum()) + len(owner) > len(shapes) + 4 * MAX_CELLS:
            raise InputError(f"{where}: makes over {MAX_CELLS:,} cells. Raise split_length, or build an `area`.")
        is_halved = np.argmax(high - low, axis=1)[:, None] == [0, 1]
        middle = (low + high) // 2
        halves = [low, np.where(is_halved, middle, high)], [np.where(is_halved, middle + 1, low), high]
        owner, pieces, blocks = np.tile(owner, 2), np.tile(pieces, 2), np.vstack(list(map(np.hstack, halves)))
        boxes = (blocks + np.array([0, 0, 1, 1])) * length + margins[owner, None] * OUTWARDS
        owner, pieces, blocks, boxes = take_rows(
            (owner, pieces, blocks, boxes), shapely.intersects(pieces, shapely.box(*boxes.T))
        )
        pieces = pieces & shapely.box(*(boxes + SLACK * OUTWARDS).T)
    owner, keys, pieces = stacked(*done)
    return owner, keys, pieces
