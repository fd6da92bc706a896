"""Surface models, and the ground that is worked out from them and from point clouds."""

import warnings
from pathlib import Path

import laspy
import numpy as np
import pytest
import shapely
from clouds import new_cache, open_cloud, scattered, write_cloud
from helpers import EAST, NORTH, box, build, config, contents, faces, frame, join, shared
from rasters import BUILD, north_up, opened, plane, sampled, write

import citygen
from citygen.errors import InputError
from citygen.sources.elevation import Dsm
from citygen.sources.elevation.filtering import bare_ground
from citygen.sources.elevation.ground import DerivedGround

HOUSE = box(20, 12)
GROUNDS = {
    "slope": lambda x, y: 0.3 * x - 0.2 * y,
    "hills": lambda x, y: 25 * np.sin(x / 70) * np.cos(y / 90),
    "peak": lambda x, y: -0.5 * np.hypot(x - 60, y - 60),
    "terrace": lambda x, y: 0.02 * x + 8 * (y + 0.1 * x > 70),
    "canal": lambda x, y: -4.0 * (abs(x - 40) < 15),
}


def with_house(x, y):
    return np.where(shapely.contains_xy(HOUSE, x, y), 145, plane(x, y))


def errors_under_house(surface):
    x, y = scattered((90, 90, 130, 125), 0.5, seed=5)
    ground = DerivedGround(surface, new_cache()).as_dem(BUILD).with_voids_filled()
    return abs(ground.heights(x + EAST, y + NORTH) - plane(x, y))


def test_the_samples_of_a_surface_model_are_its_pixels_the_finer_first():
    fine = north_up(5, 20, 40)
    surface = Dsm(opened(write(sampled(plane), "coarse.tif"), write(sampled(plane, fine, (4, 4)), "fine.tif", fine)))
    x, y, z, classes, _ = surface.samples(np.array([EAST + 20, NORTH + 20, EAST + 50, NORTH + 50.0]))
    assert (len(z), set(classes)) == (16 + 9 - 4, {1})
    assert z == pytest.approx(plane(x - EAST, y - NORTH))


def test_a_very_fine_surface_model_is_thinned_alike_in_every_box():
    surface = Dsm(opened(write(np.ones((600, 600)), transform=north_up(0.05, 0, 30))))
    whole, part = np.array([[0, 0, 30, 30], [3.13, 1.07, 29, 28.4]]) + [EAST, NORTH] * 2
    assert (len(surface.samples(whole).x), surface.spacing) == (120 * 120, 0.25)
    np.testing.assert_array_equal(surface.samples(part), surface.samples(whole).within(part))


@pytest.mark.parametrize("ground", GROUNDS)
def test_the_filter_removes_halls_houses_and_false_echoes_and_keeps_the_land(ground):
    y, x = np.indices((360, 360)) + 0.5
    random, soil = np.random.default_rng(0), GROUNDS[ground](x, y)
    surface, is_object = soil + random.normal(0, 0.05, x.shape), np.zeros(x.shape, bool)
    hall = shapely.affinity.rotate(box(200, 120, 120, 160), 25)
    for shape, height in (hall, 4), (box(50, 50, 190, 190), 30), (box(12, 9, 300, 10), 3), (box(25, 25, 335, 335), 6):
        inside = shapely.contains_xy(shape, x, y)
        surface[inside], is_object[inside] = surface[inside].max() + height, True
    surface[5::29, 5::31] = soil[5::29, 5::31] - 15
    is_object[5::29, 5::31] = True
    is_ground = bare_ground(surface.astype(np.float32), 1.0)
    assert (is_ground[is_object].sum(), is_ground[~is_object].mean() > 0.98) == (0, True)


@pytest.mark.parametrize("pixel", [0.5, 1, 2])
def test_the_ground_of_a_surface_model_runs_on_under_a_house(pixel):
    place, side = north_up(pixel, 70, 150), round(80 / pixel)
    assert (
        errors_under_house(Dsm(opened(write(sampled(with_house, place, (side, side)), transform=place)))).max() < 0.06
    )


@pytest.mark.parametrize(("density", "is_classified"), [(8, True), (8, False), (0.3, True), (0.5, False)])
def test_the_ground_of_a_cloud_runs_on_under_a_house_and_a_tree(density, is_classified):
    x, y = scattered((70, 70, 150, 150), density)
    z = with_house(x, y) + 9 * (np.hypot(x - 123, y - 110) < 5) * (np.arange(len(x)) % 4 > 0)
    cloud = open_cloud(write_cloud("a.las", x, y, z, np.where(is_classified & (z == plane(x, y)), 2, 0)))
    assert errors_under_house(cloud).max() < 0.15  # a point may lie in a corner of its pixel


def test_a_hall_across_blocks_in_an_unclassified_file_beside_a_classified_one():
    x, y = scattered((-110, 250, 200, 550), 1)  # blocks meet at 24, 384
    z = np.where(shapely.contains_xy(box(180, 150, -60, 310), x, y), 30, x / 20)
    files = write_cloud("a.las", x, y, z), write_cloud("b.las", x + 310, y, (x + 310) / 20, 2)
    ground = DerivedGround(open_cloud(*files), new_cache()).as_dem(BUILD).with_voids_filled()
    x, y = scattered((-100, 260, 500, 540), 0.02)
    assert ground.heights(x + EAST, y + NORTH) == pytest.approx(x / 20, abs=0.05)


def test_a_surface_model_alone_gives_ground_and_terrain_with_a_warning():
    place = north_up(1, 70, 150)
    write(sampled(with_house, place, (80, 80)), "dsm.tif", place)
    with pytest.warns(UserWarning, match=r"elevation.dsm: there is no dem, so the ground is estimated"):
        city = build(HOUSE, {"elevation": {"dsm": "dsm.tif"}, "terrain": True}, ground="mean")
    land = join(part for name, part in faces(city).items() if name.startswith("terrain")).points
    assert city.buildings.base_z[0] == pytest.approx(plane(110, 106), abs=0.05)
    x, y, z = land[(abs(land[..., :2] - 110) < 35).all(axis=2)].T  # the last few metres before an edge may be level
    assert (np.ptp(x) > 65, z) == (True, pytest.approx(plane(x, y), abs=0.01))
    with pytest.raises(InputError, match=r"elevation.dsm: covers no building"):
        build(box(x=900), {"elevation": {"dsm": "dsm.tif"}})


@pytest.mark.filterwarnings("ignore:.*no point has the ground class")
def test_jobs_and_area_do_not_change_a_building():
    x, y = scattered((70, 70, 150, 150))
    for east in 0, 2000:
        write_cloud(f"in/{east}.laz", x + east, y, with_house(x, y))
    source, top = frame([HOUSE, box(20, 12, 2100)]), {"elevation": {"points": "in"}}
    whole = contents(citygen.build(source, config(top), out="two", jobs=2))
    assert whole == contents(build(source, top))
    frame(box(100, 100, 50, 50)).to_file("area.gpkg")
    part, columns = build(source, top | {"area": "area.gpkg"}).buildings, ["id", "base_z", "height"]
    assert part[columns].to_dict() == citygen.open("two").buildings[columns][:1].to_dict()


def test_watch_sees_a_new_point_file():
    def on_build(city):
        levels.append(city.buildings.base_z.tolist())
        write_cloud("in/b.laz", x + 300, y, 40, 2)
        return len(levels) == 2

    (x, y), levels = scattered(), []
    write_cloud("in/a.laz", x, y, 30, 2), frame([box(), box(x=400)]).to_file("in.gpkg")
    citygen.build("in.gpkg", config({"elevation": {"points": "in/*.laz"}}), jobs=1, watch=on_build)
    assert levels == [[30, 0], [30, 40]]


def test_delft_has_the_same_ground_without_its_classes():
    for file in shared("data/delft").glob("*.laz"):
        cloud = laspy.read(file)
        cloud.classification[:] = 0
        cloud.write(f"{file.stem}.las")
    with warnings.catch_warnings(action="ignore"):
        classified, stripped = (
            build(shared("data/delft.sqlite"), {"elevation": {"points": str(folder)}}, ground="mean", lidar=False)
            for folder in (shared("data/delft"), Path())
        )
    assert abs(classified.buildings.base_z - stripped.buildings.base_z).max() < 0.3
