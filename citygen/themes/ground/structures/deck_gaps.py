"""Closes the narrow gaps between decks that run side by side."""

import numpy as np
import shapely

from citygen.arrays import Floats, Shapes
from citygen.themes.ground.finishes import Finish
from citygen.themes.ground.layout import Layout, Rank, RankedSurfaces

WIDEST_GAP = 2.0  # metres
LARGEST_HOLE = 60.0  # square metres, of an opening between ways that is filled too
INSET = 0.1  # metres by which the filling stays inside the decks' outline, so that it adds no points to that


def deck_gaps(layout: Layout, box: Floats) -> Layout:
    """Concrete under all else on each level of bridges, which shows only in the gaps.

    A hole that crosses the border of the cell's `box` stays open, since the next cell may not see all of it.
    """
    surfaces, parts = layout.surfaces, []
    levels = surfaces.rank_levels
    for level in np.unique(levels[levels > 0]).tolist():
        decks = surfaces.shapes[levels == level]
        closed = _grown(shapely.union_all(_grown(decks, WIDEST_GAP / 2)), -WIDEST_GAP / 2 - INSET)
        closed = shapely.get_parts(closed)
        rings, part = shapely.get_rings(closed, return_index=True)
        holes = shapely.polygons(rings[np.diff(part, prepend=-1) == 0])
        holes = holes[(shapely.area(holes) < LARGEST_HOLE) & shapely.contains(shapely.box(*box), holes)]
        shapes = np.append(closed, _grown(holes, INSET))
        parts.append(RankedSurfaces(shapes, finish=Finish.PATH_CONCRETE, rank=level * Rank.BRIDGE))
    return Layout(RankedSurfaces.joined(parts))


def _grown(shapes: Shapes, by: float) -> Shapes:
    return shapely.buffer(shapes, by, join_style="mitre", mitre_limit=2)
