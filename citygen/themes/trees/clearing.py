"""Keeps trees off streets, rails and water. A mapped tree moves to the edge, and a sown tree is left out."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import shapely

from citygen.arrays import Bools, Floats, Ints, Shapes
from citygen.partition.cells import cell_keys, cells_at
from citygen.themes.ground import cover, rails, streets, tags, water
from citygen.themes.ground.failures import without_failures
from citygen.themes.ground.finishes import Finish
from citygen.themes.ground.layout import NATURAL, RankedSurfaces
from citygen.themes.ground.reading.sites import CellFeatures
from citygen.themes.ground.site import Site
from citygen.themes.ground.tiler import GroundTiler, standing_near
from citygen.themes.tiling import CellTask

FARTHEST_MOVE, STEP, DIRECTIONS = 5.0, 0.5, 16  # metres, and the grid of places that a tree may move to
OBSTACLES = {"road_": "on a street", "rail_": "on a railway", "water_": "in water"}  # by the prefix of a material
CLEAR = -1
CELLS_KEPT = 40  # of the ground, laid out. Tasks come column by column, so this serves a town 20 km long.
VERGES = np.array([3.0, 2.5, 1.0])  # metres from each obstacle in which nothing is sown: a sidewalk, for one
PATH_VERGE = 2.0  # metres from the middle of a path or a tramway
BARE = [Finish.COVER_ASPHALT, Finish.COVER_CONCRETE, Finish.COVER_TURF, Finish.COVER_COURT]  # nor on these
_OBSTACLE_OF = np.full(len(Finish) + 1, CLEAR)  # by finish; the last is for NATURAL
for _number, _prefix in enumerate(OBSTACLES):
    _OBSTACLE_OF[[finish for finish in Finish if finish.material.startswith(_prefix)]] = _number


class Clearing(NamedTuple):
    """What became of some trees."""

    xy: Floats  # (trees, 2), where each now stands
    obstacle: Ints  # what a mapped tree was mapped on: an index into OBSTACLES, or CLEAR
    has_room: Bools

    @classmethod
    def untouched(cls, xy: Floats) -> "Clearing":
        return cls(xy.copy(), np.full(len(xy), CLEAR), np.ones(len(xy), bool))

    @property
    def faults(self) -> dict[str, Bools]:
        """The trees that cannot be planted, by reason."""
        reasons = {CLEAR: "beyond the edge of the ground"} | dict(enumerate(OBSTACLES.values()))
        return {f"it stands {where}": (self.obstacle == number) & ~self.has_room for number, where in reasons.items()}

    @property
    def repairs(self) -> dict[str, Bools]:
        """The trees that were moved, by reason."""
        reasons = (f"it stood {where}, and was moved to the edge" for where in OBSTACLES.values())
        return {reason: (self.obstacle == number) & self.has_room for number, reason in enumerate(reasons)}


class Obstacles(NamedTuple):
    """What trees keep off in one cell of the ground. Sidewalks, squares and paint move no tree, and are not here."""

    surfaces: RankedSurfaces  # carriageways, track beds, water and land cover
    ways: Shapes  # all streets, paths, squares and tracks, as they are mapped
    buildings: Shapes

    @classmethod
    def of(cls, site: Site) -> "Obstacles":
        network = streets.street_network(site)
        layout = streets.carriageways(site, network) + rails.railways(site, network) + water.waters(site)
        ways = [one.shapes[~tags.are_hidden(one) & (one.dimensions > 0)] for one in (site.roads, site.rails)]
        return cls((layout + cover.land_cover(site)).surfaces, np.concatenate(ways), site.buildings)

    @classmethod
    def in_cell(cls, task: CellTask) -> "Obstacles":
        """For a task of the ground. That task lists any feature that cannot be laid out."""
        assert isinstance(task.tiler, GroundTiler)
        features = CellFeatures.read([task.rows, task.payload.large])
        site = partial(task.tiler.site, task, features, standing_near(task))
        return without_failures(lambda is_used: cls.of(site(is_used)), len(features.firsts))[0]

    def clear(self, xy: Floats, is_sown: Bools) -> Clearing:
        """For trees (n, 2) in the cell."""
        found, finishes = Clearing.untouched(xy), _finishes_at(self.surfaces, xy)
        found.obstacle[~is_sown] = _OBSTACLE_OF[finishes[~is_sown]]
        if len(blocked := np.flatnonzero(found.obstacle != CLEAR)):
            found.xy[blocked], found.has_room[blocked] = self._nearest_room(xy[blocked])
        if is_sown.any():
            found.has_room[is_sown] = ~np.isin(finishes[is_sown], BARE) & ~self._are_on_verges(xy[is_sown])
        return found

    def _nearest_room(self, xy: Floats) -> tuple[Floats, Bools]:
        """For each place, the nearest one that lies a STEP beyond the obstacles' edge; and whether there is one."""
        angles = 2 * np.pi * np.arange(DIRECTIONS) / DIRECTIONS
        radii = np.arange(STEP, FARTHEST_MOVE + STEP / 2, STEP)
        places = xy[:, None, None] + radii[:, None, None] * np.stack([np.cos(angles), np.sin(angles)], axis=1)
        flat = places.reshape(-1, 2)  # from (trees, radii, directions, 2)
        is_free = (_OBSTACLE_OF[_finishes_at(self.surfaces, flat)] == CLEAR) & ~_are_near(flat, self.buildings, STEP)
        is_free = is_free.reshape(places.shape[:-1])
        suits = (is_free[:, 1:] & is_free[:, :-1]).reshape(len(xy), -1)
        nearest = places[:, 1:].reshape(len(xy), -1, 2)[np.arange(len(xy)), suits.argmax(axis=1)]
        has_room = suits.any(axis=1)
        return np.where(has_room[:, None], nearest, xy), has_room

    def _are_on_verges(self, xy: Floats) -> Bools:
        obstacle = _OBSTACLE_OF[self.surfaces.finish]
        shapes, verges = self.surfaces.shapes[obstacle != CLEAR], VERGES[obstacle[obstacle != CLEAR]]
        return _are_near(xy, shapes, verges) | _are_near(xy, self.ways, PATH_VERGE)


class Clearer:
    """Clears the trees of one job's cells. Several of them share a cell of the ground, which is laid out once."""

    def __init__(self) -> None:
        self._obstacles: dict[int, Obstacles] = {}  # by the key of the ground's cell, the oldest first

    def clear(self, grounds: Sequence[CellTask] | None, xy: Floats, is_sown: Bools) -> Clearing:
        """For trees (n, 2), given the ground's tasks for the cells that they stand in; None if it has none."""
        found = Clearing.untouched(xy)
        found.has_room[:] = grounds is None
        for task in grounds or ():
            if len(own := np.flatnonzero(cell_keys(cells_at(xy, task.tiler.split_length)) == task.key)):
                for column, values in zip(found, self._in_cell(task).clear(xy[own], is_sown[own]), strict=True):
                    column[own] = values
        return found

    def _in_cell(self, task: CellTask) -> Obstacles:
        if task.key not in self._obstacles:
            self._obstacles = dict(list(self._obstacles.items())[-CELLS_KEPT:]) | {task.key: Obstacles.in_cell(task)}
        return self._obstacles[task.key]


def _finishes_at(surfaces: RankedSurfaces, xy: Floats) -> Ints:
    """The finish of the surface that wins at each place (n, 2)."""
    surface, place = shapely.STRtree(shapely.points(xy)).query(surfaces.shapes, "intersects")
    order = np.lexsort([surface, surfaces.rank[surface]])[::-1]
    covered, top = np.unique(place[order], return_index=True)
    finishes = np.full(len(xy), NATURAL)
    finishes[covered] = surfaces.finish[surface[order][top]]
    return finishes


def _are_near(xy: Floats, shapes: Shapes, metres: Floats | float) -> Bools:
    is_near = np.zeros(len(xy), bool)
    is_near[shapely.STRtree(shapely.points(xy)).query(shapes, "dwithin", metres)[1]] = True
    return is_near
