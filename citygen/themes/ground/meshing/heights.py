"""The height of each surface at each of its vertices."""

from typing import NamedTuple

import numpy as np

from citygen.arrays import Floats, Ints
from citygen.themes.ground.finishes import Finish
from citygen.themes.ground.grading.field import REACH, Grading
from citygen.themes.ground.layout import Rank, RankedSurfaces
from citygen.themes.ground.site import Site
from citygen.themes.ground.streets import are_stretches
from citygen.themes.ground.water.shores import joined_waters, raised_shores, water_heights
from citygen.themes.terrain.surface.model import TerrainSurface

FREEBOARD = 0.6  # metres by which the shore stands above the sea, at least
LEAST_WALL = 0.7  # metres. Neighbours whose ground differs by less are joined at the higher rank's height.
ON_PATH = 6.0  # metres from a footway's profile, within which it is followed
LEAST_RISE = 0.1  # metres over the terrain, of a bridge that has no profile
_IS_WATER, _IS_PAVED = (
    np.array([*(one.name.startswith(names) for one in Finish), False])  # the last is for NATURAL
    for names in ("WATER_", ("PATH_", "ROAD_", "COVER_ASPHALT"))
)


class Relief(NamedTuple):
    """All that the heights in one cell come from."""

    terrain: TerrainSurface
    site: Site

    @property
    def grading(self) -> Grading:
        return self.site.grading

    @property
    def is_flat(self) -> bool:
        return self.terrain.surface.source is None

    def natural(self, xy: Floats) -> tuple[Floats, Floats]:
        """The terrain's heights, and normals (points, 3) that turn smoothly from one of its triangles to the next."""
        if self.is_flat:
            return np.zeros(len(xy)), np.tile([0.0, 0.0, 1.0], (len(xy), 1))
        reach = min(self.terrain.surface.lattice.step / 2, 20.0)
        offsets = reach * np.array([[0, 0], [1, 0], [-1, 0], [0, 1], [0, -1]])
        here, *around = self.terrain.heights(*np.moveaxis(xy + offsets[:, None], -1, 0))
        east, west, north, south = np.where(np.isnan(around), here, around)
        normals = np.nan_to_num(np.stack([west - east, south - north, np.full(len(xy), 2 * reach)], axis=1))
        return here, normals / np.linalg.norm(normals, axis=1, keepdims=True)


def surface_heights(
    relief: Relief, level: int, xy: Floats, natural: Floats, point: Ints, owner: Ints, surfaces: RankedSurfaces
) -> Floats:
    """For pairs of a point and a row of the surfaces, in ascending order. Off the ground, row 0 gets NaN."""
    lift, fixed, is_water = surfaces.lift[owner], surfaces.level[owner], _IS_WATER[surfaces.finish][owner]
    base = natural[point] + (LEAST_RISE if level else 0)
    graded = ~is_water & ((owner > 0) | (level == 0))
    if relief.is_flat and level == 0:
        graded &= relief.grading.are_near(xy, relief.grading.are_raised & ~relief.grading.are_buried, REACH)[point]
    if len(relief.grading.profiles) and len(rows := np.flatnonzero(graded)):
        base[rows] = _graded(relief, level, xy[point[rows]], base[rows], owner[rows], surfaces)
        top = np.zeros(len(xy))
        top[point[rows]] = base[rows]  # the last of a point's rows has the highest rank
        joined = np.where(abs(base[rows] - top[point[rows]]) < LEAST_WALL, top[point[rows]], base[rows])
        if level == 0:  # where a street ends at a bridge, the land must not rise through the deck to meet it
            rises = np.flatnonzero((joined > base[rows] + 0.01) & (surfaces.rank[owner[rows]] < Rank.SIDEWALK))
            highest = relief.grading.under_decks(xy[point[rows[rises]]], joined[rises])
            joined[rises] = np.maximum(highest, base[rows[rises]])
        base[rows] = joined

    if level == 0 and not relief.is_flat:
        fixed = joined_waters(water_heights(relief.site, surfaces, xy[point], owner), point, ~np.isnan(fixed))
        is_land = ~is_water & (surfaces.rank < Rank.SIDEWALK)[owner]
        base[is_land] = raised_shores(relief.site, surfaces, xy[point[is_land]], base[is_land])
        if relief.terrain.sea_level is not None:
            is_walked = ~is_water & (surfaces.rank >= Rank.SQUARE)[owner]
            base[is_walked] = np.maximum(base[is_walked], relief.terrain.sea_level + FREEBOARD)

    shore = np.full(len(xy), -np.inf)
    is_sea = (surfaces.finish == Finish.WATER_SEA)[owner] & ~np.isnan(fixed)
    shore[point[is_sea]] = fixed[is_sea] + FREEBOARD
    z = np.where(np.isnan(fixed), np.maximum(base, shore[point]) + lift, fixed)
    z[(owner == 0) & (level != 0)] = np.nan

    # A sloped surface runs down to water, or by a kerb's height, but not down a retaining wall.
    lowest, lowest_lift = np.full((2, len(xy)), np.inf)
    np.fmin.at(lowest, point[is_water], z[is_water])
    np.fmin.at(lowest_lift, point[~is_water], lift[~is_water])
    sloped = np.fmin(lowest[point], z + np.minimum(lowest_lift[point] - lift, 0))
    return np.where(surfaces.is_sloped[owner], sloped, z)


def _graded(relief: Relief, level: int, xy: Floats, natural: Floats, owner: Ints, surfaces: RankedSurfaces) -> Floats:
    """Streets with their sidewalks, rails, and all that is off the ground follow profiles. The rest is land."""
    grading, way, rank = relief.grading, relief.site.ways[surfaces.feature][owner], (surfaces.rank % Rank.BRIDGE)[owner]
    follows = (rank >= Rank.SIDEWALK) | (level != 0)
    paths = np.flatnonzero(~follows & (rank >= Rank.PATH))
    follows[paths] = grading.has_way(xy[paths], way[paths], ON_PATH)
    heights = np.full(len(xy), np.nan)
    is_junction = (rank >= Rank.ROAD) & ~are_stretches(rank)
    heights[follows] = grading.street(xy[follows], way[follows], level, is_junction[follows])
    rest = np.flatnonzero(np.isnan(heights))
    is_paved = _IS_PAVED[surfaces.finish][owner[rest]]
    heights[rest] = natural[rest] if level else grading.land(xy[rest], natural[rest], is_paved)
    return heights
