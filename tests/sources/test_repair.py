import importlib.util
import math
import struct
from pathlib import Path

import geopandas
import numpy as np
import pyarrow as pa
import pyogrio
import pytest
import shapely
from helpers import EAST, NORTH, areas, box, build, frame, need, problems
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
        (Polygon(SQUARE, [[(0, 2), (4, 2), (4, 4), (0, 4)]]), 92),
        (Polygon(SQUARE, [[(2, 2), (4, 2), (4, 4), (2, 4)], [(4, 2), (6, 2), (6, 4), (4, 4)]]), 92),
        (LineString([*SQUARE, (0, 0)]), 100),
        (shapely.MultiLineString([SQUARE[:3], [*SQUARE[2:], (0, 0)], shapely.box(2, 2, 4, 4).exterior.coords]), 96),
    ],
    ids=[
        "bow tie",
        "spike",
        "overlapping parts",
        "hole across the outline",
        "flat hole",
        "speck",
        "twice round",
        "hole along the outline",
        "holes side by side",
        "closed line",
        "lines that join",
    ],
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
        (LineString(SQUARE), "a line that does not close"),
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


@pytest.mark.parametrize(
    ("shape", "area"),
    [
        (Polygon(SQUARE, [[(0, 5), (4, 3), (4, 7)]]), 92),
        (Polygon(SQUARE, [[(2, 2), (4, 2), (4, 4), (2, 4)], [(4, 4), (6, 4), (6, 6), (4, 6)]]), 92),
        (Polygon([point for point in SQUARE for _ in range(3)]), 100),
        (shapely.GeometryCollection([Point(50, 50), LineString(SQUARE), MultiPolygon([Polygon(SQUARE)])]), 100),
    ],
    ids=["hole touches the outline", "holes touch", "repeated points", "collection"],
)
def test_odd_but_valid_footprint_is_built_as_it_is(shape, area):
    city = build(shape)
    assert (areas(city)[4], problems(city)) == (pytest.approx(area), [])


def saved_raw(*blobs):
    """A GeoPackage of WKB that shapely would refuse or change."""
    table = pa.table({"id": [f"b{row}" for row in range(len(blobs))], "geometry": pa.array(blobs, pa.binary())})
    pyogrio.write_arrow(table, "raw.gpkg", geometry_name="geometry", geometry_type="Unknown", crs="EPSG:3067")
    return Path("raw.gpkg")


def points(ring, *extras):
    return struct.pack("<I", len(ring)) + np.array([(EAST + x, NORTH + y, *extras) for x, y in ring], "<f8").tobytes()


@pytest.mark.filterwarnings("ignore::RuntimeWarning:pyogrio")
@pytest.mark.parametrize("engine", ["pyogrio", "fiona"])
@pytest.mark.parametrize(
    ("wkb", "area", "reasons"),
    [
        (struct.pack("<BII", 1, 3, 1) + points(SQUARE), 100, ["a ring was not closed"]),
        (struct.pack("<BII", 1, 3003, 1) + points([*SQUARE, (0, 0)], 25, 7), 100, []),
        (
            struct.pack("<BIIBI", 1, 10, 1, 1, 8) + points([(0, 0), (10, 10), (20, 0), (10, -10), (0, 0)]),
            100 * math.pi,
            [],
        ),
        (struct.pack("<BIIBII", 1, 12, 1, 1, 3, 1) + points([*SQUARE, (0, 0)]), 100, []),
    ],
    ids=["unclosed", "Z and M", "circle", "multisurface"],
)
def test_geometry_that_only_files_can_hold(wkb, area, reasons, engine):
    need(engine == "pyogrio" or importlib.util.find_spec("fiona"), "the extra citygen[fiona]")
    city = build(saved_raw(wkb), {"source": {"engine": engine}})
    assert areas(city)[4] == pytest.approx(area, rel=0.001)  # 90 chords hold 99.92% of a circle
    assert (list(city.problems.reason), city.buildings.height[0]) == (reasons, 4)


def test_the_same_feature_twice_is_built_once_under_its_own_id():
    bow_tie = Polygon([(0, 0), (10, 10), (10, 0), (0, 10)])
    city = build(frame([bow_tie, box(), bow_tie.reverse()], id=["a", "b", "a"]))
    assert (list(city.buildings.id), city.summary["features"], areas(city)[4]) == (["a", "b"], 3, pytest.approx(100))
    assert [problem[:3] for problem in problems(city)] == [
        ("a", "repaired", "invalid outline: self-intersection"),
        ("a", "skipped", "the same feature twice"),
    ]


def test_overlapping_footprints_are_both_built_whole():
    assert list(build([box(), box(x=105), box()]).buildings.area) == [50, 50, 50]


def test_limits_skip_a_feature_and_not_the_build():
    angles = np.linspace(0, 2 * np.pi, 100_002)
    circle = np.stack([np.cos(angles), np.sin(angles)], axis=1) * 200
    tangle = np.random.default_rng(0).uniform(0, 100, (5001, 2))
    assert [reason for _, _, reason, _ in problems(build([box(), Polygon(circle), Polygon(tangle)]))] == [
        "over 100,000 points",
        "an invalid outline of over 5,000 points",
    ]


def test_problems_are_mapped_where_they_are_and_the_map_goes_with_the_last_one():
    bow_tie = Polygon([(0, 0), (30, 30), (30, 0), (0, 10)])  # its edges cross at (7.5, 7.5)
    source = frame([bow_tie, Point(2000, 40), box(), None], floors=["1", "1", '=1+"x', "1"])
    build(source, out="city")
    mapped = geopandas.read_file("city/problems.geojson").set_index("id").sort_index()
    assert list(mapped.action) == ["repaired", "skipped", "defaulted", "skipped"]
    assert (mapped.value["b2"], mapped.geometry["b3"]) == ('=1+"x', None)
    places = shapely.get_coordinates(mapped.to_crs(3067).geometry) - [EAST, NORTH]
    assert places == pytest.approx(np.array([[7.5, 7.5], [2000, 40], [105, 102.5]]), abs=0.02)
    build(box(), out="city")
    assert not Path("city/problems.geojson").exists()
