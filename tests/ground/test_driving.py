"""A car drives over the collision meshes."""

import numpy as np
import pytest
import shapely
from driving import Collision, Route, drive, drive_town
from grounds import build, line, save, save_osm
from helpers import EAST, NORTH, box, save_terrain

STREET = {"highway": "secondary"}
RING = [(50, 50), (250, 50), (450, 50), (650, 50), (650, 250), (650, 450), (450, 450), (250, 450), (50, 450), (50, 250)]
TOWN = [  # a ring round a street that a bridge and a tunnel cross; two cells meet at x = 500
    ([*RING, RING[0]], STREET),
    ([(50, 250), (650, 250)], {"highway": "primary", "lanes": 4}),
    ([(250, 50), (250, 220)], STREET),
    ([(250, 220), (250, 280)], STREET | {"bridge": "yes", "layer": 1}),
    ([(250, 280), (250, 450)], STREET),
    ([(450, 50), (490, 225)], STREET),
    ([(490, 225), (510, 275)], STREET | {"tunnel": "yes", "layer": -1}),
    ([(510, 275), (450, 450)], STREET),
]


class Quads:
    """Stands for a build's collision meshes."""

    def __init__(self, *quads):
        self.corners = np.array(quads, float)[:, [[0, 1, 2], [0, 2, 3]]].reshape(-1, 3, 3)

    def triangles(self, kind):
        return [self.corners] * (kind == "ground")


def slab(west, east, low, high):
    return [(west, -5, low), (east, -5, high), (east, 5, high), (west, 5, low)]


@pytest.mark.parametrize(
    ("quads", "kind"),
    [
        ([slab(0, 20, 0, 4), slab(20, 40, 4.04, 8), slab(15, 25, 10, 10), slab(0, 40, -5, -5)], None),
        ([slab(0, 20, 0, 4), slab(20, 40, 4.06, 8.06)], "step"),
        ([slab(0, 19.7, 0, 0), slab(19.7, 20.2, 0, 0.1), slab(20.2, 40, 0.1, 0.1)], "bump"),
        ([slab(0, 20, 0, 0), slab(20.6, 40, 0, 0), slab(0, 40, -5, -5)], "hole"),
        ([slab(0, 40, 0, 0), [(20, 0, 0), (20, 5, 0), (20, 5, 1), (20, 0, 1)]], "wall"),
        ([slab(0, 40, 0, 0), slab(20, 30, 1.5, 1.5)], "wall"),
    ],
)
def test_the_car_notices_each_kind_of_fault(quads, kind):
    [faults] = drive(Quads(*quads), [Route(np.array([(0.0, 0), (40, 0)]), [7])])
    assert [one.kind for one in faults] == [kind] * bool(kind)
    assert all(one.x == pytest.approx(20 - 2.7 / 2, abs=0.6) for one in faults)


@pytest.mark.parametrize("terrain", [True, {"preset": "hills", "size": 3000, "sea_level": None}])
def test_every_route_through_a_made_town_is_clean(terrain):
    source = save_osm(TOWN)
    city = build(source, roads=True, collision=True, terrain=terrain, objects=[])
    assert [fault for route in drive_town(city.path, source, 8, 800) for fault in route] == []


ON_RASTER = {"roads": True, "collision": True, "elevation": {"dem": "dem.tif"}}


def faults_along(city, *points):
    [faults] = drive(
        Collision(city.path), [Route(np.array(points, float) + np.array([EAST, NORTH]), [1] * len(points))]
    )
    return faults


@pytest.mark.parametrize("gap", [4.5, 6, 8])
def test_the_legs_of_a_hairpin_that_lie_closer_than_their_width_are_both_clear(gap):
    save_terrain(lambda x, y: 50 + (y - 250 - gap / 2).clip(-2, 2) * (400 - x).clip(0, 100) / 50)
    turn = [(400 + 9 * np.sin(angle), 250 + gap / 2 - 9 * np.cos(angle)) for angle in np.linspace(0, np.pi, 9)]
    points = [(100, 250), (370, 250), *turn, (370, 250 + gap), (100, 250 + gap)]
    source = save([(shapely.LineString(points), {"highway": "residential", "width": "8"})])
    assert faults_along(build(source, objects=[], **ON_RASTER), *points) == []


def test_a_slip_road_climbs_away_beside_its_main_road():
    main, slip = [(50, 250), (150, 250), (450, 250)], [(150, 250), (230, 256), (280, 257), (300, 257)]
    over = [(300, 257), (330, 257), (350, 250), (360, 230)]
    link = {"highway": "primary_link", "oneway": "yes", "lanes": 2}
    ways = [(main, {"highway": "primary", "lanes": 3}), (slip, link), (over, link | {"bridge": "yes"})]
    city = build(save_osm([*ways, ([(360, 230), (360, 60)], link)]), roads=True, collision=True, objects=[])
    assert faults_along(city, *main) == faults_along(city, main[0], *slip, *over[1:], (360, 60)) == []


def test_a_street_is_clear_of_a_house_that_is_mapped_on_it():
    houses = [(box(20, 10, x, y), {"building": "yes"}) for x, y in ((200, 245), (300, 250.5))]
    source = save([(line((100, 250), (400, 250)), {"highway": "residential"}), *houses])
    city = build(source, roads=True, collision=True, objects="default")
    assert faults_along(city, (100, 250), (400, 250)) == []
    assert city.problems.reason.str.contains("it stands in a street").sum() == 2
