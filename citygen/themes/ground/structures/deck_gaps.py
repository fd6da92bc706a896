"""Closes the narrow gaps between decks that run side by side."""

import numpy as np
import shapely

from citygen.arrays import Shapes
from citygen.themes.ground.finishes import Finish
from citygen.themes.ground.layout import Layout, Rank, RankedSurfaces

WIDEST_GAP = 2.0  # metres
INSET = 0.1  # metres by which the filling stays inside the decks' outline, so that it adds no points to that


def deck_gaps(layout: Layout) -> Layout:
    """Concrete under all else on each level of bridges, which shows only in the gaps."""
    surfaces, parts = layout.surfaces, []
    levels = surfaces.rank // Rank.BRIDGE
    for level in np.unique(levels[levels > 0]).tolist():
        decks = surfaces.shapes[levels == level]
        closed = _grown(shapely.union_all(_grown(decks, WIDEST_GAP / 2)), -WIDEST_GAP / 2 - INSET)
        parts.append(RankedSurfaces(shapely.get_parts(closed), finish=Finish.PATH_CONCRETE, rank=level * Rank.BRIDGE))
    return Layout(RankedSurfaces.joined(parts))


def _grown(shapes: Shapes, by: float) -> Shapes:
    return shapely.buffer(shapes, by, join_style="mitre", mitre_limit=2)
