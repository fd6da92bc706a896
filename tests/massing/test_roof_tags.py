"""From tags, guesses and overrides to roofs. The footprint is 12 m from west to east, and 8 m deep."""

from typing import get_args

import numpy as np
import pyproj
import pytest
from helpers import EAST, NORTH, areas, box, build, faces, frame, join, problems, volume

from citygen.config.entries import RoofShape
from citygen.geometry.roofing import SHAPES
from citygen.themes.buildings.massing.roofs import planning

TAGS = {
    "shape": "shape",
    "height": "rise",
    "floor_number": "attics",
    "angle": "angle",
    "orientation": "way",
    "direction": "down",
}
ROOF = {f"{key}_tag": tag for key, tag in TAGS.items()}
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def house(roof=None, **tags):
    return build(frame(box(12, 8), **{name: [str(value)] for name, value in tags.items()}), roof=ROOF | (roof or {}))


@pytest.mark.parametrize(
    ("tags", "axis", "ridges"),
    [
        ({"shape": "butterfly", "rise": 2}, 1, [0, 8]),
        ({"shape": "butterfly", "rise": 2, "way": "across"}, 0, [0, 12]),
        ({"shape": "sawtooth", "rise": 2, "down": "W"}, 0, [12 * 0.98 / 1.98, 12]),
        ({"shape": "saw_tooth", "rise": 2, "down": "E"}, 0, [0, 12 / 1.98]),
        ({"shape": "sawtooth", "rise": 2, "angle": 45, "down": "N"}, 1, 8 * np.arange(4) / 3.98),
    ],
)
def test_tags_place_the_ridges_of_roofs_with_valleys(tags, axis, ridges):
    points = faces(house(floors=2, **tags))["plaster_roof"].points.reshape(-1, 3)
    highest = points[points[:, 2] > 8.999, axis] - points[:, axis].min()
    apart = np.abs(highest[:, None] - ridges)
    assert max(apart.min(axis=0).max(), apart.min(axis=1).max()) < 0.05


def test_the_config_knows_every_shape():
    assert get_args(RoofShape) == SHAPES


@pytest.mark.parametrize(
    ("tags", "eave", "top", "floors"),
    [
        ({"floors": 2, "rise": 3}, 7, 10, 2),
        ({"height": 10, "rise": 3}, 7, 10, 2),
        ({"floors": 2, "attics": 1.5}, 7, 11.5, 2),
        ({"floors": 2, "angle": "45°"}, 7, 11, 2),
        ({"floors": 2, "angle": 45, "way": "across"}, 7, 13, 2),
        ({"floors": 2, "angle": 45, "attics": 0}, 7, 11, 2),
        ({"height": 14, "angle": 45}, 10, 14, 3),
    ],
)
def test_height_includes_the_roof_and_floors_do_not(tags, eave, top, floors):
    city = house(shape="gabled", **tags)
    row = city.buildings.iloc[0]
    assert (row.height, row.roof_height, row.floors) == pytest.approx((top, top - eave, floors))
    assert faces(city)["plaster_roof"].span(2) == pytest.approx((eave, top))
    assert volume(city) == pytest.approx(96 * (eave + 2) + 96 * (top - eave) / 2)
    assert problems(city) == []


def test_gables_are_blank_and_tiles_run_down_the_slope_at_true_scale():
    city = house(shape="Gable", floors=1, rise=3)
    assert areas(city)[2:] == pytest.approx([0, 2 * 8 * 3 / 2, 2 * 12 * 5])
    south = (roof := faces(city)["plaster_roof"])[roof.vectors[:, 1] < 0]
    assert south.uv_at(2, 4) - south.uv_at(2, 7) == pytest.approx(5 / 6)  # the image's top is at the ridge
    assert south.uv_at(0, 112) - south.uv_at(0, 100) == pytest.approx(2)


@pytest.mark.parametrize(("text", "bearing"), [("90", 90), ("SSW", 202.5)])
def test_the_direction_is_down_the_slope_from_true_north(text, bearing):
    east, north, _ = faces(house(shape="skillion", down=text, rise=2))["plaster_roof"].vectors.sum(axis=0)
    to_degrees = pyproj.Transformer.from_crs(3067, 4326, always_xy=True).transform
    ends = *to_degrees(EAST + 100, NORTH + 100), *to_degrees(EAST + 100 + east, NORTH + 100 + north)
    assert pyproj.Geod(ellps="WGS84").inv(*ends)[0] % 360 == pytest.approx(bearing, abs=0.05)


def test_a_parapet_is_inside_a_tagged_height_and_on_top_of_floors():
    for tags, deck in (({"height": 10}, 9.4), ({"floors": 3}, 10)):
        city = house({"parapet": 0.6}, **tags)
        assert faces(city)["plaster_roof"].span(2) == pytest.approx((deck, deck))
        assert [join(faces(city).values()).span(2)[1], city.buildings.height[0]] == pytest.approx([deck + 0.6] * 2)


def test_a_tagged_angle_leaves_room_for_the_floors():
    row = house(shape="skillion", angle=60, height=8, floors=2).buildings.iloc[0]
    assert (row.floors, row.roof_height) == (2, pytest.approx(8 - 4 - 2))


@pytest.mark.parametrize(("guess", "tags", "shape"), [("gabled", {"rise": 0}, "flat"), ("flat", {"rise": 6}, "hipped")])
def test_a_guess_keeps_to_the_other_tags(guess, tags, shape):
    assert house({"guesses": {"shape": guess}}, **tags).buildings.roof_shape[0] == shape


def test_faults_are_listed():
    assert problems(house(shape="<b>")) == [("b0", "defaulted", "shape cannot be used", "<b>")]
    city = house(shape="pyramidal", height=5, rise=9)
    assert (city.buildings.roof_height[0], problems(city)[0][1]) == (5, "repaired")


def test_a_roof_that_cannot_be_made_is_flat_and_listed(monkeypatch):
    def hopeless(footprints, pitch, plan=planning.plan_roofs):
        made = plan(footprints, pitch)
        made.failed[:] = True
        return made

    monkeypatch.setattr(planning, "plan_roofs", hopeless)
    city = house(shape="hipped", height=10)
    assert (city.buildings.roof_shape[0], volume(city)) == ("flat", pytest.approx(96 * 12))
    assert problems(city) == [("b0", "defaulted", "a hipped roof cannot be made, so it is flat", None)]


def test_guesses_vary_and_are_marked():
    shapes = [box(12, 8, x=20 * step) for step in range(40)] + [box(40, 40, y=200)] * 1 + [box(y=300)]
    source = frame(shapes, shape=[None] * 41 + ["flat"], floors=[None] * 41 + ["2"])
    guesses = [{"footprint": {"max": 200}, "shape": ["gabled", "hipped"], "angle": 45}]
    rows = build(source, roof=ROOF | {"guesses": guesses}).buildings.set_index("id").loc[source.id]
    assert 10 < (rows.roof_shape[:40] == "gabled").sum() == 40 - (rows.roof_shape[:40] == "hipped").sum() < 30
    assert np.allclose(rows.roof_height[:40], 4)
    assert rows.roof_shape[40:].tolist() == ["flat", "flat"]
    assert rows.guessed.fillna("").tolist() == ["floors, roof_shape"] * 41 + [""]
