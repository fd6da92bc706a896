"""The construction, by arithmetic. Areas are listed as: base, level 1 blank, level 2, level 2 blank, roof."""

import math

import numpy as np
import pytest
import shapely
from helpers import areas, box, build, contents, faces, frame, join
from pytest import approx

SOUTH = 0, -1


def near(expected):
    return approx(expected, abs=0.01)


def tower(sides=48, radius=10):
    angles = np.arange(sides) * 2 * math.pi / sides
    return shapely.Polygon(np.stack([np.cos(angles), np.sin(angles)], axis=1) * radius + 100)


def test_worked_example():
    city = build(frame(box(10, 5), floors=[3]))
    assert areas(city) == near([72, 108, 144, 36, 50])
    found = faces(city)
    assert found["plaster"].span(2) == (-2, 4)
    assert found["plaster_level_2_complex"].span(2) == (4, 10)
    assert found["plaster_roof"].span(2) == (10, 10)
    assert found["plaster_roof"].span(0) + found["plaster_roof"].span(1) == (100, 110, 100, 105)


@pytest.mark.parametrize(
    ("width", "textures"), [(6, 1), (5.9991, 1), (5.9989, 0), (5.99, 0), (6.0005, 1), (11.998, 1), (12, 2)]
)
def test_whole_textures_with_a_millimetre_of_tolerance(width, textures):
    assert areas(build(box(width, 2))) == approx(
        [72 * textures, 12 * (width + 2) - 72 * textures, 0, 0, 2 * width], abs=0.02
    )


def test_a_wall_of_exactly_one_texture_has_no_blank_sliver_at_any_angle():
    squares = [shapely.affinity.rotate(box(6, 6, x=20 * step), 7.3 * step) for step in range(1, 30)]
    assert set(faces(build(squares))) == {"plaster", "plaster_roof"}


def test_one_storey_has_no_upper_band():
    assert areas(build(frame(box(10, 5), floors=[1]))) == near([72, 108, 0, 0, 50])


def test_offset_zero_makes_a_five_metre_band():
    assert areas(build(frame(box(10, 5), floors=[2]), ground_floor_offset=0)) == near([150, 0, 72, 18, 50])


def test_ground_floor_has_its_own_height():
    city = build(frame(box(10, 5), floors=[2]), ground_floor_height=5, floor_height=2.5)
    assert areas(city) == near([2 * 8 * 8, 14 * 8, 30 * 2.5, 0, 50])


@pytest.mark.parametrize(("per_texture", "width", "v_top"), [(2, 6, -0.5), (3, 9, 0)])
def test_floors_per_texture(per_texture, width, v_top):
    city = build(frame(box(10, 5), floors=[4]), floors_per_texture=per_texture)
    assert areas(city) == near([72, 108, 2 * width * 9, (30 - 2 * width) * 9, 50])
    south = faces(city)["plaster_level_2_complex"].facing(*SOUTH)
    assert (south.uv_at(2, 4), south.uv_at(2, 13)) == approx((1, v_top))


@pytest.mark.parametrize(
    ("align", "start", "end", "textures"), [("start", 100, 112, 2), ("center", 102, 114, 2), ("stretch", 100, 116, 3)]
)
def test_alignment(align, start, end, textures):
    found = faces(build(box(16, 3), align=align))
    south = found["plaster"].facing(*SOUTH)
    assert south.span(0) == (start, end)
    assert (south.uv_at(0, start), south.uv_at(0, end)) == approx((0, textures))
    assert (south.uv_at(2, -2), south.uv_at(2, 4)) == (1, 0)
    north = found["plaster"].facing(0, 1)  # seen from the north, left is east
    assert north.span(0) == (216 - end, 216 - start)
    assert north.uv_at(0, 216 - start) == 0


def test_blank_shells_continue_the_pattern():
    blank = faces(build(box(16, 3), align="center"))["plaster_level_1_blank"].facing(*SOUTH)
    assert [blank.uv_at(0, x) % 1 for x in (100, 102, 114, 116)] == approx([2 / 3, 0, 0, 1 / 3])


@pytest.mark.parametrize(("width", "textures"), [(4.49, 0), (4.5, 1), (8.9, 1), (9, 2), (14.9, 2)])
def test_stretch_takes_the_nearest_whole_number(width, textures):
    found = faces(build(box(width, 2), align="stretch"))
    assert (found["plaster"].uvs[..., 0].max() if "plaster" in found else 0) == approx(textures)


def test_courtyard_has_walls_that_face_into_it_and_is_open():
    city = build(box(30, 30).difference(box(12, 7, x=110, y=110)))
    assert areas(city) == near([(120 + 36) * 6, 2 * 6, 0, 0, 900 - 84])
    north_facing = faces(city)["plaster"].facing(0, 1)
    inner = north_facing[north_facing.points[:, 0, 1] == 110]
    assert (inner.uv_at(0, 122), inner.uv_at(0, 110)) == (0, 2)


def test_multipolygon_is_one_building():
    city = build(shapely.MultiPolygon([box(10, 5), box(6, 6, x=200)]))
    assert areas(city) == near([72 + 144, 108, 0, 0, 86])
    assert (join(faces(city).values()).features == 0).all()
    assert list(city.buildings.area) == [86]


def test_direction_start_and_order_of_rings_never_matter():
    outline = [(100, 100), (131, 103), (128, 122), (115, 118), (101, 125)]
    holes = [[(105, 105), (112, 105), (109, 112)], [(118, 106), (124, 107), (121, 113)]]
    annex = box(x=200)
    first = shapely.MultiPolygon([shapely.Polygon(outline, holes), annex])
    turned = shapely.Polygon((outline[2:] + outline[:2])[::-1], [holes[1][::-1], holes[0][1:] + holes[0][:1]])
    second = shapely.MultiPolygon([annex.reverse(), turned])
    assert contents(build(frame(first, id=None))) == contents(build(frame(second, id=None)))


def test_collinear_and_crowded_points_split_nothing():
    ring = [(100, 100), (103, 100), (104, 100.002), (110, 100), (110.001, 100.001), (110, 105), (110, 105), (100, 105)]
    city = build(frame(shapely.Polygon(ring), floors=[3]))
    assert areas(city) == near([72, 108, 144, 36, 50])
    assert list(city.buildings.triangles) == list(build(frame(box(), floors=[3])).buildings.triangles)


@pytest.mark.parametrize(("corner_angle", "textures"), [(20, 1), (15, 1), (14, 0)])
def test_only_a_turn_sharper_than_corner_angle_is_a_corner(corner_angle, textures):
    bend = 104 + 4 * math.cos(math.radians(15)), 100 + 4 * math.sin(math.radians(15))
    shape = shapely.Polygon([(100, 100), (104, 100), bend, (104, 104), (100, 103)])
    assert areas(build(shape, corner_angle=corner_angle))[0] == near(36 * textures)


def test_round_tower_is_one_wall_with_windows_and_smooth_normals():
    perimeter = 48 * 20 * math.sin(math.pi / 48)  # 62.8: ten textures of 6, and twenty of 3
    city = build(frame(tower(), floors=[2]))
    roof = 24 * 100 * math.sin(2 * math.pi / 48)
    assert areas(city) == near([360, (perimeter - 60) * 6, 180, (perimeter - 60) * 3, roof])
    wall = faces(city)["plaster"]
    assert (wall.uvs[..., 0].min(), wall.uvs[..., 0].max()) == approx((0, 10))
    radial = wall.points[..., :2] - 100
    assert wall.normals[..., :2] == approx(radial / np.linalg.norm(radial, axis=2, keepdims=True), abs=1e-3)


def test_a_finely_drawn_curve_moves_by_at_most_a_centimetre():
    shape = tower(sides=2000, radius=30)
    built = shapely.affinity.translate(build(shape).buildings.geometry[0], -385_000, -6_672_000)
    assert shapely.hausdorff_distance(shape.exterior, built.exterior) <= 0.01


def test_roof_texture_covers_six_metres_along_the_main_direction():
    roof = faces(build(shapely.affinity.rotate(box(24, 9), 30)))["plaster_roof"]
    assert np.ptp(roof.uvs.reshape(-1, 2), axis=0) == approx([4, 1.5], abs=1e-4)
    first, second = (roof.uvs[:, corner] - roof.uvs[:, 0] for corner in (1, 2))
    assert (first[:, 0] * second[:, 1] - first[:, 1] * second[:, 0] < 0).all()  # v runs down: not mirrored
