"""Panels 0 to 4 are 3 m wide, and 5 is 6 m. All are 3 m high."""

import math
import random
from pathlib import Path

import numpy as np
import pyproj
import pytest
import shapely
import yaml
from helpers import EAST, NORTH, box, build, contents, faces, frame, run, stamps, touched
from hypothesis import given, settings
from hypothesis import strategies as st
from rulesets import meshed, save_block

import citygen
from citygen.errors import InputError
from citygen.facades.panels.dishes import look_angles
from citygen.facades.panels.grammar import parse

EXAMPLE = "{0 2 1 2 0}+ | 5 5 | {3}+ [0: 1 > 4 0 > 3]"
LAYOUTS = [{"id": f"p{index}", "width": 6 if index == 5 else 3, "height": 3} for index in range(6)]
WINDOW = [0.9, 1.0, 1.2, 1.4]
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "error::RuntimeWarning")


def save(grammar="{0}+", **keys):
    Path("p.yaml").write_text(yaml.safe_dump({"grammar": grammar, "layouts": LAYOUTS} | keys))
    return "p.yaml"


def rows(table, floor=0):
    own = table[table.floor == floor]
    return [
        "".join(own[own.side == side].layout.astype(str)).replace("-1", "_")
        for side in ("front", "left", "back", "right")
    ]


def test_the_example():
    table = citygen.fit_panels(save(EXAMPLE, basement=1, attic=0.5), (40, 9), floors=5)
    assert table.attrs == {"width": 30, "depth": 12, "height": 16.5, "floors": 5}
    assert rows(table, 1) == rows(table, 4) == ["02120" * 2, "55", "3" * 10, "55"]
    assert rows(table, 0) == ["32423" * 2, "55", "3" * 10, "55"]
    assert len(table) == 5 * (10 + 2 + 10 + 2)
    # Each is placed by its bottom left corner as seen from outside. The front faces south.
    second = table[table.floor == 2].groupby("side", sort=False).nth(1)
    assert second[["x", "y", "z", "bearing", "width", "stretch"]].to_numpy() == pytest.approx(
        np.array([[3, 0, 7, 180, 3, 1], [0, 6, 7, 270, 6, 1], [27, 12, 7, 0, 3, 1], [30, 6, 7, 90, 6, 1]])
    )


@pytest.mark.parametrize(
    ("grammar", "size", "sides"),
    [
        ("5 5", (1, 99), ["55"] * 4),
        ("1 2 | 3 3", (9, 9), ["12", "33", "12", "33"]),
        ("1 | | 2", (9, 9), ["1", "1", "2", "1"]),
        ("1 | | | 2", (9, 9), ["1", "2", "1", "2"]),
        ("4 {0}+ 4 | {1 2}+", (16, 1), ["40004", "12", "40004", "12"]),
        ("{0}+ 4 {1 2}+ | 3", (15, 3), ["00412", "3", "00412", "3"]),
        ("{0}+ 4 {1 2}+ | 3", (26, 3), ["00041212", "3", "00041212", "3"]),
        ("0 1 2 [0: 0 > 1 1 > 2] [7: 0 > 4]", (9, 9), ["122"] * 4),
    ],
)
def test_sides_repeats_and_replacements(grammar, size, sides):
    assert rows(citygen.fit_panels(save(grammar), size, floors=1)) == sides


def test_heights_come_from_the_panels():
    layouts = [*LAYOUTS, {"id": "tall", "width": 3, "height": 4}]
    table = citygen.fit_panels(save("0 1 [0: 0 > 6]", layouts=layouts, attic=1), (6, 6), height=13.9)
    assert (table.attrs["floors"], table.attrs["height"]) == (3, 11)
    front = table[table.side == "front"]
    assert front[["layout", "z", "height"]].to_numpy()[:5].tolist() == [
        [6, 0, 4],
        [1, 0, 3],
        [-1, 3, 1],
        [0, 4, 3],
        [1, 4, 3],
    ]


@pytest.mark.parametrize(
    ("width", "front", "stretch"),
    [(33, "02120" * 2, 1.1), (37, "0212002120" + "02", 37 / 36), (8, "_02_", 1.1), (2.5, "_", 1), (15, "02120", 1)],
)
def test_on_a_footprint_panels_drop_stretch_and_are_filled_out(width, front, stretch):
    table = citygen.fit_panels(save(EXAMPLE), shapely.box(0, 0, width, 2), floors=2)
    assert rows(table, 1)[0] == front
    assert table[table.side == "front"].stretch.max() == pytest.approx(stretch)


def test_the_front_is_the_longest_side_or_faces_a_bearing():
    shape = shapely.affinity.rotate(shapely.Polygon([(0, 0), (12, 0), (12, 30), (0, 28)]), -20, (0, 0))
    for front, bearing in ((None, 110), (170, 200), (300, 290)):
        table = citygen.fit_panels(save(), shape, front=front)
        assert table[table.side == "front"].bearing.unique() == pytest.approx([bearing])
        assert table[table.side == "left"].bearing.unique() == pytest.approx([(bearing + 90) % 360], abs=10)


@pytest.mark.parametrize(
    ("grammar", "column", "words"),
    [
        ("0 1 9", 5, "no layout 9"),
        ("0 | 1 | 2 | 3 | 4", 15, "a fifth side"),
        ("{0 1} 2", 7, '"+" after the group'),
        ("{0 {1}+}+", 4, "do not nest"),
        ("{}+", 2, "a layout's number"),
        ("0 x", 3, 'not "x"'),
        ("0 [0 1 > 2]", 6, '":" after the floor'),
        ("0 [0: 1 > 2", 12, '"]"'),
        ("0 [0: 1 > 2 1 > 3]", 13, "replaced twice"),
        ("0 [1: 1 > 2] [1: 0 > 3]", 15, "has a block already"),
        ("0 [0: 1 > 2] | 3", 14, "block"),
        (" | 0", 2, "the front has no panel"),
    ],
)
def test_a_fault_points_at_its_column(grammar, column, words):
    with pytest.raises(citygen.CitygenError) as caught:
        build(box(), materials=[{"panels": save(grammar)}])
    message, line, mark = str(caught.value).split("\n")
    assert (f"p.yaml:1: grammar: column {column}: " in message, words in message) == (True, True), message
    assert (line, mark) == (f"  {grammar}", " " * (column + 1) + "^")


def test_the_parser_raises_nothing_but_our_own_error():
    rng, parsed = random.Random(0), 0
    pieces = [*"0123456 {}+|[]:>", "{0 1}+", "[0: 1 > 2]", " 1 ", "9" * 5000, "\n", "\0", "²", "٣", "-1", "1.5"]
    for _ in range(20_000):
        letters = list(EXAMPLE) if rng.random() < 0.5 else []
        for _ in range(rng.randint(0, 5)):
            at = rng.randint(0, len(letters))
            letters[at : at + rng.randint(0, 2)] = [rng.choice(pieces)]
        try:
            grammar = parse("".join(letters), 6)
        except InputError:
            continue
        parsed += 1
        assert all(side and all(0 <= one < 6 for item in side for one in item.panels) for side in grammar.sides)
    assert 1000 < parsed < 19_000


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"layouts": LAYOUTS + LAYOUTS}, '"p0" is used twice'),
        ({"layouts": [LAYOUTS[0] | {"window": [2, 1, 2, 1]}]}, "must lie within the panel"),
        ({"things": [{"mesh": "dish", "share": 1}]}, "nothing to aim at"),
        ({"things": [{"mesh": "conditioner", "share": 1, "layouts": "p9"}]}, 'no layout "p9"'),
        ({"things": [{"mesh": "dishh", "share": 1}]}, 'Did you mean "dish"'),
        ({"satellite": {"azimuth": 3}}, "an azimuth and an elevation"),
        ({"like": "slob"}, 'Did you mean "slab"'),
    ],
)
def test_faults_of_a_file(keys, words):
    with pytest.raises(citygen.CitygenError, match=rf"p\.yaml:\d+: .*{words}"):
        build(box(), materials=[{"panels": save(**keys)}])


@pytest.mark.parametrize(
    "arguments",
    [
        {"shape": (0, 5)},
        {"shape": "big"},
        {"shape": shapely.Point(0, 0)},
        {"floors": 0},
        {"floors": 2, "height": 9},
        {"front": "up"},
    ],
)
def test_bad_arguments(arguments):
    with pytest.raises(citygen.CitygenError, match=next(iter(arguments))):
        citygen.fit_panels(save(), **{"shape": (9, 9)} | arguments)


def star(radii):
    bearings = np.linspace(0, 2 * np.pi, len(radii), endpoint=False)
    return shapely.Polygon(100 + np.array([np.cos(bearings), np.sin(bearings)]).T * np.array(radii)[:, None])


STARS = st.lists(st.floats(2, 40), min_size=3, max_size=8).map(star)
PANELS = st.lists(st.integers(0, 5), min_size=1, max_size=3).map(lambda listed: " ".join(map(str, listed)))
SIDE = st.lists(PANELS | PANELS.map("{{{}}}+".format), min_size=1, max_size=3).map(" ".join)
GRAMMARS = st.lists(SIDE, min_size=1, max_size=4).map(lambda sides: " | ".join(sides) + " [1: 0 > 5 5 > 2]")


@settings(max_examples=80)
@given(STARS, GRAMMARS)
def test_no_wall_has_a_gap_or_an_overlap(shape, grammar):
    table = citygen.fit_panels(save(grammar), shape, floors=3)
    assert table.stretch.between(0.99, 1.1 + 1e-9).all()
    for _, floor in table.groupby("floor"):
        starts, bearing = floor[["x", "y"]].to_numpy(), np.radians(floor.bearing.to_numpy())
        ends = starts + floor.width.to_numpy()[:, None] * np.stack([-np.cos(bearing), np.sin(bearing)], axis=1)
        meetings = np.linalg.norm(ends[:, None] - starts, axis=2).min(axis=1)
        assert meetings.max() < 1e-5  # each ends where another starts,
        assert floor.width.sum() == pytest.approx(shape.length, abs=0.02)  # and they go round once
        assert shapely.distance(shape.boundary, shapely.points(starts)).max() < 0.01


def prefab(source, **keys):
    return build(source, out=keys.pop("out", None), materials=[{"panels": save(**keys)}])


def test_a_build_places_the_tables_panels_between_a_basement_and_an_attic():
    layouts = [LAYOUTS[0] | {"mesh": "block"}, *LAYOUTS[1:]]
    keys = {
        "grammar": EXAMPLE,
        "layouts": layouts,
        "meshes": save_block(width=3, height=3),
        "basement": 1,
        "attic": 0.5,
    }
    city = prefab(
        frame([box(32, 12), box(32, 12, y=200), box(32, 12, y=300)], floors=[None, 2, 9], height=[None, None, 11.2]),
        **keys,
    )
    assert city.buildings[["floors", "height"]].to_numpy().tolist() == [[5, 16.5], [2, 7.5], [3, 11.2]]
    table = citygen.fit_panels("p.yaml", box(32, 12)).query("layout == 0")
    blocks = meshed(city)[meshed(city).features[:, 0, 0] == 0].points.reshape(-1, 36, 3)
    assert sorted(map(tuple, blocks.min(axis=1)[:, ::2].round(3))) == sorted(
        map(tuple, table[["x", "z"]].to_numpy().round(3))
    )


@pytest.mark.parametrize(("front", "y"), [("street", 112), (180, 100), (10, 112)])
def test_a_builds_front(front, y):
    frame(shapely.LineString([(0, 120), (200, 120)])).to_file("s.gpkg")
    save("{0}+ | {1}+ | {1}+", layouts=[LAYOUTS[0] | {"mesh": "block"}, LAYOUTS[1]], meshes=save_block(), front=front)
    city = build(box(9, 12), {"streets": {"path": "s.gpkg"}}, materials=[{"panels": "p.yaml"}])
    assert meshed(city).span(1) == pytest.approx((y, y), abs=0.21)


@settings(max_examples=15)
@given(st.floats(6, 40), st.floats(0.2, 0.7), st.floats(0.2, 0.7))
def test_things_keep_off_windows_edges_and_each_other(width, one, other):
    meshes = save_block("one", one / 2, one / 2) | save_block("other", other / 2, other / 2)
    things = [{"mesh": "one", "share": 1}, {"mesh": "other", "share": 0.5}]
    city = prefab(
        frame(box(width, 2)), layouts=[LAYOUTS[0] | {"window": WINDOW}], things=things, meshes=meshes, floors=8
    )
    table = citygen.fit_panels("p.yaml", box(width, 2)).query("side == 'front' and layout == 0")
    left, bottom, across, up = np.array(table.window.tolist()).T + np.array(
        [table.x, table.z, 0 * table.x, 0 * table.x]
    )
    windows = shapely.box(left, bottom, left + across, bottom + up)
    seams = shapely.boundary(shapely.box(table.x, table.z, table.x + table.width, table.z + table.height))
    boxes = []
    for name, size in (("one", one), ("other", other)):  # a block fills one quarter of the room round its origin
        blocks = meshed(city, name).points.reshape(-1, 36, 3)
        x, _, z = blocks[blocks[..., 1].max(axis=1) < 100.01].min(axis=1).T
        boxes.append(shapely.box(x - size / 2, z - size / 2, x + size / 2, z + size / 2))
    assert len(boxes[0]) > 0.9 * len(table) > len(boxes[1]) > 0
    boxes = np.concatenate(boxes)
    assert shapely.STRtree(np.concatenate([windows, seams])).query(boxes, "intersects").size == 0
    assert shapely.STRtree(boxes).query(boxes, "intersects").shape[1] == len(boxes)


def dishes(city):
    """Each one's pivot, and the way that it points."""
    blocks = meshed(city).points.reshape(-1, 36, 3)
    far = np.linalg.norm(blocks - blocks.mean(axis=1, keepdims=True), axis=2)
    assert np.ptp(far) < 1e-2
    ways = np.linalg.svd(blocks - blocks.mean(axis=1, keepdims=True))[2][:, 0]
    return blocks.mean(axis=1), ways * np.sign(ways[:, 2:])


def with_dishes(source, satellite, **keys):
    things = [{"mesh": "block", "share": 1, "aimed": True, "size": [0.5, 0.5]}]
    save(things=things, meshes=save_block(width=0.02, height=0.02, depth=0.4), satellite=satellite)
    entries = [{"panels": "p.yaml"}, {"category": "plain", "base": "brick"}]
    return build(source, materials=entries, category_tag="kind", height_tag="height", **keys)


def test_no_dish_on_a_north_wall_or_behind_a_taller_block():
    source = frame(
        [box(30, 9, y=1010), box(30, 9, 300, 1010), box(60, 9, 285, 971)],
        kind=[None, None, "plain"],
        height=[15, 15, 27],
    )
    places, ways = dishes(with_dishes(source, {"azimuth": 180, "elevation": 30}))
    assert (places[:, 1] < 1019).all()
    south = places[places[:, 1] < 1010]
    assert (south[:, 0] < 200).sum() == 10 * 5
    # The block's top edge is 27 m up and 29.55 m away, so the line clears it from 27 - 29.55 tan 30 = 9.9 m.
    behind = south[south[:, 0] > 200]
    assert 9.9 < behind[:, 2].min() < 11.5
    to_degrees = pyproj.Transformer.from_crs(3067, 4326, always_xy=True).transform
    ends = *to_degrees(EAST + 100, NORTH + 1000), *to_degrees(*(EAST + 100, NORTH + 1000) + 100 * ways[0, :2])
    assert pyproj.Geod(ellps="WGS84").inv(*ends)[0] % 360 == pytest.approx(180, abs=0.3)
    assert np.degrees(np.arcsin(ways[:, 2])) == pytest.approx(30, abs=0.3)


@pytest.mark.parametrize(
    ("longitude", "latitude", "satellite"),
    [(24.9, 60.2, 36), (37.6, 55.8, 13), (-74, 40.7, -101), (151.2, -33.9, 156), (-58.4, -34.6, -71), (179, -17, -177)],
)
def test_look_angles_agree_with_the_standard_formula(longitude, latitude, satellite):
    apart, place = math.radians(longitude - satellite), math.radians(latitude)
    cosine = math.cos(apart) * math.cos(place)
    elevation = math.degrees(math.atan((cosine - 0.1512) / math.sqrt(1 - cosine**2)))
    azimuth = (180 * (latitude > 0) + math.degrees(math.atan(math.tan(apart) / math.sin(place)))) % 360
    found = np.degrees(look_angles(np.array([longitude]), np.array([latitude]), satellite)).ravel()
    assert (found[0] % 360, found[1]) == pytest.approx((azimuth, elevation), abs=0.05)


def test_a_dish_follows_its_satellite_and_needs_it_above_the_horizon():
    source = frame(box(30, 9), kind=[None], height=[15])
    longitude, latitude = pyproj.Transformer.from_crs(3067, 4326, always_xy=True).transform(EAST + 100, NORTH + 100)
    cosine = math.cos(math.radians(latitude))
    rise = math.degrees(math.atan((cosine - 0.1512) / math.sqrt(1 - cosine**2)))
    assert np.degrees(np.arcsin(dishes(with_dishes(source, {"longitude": longitude}))[1][:, 2])) == pytest.approx(
        rise, abs=0.5
    )
    assert not any(name.startswith("block") for name in faces(with_dishes(source, {"longitude": -120})))


def test_a_rebuild_follows_the_file_and_a_neighbour_in_another_cell():
    def again(height=4, elevation=20, out="city"):
        shapes = [box(30, 9, y=1060), box(60, 9, 85, 960), box(x=5000)]
        frame(shapes, kind=[None, "plain", "plain"], height=[15, height, 4]).to_file("in.gpkg")
        return with_dishes("in.gpkg", {"azimuth": 180, "elevation": elevation}, out=out)

    count = len(dishes(again())[0])
    for edit, tiles in (({"height": 42}, {"385_6672", "385_6673"}), ({"height": 42, "elevation": 60}, {"385_6673"})):
        before = stamps("city")
        city = again(**edit)
        assert {name[8:-4] for name in touched(before, "city") if name.startswith("tiles/")} == tiles
        assert contents(city) == contents(again(**edit, out=f"clean{len(edit)}"))
        assert (len(dishes(city)[0]) < count) == ("elevation" not in edit)


def test_the_facade_command_snaps_its_box():
    done = run("facade", save(EXAMPLE), "--size", "40x9", "--floors", 3, "--graph", "p.svg")
    assert (done.returncode, done.stderr.strip()) == (0, "The panels fit a box of 30 x 12 m and 3 floors")


@pytest.mark.parametrize(("name", "floors"), [("khrushchyovka", 5), ("slab", 9)])
def test_the_built_in_designs(name, floors):
    city = build([box(60, 12), box(7, 2, x=300)], materials=[{"panels": name}])
    assert (city.buildings.floors.tolist(), city.buildings.ruleset[0], len(city.problems)) == ([floors] * 2, name, 0)
    table = citygen.fit_panels(name, (60, 12))
    design = yaml.safe_load((Path(citygen.__file__).parent / f"facades/panels/designs/{name}.yaml").read_text())
    looks = table.layout.map(dict(enumerate(layout.get("look") for layout in design["layouts"])))
    assert set(table.floor[looks == "entrance"]) == {0}
    assert "stairwell" in set(looks)
    if name == "khrushchyovka":
        assert set(table.floor[looks == "balcony"]) == {1, 2, 3, 4}
