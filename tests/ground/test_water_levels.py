"""Water on relief, and the economy of the mesh, in whole builds on rasters whose heights are known by arithmetic."""

import numpy as np
import pytest
import rasterio
import shapely
from doors import feet
from helpers import EAST, NORTH, contents, faces, stamps, touched
from made_waters import TO_DEGREES, build, write
from sites import make_site

from citygen.themes.ground.water.levels.solving import lowest_upstream, solve_levels

AREA_HOUSES = [shapely.box(x, 240, x + 10, 250).exterior.coords for x in (240, 740)]
AREA = [*TO_DEGREES(EAST + 235, NORTH + 235), *TO_DEGREES(EAST + 765, NORTH + 265)]  # its ground is two cells


def raster(height, pixel=20):
    """`height` takes metres from EAST, NORTH."""
    x, y = np.meshgrid(np.arange(-100, 1101, pixel), np.arange(600, -101, -pixel))
    transform = rasterio.Affine(pixel, 0, EAST - 100 - pixel / 2, 0, -pixel, NORTH + 600 + pixel / 2)
    profile = {"width": x.shape[1], "height": x.shape[0], "count": 1, "dtype": "float32", "crs": "EPSG:3067"}
    with rasterio.open("dem.tif", "w", transform=transform, **profile) as file:
        file.write(np.asarray(height(x, y), np.float32), 1)


def on_raster(ways, out="city", terrain=None, **keys):
    keys |= {"elevation": {"dem": "dem.tif"}, "terrain": terrain or {}, "area": AREA}
    return build(write(ways, houses=AREA_HOUSES), out, **keys)


def triangles(city, *prefixes):
    """(n, 3, 3) in metres from EAST, NORTH."""
    found = [one.points for name, one in faces(city).items() if name.startswith(prefixes)]
    return np.concatenate([np.empty((0, 3, 3)), *found])


def heights(corners, x, y):
    """The highest of the triangles over each point, or NaN."""
    xy = np.column_stack(np.broadcast_arrays(x, y)).astype(float)
    corners = corners[shapely.area(shapely.polygons(corners[..., :2])) > 1e-6]
    point, face = shapely.STRtree(shapely.polygons(corners[..., :2])).query(shapely.points(xy), "intersects")
    normals = np.cross(corners[face, 1] - corners[face, 0], corners[face, 2] - corners[face, 0])
    z = corners[face, 0, 2] - ((xy[point] - corners[face, 0, :2]) * normals[:, :2]).sum(axis=1) / normals[:, 2]
    found = np.full(len(xy), np.nan)
    np.fmax.at(found, point, z)
    return found


def ring(*box):
    return list(shapely.box(*box).exterior.coords)


def bumpy(x, y):
    """It falls to the east and to the south, with ridges that a river has to cut."""
    return 100 - 0.02 * x + 0.03 * y + 3 * np.sin(x / 40)


@pytest.mark.parametrize("seed", range(5))
def test_a_level_is_the_lowest_limit_upstream(seed):
    rng = np.random.default_rng(seed)
    limits, links = rng.integers(-400, 4000, 30).astype(float), rng.integers(0, 30, (35, 2))
    limits[::3] = np.inf
    expected = limits.copy()
    for upper, lower in links.tolist() * 30:
        expected[lower] = min(expected[lower], expected[upper])
    assert lowest_upstream(limits, links).tolist() == expected.tolist()


@pytest.mark.parametrize("seed", range(30))
def test_any_mix_of_waters_gets_levels_that_fall_and_lie_under_the_terrain(seed):
    rng = np.random.default_rng(seed)
    area_tags = [
        {"natural": "water"},
        {"water": "river"},
        {"water": "canal"},
        {"amenity": "fountain"},
        {"water": "sea"},
    ]
    line_tags = [{"waterway": "river"}, {"waterway": "ditch"}, {"waterway": "stream", "tunnel": "culvert"}, {}]
    corners = rng.integers(0, 8, (rng.integers(6), 2)) * 40
    water = [(shapely.box(*one, *one + rng.integers(1, 4, 2) * 40), rng.choice(area_tags)) for one in corners]
    water += [(np.cumsum(rng.choice([-40, 40, 80], (4, 2)), axis=0), rng.choice(line_tags)) for _ in range(seed % 5)]
    water.append((shapely.Point(0, 0), {"amenity": "fountain"}))
    levels = solve_levels(make_site(water=water).water, lambda xy: bumpy(*xy.T), [None, 0.0][seed % 2]).levels
    assert (np.diff(levels.heights) <= 0).all() and np.isfinite(levels.heights).all()
    flows = np.isfinite(levels.ends[:, 0, 0])
    assert (levels.heights[flows] < bumpy(*levels.ends[flows].T).T + 3).all()


def test_a_stream_that_is_drawn_uphill_is_named():
    raster(lambda x, y: 10 + 0.2 * y)
    with pytest.warns(UserWarning, match="over 40 m below the raster: way/1"):
        on_raster({1: ("waterway=stream", [(300, 50), (300, 400)])})


def test_a_lake_that_cells_cut_has_one_level_and_the_land_holds_it():
    raster(lambda x, y: 50 + 0.02 * x - 5 * np.exp(-((x - 800) ** 2 + (y - 100) ** 2) / 200))  # a gully at one place
    city = on_raster({1: ("natural=water", ring(100, 100, 900, 200))})
    assert triangles(city, "water_")[..., 2] == pytest.approx(50 + 0.02 * 100 - 1, abs=0.01)
    raster(lambda x, y: 50 - 5 * np.exp(-((x - 800) ** 2 + (y - 100) ** 2) / 200))
    city = on_raster({1: ("natural=water", ring(100, 100, 900, 200))})
    assert triangles(city, "water_")[..., 2] == pytest.approx(49, abs=0.01)
    assert heights(triangles(city, "terrain_"), np.arange(101, 900), 97.5).min() > 49.1


@pytest.mark.parametrize("has_line, has_area", [(True, False), (True, True), (False, True)])
def test_a_river_only_falls_and_is_level_across(has_line, has_area):
    raster(bumpy, pixel=10)
    ways = {1: ("waterway=river,width=30", [(20, 100), (980, 100)])} if has_line else {}
    ways |= {2: ("natural=water,water=river", ring(20, 80, 980, 120))} if has_area else {}
    water, x = triangles(on_raster(ways), "water_"), np.arange(25, 975, 2.0)
    south, middle, north = (heights(water, x, y) for y in (88, 100, 112))
    assert np.diff(middle).max() < 0.005 and abs(north - south).max() < 0.15
    lowest_bank = np.minimum.accumulate(bumpy(x, 80 if has_area else 83))
    assert middle == pytest.approx(lowest_bank - 1, abs=0.6)


def test_streams_meet_a_river_and_a_lake_with_no_step():
    raster(bumpy)
    ways = {
        1: ("waterway=river", [(20, 100), (400, 100), (700, 100), (980, 100)]),
        2: ("natural=water,water=river", ring(20, 70, 600, 130)),
        3: ("natural=water", ring(600, 50, 800, 150)),
        4: ("waterway=stream", [(400, 400), (400, 100)]),
        5: ("waterway=stream", [(900, 400), (900, 100)]),  # it shares no node with the river
    }
    water = triangles(on_raster(ways), "water_")
    for x, y in (np.arange(25, 975, 0.5), 100), (400, np.arange(395, 100, -0.5)), (900, np.arange(395, 100, -0.5)):
        falls = -np.diff(heights(water, x, y))
        assert falls.min() > -0.01 and falls.max() < 0.5
    assert np.ptp(heights(water, [610, 790], [60, 140])) < 1e-3


def test_an_edit_to_a_pond_spares_the_other_cell():
    raster(bumpy)
    river = {1: ("waterway=river", [(20, 100), (980, 100)])}
    on_raster(river | {2: ("natural=water", ring(100, 300, 200, 400))})
    before = stamps("city")
    city = on_raster(ways := river | {2: ("natural=water", ring(100, 280, 200, 400))})
    assert len([name for name in touched(before, "city") if "terrain" in name and name.endswith(".glb")]) == 1
    assert contents(city) == contents(on_raster(ways, "clean"))


def test_the_terrains_sea_covers_no_street_and_no_mapped_water():
    raster(lambda x, y: 0.05 * (y - 200))
    ways = {1: ("highway=footway", [(300, 50), (300, 400)]), 2: ("waterway=river", [(700, 400), (700, 50)])}
    city = on_raster(ways, roads=True)
    sea, y = triangles(city, "terrain_water"), np.arange(55, 195)
    assert heights(sea, 500, y) == pytest.approx(0)
    assert np.isnan(heights(sea, 300, y)).all() and heights(triangles(city, "path_"), 300, y).min() > 0.3
    assert np.isnan(heights(sea, 700, y)).all() and heights(triangles(city, "water_"), 700, y) == pytest.approx(0)


def test_the_mesh_is_fine_only_where_the_relief_is():
    def land(x, y):
        return 20 + 0.01 * x + 6 * np.exp(-((x - 495) ** 2 + (y - 400) ** 2) / 300)

    raster(land, pixel=2)
    ways = {1: ("natural=water", ring(100, 100, 110, 110))}
    mesh = triangles(on_raster(ways), "terrain_")
    x, y = np.random.default_rng(0).uniform([450, 350], [550, 450], (3000, 2)).T
    misses = abs(heights(mesh, x, y) - land(x, y))
    assert np.quantile(misses, 0.99) < 0.25 and misses.max() < 0.5
    assert len(mesh) < 2 * 500 * 250 / 20
    assert len(triangles(on_raster(ways, "even", {"spacing": 10}), "terrain_")) >= 2 * 100 * 50 - 10


COAST = {1: ("natural=coastline", [(-50, 100), (1050, 100)])}  # the sea lies to the south


@pytest.mark.parametrize(("pixel", "quay"), [(20, 2), (4, 9)])
def test_a_coarse_raster_is_lowered_along_a_harbour_only(pixel, quay):
    raster(lambda x, y: 9 + 0 * x, pixel)
    city = on_raster(COAST | {2: ("man_made=pier", [(300, 100), (300, 60)])}, roads=True)
    land = triangles(city, "terrain_", "cover_")
    assert heights(land, [310, 310, 700], [115, 220, 115]) == pytest.approx([quay, 9, 9], abs=0.05)


def test_adding_a_pier_rebuilds_as_a_clean_build():
    raster(lambda x, y: 9 + 0 * x)
    on_raster(COAST | {3: ("highway=service", [(600, 200), (700, 200)])}, roads=True)
    ways = COAST | {2: ("man_made=pier", [(440, 100), (440, 60)]), 3: ("highway=service", [(600, 200), (700, 200)])}
    assert contents(on_raster(ways, roads=True)) == contents(on_raster(ways, "clean", roads=True))


def test_a_guessed_sea_keeps_off_a_headland_beyond_the_mapped_coast():
    raster(lambda x, y: np.where((y > 100) | (x > 800), 30, 0))
    city = on_raster({1: ("natural=coastline", [(-50, 100), (600, 100)])})
    assert np.isnan(heights(triangles(city, "water_"), [400, 700, 900], 50)).tolist() == [False, False, True]


def test_the_walls_of_a_house_on_a_cliff_go_down_to_the_sea():
    raster(lambda x, y: 25 + 0 * x)
    city = on_raster({1: ("natural=coastline", [(-50, 245), (1050, 245)])})
    assert feet(city)[:, 2].min() < 0
