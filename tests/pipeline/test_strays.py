"""Features that are misplaced or very large are named, and never swell or stop a build."""

import json
from pathlib import Path

import numpy as np
import pytest
import shapely
from helpers import EAST, NORTH, box, config, contents, frame, manifest, problems

import citygen
from citygen import CitygenError

TREES = {"trees": {"variants": 1, "lod": False}}
STRAYS = {
    "row": (shapely.LineString([(0, 0), (80, 0), (50_001, 0)]), "tree_row"),
    "row northward": (shapely.LineString([(0, 0), (0, -900_000)]), "tree_row"),
    "wood": (shapely.Polygon([(0, 0), (80, 0), (-300_000, -600_000)]), "wood"),
    "tangled wood": (shapely.Polygon([(0, 0), (80, 0), (0, 80), (90_000, 80_000)]), "wood"),
    "woods": (shapely.MultiPolygon([box(60, 60, 0, 200), shapely.Polygon([(0, 0), (9, 0), (0, -7e4)])]), "wood"),
}


def build(shapes, natural, top, out="city", jobs=1):
    """Features with no `natural` are buildings."""
    source = frame(shapes, natural=natural, building=[None if kind else "yes" for kind in natural])
    return citygen.build(source, config(top, vector_tag="building"), out=out, jobs=jobs)


@pytest.mark.parametrize("name", STRAYS)
def test_a_line_or_wood_over_50_km_across_is_listed(name):
    shape, kind = STRAYS[name]
    with pytest.warns(UserWarning, match=r"left out 1 feature .* b1 \(over 50 km across\)"):
        city = build([box(), shape, shapely.Point(50, 50)], [None, kind, "tree"], TREES | {"terrain": True})
    assert problems(city) == [("b1", "skipped", "over 50 km across", None)]
    assert city.summary["trees"] == {"planted": 1, "skipped": 1}
    bounds = np.array([tile["bounds"] for tile in manifest(city)["tiles"]]) - [EAST, NORTH] * 2
    assert np.abs(bounds).max() <= 1000
    [point] = json.loads(Path("city/problems.geojson").read_text())["features"]
    first = frame([shapely.Point(shapely.get_coordinates(shape)[0])]).to_crs(4326).geometry[0]
    assert point["geometry"]["coordinates"] == pytest.approx([first.x, first.y], abs=1e-6)


@pytest.mark.filterwarnings("ignore:.*left out", "ignore:.*selects nothing")
def test_skipped_features_follow_edits_and_the_area():
    stray, tree = STRAYS["row"][0], shapely.Point(50, 50)
    kinds = [None, "tree_row", "tree", "tree"]
    city = build([box(), stray, None, tree], kinds, TREES)
    assert [one[:3] for one in problems(city)] == [
        ("b1", "skipped", "over 50 km across"),
        ("b2", "skipped", "no geometry"),
    ]
    mended = [box(), shapely.LineString([(0, 0), (80, 0)]), shapely.Point(9, 70), tree]
    assert contents(build(mended, kinds, TREES)) == contents(build(mended, kinds, TREES, "clean"))
    assert not problems(citygen.open("city"))
    area = frame([box(150, 150, 20, 20)]).to_crs(4326).total_bounds.tolist()
    assert not problems(build([box(), stray, None, tree], kinds, TREES | {"area": area}, "part"))


@pytest.mark.parametrize("stray", [(box(x=300_000, y=400_000), None), (shapely.Point(-300_000, -400_000), "tree")])
def test_a_stray_that_makes_the_terrain_too_large_is_named(stray):
    shapes = [*(box(x=40 * i) for i in range(4)), stray[0], shapely.Point(50, 50)]
    kinds, top = [None] * 4 + [stray[1], "tree"], TREES | {"terrain": True}
    with pytest.raises(CitygenError, match=r"by 1 feature up to 500 km from the rest: b4. .*exclude.ids"):
        build(shapes, kinds, top)
    assert len(build(shapes, kinds, top | {"exclude": {"ids": ["b4"]}}).buildings) == 4


def test_a_stray_within_the_limit_is_warned_of_but_a_wide_region_is_not():
    coarse = {"terrain": {"spacing": 500, "split_length": 10_000}}
    with pytest.warns(UserWarning, match="by 1 feature up to 30 km from the rest: b3"):
        build([box(x=x) for x in (0, 40, 80, 30_000)], [None] * 4, coarse)
    with pytest.raises(CitygenError, match="Raise spacing"):
        build([box(x=x, y=x) for x in range(0, 400_000, 40_000)], [None] * 10, {"terrain": True}, "region")


@pytest.mark.parametrize("size", [(5000, 30), (30, 9000)])
def test_a_very_long_footprint_has_terrain_under_it_and_no_tree_in_it(size):
    far_end = shapely.Point(size[0] - 10, size[1] - 10)
    shapes = [shapely.box(0, 0, *size), far_end, shapely.Point(-50, -50)]
    city = build(shapes, [None, "tree", "tree"], TREES | {"terrain": {"spacing": 100, "split_length": 500}})
    assert problems(city) == [("b1", "skipped", "it stands in a building", None)]
    bounds = np.array([tile["bounds"] for tile in manifest(city)["tiles"] if tile["kind"] == "terrain"])
    wanted = np.ceil((np.array(size) + 200) / 500) * 500  # the margin, up to whole cells
    assert (bounds[:, 2:].max(axis=0) - [EAST, NORTH]).tolist() == wanted.tolist()


def test_a_footprint_that_is_too_wide_to_build_does_not_widen_the_terrain():
    city = build([box(), shapely.Polygon([(0, 0), (9, 0), (60_000, 60_000)])], [None] * 2, {"terrain": True})
    assert problems(city) == [("b1", "skipped", "over 50 km across", None)]
    assert max(tile["bounds"][2] for tile in manifest(city)["tiles"]) <= EAST + 1000


def test_a_piece_of_a_wood_that_lies_far_away_is_named():
    wood = shapely.MultiPolygon([box(20, 20, 0, 200), box(20, 20, 0, -2_000_000)])
    with pytest.warns(UserWarning, match="1 wood over 1,000 km from the origin, such as b2"):
        build([box(), box(x=200), wood], [None, None, "wood"], TREES)
