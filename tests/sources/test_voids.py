"""Nodata in terrain models, filled from the ground around."""

from contextlib import closing

import numpy as np
import pytest
import shapely
from helpers import EAST, NORTH, box, build, frame, manifest, problems, save_terrain
from rasters import HOUSE, ON_PLANE, digests, heights, levels, north_up, opened, plane, sampled, write

from citygen.sources.elevation.reader import WindowReader

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "ignore:Use `@` matmul")


def punched(void, surface=plane, pixel=1, north=100, shape=(100, 100)):
    def height(x, y):
        return np.where(shapely.contains_xy(void, x, y), np.nan, surface(x, y))

    return sampled(height, north_up(pixel, north=north), shape)


def filled(values, pixel=1, north=100):
    return opened(write(values, transform=north_up(pixel, north=north))).with_voids_filled()


VOIDS = {
    "the footprint": HOUSE,
    "a margin": HOUSE.buffer(3),
    "half of it": shapely.box(35, 20, 60, 60),
    "a block with a yard": shapely.box(5, 5, 95, 95) - shapely.box(60, 60, 63, 62),
    "a strip across the raster": shapely.box(-1, 25, 101, 50),
    "open to one edge": shapely.box(15, -1, 60, 60),
    "diagonal": shapely.LineString([(20, 20), (80, 80)]).buffer(17),
}


@pytest.mark.parametrize("void", VOIDS.values(), ids=VOIDS)
def test_a_slope_runs_on_through_a_void(void):
    dem = filled(punched(void))
    assert heights(dem) == ON_PLANE
    assert not levels(dem, HOUSE).nodata[0]


def test_a_void_far_wider_than_a_window_and_across_four_files():
    values = punched(shapely.box(-1, 20, 1190, 1180) - shapely.box(-1, 0, 6, 1200), north=1200, shape=(1200, 1200))
    tiles = [
        write(values[y : y + 600, x : x + 600], f"{x}_{y}.tif", north_up(1, x, 1200 - y))
        for x in (0, 600)
        for y in (0, 600)
    ]
    assert heights(opened(*tiles).with_voids_filled(), shapely.box(590, 590, 620, 610)) == [277, 284, 280.5]


def test_a_saddle_is_kept():
    """x² - y² has no Laplacian, so the errors along the rows and the columns cancel."""
    dem = filled(punched(HOUSE.buffer(15), lambda x, y: (x * x - y * y) / 100))
    assert dem.heights(EAST + np.array([30.5, 45.5]), NORTH + np.array([40.5, 30.5])) == pytest.approx([-7.1, 11.4])


def test_a_shore_is_carried_ten_metres_and_a_wide_strait_stays_open():
    dem = filled(punched(shapely.box(50, -1, 101, 101), lambda x, y: 7))
    found = dem.heights(EAST + np.array([59.5, 61]), NORTH + np.array([50, 50]))
    assert found == pytest.approx([7, np.nan], nan_ok=True)
    for width, wanted in (1900, 7), (2100, np.nan):
        dem = filled(punched(shapely.box(100, -9000, 100 + width, 101), lambda x, y: 7, 50), 50)
        assert dem.heights(np.array([EAST + 900]), np.array([NORTH])) == pytest.approx([wanted], nan_ok=True)


def test_another_rasters_heights_come_before_interpolation():
    fine = write(punched(HOUSE.buffer(3), lambda x, y: 10), "fine.tif", north_up(1))
    for value, wanted in (20.0, 20), (np.nan, 10):
        assert heights(opened(fine, write(np.full((10, 10), value))).with_voids_filled()) == [wanted] * 3


@pytest.mark.parametrize("pixel", [1, 40])
def test_any_window_gives_the_same_heights(pixel):
    rng = np.random.default_rng(pixel)
    values = rng.uniform(3, 9, (150, 150))
    for row, column, rows, columns in rng.integers(0, [150, 150, 70, 70], (25, 4)):
        values[row : row + rows, column : column + columns] = np.nan
    (grid,) = filled(values, pixel).grids
    with closing(WindowReader("")) as reader:
        whole, is_measured = reader.window(grid, *grid.extent), np.isfinite(values)
        assert (whole[is_measured] == values[is_measured]).all()
        assert values[is_measured].min() <= np.nanmin(whole) <= np.nanmax(whole) <= values[is_measured].max()
        assert np.isfinite(whole).sum() > is_measured.sum()
        for ends in np.sort(rng.integers(0, 150, (30, 2, 2)), axis=1) + np.array([[0], [1]]):
            (left, top), (right, bottom) = ends
            part = reader.window(grid, *(ends + grid.extent[:2]).ravel())
            np.testing.assert_array_equal(part, whole[top:bottom, left:right])


def test_a_digest_follows_the_rim_of_its_void_and_nothing_else():
    values, boxes = punched(shapely.box(10, 10, 90, 60)), [(45, 30, 50, 35), (45, 80, 50, 85)]
    before = digests(filled(values), *boxes)
    values[:, 90] += 1
    assert np.not_equal(digests(filled(values), *boxes), before).tolist() == [True, False]


@pytest.mark.parametrize("terrain", [False, {"split_length": 400}])
def test_buildings_on_a_void_across_cells_follow_an_edit_to_its_far_rim(terrain):
    def save(east):
        save_terrain(lambda x, y: np.where(x < 500, 50, np.where(x > 1500, east, -9999)), nodata=-9999)

    frame([box(x=890, y=500), box(x=1090, y=500)]).to_file("in.gpkg")
    top = {"elevation": {"dem": "dem.tif"}, "terrain": terrain}
    save(50)
    assert build("in.gpkg", top, out="city", ground="lowest").buildings.base_z.tolist() == pytest.approx([50, 50])
    save(151)  # 1 in 10, from the pixel at 495 to that at 1505
    again, clean = build("in.gpkg", top, out="city", ground="lowest"), build("in.gpkg", top, ground="lowest")
    assert again.buildings.base_z.tolist() == pytest.approx([89.5, 109.5], abs=1e-3)
    assert (manifest(again)["tiles"], problems(again)) == (manifest(clean)["tiles"], [])
