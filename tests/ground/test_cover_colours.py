"""The ground's vertex colours."""

import numpy as np
import pytest

from citygen.config.terrain import Terrain
from citygen.themes.ground.finishes import Finish
from citygen.themes.ground.layout import NATURAL, RankedSurfaces
from citygen.themes.ground.meshing.colouring import colour_ground
from citygen.themes.ground.meshing.mesh import GroundMesh
from citygen.themes.terrain.surface import open_surface

POINTS = np.random.default_rng(0).uniform(-1000, 1000, (900, 2))


def colour(xy, finish, normal=(0, 0, 1), tint=(1, 1, 1), **settings):
    count = len(xy)
    xyz, triangles = np.column_stack([xy, np.zeros(count)]), np.arange(count).reshape(-1, 3)
    mesh = GroundMesh(xyz, np.tile(normal, (count, 1)), xy, np.zeros(count, int), triangles)
    terrain = open_surface(Terrain(**settings), None, (0, 0), "terrain")
    return colour_ground(mesh, RankedSurfaces([None], finish=finish, tint=tint), terrain)


@pytest.mark.parametrize("finish", [Finish.COVER_MEADOW, Finish.COVER_FIELD, Finish.WATER_LAKE, Finish.ROAD_ASPHALT])
def test_tone_varies_smoothly_by_place_alone(finish):
    finishes, colours = colour(POINTS, finish)
    assert (finishes == finish).all()
    assert 0.5 < colours.min() < colours.max() <= 1
    assert colours.std(axis=0).min() > 0.02
    assert (colour(POINTS[300:], finish)[1] == colours[300:]).all()
    assert colour(POINTS + 0.1, finish)[1] == pytest.approx(colours, abs=0.005)


def test_a_tint_multiplies_the_tone():
    plain, tinted = (colour(POINTS, Finish.COVER_COURT, tint=tint)[1] for tint in ((1, 1, 1), (1, 0.5, 0.25)))
    assert tinted == pytest.approx(plain * [1, 0.5, 0.25])


def test_unmapped_land_follows_the_terrain():
    assert (colour(POINTS, NATURAL)[0] == Finish.TERRAIN_GRASS).all()
    assert (colour(POINTS, NATURAL, normal=(0.96, 0, 0.28))[0] == Finish.TERRAIN_ROCK).all()
    assert (colour(POINTS, NATURAL, grass_colour="#2020c0")[1].argmax(axis=1) == 2).all()
