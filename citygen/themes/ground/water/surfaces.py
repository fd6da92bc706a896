"""The water of one cell."""

from citygen.themes.ground.finishes import Finish
from citygen.themes.ground.layout import Layout, Rank, Surfaces
from citygen.themes.ground.site import Site


def waters(site: Site) -> Layout:
    areas = site.water.take(site.water.dimensions == 2)
    return Layout(Surfaces(areas.shapes, areas.feature, Finish.WATER_LAKE, Rank.WATER, -1.0, side=Finish.WALL_STONE))
