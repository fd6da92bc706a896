"""The heights along streets, rails and footways."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pytest
import shapely
from grounds import BASE, build, ground_tiles, line, save
from helpers import EAST, NORTH, box, faces, save_terrain
from sites import make_site, owner_at

import citygen
from citygen.arrays import widened
from citygen.hashing import hash_text
from citygen.partition.cells import cell_boxes, cell_keys
from citygen.themes.ground.grading.blocks import ProfileBlocks
from citygen.themes.ground.grading.spans import settle_spans
from citygen.themes.ground.grading.steps import RING, LevellingStep
from citygen.themes.ground.grading.ways import Ways
from citygen.themes.ground.layout import Rank
from citygen.themes.ground.streets import carriageways, street_network
from citygen.themes.planning import Handle
from citygen.themes.terrain.surface.heightfield import Heightfield
from citygen.themes.terrain.surface.lattice import Lattice

SIDE = 2000.0
STREET, MAIN, MOTORWAY = ({"highway": name} for name in ("residential", "primary", "motorway"))
BRIDGE, TUNNEL = {"bridge": "yes", "layer": 1}, {"tunnel": "yes", "layer": -1}
CLEAR, FOOT_CLEAR = 4.8 + 1, 2.8 + 1


class Stored:
    """Stands for a derived table."""

    def __init__(self, table):
        self.read = lambda: table


class Hills(NamedTuple):
    heights: object
    sea_level: float | None
    surface: Heightfield


def graded(roads, rails=(), hills=None, sea_level=None, spacing=1):
    """The blocks from -2 to 2 km east, and from 0 to 2 km north."""
    site, terrain = (
        make_site(roads=roads, rails=rails),
        hills and Hills(hills, sea_level, Heightfield(Lattice.near(500, spacing), None)),
    )
    ways, keys = [Stored(Ways.of(site.roads, site.rails).table())], cell_keys(np.array([(-1, 0), (0, 0)]))
    boxes = cell_boxes(keys, SIDE)
    spans = settle_spans(ways, terrain, widened(boxes, RING)) if terrain else [None] * 2
    steps = (
        LevellingStep(one, ways, terrain and Handle(terrain, ""), own) for one, own in zip(boxes, spans, strict=True)
    )
    return ProfileBlocks({key: Stored(step.run()) for key, step in zip(keys.tolist(), steps, strict=True)}, SIDE)


def heights(blocks, number, *points):
    """The heights of the way with this number, counted from 1, at points on it."""
    profiles = blocks.near(np.array([-SIDE, 0, SIDE, SIDE]))
    own = profiles.take(profiles.way == hash_text(pa.array([f"way/{number}"])).view(np.int64))
    lines, points = shapely.linestrings(own.ends), shapely.points(np.reshape(points, (-1, 2)))
    nearest = shapely.STRtree(lines).nearest(points)
    assert shapely.distance(lines[nearest], points).max() < 0.01
    share = shapely.line_locate_point(lines[nearest], points, normalized=True)
    return own.heights[nearest, 0] * (1 - share) + own.heights[nearest, 1] * share


def eastwards(west, east, y):
    """A point at every 2 m."""
    x = np.arange(west, east + 1, 2.0)
    return np.stack([x, np.full(len(x), y)], axis=1)


def across(tags, middle, x=1000, y=1000, half=20):
    """Three ways in a row from west to east, of which the second has more tags."""
    stops = x - 500, x - half, x + half, x + 500
    return [([(stops[n], y), (stops[n + 1], y)], tags | (middle if n == 1 else {})) for n in range(3)]


def northwards(tags, x=1000):
    return [(x, 500), (x, 1500)], tags


@pytest.mark.parametrize("x", [1000, 0, 45])  # a block ends at 0
@pytest.mark.parametrize(("tags", "steepest"), [(STREET, 0.10), (MOTORWAY, 0.05)])
def test_a_bridge_rises_over_a_street_within_its_grade(tags, steepest, x):
    blocks = graded([*across(tags, BRIDGE, x), northwards(MAIN, x)])
    assert CLEAR <= heights(blocks, 2, (x, 1000))[0] < CLEAR + 0.5
    assert not heights(blocks, 4, (x, 980), (x, 1000), (x, 1020)).any()
    ramp = heights(blocks, 1, eastwards(x - 20 - round(CLEAR / steepest / 2 + 30) * 2, x - 20, 1000))
    assert ramp[0] == 0 and ramp.min() >= 0 and ramp[-1] == heights(blocks, 2, (x - 20, 1000))[0]
    assert abs(np.diff(ramp)).max() / 2 < steepest + 0.005 and abs(np.diff(ramp, 2)).max() / 2 < 0.05


def test_a_bridge_that_is_shorter_than_the_motorway_is_wide_keeps_its_grade():
    blocks = graded([*across(STREET, BRIDGE, half=9), northwards(MOTORWAY | {"width": 32})])
    ramp = heights(blocks, 1, eastwards(901, 991, 1000))
    assert ramp[-1] > CLEAR - 1 and abs(np.diff(ramp)).max() / 2 < 0.105


def test_a_bridge_over_nothing_and_far_streets_stay_at_0():
    profiles = graded([*across(STREET, BRIDGE), ([(0, 100), (300, 100)], STREET)]).near(np.array([0, 0, SIDE, SIDE]))
    assert not profiles.heights.any() and profiles.level.max() == 1 and profiles.ends[..., 1].min() == 1000


def test_stacked_bridges_clear_each_other():
    diagonal = [([(700, 700), (880, 880)], MAIN), ([(880, 880), (1120, 1120)], MAIN | BRIDGE | {"layer": 2})]
    blocks = graded([*across(MAIN, BRIDGE), northwards(MOTORWAY), *diagonal, ([(1120, 1120), (1300, 1300)], MAIN)])
    low, middle, high = (heights(blocks, number, (1000, 1000))[0] for number in (4, 2, 6))
    assert low == 0 and middle >= CLEAR and high - middle >= CLEAR


def test_a_loop_does_not_lift_the_street_that_it_clears():
    loop = [(1000, 1040), (1040, 1040), (1040, 1000), (1015, 1000)]
    roads = [([(1000, 700), (1000, 1040)], STREET), (loop, STREET), ([(1015, 1000), (985, 1000)], STREET | BRIDGE)]
    blocks = graded([*roads, ([(985, 1000), (700, 1000)], STREET)])
    below, above = (heights(blocks, number, (1000, 1000))[0] for number in (1, 3))
    assert abs(below) < 0.5 and above - below >= CLEAR


@pytest.mark.parametrize(("tags", "depth"), [(STREET, CLEAR), ({"highway": "footway"}, FOOT_CLEAR)])
def test_an_underpass_dips(tags, depth):
    blocks = graded([*across(tags, TUNNEL), northwards(MAIN)])
    assert heights(blocks, 2, (982, 1000), (1000, 1000)) == pytest.approx([-depth - 0.3] * 2, abs=0.35)
    assert heights(blocks, 4, (1000, 1000)) == 0


def test_a_street_rises_although_footways_join_it():
    stubs = [([(x, 1000), (x, 1010)], {"highway": "footway"}) for x in (980, 1020)]
    ramp = heights(graded([*across(STREET, BRIDGE), northwards(MAIN), *stubs]), 1, eastwards(900, 980, 1000))
    assert ramp[-1] > CLEAR - 2 and np.diff(ramp).max() / 2 < 0.11


def test_ways_side_by_side_share_a_height():
    oneway, footway = MAIN | {"oneway": "yes"}, {"highway": "footway"}
    roads = [
        *across(oneway, BRIDGE),
        *across(oneway, BRIDGE, y=1009),
        *across(footway, BRIDGE, y=994),
        northwards(MAIN),
    ]
    blocks = graded(roads, across({"railway": "tram"}, BRIDGE, y=1001), hills=lambda x, y: 0.1 * y)
    for first, x in ((1, 900), (2, 1000)):
        own = heights(blocks, first, (x, 1000))
        assert heights(blocks, first + 3, (x, 1009)) == pytest.approx(own, abs=0.05)
        assert heights(blocks, first + 10, (x, 1001)) == pytest.approx(own, abs=0.05)
    assert heights(blocks, 8, (1000, 994)) == pytest.approx(own, abs=0.05)


def test_a_junction_beyond_a_short_bridge_does_not_cover_the_street_below():
    roads = [([(0, -60), (0, -10)], MAIN), ([(0, -10), (0, 4)], MAIN | BRIDGE), ([(0, 4), (0, 16), (0, 60)], MAIN)]
    site = make_site(roads=[*roads, ([(0, 16), (12, -20)], MAIN | BRIDGE), ([(-60, 0), (60, 0)], STREET)])
    surfaces = carriageways(site, street_network(site)).surfaces
    ground = surfaces.take(surfaces.rank < Rank.BRIDGE)
    assert {ground.feature[owner_at(ground, x, 1.0)] for x in range(-6, 12)} == {4}


def test_bumps_are_evened_out_and_a_real_hill_is_climbed():
    def hill(x, y):
        return 0.2 * np.clip(x - 800, 0, 400)

    points = eastwards(500, 1500, 1000)
    blocks = graded([(points[[0, -1]], MAIN)], hills=lambda x, y: hill(x, y) + 0.5 * np.sin(x / 3))
    found = heights(blocks, 1, points)
    errors = abs(found - hill(*points.T))
    assert errors.max() < 3 and errors[[50, 250, 450]].max() < 0.3 and abs(np.diff(found, 2)).max() / 2 < 0.03


def test_a_side_street_is_level_across_the_main_street():
    roads = [([(1000, 500), (1000, 1000), (1000, 1500)], MAIN), ([(1000, 1000), (1300, 1000)], STREET)]
    blocks = graded(roads, hills=lambda x, y: 0.12 * x + 0.03 * y)
    assert heights(blocks, 2, (1000, 1000), (1003.75, 1000)) == pytest.approx(
        [*heights(blocks, 1, (1000, 1000))] * 2, abs=0.06
    )
    assert heights(blocks, 2, (1200, 1000)) == pytest.approx(0.12 * 1200 + 30, abs=0.2)


def test_a_bridge_spans_a_valley_and_no_street_lies_under_the_sea():
    def valley(x, y):
        return np.where(y < 500, -5.0, np.minimum(abs(x - 1000) / 2, 40))

    blocks = graded([*across(MAIN, BRIDGE, half=100), ([(500, 100), (900, 100)], STREET)], hills=valley, sea_level=2)
    assert heights(blocks, 2, eastwards(900, 1100, 1000)) == pytest.approx(40, abs=0.3)
    assert heights(blocks, 4, eastwards(500, 900, 100)) == pytest.approx(3, abs=0.05)


def test_a_tunnel_longer_than_a_block_runs_straight_between_its_portals():
    def mountain(x, y):
        return 50 + np.clip(x, -1500, 1500) / 100 + np.maximum(1500 - abs(x), 0) / 3

    stops = -1900, -1500, -700, 600, 1500, 1900
    roads = [([(stops[n], 1000), (stops[n + 1], 1000)], MAIN | (TUNNEL if 0 < n < 4 else {})) for n in range(5)]
    points = eastwards(-700, 600, 1000)
    assert heights(graded(roads, hills=mountain), 3, points) == pytest.approx(50 + points[:, 0] / 100, abs=1.0)


def test_profiles_do_not_depend_on_the_box_or_on_far_ways():
    def hills(x, y):
        return 9 * np.sin(x / 70) * np.cos(y / 90)

    roads = [*across(STREET, BRIDGE, 0), northwards(MAIN, 0)]
    blocks, more = graded(roads, hills=hills), graded([*roads, ([(1500, 100), (1600, 300)], MAIN)], hills=hills)
    west, east = np.array([[-500, 900, 80, 1100], [-80, 900, 500, 1100]], float)
    shared = [one.heights[abs(one.ends[:, :, 0]).max(axis=1) < 70] for one in map(blocks.near, (west, east))]
    assert len(shared[0]) > 40 and np.array_equal(*shared)
    assert blocks.digests([west, east]) == more.digests([west, east])


def test_buildings_and_trees_stand_on_the_graded_land():
    save_terrain(lambda x, y: 20 + 4 * np.exp(-(np.hypot(x - 250, y - 256) ** 2) / 200))
    features = [(box(4, 2, 248, 255), {"building": "yes"}), (shapely.Point(250, 245), {"natural": "tree"})]
    source = save([*features, (line((20, 250), (480, 250)), MAIN)])
    keys = {
        "elevation": {"dem": "dem.tif"},
        "terrain": {"spacing": 5},
        "trees": {"sources": [{"vector_tag": "natural=tree"}]},
    }
    keys["objects"] = [{"name": "homes", "vector_tag": "building"}]
    natural, cut = build(source, "natural", **keys), build(source, roads=True, **keys)
    street = faces(cut)["road_asphalt"].points.reshape(-1, 3)
    kerb = street[abs(street[:, 0] - 250) < 10, 2].max() + 0.12
    assert [cut.buildings.base_z.item(), cut.trees.base_z.item()] == pytest.approx([kerb, kerb], abs=0.2)
    assert natural.buildings.base_z.item() > kerb + 1 and natural.trees.base_z.item() > kerb + 0.4


def test_a_new_bridge_rewrites_only_the_cells_of_its_ramps():
    def source(middle):
        roads = [(line(*points), tags) for points, tags in across(STREET, middle, 750, 250)]
        return save([*roads, (line((750, 210), (750, 290)), MAIN)])

    before = ground_tiles(build(source({}), roads=True))
    planned = citygen.plan(source({"bridge": "yes"}), BASE | {"roads": True}, jobs=1)
    assert {one.cell for one in planned if one.cell} == {(EAST // 500 + 1, NORTH // 500)}
    after = ground_tiles(build("in.gpkg", roads=True))
    assert [cell for cell in before if before[cell] != after[cell]] == [(1, 0)] and len(before) == 3


@pytest.mark.parametrize("seed", range(6))
def test_tangles_of_ways_get_finite_heights_that_meet_at_their_ends(seed):
    rng, classes = np.random.default_rng(seed), ["motorway", "service", "footway", "steps"]
    corners = rng.uniform((-60, 940), (60, 1060), (9, 2))
    roads = [
        (corners[rng.integers(9, size=3)], {"highway": rng.choice(classes)} | [{}, BRIDGE, TUNNEL][rng.integers(3)])
        for _ in range(2 * seed)
    ]
    hills = (lambda x, y: np.where(x > 30, np.nan, y / 9)) if seed % 2 else None
    profiles = graded(roads, hills=hills).near(np.array([-SIDE, 0, SIDE, SIDE]))
    assert np.isfinite(profiles.heights).all() and bool(len(profiles)) == bool(seed)
    for corner in corners:
        is_there = (profiles.ends == corner).all(axis=2) & (profiles.level == 0)[:, None]
        assert len(set(profiles.heights[is_there])) <= 1


@pytest.mark.parametrize(("spacing", "least", "most"), [(1, 0.28, 0.32), (15, 0.18, 0.25)])
def test_a_street_climbs_a_steep_bank_only_where_the_terrain_is_fine(spacing, least, most):
    def bank(x, y):
        return 0.3 * np.clip(x - 940, 0, 120)

    blocks = graded([([(600, 1000), (1400, 1000)], STREET)], hills=bank, spacing=spacing)
    assert least < np.diff(heights(blocks, 1, eastwards(900, 1100, 1000))).max() / 2 < most
