"""Levels above a datum: those of roofs and eaves in tags, and the Z of solids."""

from itertools import pairwise

import numpy as np
import pytest
import shapely
from helpers import EAST, NORTH, box, build, faces, frame, join, save_terrain

SHIFT = np.array([EAST, NORTH, 0])
DEM = {"elevation": {"dem": "dem.tif"}}
LEVELS = {"roof_level_tag": "top", "eave_level_tag": "eave"}


@pytest.mark.parametrize(("unit", "metres"), [("m", 1), ("ft", 0.3048)])
def test_the_height_is_the_roof_level_less_the_ground(unit, metres):
    source = frame([box(), box(x=200)], top=[430, 28], base=[400, -2], height=[11, 11])
    built = build(source, roof_level_tag="top", ground_tag="base", height_unit=unit).buildings
    assert [*built.height, *built.base_z] == pytest.approx([30 * metres, 30 * metres, 400 * metres, -2 * metres])


@pytest.mark.parametrize("rule", ["auto", "lowest", "mean", "highest"])
def test_a_roof_keeps_its_level_on_a_slope(rule):
    save_terrain(lambda x, y: 50 + 0.25 * (x - 100))  # up to 55, so that `auto` would lift it by 2 m
    city = build(frame(box(20, 10), top=[56.0]), DEM, roof_level_tag="top", ground=rule)
    assert join(faces(city).values()).span(2)[1] == pytest.approx(56)


def test_parts_count_from_their_outlines_ground():
    source = frame([box(40, 10), box(20, 10)], part=[None, "yes"], top=[110, 140], base=[100, 103])
    built = build(source, part_tag="part", roof_level_tag="top", ground_tag="base").buildings
    assert (built.base_z + built.height).tolist() == [110, 140]


@pytest.mark.parametrize(("top", "height"), [(410.5, 10.5), (None, 6 + 4)])
def test_the_walls_end_at_the_eave_level(top, height):
    source = frame([box(20, 8), box(x=200)], top=[top, 420], eave=406.0, base=400.0)
    row = build(source, ground_tag="base", roof={"shape": "gabled", "angle": 45}, **LEVELS).buildings.iloc[0]
    assert (row.height, row.height - row.roof_height) == pytest.approx((height, 6))


def test_the_two_levels_decide_whether_a_guessed_roof_is_flat():
    source = frame([box(20, 10), box(20, 10, x=200)], top=[406.2, 410], eave=406.0, base=400.0)
    built = build(source, ground_tag="base", roof={"guesses": [{"shape": "gabled"}]}, **LEVELS).buildings
    assert (built.roof_shape.tolist(), built.roof_height.tolist()) == (["flat", "gabled"], [0, 4])


@pytest.mark.parametrize("top", [{}, {"terrain": True}, {"terrain": "hills"}, DEM])
def test_with_no_known_ground_a_level_is_no_height(top):
    save_terrain(lambda x, y: -9999 + 10_400 * (x >= 2000), nodata=-9999)
    city = build(frame(box(), top=[412.0], floors=[3]), top, roof_level_tag="top")
    assert city.buildings.height.tolist() == [10]
    assert any("ground level is not known" in reason and value == "412" for *_, reason, value in _listed(city))


def test_impossible_levels_are_listed():
    source = frame([box(), box(x=200)], top=[0, 409], eave=[None, 415], base=400.0, floors=2)
    city = build(source, ground_tag="base", **LEVELS)
    assert city.buildings.height.tolist() == [7, 9]
    assert [(name, reason[:21]) for name, _, reason, _ in _listed(city)] == [
        ("b0", "the roof level is not"),
        ("b1", "the eave level is abo"),
    ]


def test_an_override_wins_over_a_level():
    overrides = {"overrides": {"b0": {"height": 5}, "b1": {"floors": 2}}}
    city = build(frame([box(), box(x=200)], top=430, eave=425, base=400), overrides, ground_tag="base", **LEVELS)
    assert city.buildings.height.tolist() == [5, 7]


def solid(bottom, top):
    plan = box(20, 10)
    corners = shapely.get_coordinates(plan)
    walls = [[(*a, bottom), (*b, bottom), (*b, top), (*a, top)] for a, b in pairwise(corners)]
    faces = [*map(shapely.Polygon, walls), shapely.force_3d(plan, bottom), shapely.force_3d(plan, top)]
    source = frame(plan)
    return source.set_geometry(
        [shapely.transform(shapely.MultiPolygon(faces), lambda at: at + SHIFT, include_z=True)], crs=source.crs
    )


@pytest.mark.parametrize(
    ("z", "top", "rule", "level", "is_listed"),
    [
        (100, {}, "auto", 100, False),
        (100, {}, "lowest", 0, False),
        (100, {"terrain": True}, "auto", 0, False),
        (49, DEM, "auto", 49, False),
        (49, DEM, "mean", 50, False),
        (0, DEM, "auto", 50, False),
        (97, DEM, "auto", 50, True),  # as above another datum
        (20, DEM, "auto", 50, True),
        (97, DEM, "z", 97, False),
    ],
)
def test_where_a_solid_stands(z, top, rule, level, is_listed):
    save_terrain(lambda x, y: 50 + 0 * x)
    city = build(solid(z, z + 40), top, ground=rule)
    assert (city.buildings.base_z[0], city.buildings.height[0]) == pytest.approx((level, 40))
    assert len(city.problems) == is_listed


def _listed(city):
    return city.problems[["id", "action", "reason", "value"]].to_numpy().tolist()
