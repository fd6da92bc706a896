"""Each rule, by arithmetic. The south wall is 10 m wide and 10 m high."""

import math

import numpy as np
import pytest
import shapely
from helpers import box, faces, frame, join, volume
from hypothesis import given, settings
from hypothesis import strategies as st
from rulesets import BLUE, CYAN, GREEN, RED, YELLOW, across, fronts, meshed, modelled, painted, save_block, upward

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "error::RuntimeWarning")
PARTS = {"part_tag": "part", "min_height_tag": "low"}


def tower_on_podium():
    """The podium is 7 m high. The tower is 16, and stands back from its south wall."""
    shapes = [box(20, 20), box(20, 20), box(10, 10, 100, 105)]
    return frame(shapes, part=[None, "yes", "yes"], height=[16, 7, 16])


@pytest.mark.parametrize(("most", "count"), [(2.5, 4), (2.49, 5), (3, 4), (50, 1)])
def test_repeat(most, count):
    pieces = across(modelled({"repeat": {"axis": "x", "max": most, "each": RED}}))
    assert pieces == [("red", round(10 * i / count, 3), round(10 * (i + 1) / count, 3)) for i in range(count)]


def test_floors_are_the_buildings_own():
    upper = {"repeat": {"axis": "z", "max": "floor", "each": BLUE}}
    rule = {"top_bottom": {"bottom": {"size": "ground_floor", "then": RED}, "mid": upper}}
    city = modelled(rule, frame(box(), floors=[3], height=[12]))
    assert upward(city) == [("red", 0, 4), ("blue", 4, 8), ("blue", 8, 12)]


def test_split():
    pieces = [
        {"size": 1, "then": RED},
        {"expand": 1, "then": GREEN},
        {"size": 20, "then": CYAN},
        {"expand": 3, "then": BLUE},
    ]
    city = modelled({"split": {"axis": "x", "pieces": [*pieces, {"size": 1, "then": RED}]}})
    assert across(city) == [("red", 0, 1), ("green", 1, 3), ("blue", 3, 9), ("red", 9, 10)]
    city = modelled({"split": {"axis": "z", "pieces": [{"size": 10, "then": RED}, {"expand": 1, "then": GREEN}]}})
    assert upward(city) == [("red", 0, 10)]


@pytest.mark.parametrize(
    ("options", "colours", "cuts"),
    [
        ({}, "rbrbrbr", [0, 1, 3, 4, 6, 7, 9, 10]),
        ({"invert": True}, "brbrb", [0, 2.667, 3.667, 6.333, 7.333, 10]),
        ({"equal": True}, "rbrbr", [0, 2, 4, 6, 8, 10]),
        ({"a": {"size": 6, "then": RED}}, "r", [0, 10]),
    ],
)
def test_alternate(options, colours, cuts):
    rule = {"axis": "x", "a": {"size": 1, "then": RED}, "b": {"max": 3, "then": BLUE}} | options
    pieces = across(modelled({"alternate": rule}))
    assert ("".join(piece[0][0] for piece in pieces), [0] + [piece[2] for piece in pieces]) == (colours, cuts)


STRIPS = {"top": RED, "not_top": YELLOW, "bottom": GREEN, "not_bottom": CYAN}
TOP_BOTTOM = {"top_bottom": {name: {"size": 1, "then": rule} for name, rule in STRIPS.items()} | {"mid": BLUE}}


def test_top_bottom_goes_by_the_whole_group():
    city = modelled(TOP_BOTTOM, tower_on_podium(), **PARTS)
    assert upward(city) == [("green", 0, 1), ("blue", 1, 6), ("yellow", 6, 7)]
    assert [(quad[0], *quad[3:]) for quad in fronts(city, 105)] == [("cyan", 7, 8), ("blue", 8, 15), ("red", 15, 16)]
    whole = modelled(TOP_BOTTOM, tower_on_podium(), {"split_at_roof_levels": False}, **PARTS)
    assert [(quad[0], *quad[3:]) for quad in fronts(whole, 105)] == [("blue", 7, 15), ("red", 15, 16)]


def test_an_unused_output_cuts_nothing_and_a_raised_building_has_no_bottom():
    rule = {"top_bottom": {"top": {"size": 1}, "bottom": {"size": 4, "then": GREEN}, "mid": BLUE}}
    assert upward(modelled(rule)) == [("green", 0, 4), ("blue", 4, 10)]
    assert upward(modelled(rule, frame(box(), height=[10], low=[2]), min_height_tag="low")) == [("blue", 2, 10)]


SIZES = st.floats(0.3, 12)


def _dividers(inner):
    axis, fixed = st.sampled_from("xz"), st.fixed_dictionaries({"size": SIZES, "then": inner})
    expanding = st.fixed_dictionaries({"expand": SIZES, "then": inner})
    pieces = st.tuples(st.lists(fixed | expanding, max_size=3), expanding, st.lists(fixed, max_size=2)).map(
        lambda three: [*three[0], three[1], *three[2]]
    )
    kinds = {
        "repeat": {"axis": axis, "max": SIZES, "each": inner},
        "split": {"axis": axis, "pieces": pieces},
        "alternate": {
            "axis": axis,
            "a": fixed,
            "b": st.fixed_dictionaries({"max": SIZES, "then": inner}),
            "invert": st.booleans(),
            "equal": st.booleans(),
        },
        "top_bottom": {"top": fixed, "not_top": fixed, "bottom": fixed, "not_bottom": fixed, "mid": inner},
    }
    return st.one_of([st.fixed_dictionaries({kind: st.fixed_dictionaries(keys)}) for kind, keys in kinds.items()])


@settings(max_examples=60)
@given(_dividers(st.just(RED) | _dividers(st.just(RED))), st.floats(0.5, 14), st.floats(0.5, 14))
def test_dividing_rules_cover_their_scope_exactly(rule, width, height):
    wall = painted(modelled(rule, frame(box(width, 5), height=[height])), "red").facing(0, -1)
    pieces = shapely.polygons(wall.points[..., ::2])
    assert shapely.area(pieces).sum() == pytest.approx(width * height, rel=2e-3)  # so none overlap,
    assert shapely.union_all(pieces, grid_size=1e-4).area == pytest.approx(width * height, rel=2e-3)
    assert (*wall.span(0), *wall.span(2)) == pytest.approx((100, 100 + width, 0, height), abs=2e-3)


def shed_before(width, height=4):
    return frame([box(), box(width, 3, y=97)], height=[10, height])


CELLS = {"repeat": {"axis": "x", "max": 5, "each": {"repeat": {"axis": "z", "max": 5, "each": "cell"}}}}


def test_occlusion_routes_and_a_mesh_tests_for_itself():
    blocks = save_block() | save_block("stub")
    outputs = {"clear": RED, "partial": GREEN, "blocked": {"mesh": {"pick": "block", "occlusion": False}}}
    only = {"overrides": {"b1": {"ruleset": "none"}}}
    city = modelled(CELLS, shed_before(7, 5), {"rules": {"cell": {"occlusion": outputs}}, "meshes": blocks}, only)
    assert fronts(city) == [("green", 7, 10, 0, 5), ("red", 0, 5, 5, 10), ("red", 5, 10, 5, 10)]  # cut at the shed
    assert (*meshed(city).span(0), *meshed(city).span(2)) == pytest.approx((100, 105, 0, 5))

    city = modelled(
        CELLS,
        shed_before(7, 5),
        {"rules": {"cell": {"mesh": {"pick": "block", "partial": "stub"}}}, "meshes": blocks},
        only,
    )
    south = meshed(city).facing(0, -1)
    assert south[np.isclose(south.points[:, 0, 1], 99.8)].span(2) == pytest.approx((5, 10))
    assert (*meshed(city, "stub").span(0), *meshed(city, "stub").span(2)) == pytest.approx((105, 110, 0, 5))


def test_a_scope_that_shows_between_neighbours_is_not_blocked():
    source = frame([box(30, 5), *(box(4, 3, x, 97) for x in (100, 113, 126))], height=[10] * 4)
    plain = {"overrides": {f"b{row}": {"ruleset": "none"} for row in (1, 2, 3)}}
    assert [quad[1:3] for quad in fronts(modelled({"occlusion": {"partial": RED}}, source, top=plain))] == [
        (4, 13),
        (17, 26),
    ]


@pytest.mark.parametrize(
    ("shape", "walls", "area"),
    [(shapely.Polygon([(0, 0), (20, 0), (20, 10), (0.1, 10)]), BLUE, 199.5), (box(), "cut", 42)],
)
def test_a_roof_that_a_rule_cannot_cover_stays(shape, walls, area):
    ruleset = {"roof": {"rule": GREEN, "keep": False}, "rules": {"cut": corners("bevel", 2, gap=0.5)}}
    city = modelled(walls, frame(shape), ruleset)
    assert (faces(city)["plaster_roof"].area, len(painted(city, "green").points)) == (pytest.approx(area, abs=1e-3), 0)


def test_a_partly_hidden_mesh_is_plain_wall_by_default():
    city = modelled(
        {"mesh": "block"}, shed_before(4), {"meshes": save_block()}, {"overrides": {"b1": {"ruleset": "none"}}}
    )
    wall = faces(city)["plaster_level_2_blank"].facing(0, -1)
    assert wall.area == pytest.approx(100 - 16)


def test_a_mesh_is_scaled_from_its_stated_size_and_may_stick_out():
    save_block(width=2.2, height=3, depth=0.4)
    meshes = {"block": {"file": "block.glb", "size": [2, 3]}}
    found = meshed(modelled({"variation": {"south": {"mesh": "block"}}}, ruleset={"meshes": meshes}))
    assert np.ravel([found.span(axis) for axis in range(3)]) == pytest.approx([100, 111, 99.6, 100, 0, 10])
    assert (np.einsum("tx,tcx->tc", found.vectors, found.normals) > 0).all()


def test_meshes_are_picked_by_weight():
    blocks = save_block() | save_block("stub")
    grid = {"repeat": {"axis": "x", "max": 0.5, "each": {"repeat": {"axis": "z", "max": 0.5, "each": "cell"}}}}

    def counts(per):
        cell = {"mesh": {"pick": [{"mesh": "block", "weight": 3}, "stub"], "per": per}}
        found = faces(modelled(grid, ruleset={"rules": {"cell": cell}, "meshes": blocks}))
        return [len(one.points) // 12 for name, one in sorted(found.items()) if "skin" in name]

    assert counts("scope") == pytest.approx([900, 300], abs=50)
    assert [count % 60 for count in counts("row")] == [0, 0]
    assert [count % 20 for count in counts("column")] == [0, 0]
    assert counts("building") == [1200]


@pytest.mark.parametrize(
    ("keys", "repeats"), [({"max_repeat": [3, 5]}, (4, 2)), ({"max_repeat": "none"}, (1, 1)), ({}, (10 / 3, 10 / 3))]
)
def test_quad(keys, repeats):
    wall = faces(modelled({"quad": {"offset": 0.25} | keys}))["plaster_level_2_blank"].facing(0, -1)
    assert (*wall.span(1), *wall.span(0)) == pytest.approx((99.75, 99.75, 99.75, 110.25))  # it meets the next wall's
    assert (wall.uv_at(0, 110.25) - wall.uv_at(0, 99.75), wall.uv_at(2, 0) - wall.uv_at(2, 10)) == pytest.approx(
        (repeats[0] * 1.05, repeats[1])
    )


def test_random_runs_between_its_limits():
    shapes = [box(x=20 * step) for step in range(60)]
    city = modelled({"random": {"of": [RED, GREEN, BLUE, CYAN], "min": 1, "max": 3}}, frame(shapes))
    south = faces(city)["kit_paint"].facing(0, -1)
    runs = np.unique(np.rint(south.points[..., 0].min(axis=1)), return_counts=True)[1] // 2
    assert (len(runs), set(runs)) == (60, {1, 2, 3})
    assert all(15 < len(painted(city, colour).facing(0, -1).points) / 2 < 45 for colour in ("red", "cyan"))


@pytest.mark.parametrize(
    ("keys", "colour"),
    [
        ({"limit": 5}, "blue"),
        ({"limit": 5.1}, "red"),
        ({"limit": 10, "of": "wall"}, "blue"),
        ({"limit": 11, "axis": "z"}, "red"),
    ],
)
def test_size(keys, colour):
    rule = {"size": {"axis": "x", "less": RED, "greater_or_equal": BLUE} | keys}
    assert {quad[0] for quad in fronts(modelled({"repeat": {"axis": "x", "max": 5, "each": rule}}))} == {colour}


def test_variation():
    court = box(30, 20) - box(10, 6, 110, 107)
    source = frame([court, box(10, 20, x=130)], floors=[3, 3])
    frame(
        [shapely.LineString([(0, 128), (300, 128)]), shapely.LineString([(80, 0), (80, 300)])], kind=["primary", "lane"]
    ).to_file("s.gpkg")
    names = {
        "courtyard": GREEN,
        "front": RED,
        "Lane": YELLOW,
        "party": {"mesh": {"pick": "block", "occlusion": False}},
        "mine": CYAN,
        "Default": BLUE,
    }
    top = {"streets": {"path": "s.gpkg", "name_tag": "kind"}, "overrides": {"b1": {"ruleset": "none"}}}
    city = modelled({"variation": names}, source, {"meshes": save_block()}, top)
    assert painted(city, "green").area == pytest.approx(32 * 10)
    for colour, way, width in (("red", (0, 1), 30), ("yellow", (-1, 0), 20), ("blue", (0, -1), 30)):
        assert painted(city, colour).facing(*way).area == painted(city, colour).area == pytest.approx(width * 10)
    assert meshed(city).span(0) == pytest.approx((130, 130.2))

    city = modelled({"variation": {"mine": CYAN, "east": RED}}, top={"overrides": {"b0": {"faces": {"South": "mine"}}}})
    assert (painted(city, "cyan").facing(0, -1).area, painted(city, "red").facing(1, 0).area) == pytest.approx(
        (100, 50)
    )


def test_edge_mesh():
    kinked = shapely.Polygon([(100, 100), (110, 100), (110, 105), (105, 105.1), (100, 105)])
    city = modelled({"edge_mesh": {"size": 1, "pull_in": 0.5, "edge": RED, "main": BLUE}}, frame(kinked, floors=[3]))
    assert across(city) == [("blue", 0.5, 9.5)]
    assert painted(city, "red").area == pytest.approx(4 * 10, abs=0.01)  # none at the kink
    corner = painted(city, "red").facing(-math.sqrt(0.5), -math.sqrt(0.5))
    half = math.sqrt(0.5) / 2
    assert (*corner.span(0), *corner.span(1)) == pytest.approx([100 - half, 100 + half] * 2)


def corners(shape, size=1, **more):
    angles = [
        {"angle": 90, "size": size, "shape": shape, "then": RED},
        {"angle": -90, "size": 0.5, "shape": "fold", "then": GREEN},
    ]
    return {"corner": {"angles": [*angles, {"angle": 0, "size": 0}], "main": BLUE} | more}


def test_a_corner_goes_to_the_nearest_angle_and_leaves_room_for_the_next():
    ell = box(10, 10) - box(4, 4, 106, 100)
    city = modelled(corners("square"), frame(ell, floors=[3]))
    assert across(city) == [("red", 0, 1), ("blue", 1, 5)]
    assert [quad[:3] for quad in fronts(city, 104)] == [("green", 6, 6.5), ("blue", 6.5, 9)]
    assert painted(city, "green").area == pytest.approx(10)
    assert across(modelled(corners("square", gap=2))) == [("red", 0, 1), ("blue", 1, 8)]


@pytest.mark.parametrize(
    ("shape", "lost"), [("fold", 0), ("bevel", 0.5), ("round", 1 - 3 * math.sin(math.radians(15)))]
)
def test_the_highest_corner_shapes_the_roof(shape, lost):
    city = modelled(corners(shape))
    assert faces(city)["plaster_roof"].area == pytest.approx(50 - 4 * lost, abs=1e-3)
    assert volume(city) == pytest.approx((50 - 4 * lost) * 10 + 50 * 2, abs=0.05)
    lower = modelled({"top_bottom": {"top": {"size": 2, "then": BLUE}, "mid": corners(shape)}})
    assert faces(lower)["plaster_roof"].area == pytest.approx(50)
    assert volume(lower) == pytest.approx(50 * 12 - 4 * lost * 8, abs=0.05)


@settings(max_examples=30)
@given(
    st.lists(st.floats(3, 12), min_size=3, max_size=9),
    st.sampled_from(["fold", "bevel", "round"]),
    st.booleans(),
    st.sampled_from(["flat", "hipped"]),
)
def test_corners_close_at_any_angle(radii, shape, on_every_wall, roof):
    """The faces of a closed surface add up to nothing. This one is open only at its foot."""
    bearings = np.linspace(0, 2 * np.pi, len(radii), endpoint=False)
    star = shapely.Polygon(100 + np.array([np.cos(bearings), np.sin(bearings)]).T * np.array(radii)[:, None])
    rule = {"corner": {"angles": [{"angle": 0, "size": 1.5, "shape": shape, "then": RED}], "main": BLUE}}
    if not on_every_wall and shape != "fold":
        rule = {"variation": {"east": GREEN, "default": rule}}
    city = modelled(rule, frame(star, floors=[2]), roof={"shape": roof})
    everything = join(faces(city).values())
    upright = everything[np.abs(everything.vectors[:, 2]) < 1e-6]
    assert everything.vectors[:, 2].sum() == pytest.approx(star.area, abs=0.02)
    if on_every_wall or shape == "fold":
        assert np.abs(upright.vectors.sum(axis=0)).max() < 0.02
    else:  # plain wall squares a corner on which two walls disagree, so every side shows all its width
        east = upright.vectors[:, 0]
        assert min(east[east > 0].sum(), -east[east < 0].sum()) > 9 * (np.ptp(star.exterior.xy[1]) - 3)


def test_a_mitred_mesh_meets_the_next_walls_and_stops_at_a_neighbour():
    rule = {"top_bottom": {"top": {"size": 1, "then": {"mesh": {"pick": "block", "mitre": True}}}}}
    meshes = {"meshes": save_block(depth=0.5)}
    triangle = shapely.Polygon([(100, 100), (112, 100), (104, 109)])
    ring = triangle.buffer(0.5, join_style="mitre").area - triangle.area
    assert meshed(modelled(rule, frame(triangle), meshes)).facing(0, 0, 1).area == pytest.approx(ring, rel=1e-3)
    terrace = meshed(modelled(rule, frame([box(), box(x=110)]), meshes))
    assert terrace[terrace.features[:, 0, 0] == 0].span(0) == pytest.approx((99.5, 110))


def test_rules_on_roofs_and_undersides():
    source, tiles = frame(box(), height=[10], low=[4]), {"repeat": {"axis": "x", "max": 5, "each": RED}}
    lids = {"roof": {"rule": tiles, "keep": False}, "underside": {"rule": {"quad": GREEN["quad"] | {"offset": 0.1}}}}
    city = modelled(BLUE, source, lids, min_height_tag="low")
    assert "plaster_roof" not in faces(city)
    assert (painted(city, "red").facing(0, 0, 1).area, len(painted(city, "red").points)) == (pytest.approx(50), 4)
    assert painted(city, "green").facing(0, 0, -1).span(2) == pytest.approx((3.88, 3.88))
    assert faces(city)["plaster_level_2_blank"].facing(0, 0, -1).area == pytest.approx(50)

    ell = frame(box(10, 10) - box(4, 4, 106, 100))
    grid = {"repeat": {"axis": "x", "max": 2, "each": {"repeat": {"axis": "z", "max": 2, "each": RED}}}}
    city = modelled(BLUE, ell, {"roof": {"rule": grid, "keep": False}})
    assert (painted(city, "red").area, faces(city)["plaster_roof"].area) == pytest.approx((84, 84))
