"""Closing coasts, and the lakes, rivers and woods that an extract cuts."""

import numpy as np
import pytest
import shapely

from citygen.themes.ground.water.outlines import closing
from citygen.themes.ground.water.outlines.closing import Kind, close_outline

BOX = np.array([-1000.0, -1000, 1000, 1000])
EASTWARDS, NOBODY = [(-400, 0), (400, 0)], np.empty((0, 2))


def town(west, south, east, north):
    return np.mgrid[west:east:40.0, south:north:40.0].reshape(2, -1).T


NORTH_TOWN = town(-390, 30, 400, 400)


def close(kind, *lines, land=NOBODY, **options):
    return close_outline(np.array([shapely.LineString(one) for one in lines]), kind, BOX, land, **options)


def ring(west, south, east, north):
    """Anticlockwise, as an island's coast runs."""
    return shapely.box(west, south, east, north).exterior.coords


def test_the_sea_lies_on_the_right_and_goes_on_to_the_edge():
    assert close(Kind.SEA, EASTWARDS).area.equals(shapely.box(-1000, -1000, 1000, 0))
    assert close(Kind.SEA, EASTWARDS[::-1]).area.equals(shapely.box(-1000, 0, 1000, 1000))


def test_a_whole_coast_is_no_repair():
    found = close(Kind.SEA, [(-2000, 0), (2000, 0)], ring(0, -300, 100, -200))
    assert (found.area.area, found.reason) == (2e6 - 100**2, "")


def test_an_island_alone_lies_in_the_sea():
    assert close(Kind.SEA, ring(0, 0, 100, 100)).area.area == 4e6 - 100**2


def test_a_reversed_way_a_repeated_one_and_a_gap_do_no_harm():
    ways = [(-400, 0), (-100, 0)], [(0, 0), (-100, 0)], [(150, 0), (400, 0)], [(150, 0), (400, 0)]
    assert close(Kind.SEA, *ways, ring(0, -300, 100, -200)[::-1]).area.area == 2e6 - 100**2


def test_two_coasts_that_would_cross_meet_at_a_headland():
    found = close(Kind.SEA, [(-1200, -400), (0, -100)], [(0, 100), (-1200, 400)])
    assert found.area.area == pytest.approx(4e6 - 1400 * 700 / 2)  # the tip is at 400, 0


def test_a_coast_with_the_town_on_its_right_is_turned_round():
    found = close(Kind.SEA, EASTWARDS[::-1], land=NORTH_TOWN)
    assert (found.area.bounds, found.reason) == ((-1000, -1000, 1000, 0), closing.REVERSED)


def test_an_island_does_not_flood_a_town_whose_own_coast_is_missing():
    assert close(Kind.SEA, ring(0, -900, 100, -800), land=NORTH_TOWN) == (None, closing.FLOODS)


def test_a_village_beyond_the_coast_stays_dry_and_a_lighthouse_gets_no_island():
    village, lighthouse = town(0, -800, 120, -680), [(0, -200)]
    found = close(Kind.SEA, EASTWARDS, land=np.vstack([NORTH_TOWN, village, lighthouse]))
    assert not shapely.intersects_xy(found.area, *village.T).any()
    assert (shapely.intersects_xy(found.area, 0, -200), found.reason) == (True, closing.KEPT_DRY)


@pytest.mark.parametrize("shore", [EASTWARDS, EASTWARDS[::-1]])
def test_a_lake_lies_away_from_the_town_or_round_its_islands(shore):
    assert close(Kind.LAKE, shore, land=NORTH_TOWN).area.bounds == (-1000, -1000, 1000, 0)
    assert close(Kind.LAKE, shore, ring(0, 200, 100, 300)).area.area == 2e6 - 100**2


@pytest.mark.parametrize("land", [NOBODY, town(-390, -390, 400, 400)])
def test_a_lake_whose_side_is_unknown_is_not_built(land):
    assert close(Kind.LAKE, EASTWARDS, land=land) == (None, closing.NO_SIDE)


def test_a_pond_is_closed_straight_across():
    assert close(Kind.LAKE, [(-50, 40), (0, 0), (50, 40)], land=town(-200, -200, 200, -20)).area.area == 100 * 40 / 2


def test_a_river_keeps_its_width_where_one_bank_ends_before_the_other():
    banks = [(-600, 0), (600, 0)], [(-200, -60), (100, -60)]
    found = close(Kind.RIVER, *banks, land=NORTH_TOWN).area
    assert found.symmetric_difference(shapely.box(-1000, -60, 1000, 0)).area < 1


def test_a_river_stops_short_of_a_town_in_its_way():
    ahead = town(500, -190, 700, 200)
    found = close(Kind.RIVER, [(200, 0), (-400, 0), (-400, -60), (200, -60)], land=ahead).area
    assert 200 <= found.bounds[2] < 500


def test_a_wood_is_closed_straight_across_unless_that_covers_a_village():
    edge = [(-200, 300), (-200, 0), (200, 0), (200, 300)]
    assert close(Kind.COUNTRYSIDE, edge).area.area == 400 * 300
    assert close(Kind.COUNTRYSIDE, edge, land=NORTH_TOWN) == (None, closing.FLOODS)
    assert close(Kind.DISTRICT, edge, land=NORTH_TOWN).area.area == 400 * 300
    assert close(Kind.COUNTRYSIDE, edge, ring(0, -200, 50, -100)) == (None, closing.NO_SIDE)
    assert close(Kind.COUNTRYSIDE, [(-200, 0), (0, 10), (200, 0)]) == (None, closing.NO_SIDE)


@pytest.mark.parametrize("kind", [Kind.SEA, Kind.LAKE])
def test_random_shores_cut_by_random_boxes_leave_the_town_dry(kind):
    built, wet = 0, []
    for seed in range(40):
        random = np.random.default_rng(seed)
        angles, waves = np.linspace(0, 2 * np.pi, 400, endpoint=False)[:, None], np.arange(2, 14)
        radii = 1500 + (random.uniform(0, 500, 12) / waves * np.sin(waves * angles + random.uniform(0, 7, 12))).sum(1)
        points = radii[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])
        shape = shapely.Polygon(points - points[0] + random.uniform(-200, 200, 2))
        extract = shapely.box(*random.uniform(-800, -350, 2), *random.uniform(350, 800, 2))
        grid = town(-800, -800, 800, 800)
        grid = grid[
            shapely.contains_xy(extract, *grid.T) & (shapely.distance(shape.exterior, shapely.points(grid)) > 5)
        ]
        is_land = shapely.contains_xy(shape, *grid.T) == (kind is Kind.SEA)
        found = close_outline(shapely.get_parts(shape.exterior & extract), kind, 2 * BOX, grid[is_land])
        if found.area is not None:
            assert found.area.is_valid
            assert not shapely.intersects_xy(found.area, *grid[is_land].T).any(), seed
            built, wet = built + 1, [*wet, *shapely.intersects_xy(found.area, *grid[~is_land].T)]
    assert built == 40
    assert np.mean(wet) > 0.99
