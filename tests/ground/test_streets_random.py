"""What must hold for any junction and any network of streets."""

import numpy as np
import pytest
import shapely
from sites import make_site

from citygen.themes.ground.streets import carriageways, street_network

CLASSES = ["primary", "secondary_link", "tertiary", "residential", "service", "track"]
ORIGIN = np.array([500_000.0, 5_100_000.0])


def random_tags(rng):
    tags = {"highway": rng.choice(CLASSES), "oneway": rng.choice(["yes", "no", "-1"])}
    return tags | ({"lanes": rng.integers(1, 5)} if rng.random() < 0.3 else {})


def surfaces_of(site):
    return carriageways(site, street_network(site)).surfaces


def random_town(rng):
    """Winding ways on a shaken grid, with short cuts between them, and houses."""
    grid = ORIGIN + 35 * np.stack(np.mgrid[-8:9, -3:4], axis=-1) + rng.uniform(-15, 15, (17, 7, 2))
    ways = [way for line in (*grid, *grid.swapaxes(0, 1)) for way in (line[:4], line[3:])]
    ways += [grid[[x, x + 1], [y, y + 1]] for x, y in rng.integers(0, (16, 6), (15, 2))]
    corners = ORIGIN + rng.uniform((-280, -100), (280, 100), (120, 2))
    return [(shapely.LineString(way), random_tags(rng)) for way in ways], shapely.box(*corners.T, *(corners + 9).T)


def site_in(box, roads, houses):
    """As a build would make it: with only what is within 80 m."""
    box = np.tile(ORIGIN, 2) + box
    near = shapely.box(*box).buffer(80, join_style="mitre")
    return make_site(
        box, houses[shapely.intersects(houses, near)], roads=[one for one in roads if near.intersects(one[0])]
    )


@pytest.mark.parametrize("seed", range(40))
def test_a_junction_of_any_arms_is_one_surface_with_no_hole_or_spike(seed):
    rng = np.random.default_rng(seed)
    turns = rng.uniform(0, 2 * np.pi, rng.integers(2, 8))
    roads = [
        ([(0, 0), (90 * np.cos(turn), 90 * np.sin(turn))][:: rng.choice([1, -1])], random_tags(rng)) for turn in turns
    ]
    site = make_site(roads=roads)
    network = street_network(site)
    paved = shapely.union_all(carriageways(site, network).surfaces.shapes, grid_size=0.001)
    assert paved.geom_type == "Polygon"
    assert sum(shapely.Polygon(ring).area for ring in paved.interiors) < 0.02
    widest = network.stretches.width.max() / 2
    assert shapely.union_all(site.roads.shapes).buffer(widest + 3).contains(paved)
    assert paved.buffer(-0.5).buffer(1.2).contains(paved.intersection(shapely.Point(0, 0).buffer(50)))


@pytest.mark.parametrize("seed", range(6))
def test_centre_lines_are_paved_and_no_speck_of_land_is_left(seed):
    roads, houses = random_town(np.random.default_rng(seed))
    shapes = surfaces_of(site_in([-300, -150, 300, 150], roads, houses)).shapes
    assert shapely.is_valid(shapes).all()
    paved = shapely.union_all(shapes)
    assert shapely.union_all([line for line, _ in roads]).difference(paved.buffer(0.001)).length == 0
    holes = shapely.polygons(list(paved.interiors))
    assert len(holes) > 50
    assert not [hole.area for hole in holes if 0.01 < hole.area < 1]


@pytest.mark.parametrize("seed", range(6))
def test_neighbouring_cells_agree_along_their_border(seed):
    roads, houses = random_town(np.random.default_rng(seed))
    border, seen = shapely.box(*ORIGIN - (2, 100), *np.add(ORIGIN, (2, 100))), []
    for box in ([-100, -100, 0, 100], [0, -100, 100, 100]):
        surfaces = surfaces_of(site_in(box, roads, houses))
        seen.append(surfaces.take(shapely.area(shapely.intersection(surfaces.shapes, border)) > 0))
    west, east = seen
    assert len(west) > 3
    assert (west.rank.tolist(), west.finish.tolist()) == (east.rank.tolist(), east.finish.tolist())
    differences = shapely.intersection(shapely.symmetric_difference(west.shapes, east.shapes), border)
    assert shapely.area(differences).sum() < 1e-5


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(30))
def test_ways_that_double_back_repeat_or_overlap_are_still_paved(seed):
    rng = np.random.default_rng(seed)
    step = rng.choice([0.1, 2, 20])
    ways = [shapely.LineString(step * rng.integers(0, 4, (rng.integers(2, 7), 2))) for _ in range(rng.integers(1, 6))]
    ways = [way for way in ways if way.length]
    shapes = surfaces_of(make_site(roads=[(way, random_tags(rng)) for way in ways])).shapes
    assert shapely.is_valid(shapes).all()
    paved = shapely.union_all(shapes).buffer(0.01)
    assert shapely.covers(paved, ways).all()
    assert shapely.box(-12, -12, 3 * step + 12, 3 * step + 12).covers(paved) or not ways
