"""The grid. A key is one integer that names an object and a cell, and sorts by object first."""

from typing import TypeVar

import numpy as np

from citygen.arrays import Floats, Ints

BITS = 26  # for each of column and row: 10 m cells out to 300,000 km
BIAS = 1 << (BITS - 1)
MASK = (1 << BITS) - 1
LOOSE = 1 << 62  # marks the key of a row that may be a part, until it has been given its outline's
WHOLE, UNPLACED = 0, 1  # in place of a cell: an object's single mesh, and its features that have no place

Keys = TypeVar("Keys", int, Ints)


def cells_at(east: Floats, north: Floats, length: Floats) -> Ints:
    column, row = (np.floor(axis / length).astype(np.int64) + BIAS for axis in (east, north))
    return column << BITS | row


def keys_for(objects: Ints, cells: Ints) -> Ints:
    return objects << 2 * BITS | cells


def object_of(key: Keys) -> Keys:
    return (key & LOOSE - 1) >> 2 * BITS


def cell_of(key: int) -> tuple[int, int] | None:
    column, row = key >> BITS & MASK, key & MASK
    return (column - BIAS, row - BIAS) if column else None


def stem_of(key: int, object_name: str) -> str:
    """The name of a cell's files, node and mesh."""
    if cell := cell_of(key):
        return f"{object_name}_{cell[0]}_{cell[1]}"
    return f"{object_name}_{'all' if key & MASK == WHOLE else 'unplaced'}"
