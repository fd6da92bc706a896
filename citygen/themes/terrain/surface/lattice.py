"""The grid of points at which terrain is sampled. It counts from the CRS's 0, 0, and divides each cell evenly."""

import math
from typing import NamedTuple

import numpy as np

from citygen.arrays import Bools, Ints

Box = tuple[float, float, float, float]  # west, south, east, north
CellIndex = tuple[int, int]


class Window(NamedTuple):
    """A rectangle of the lattice, as its first and last columns and rows. Its edges belong to it."""

    west: int
    south: int
    east: int
    north: int

    @property
    def is_empty(self) -> bool:
        """Whether it holds no whole square."""
        return self.west >= self.east or self.south >= self.north

    @property
    def shape(self) -> tuple[int, int]:
        return self.north - self.south + 1, self.east - self.west + 1

    def grown(self, by: int) -> "Window":
        return Window(self.west - by, self.south - by, self.east + by, self.north + by)

    def within(self, other: "Window | None") -> "Window":
        """The intersection with `other`, or the whole window if that is None."""
        return Window(*map(max, self[:2], other[:2]), *map(min, self[2:], other[2:])) if other else self

    def holds(self, columns: np.ndarray, rows: np.ndarray) -> Bools:
        return (columns >= self.west) & (columns <= self.east) & (rows >= self.south) & (rows <= self.north)

    def points(self) -> tuple[Ints, Ints]:
        """The column and the row of each point. Both are (rows, columns), from the south-west."""
        columns, rows = np.meshgrid(np.arange(self.west, self.east + 1), np.arange(self.south, self.north + 1))
        return columns, rows


class Lattice(NamedTuple):
    """A square grid with a whole number of squares to a cell."""

    cell_length: float
    per_cell: int  # squares along a cell's side
    land: Window | None = None  # the limits of generated land

    @classmethod
    def near(cls, cell_length: float, spacing: float) -> "Lattice":
        """The lattice whose step is about `spacing` metres."""
        return cls(cell_length, max(round(cell_length / spacing), 1))

    @property
    def step(self) -> float:
        return self.cell_length / self.per_cell

    def window(self, cell: CellIndex) -> Window:
        """The points of a cell, less those beyond generated land."""
        (column, row), side = cell, self.per_cell
        return Window(column * side, row * side, (column + 1) * side, (row + 1) * side).within(self.land)

    def box(self, window: Window) -> Box:
        """A window's bounds in metres."""
        west, south, east, north = (edge * self.cell_length / self.per_cell for edge in window)
        return west, south, east, north

    def cell_ranges(self, box: Box | None) -> tuple[range, range]:
        """The columns and rows of the cells that hold the generated land, or else meet the box."""
        if not (edges := self.land or box):
            return range(0), range(0)
        side = self.per_cell if self.land else self.cell_length
        columns, rows = (
            range(first := math.floor(low / side), max(math.ceil(high / side), first + 1))
            for low, high in (edges[::2], edges[1::2])
        )
        return columns, rows
