"""Upper textures are 3 m square here, and lower ones 6 m."""

import numpy as np
import pytest
import shapely
from helpers import box, build, config, faces, frame, join
from hypothesis import given, settings
from hypothesis import strategies as st

import citygen

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def east_wall(city, x):
    """Square metres that face east at this x: with openings, and blank."""
    walls = {name: found.facing(1, 0) for name, found in faces(city).items()}
    sizes = {name: found[np.isclose(found.points[:, 0, 0], x, atol=1e-3)].area for name, found in walls.items()}
    blank = sum(size for name, size in sizes.items() if name.endswith("_blank"))
    return pytest.approx((sum(sizes.values()) - blank, blank), abs=1e-2)


@pytest.mark.parametrize("x", [100, 988], ids=["in one cell", "across cells"])
def test_a_shared_wall_is_dropped_and_windows_start_at_the_next_floor(x):
    city = build(frame([box(12, 12, x=x), box(12, 12, x=x + 12)], height=[16, 8]), party_walls=True)
    assert east_wall(city, x + 12) == (12 * (16 - 10), 12 * (10 - 8))
    assert join(faces(city).values()).facing(-1, 0).area == pytest.approx(12 * 18)  # only the far west wall


def test_another_objects_neighbour_makes_it_blank_and_drops_nothing():
    source = frame([box(12, 12, x=988), box(12, 12, x=1000)], height=[16, 8], kind=["a", "b"])
    objects = [
        {"name": "a", "vector_tag": "kind=a", "height_tag": "height", "party_walls": True},
        {"name": "b", "height_tag": "height", "split_length": None},
    ]
    assert east_wall(citygen.build(source, config({"objects": objects})), 1000) == (12 * 6, 12 * 12)


@pytest.mark.parametrize(("gap", "wall"), [(0.01, (0, 0)), (0.3, (0, 144)), (0.6, (144, 0))])
def test_gaps(gap, wall):
    city = build(frame([box(12, 12), box(12, 12, x=112 + gap)], floors=[3, 3]), party_walls=True)
    assert east_wall(city, 112) == wall


def test_windows_keep_their_places_and_none_is_cut():
    city = build(frame([box(12, 12), box(12, 4, x=112)], floors=[3, 2]), party_walls=True)
    # Hidden: 4 m by 9. Blank: the rest of one lower texture, and of two upper ones on one floor.
    assert east_wall(city, 112) == (144 - 36 - 18, 2 * 6 + 2 * 3)
    uvs = faces(city)["plaster_level_2_complex"].uvs
    assert np.abs(uvs - uvs.round()).max() < 1e-4


def test_a_bridge_leaves_the_floors_under_and_over_it():
    source = frame([box(12, 12), box(12, 12, x=112)], height=[16, 10], low=[None, 7])
    assert east_wall(build(source, party_walls=True, min_height_tag="low"), 112) == (12 * (18 - 3), 0)


def test_an_override_turns_it_on_or_off():
    source = frame([box(12, 12, x=988), box(12, 12, x=1000)], floors=[3, 3])
    assert east_wall(build(source, {"overrides": {"b0": {"party_walls": False}}}, party_walls=True), 1000) == (144, 0)
    assert east_wall(build(source, {"overrides": {"b0": {"party_walls": True}}}), 1000) == (0, 0)


def test_eaves_stop_at_a_neighbour():
    shapes = [box(12, 8), box(12, 8, x=112), box(12, 8, x=200)]
    roofs = faces(build(shapes, party_walls=True, roof={"shape": "gabled", "eaves": 0.5}))["plaster_roof"]
    spans = [roofs[roofs.features[:, 0, 0] == feature].span(0) for feature in range(3)]
    assert np.ravel(spans) == pytest.approx([100, 112, 112, 124, 199.5, 212.5], abs=1e-3)


@pytest.mark.parametrize(
    ("shapes", "heights", "kinds"),
    [
        (["gabled", "gabled"], [10, 10], "aa"),
        (["gabled", "hipped"], [10, 10], "aa"),
        (["gabled", "flat"], [10, 25], "aa"),
        (["flat", "flat"], [10, 10.3], "aa"),
        (["flat", "flat"], [5, 5], "cc"),
        (["flat", "flat"], [5, 5], "ac"),
    ],
)
def test_overlapping_buildings_share_no_plane(shapes, heights, kinds):
    source = frame([box(20, 10), box(12, 10)], shape=shapes, height=heights, kind=list(kinds), rise=[3, 3])
    roof = {"shape_tag": "shape", "height_tag": "rise", "parapet": 0.6}
    everything = join(faces(build(source, party_walls=True, canopy_tag="kind=c", roof=roof)).values())
    one, other = (everything[everything.features[:, 0, 0] == feature] for feature in (0, 1))
    ways = other.vectors / np.linalg.norm(other.vectors, axis=1, keepdims=True)
    for corners, way in zip(one.points, one.normals[:, 0], strict=True):
        is_in_plane = (ways @ way > 0.9999) & (np.abs((other.points - corners[0]) @ way).max(axis=1) < 0.005)
        axes = np.linalg.svd(way[None])[2][1:].T
        rivals = shapely.polygons(other.points[is_in_plane] @ axes)
        if corners[:, 2].min() > 0:  # posts may stand in one place
            assert shapely.area(shapely.intersection(rivals, shapely.Polygon(corners @ axes))).sum() < 0.01


BLOCKS = st.lists(st.tuples(*[st.integers(0, 5)] * 2, *[st.integers(1, 4)] * 3), min_size=2, max_size=7)


@settings(max_examples=40)
@given(BLOCKS, st.sampled_from([0, 17, 45]), st.sampled_from([10, 1000]))
def test_any_heap_of_blocks_shows_each_outer_face_exactly_once(blocks, angle, split_length):
    """Counted on a grid of 5 m columns: a hole makes too little, and a coincident face too much."""
    heights = np.full((11, 11), -2)
    for x, y, width, depth, floors in blocks:
        cells = heights[x + 1 : x + 1 + width, y + 1 : y + 1 + depth]
        np.maximum(cells, 1 + 3 * floors, out=cells)
    shapes = [box(5 * width, 5 * depth, 5 * x, 5 * y) for x, y, width, depth, _ in blocks]
    turned = [shapely.affinity.rotate(shape, angle, (0, 0)) for shape in shapes]
    city = build(frame(turned, floors=[block[4] for block in blocks]), party_walls=True, split_length=split_length)
    everything = join(faces(city).values())
    roofs = everything.facing(0, 0, 1)
    assert everything.area - roofs.area == pytest.approx(
        5 * sum(np.abs(np.diff(heights, axis=axis)).sum() for axis in (0, 1)), rel=2e-3
    )
    for floors in {block[4] for block in blocks}:
        level = shapely.union_all([shape for shape, block in zip(shapes, blocks, strict=True) if block[4] == floors])
        assert roofs[np.isclose(roofs.points[:, 0, 2], 1 + 3 * floors)].area == pytest.approx(level.area, rel=1e-3)
