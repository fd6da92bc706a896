import math

import pytest
import shapely
from helpers import areas, box, build, frame, problems
from shapely import LineString, MultiPolygon, Point, Polygon

from citygen import CitygenError

SQUARE = [(0, 0), (10, 0), (10, 10), (0, 10)]


@pytest.mark.parametrize(
    ("shape", "area"),
    [
        (Polygon([(0, 0), (10, 10), (10, 0), (0, 10)]), 50),
        (Polygon([(0, 0), (10, 0), (10, 5), (20, 5), (10, 5), (10, 10), (0, 10)]), 100),
        (MultiPolygon([shapely.box(0, 0, 10, 10), shapely.box(5, 0, 15, 10)]), 150),
        (Polygon(SQUARE, [[(5, 2), (15, 2), (15, 4), (5, 4)]]), 90),
        (Polygon(SQUARE, [[(2, 2), (3, 3), (2, 2), (2, 2)]]), 100),
        (MultiPolygon([Polygon(SQUARE), shapely.box(20, 0, 20.01, 0.01)]), 100),
        (Polygon(SQUARE * 2), 100),
    ],
    ids=["bow tie", "spike", "overlapping parts", "hole across the outline", "flat hole", "speck", "twice round"],
)
def test_invalid_footprint_is_repaired_and_listed(shape, area):
    city = build(shape)
    assert areas(city)[4] == pytest.approx(area)
    assert city.buildings.is_valid.all()
    assert list(city.problems.action) == ["repaired"]


@pytest.mark.parametrize(
    ("shape", "reason"),
    [
        (None, "no geometry"),
        (Polygon(), "empty or unreadable geometry"),
        (Point(5, 5), "not a polygon"),
        (LineString(SQUARE), "not a polygon"),
        (Polygon([(0, 0), (5, 5), (10, 10)]), "the outline encloses no area"),
        (Polygon([(1, 1)] * 4), "the outline encloses no area"),
        (Polygon([(0, 0), (50, 0), (25, 0.002)]), "the outline encloses no area"),
        (Polygon([(0, 0), (10, 0), (math.inf, 10)]), "coordinates that cannot be in the source's CRS"),
        (Polygon([(0, 0), (10, 0), (1e200, 10)]), "coordinates that cannot be in the source's CRS"),
        (Polygon([(0, 0), (10, 0), (-385_000, -6_672_000)]), "over 50 km across"),
    ],
)
def test_one_bad_feature_is_skipped_with_its_reason(shape, reason):
    city = build([box(), shape, box(x=200)])
    assert {key: city.summary[key] for key in ("features", "built", "skipped")} == {
        "features": 3,
        "built": 2,
        "skipped": 1,
    }
    assert [problem[:3] for problem in problems(city)] == [("b1", "skipped", reason)]
    assert city.buildings.set_index("id").feature.to_dict() == {"b0": 0, "b2": 1}
    assert areas(city)[4] == pytest.approx(100)


def test_a_repaired_footprint_lies_in_the_cell_of_what_is_built():
    spiked = Polygon([(980, 10), (990, 10), (990, 15), (1500, 15), (990, 15), (990, 20), (980, 20)])
    assert list(build(spiked).buildings.tile) == ["tiles/b_385_6672.glb"]


def test_nothing_buildable_is_an_error_that_says_why():
    with pytest.raises(CitygenError, match=r"nothing can be built from 2 selected features \(not a polygon\)"):
        build(frame([Point(1, 1), Point(2, 2)]))
