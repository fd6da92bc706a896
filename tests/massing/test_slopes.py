"""Ground floors that step with the hill."""

import numpy as np
import pytest
import shapely
from doors import doors
from helpers import box, build, contents, documents, faces, frame, join, paint, paint_family, save_terrain

DEM = {"elevation": {"dem": "dem.tif"}}
STEPPED = {"follow_slope": True, "floors_per_texture": 2, "align": "stretch"}
SOUTH = 0, -1


def long_block(base="plaster", top=DEM, floors=5, **settings):
    """60 m along a slope of 15% that rises from 15 m to 24 m. Its level is 2 m above the lowest ground: 17 m."""
    save_terrain(lambda x, y: 0.15 * x)
    return build(frame(box(60, 12), floors=[floors]), top, materials=[{"base": base}], **STEPPED | settings)


def test_doors_and_shop_fronts_stand_on_the_slope():
    city = long_block("plaster_rose")
    for postfix in ("_level_1_door", "_level_1_shop"):
        east, north, up = doors(city, postfix).T
        along = north < 100
        assert along.sum() >= 6
        assert up[along] == pytest.approx(0.15 * east[along], abs=0.01)
        assert np.ptp(up[along]) > 6
        assert abs(up - 0.15 * east).max() < 0.05


def test_a_long_ground_floor_steps_by_whole_floors_and_windows_stay_in_rows():
    found = faces(long_block())
    upper = found["plaster_level_2_complex"].facing(*SOUTH)
    assert set(upper.points[..., 2].round(3).ravel()) == {18, 21, 24, 27, 33}  # floor lines from 17 + 4, and the eaves
    assert upper.uvs[..., 1] == pytest.approx(1 - (upper.points[..., 2] - 21) / 6, abs=1e-4)
    assert upper.uvs[..., 0] == pytest.approx((upper.points[..., 0] - 100) / 6, abs=1e-4)
    assert (upper.points[..., 0] - 100) / 3 == pytest.approx(np.rint((upper.points[..., 0] - 100) / 3), abs=1e-4)
    windows = found["plaster_level_1_window"].facing(*SOUTH).points
    sills = windows[..., 2].max(axis=1) - 3 + 0.75
    assert (sills > 0.15 * (windows[..., 0].max(axis=1) - 1.5 + 0.63)).all()  # at the uphill jamb


@pytest.mark.parametrize("align", ["start", "center", "stretch"])
def test_stepped_walls_cover_what_plain_walls_do(align):
    rng = np.random.default_rng(4)
    save_terrain(lambda x, y: 0.3 * x + 6 * np.sin(y / 17))
    points = [rng.uniform(0, rng.uniform(6, 45), (7, 2)) + np.array([50 * number, 100]) for number in range(40)]
    source = frame([shapely.MultiPoint(one).convex_hull for one in points], height=rng.uniform(2, 20, 40))

    def walls(follow_slope):
        city = build(source, DEM, **STEPPED | {"align": align, "follow_slope": follow_slope, "split_length": None})
        found = join([part for name, part in faces(city).items() if not name.endswith("_roof")])
        area = np.linalg.norm(found.vectors, axis=1)
        return np.bincount(found.features[:, 0, 0].astype(int), area), found.span(2)[1]

    (plain, top), (stepped, stepped_top) = walls(False), walls(True)
    assert stepped_top == pytest.approx(top)
    perimeters = source.length.to_numpy()[np.argsort(source.id.to_numpy())]
    spare = (plain - stepped) / perimeters  # plain foundations end on a whole course of 2 m
    assert spare.min() > -0.01 and spare.max() < 2.01


def test_a_wall_too_steep_for_doors_has_windows():
    save_terrain(lambda x, y: 0.5 * x)
    found = faces(build(frame(box(30, 12), floors=[8]), DEM, **STEPPED))
    assert "plaster_level_1_door" not in found and found["plaster_level_1_window"].area > 100


def test_a_family_of_five_shows_its_base_only_at_ground_level():
    paint_family("own", "mine")
    save_terrain(lambda x, y: 0.1 * np.maximum(x - 105, 0) + 0.3 * np.maximum(x - 135, 0))
    top = DEM | {"material_dirs": ["own"]}
    source, settings = frame(box(60, 12), floors=[8]), STEPPED | {"materials": [{"base": "mine"}]}
    city = build(source, top, **settings)
    assert {name.removeprefix("mine") for name in faces(city)} == {"", "_level_1_blank", "_level_2_complex", "_roof"}
    east, _, up = doors(city, "mine").T
    assert east.max() < 136 and up == pytest.approx(0.1 * np.maximum(east - 105, 0), abs=0.01)

    paint("own/mine_level_1_window.png", "blue")
    city = build(source, top, **settings)
    assert faces(city)["mine_level_1_window"].span(0)[1] == pytest.approx(160)
    assert (city.path / "textures/b/mine_level_1_window.png").is_file()


def test_doors_and_shop_fronts_share_the_images_of_their_base():
    city = long_block("stone")
    [document] = documents(city)
    names = [image["uri"] for image in document["images"]]
    assert len(names) == len(set(names)) and not any("door" in name or "shop" in name for name in names)
    assert all((city.path / "tiles" / name).is_file() for name in names)


def test_flat_ground_and_objects_without_the_key_are_not_stepped():
    def tiles(city):
        return {name: data for name, data in contents(city.path).items() if str(name).endswith(".glb")}

    assert tiles(long_block(top=None)) == tiles(long_block(top=None, follow_slope=False)) != {}
    assert "plaster" in faces(build(box(60, 12), DEM))


def test_a_party_wall_has_no_door():
    save_terrain(lambda x, y: 0.05 * y)
    city = build(frame([box(12, 24), box(12, 24, x=112)], floors=[3, 3]), DEM, party_walls=True, **STEPPED)
    east = doors(city)[:, 0]
    assert (east < 100).any() and (east > 124).any() and not (abs(east - 112) < 0.6).any()
