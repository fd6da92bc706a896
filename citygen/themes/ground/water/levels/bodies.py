"""Waters as whole shapes, and the points on them whose levels are sought."""

from typing import NamedTuple

import numpy as np
import shapely

from citygen.arrays import Bools, Floats, Ints, Shapes
from citygen.themes.ground.finishes import Finish
from citygen.themes.ground.grading.waters import flowing_bodies, still_bodies
from citygen.themes.ground.site import Features
from citygen.themes.ground.water import kinds
from citygen.themes.ground.water.strips import segments

STEP = 10.0  # metres between the points of a line or a shore, at most


class WaterAreas(NamedTuple):
    """Open waters that are mapped as polygons."""

    shapes: Shapes
    finish: Ints
    is_canal: Bools
    still_body: Ints
    flowing_body: Ints

    @classmethod
    def of(cls, water: Features, sea_level: float | None) -> "WaterAreas":
        """The pieces into which cells cut a polygon are joined again. With no `sea_level`, the sea counts as a lake."""
        areas = water.take((water.dimensions == 2) & kinds.are_open(water) & ~kinds.are_dry(water))
        finish, still = kinds.finishes(areas), still_bodies(areas.rows)
        finish[(finish == Finish.WATER_SEA) & (sea_level is None)] = Finish.WATER_LAKE
        keys = np.where(finish == Finish.WATER_SEA, np.arange(len(areas)), still)
        _, firsts, whole, counts = np.unique(keys, return_index=True, return_inverse=True, return_counts=True)
        shapes, order = areas.shapes[firsts], np.argsort(whole, kind="stable")
        if (is_cut := counts > 1).any():
            pieces = shapely.geometrycollections(areas.shapes[order], indices=whole[order])
            shapes[is_cut] = shapely.union_all(pieces[is_cut, None], axis=1)
        is_canal = areas.has_any("water", ["canal", "lock"]) | areas.has_any("waterway", ["canal"])
        return cls(shapes, finish[firsts], is_canal[firsts], still[firsts], flowing_bodies(areas.rows)[firsts])

    def shores(self) -> tuple[Floats, Floats, Ints]:
        """Points (n, 2) along all shores but the sea's, the metres of shore that each stands for, and its area."""
        inland = np.flatnonzero(self.finish != Finish.WATER_SEA)
        rings, area = shapely.get_parts(shapely.boundary(self.shapes[inland]), return_index=True)
        starts, ends, ring = segments(shapely.segmentize(rings, STEP))
        return starts, np.hypot(*(ends - starts).T), inland[area[ring]]

    def axes(self, rows: Ints, xy: Floats, heights: Floats, area: Ints) -> Shapes:
        """For some areas, a straight line along the longer side, from the end whose shore is higher.

        `xy`, `heights` and `area` describe the points of the shores.
        """
        rings = shapely.get_exterior_ring(shapely.oriented_envelope(self.shapes[rows]))
        a, b, c = (shapely.get_coordinates(shapely.get_point(rings, corner)) for corner in range(3))
        along = np.where((np.hypot(*(b - a).T) > np.hypot(*(c - b).T))[:, None], b - a, c - b)
        known = np.isfinite(heights) & np.isin(area, rows)
        xy, heights, row = xy[known], heights[known], np.searchsorted(rows, area[known])
        means = np.bincount(row, heights, len(rows)) / np.maximum(np.bincount(row, minlength=len(rows)), 1)
        rises = np.bincount(row, (heights - means[row]) * ((xy - a[row]) * along[row]).sum(axis=1), len(rows))
        along[rises > 0] *= -1
        return shapely.linestrings(np.stack([a + c - along, a + c + along], axis=1) / 2)


class Courses(NamedTuple):
    """Short pieces of the waters that are mapped as lines, each in the direction of its flow."""

    ends: Floats  # (pieces, 2, 2)
    line: Ints  # (pieces,) a row of the lines
    nodes: Ints  # (pieces, 2) counted from 0. Ends at one place share a number.

    @classmethod
    def of(cls, lines: Shapes) -> "Courses":
        starts, ends, line = segments(shapely.segmentize(lines, STEP))
        ends = np.stack([starts, ends], axis=1)
        nodes = np.unique(ends[..., 0].ravel() + 1j * ends[..., 1].ravel(), return_inverse=True)[1]
        return cls(ends, line, nodes.reshape(-1, 2))

    @property
    def node_count(self) -> int:
        return int(self.nodes.max(initial=-1)) + 1
