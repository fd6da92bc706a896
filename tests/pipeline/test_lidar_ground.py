"""What stands on the ground that `elevation` gives: terrain, its water, trees and the default's buildings."""

import warnings

import numpy as np
import pytest
import shapely
from clouds import scattered, write_cloud
from helpers import box, build, config, faces, frame
from rasters import north_up, write

import citygen

HOUSE = box(20, 12)


def polder(x, y):
    """Dry land that lies 1 to 2 m under the datum."""
    return -1.5 + 0.01 * (x - 110) + 0 * y


def cloud():
    x, y = scattered()
    is_roof = shapely.contains_xy(HOUSE, x, y)
    return str(write_cloud("a.laz", x, y, np.where(is_roof, 8, polder(x, y)), np.where(is_roof, 6, 2)))


def dem(level):
    return str(write(np.full((30, 30), float(level)), transform=north_up(10, 0, 300)))


def with_water(elevation, terrain):
    """Whether the city has water, and the warnings about it."""
    with warnings.catch_warnings(record=True, action="always") as caught:
        city = build([HOUSE, box(x=124)], {"elevation": elevation, "terrain": terrain})
    return "terrain_water" in faces(city), [str(one.message) for one in caught if "sea_level" in str(one.message)]


def test_ground_from_lidar_is_dry_unless_a_sea_level_is_set():
    assert with_water({"points": cloud()}, True) == (False, [])
    assert with_water({"points": cloud()}, {"sea_level": 0}) == (True, [])


def test_buildings_under_the_default_sea_are_named():
    has_water, [message] = with_water({"dem": dem(-1.5)}, True)
    assert has_water
    assert "covers the ground of 2 buildings, such as b0 at -1.5 m" in message


@pytest.mark.parametrize(("level", "terrain"), [(0, True), (3, True), (-1.5, {"sea_level": "none"})])
def test_piers_and_dry_land_give_no_warning(level, terrain):
    assert with_water({"dem": dem(level)}, terrain)[1] == []


@pytest.mark.parametrize("terrain", [False, True])
def test_trees_stand_on_the_ground_of_points(terrain):
    places = np.array([[85.0, 90], [135, 120]])
    source = frame([HOUSE, *shapely.points(places)], building=["yes", None, None], natural=[None, "tree", "tree"])
    top = {"elevation": {"points": cloud()}, "terrain": terrain, "trees": {"variants": 1, "lod": False}}
    city = citygen.build(source, config(top, vector_tag="building"), jobs=1)
    assert city.trees.sort_values("id").base_z.to_numpy() == pytest.approx(polder(*places.T), abs=0.02)
    with warnings.catch_warnings(action="error"):  # a table of buildings is not expected to hold the rest
        city.export("csv", "buildings.csv")


def test_elevation_alone_builds_the_default_objects():
    settings = {"elevation": {"points": cloud()}, "textures": {"size": 16}}
    [row] = citygen.build(frame(HOUSE, building=["yes"]), settings, jobs=1).buildings.itertuples()
    assert (row.object, row.height_source, row.base_z + row.height) == (
        "buildings",
        "lidar",
        pytest.approx(8, abs=0.01),
    )
    assert citygen.Config(**settings, terrain=True).objects == []


@pytest.mark.parametrize(("level", "is_named"), [(-0.3, False), (-1.5, True)])
def test_one_building_of_many_is_named_only_in_deep_water(level, is_named):
    heights = np.full((30, 30), 2.0)
    heights[:8, :8] = level  # the north-west corner
    elevation = {"dem": str(write(heights, transform=north_up(10, 0, 300)))}
    town = [box(x=30, y=260), *(box(5, 5, x, y) for x in range(100, 210, 10) for y in range(50, 150, 10))]
    with warnings.catch_warnings(record=True, action="always") as caught:
        build(town, {"elevation": elevation, "terrain": True})
    assert any("1 building, such as b0" in str(one.message) for one in caught) == is_named
