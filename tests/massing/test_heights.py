"""The rules for floors and height. G, the top of the lower band, is 4."""

import numpy as np
import pytest
from helpers import areas, box, build, faces, frame, join, problems
from pytest import approx

pytestmark = pytest.mark.filterwarnings("ignore:.*feature has the tag")


def one(floors=None, height=None, **settings):
    return build(frame(box(10, 5), floors=[floors], height=[height]), **settings)


@pytest.mark.parametrize(
    ("floors", "height", "built", "replaced"),
    [
        (None, None, (1, 4), False),
        ("5", None, (5, 16), False),
        ("2.5", None, (3, 10), False),
        (None, "0.5", (1, 0.5), False),
        (None, "5.99", (1, 5.99), False),
        (None, "6", (2, 6), False),
        (None, "8", (2, 8), False),
        (None, "9", (3, 9), False),
        (None, "25", (8, 25), False),
        ("3", "8", (3, 8), False),  # 2 m each: exactly two thirds
        ("3", "7.9", (3, 7.9), False),
        ("3", "6.6", (3, 6.6), False),  # 2.2 m each, with no pedestal
        ("3", "6.5", (2, 6.5), True),
        ("3", "16", (3, 16), False),  # 6 m each: exactly twice
        ("3", "16.1", (5, 16.1), True),
        ("4", "3", (1, 3), True),
        ("1", "12", (1, 12), False),
    ],
)
def test_floors_and_top(floors, height, built, replaced):
    city = one(floors, height)
    assert (city.buildings.floors[0], city.buildings.height[0]) == built
    assert faces(city)["plaster_roof"].span(2) == approx((built[1], built[1]))
    assert [(action, value) for _, action, _, value in problems(city)] == [("repaired", floors)] * replaced


@pytest.mark.parametrize(
    "settings",
    [
        {"floor_height": 4.5, "ground_floor_offset": 2},
        {"roof": {"parapet": 1, "guesses": [{"shape": ["gabled", "hipped", "flat"]}]}},
        {"roof": {"shape": "gabled", "height_tag": "rise"}},
        {"materials": [{"ruleset": "office"}]},
        {"materials": [{"panels": "khrushchyovka"}]},
        {"part_tag": "rise", "min_floor_tag": "one", "floor_height": 4},
    ],
)
def test_surveyed_floors_stand(settings):
    floors = [2, 2, 2, 3, 3, 4, 7, 12]
    heights = [4.4, 5, 5.9, 6.6, 7.9, 9.5, 15.4, 27]
    source = frame([box(12, 9, x=30 * step) for step in range(8)], floors=floors, height=heights, rise=3, one=1)
    city = build(source, **settings)
    assert (city.buildings.floors.tolist(), city.buildings.height.tolist()) == (floors, heights)
    assert not any("do not fit" in reason for _, _, reason, _ in problems(city))


def test_low_floors_share_the_walls_and_the_pedestal_gives_way():
    found = faces(one(3, 7.8))  # 1.2 m more than three floors of 2.2 m, of which the pedestal keeps half
    lower, upper = found["plaster"], found["plaster_level_2_complex"]
    assert (lower.span(2), upper.span(2)) == (approx((-2, 0.6 + 2.4)), approx((3, 7.8)))
    assert upper.uv_at(2, 3) - upper.uv_at(2, 7.8) == approx(2)
    assert lower[lower.points[..., 2].max(axis=1) > 0].uv_at(2, 0) == approx((3 + 0.6) / 6)
    assert sum(one.area for one in found.values()) == approx(30 * 9.8 + 50)


def test_a_guessed_roof_leaves_low_floors_their_room():
    source = frame([box(12, 9), box(12, 9, x=200)], floors=2, height=[4.6, 5.6])
    built = build(source, roof={"parapet": 0.6, "guesses": [{"shape": "gabled"}]}).buildings
    assert built.roof_shape.tolist() == ["flat", "gabled"]
    assert (built.height - built.roof_height >= 4.4).all()


@pytest.mark.parametrize("ruleset", ["townhouse", "shops", "office"])
def test_a_ruleset_gives_each_low_floor_its_windows(ruleset):
    found = faces(build(frame(box(12, 9), floors=[3], height=[6.6]), materials=[{"ruleset": ruleset}]))
    glass = join(one for name, one in found.items() if "glass" in name or "window" in name)
    low, high = (end(glass.points[..., 2], axis=1) for end in (np.min, np.max))
    assert {*(low // 2.2)} >= {0, 1, 2}
    assert (high - low).max() <= 2.2


def test_default_floors_serve_only_without_a_height():
    assert one(default_floors=4).buildings.height[0] == 13
    assert one(height=7, default_floors=4).buildings.floors[0] == 2


def test_upper_floors_share_the_rest_and_shells_keep_their_width():
    city = one(height=8)
    assert areas(city) == approx([72, 108, 24 * 4, 6 * 4, 50])
    upper = faces(city)["plaster_level_2_complex"]
    assert (upper.uv_at(2, 4), upper.uv_at(2, 8)) == (1, 0)


def test_tall_single_storey_gets_blank_wall_at_true_scale():
    city = one(height=5.5)
    assert areas(city) == approx([72, 108, 0, 45, 50])
    assert faces(city)["plaster_level_2_blank"].uv_at(2, 5.5) == approx(0.5)


@pytest.mark.parametrize("height", [3.5, 8 / 3])
def test_low_storey_is_squeezed_above_the_ground_line(height):
    city = one(height=height)
    assert areas(city) == approx([12 * (height + 2), 18 * (height + 2), 0, 0, 50])
    lower = faces(city)["plaster"]
    assert [lower.uv_at(2, z) for z in (-2, 0, height)] == approx([1, 4 / 6, 0])


@pytest.mark.parametrize("height", [2.6, 0.5])
def test_stub_is_blank_and_cropped(height):
    city = one(height=height)
    assert areas(city) == approx([0, 30 * (height + 2), 0, 0, 50])
    blank = faces(city)["plaster_level_1_blank"]
    assert (blank.uv_at(2, -2), blank.uv_at(2, height)) == approx((1, (4 - height) / 6))


@pytest.mark.parametrize(
    ("floors", "height"), [("many", None), ("0", None), ("301", None), (None, "-3"), (None, "1201")]
)
def test_unusable_value_counts_as_missing_and_is_listed(floors, height):
    city = one(floors, height, default_floors=2)
    assert city.buildings.height[0] == 7
    reason = f"{'floors' if floors else 'height'} cannot be used"
    assert problems(city) == [("b0", "defaulted", reason, floors or height)]


def test_first_tag_with_a_usable_value_counts():
    source = frame([box(x=x) for x in (100, 200, 300)], a=["2", " ", "x"], b=[5, 6, 7])
    city = build(source, floor_number_tag=["a", "b"])
    assert list(city.buildings.floors) == [2, 6, 7]
    assert problems(city) == [("b2", "defaulted", "a cannot be used", "x")]


def test_guesses_serve_where_tags_are_silent_and_the_first_match_wins():
    sizes = [(10, 10), (10, 9.9), (10, 10), (30, 10), (10, 9)]
    shapes = [box(*size, x=100 * step) for step, size in enumerate(sizes)]
    source = frame(shapes, kind=["shed", None, None, None, None], floors=[None, None, None, None, 9])
    guesses = [
        {"category": "shed", "floors": 1},
        {"footprint": {"max": 100}, "floors": 2},
        {"footprint": {"max": 300}, "floors": 3},
    ]
    assert list(build(source, guesses=guesses, default_floors=7).buildings.floors) == [1, 2, 3, 7, 9]


def test_a_guess_picks_among_its_floors():
    city = build([box(x=15 * step) for step in range(60)], guesses=[{"floors": [4, 6]}])
    assert set(city.buildings.floors) == {4, 6}
