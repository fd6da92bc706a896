"""LAS and LAZ files: their points, their CRS and units, and what is said about bad ones."""

import struct
import warnings
from pathlib import Path

import numpy as np
import pytest
from clouds import open_cloud, scattered, write_cloud
from helpers import EAST, NORTH, box, build, contents, frame, stamps, touched
from laspy.vlrs.known import GeoKeyDirectoryVlr, GeoKeyEntryStruct
from pyproj import CRS
from rasters import north_up, write

from citygen.errors import InputError
from citygen.sources.lidar import cloud as cloud_module
from citygen.sources.lidar import las

X, Y = scattered()
ALL = np.array([EAST, NORTH, EAST + 1000, NORTH + 1000.0])
FOOT = 0.3048
IN_FEET = "+proj=utm +zone=35 +ellps=GRS80 +units=ft"


def built(points="a.laz", source=None, out=None, **elevation):
    """A city on a cloud, and its warnings."""
    with warnings.catch_warnings(record=True, action="always") as caught:
        warnings.filterwarnings("ignore", ".*no building can be measured")  # these clouds are bare ground
        city = build(box() if source is None else source, {"elevation": {"points": points} | elevation}, out)
    return city, "\n".join(str(one.message) for one in caught if "elevation" in str(one.message))


def level(*arguments, **options):
    city, said = built(*arguments, **options)
    return pytest.approx(city.buildings.base_z[0], abs=0.002), said


def geo_keys(keys):
    record = GeoKeyDirectoryVlr()
    record.geo_keys = [GeoKeyEntryStruct(key, 0, 1, value) for key, value in keys.items()]
    record.geo_keys_header.number_of_keys = len(keys)
    return [record]


@pytest.mark.parametrize(("name", "version"), [("a.las", "1.2"), ("a.laz", "1.3"), ("a.LAZ", "1.4")])
def test_points_keep_their_place_class_and_return_and_noise_is_dropped(name, version):
    x = np.arange(8) * 30.3 - 70
    fields = {"withheld": [0] * 7 + [1], "return_number": 1, "number_of_returns": [1, 2, 1, 0, 1, 1, 1, 1]}
    write_cloud(name, x, x / 2, x / 10, [2, 5, 6, 0, 12, 7, 18, 6], version=version, **fields)
    found = open_cloud(name).samples(ALL - 500)
    assert np.array([found.x - EAST, found.y - NORTH]) == pytest.approx(np.array([x, x / 2])[:, :5], abs=0.004)
    assert found.z == pytest.approx(x[:5] / 10, abs=1e-9)
    assert (found.classes.tolist(), found.is_last.tolist()) == ([2, 5, 6, 1, 1], [True, False, True, True, True])


def test_samples_do_not_depend_on_files_order_overlap_chunks_or_the_box(monkeypatch):
    x, y = scattered(density=12)
    z = np.random.default_rng(1).uniform(0, 2, len(x))
    whole = open_cloud(write_cloud("whole.las", x, y, z)).samples(ALL)
    monkeypatch.setattr(las, "POINTS_AT_ONCE", 5000)
    halves = (np.flatnonzero(half)[::-1] for half in (x > 100, x < 115))
    parts = open_cloud(*(write_cloud(f"{n}.laz", x[half], y[half], z[half]) for n, half in enumerate(halves)))
    window = ALL[[0, 1, 0, 1]] + [101.3, 90, 133, 129.1]
    assert 0.85 * len(x) < len(whole.x) < len(x)
    np.testing.assert_array_equal(parts.samples(ALL), whole)
    np.testing.assert_array_equal(parts.samples(window), whole.within(window))


def test_a_dense_cloud_is_thinned():
    x, y = scattered((0, 0, 5, 5), density=1000)
    assert (
        len(open_cloud(write_cloud("a.las", x, y, 3)).samples(ALL[[0, 1, 0, 1]] + np.array([0, 0, 5, 5])).x) == 20 * 20
    )


def test_a_digest_changes_only_near_an_edit():
    x, boxes = np.array([10.0, 500.0]), ALL[[0, 1, 0, 1]] + [[0, 0, 50, 50], [480, 480, 520, 520]]
    before, after = (open_cloud(write_cloud("a.las", x, x, [1, z])).digests(boxes) for z in (1, 1.01))
    assert [one == other for one, other in zip(before, after, strict=True)] == [True, False]


@pytest.mark.parametrize(
    ("z", "file", "settings", "warning"),
    [
        (30, {"crs": 3879}, {}, ""),
        (30, {"crs": 4326, "version": "1.2"}, {}, ""),
        (30, {"stated": False}, {}, "fit that of the footprints, EPSG:3067"),
        (30, {"crs": 3879, "stated": False}, {"crs": "EPSG:3879"}, ""),
        (30, {"crs": 3879}, {"crs": "EPSG:3067"}, ""),
        (30, {"stated": False, "records": geo_keys({3072: 32634})}, {"crs": "EPSG:3067"}, ""),
        (30, {"stated": False, "records": geo_keys({2048: 4258, 3072: 32767})}, {}, "no CRS is stated"),
        (30 / FOOT, {}, {"unit": "ft"}, ""),
        (30 / FOOT, {"crs": CRS("EPSG:3067+8228")}, {}, ""),
        (30 / FOOT, {"stated": False, "records": geo_keys({3072: 3067, 4096: 5703, 4099: 9002})}, {}, ""),
        (30 / FOOT, {"stated": False, "records": geo_keys({3072: 3067, 4096: 8228})}, {}, ""),
        (30 / FOOT, {"crs": IN_FEET}, {}, "They are read as feet"),
        (30, {"crs": IN_FEET}, {"unit": "m"}, ""),
        (30, {"crs": IN_FEET, "stated": False, "records": geo_keys({3072: 3067, 3076: 9002, 4099: 9001})}, {}, ""),
    ],
)
def test_crs_and_units(z, file, settings, warning):
    write_cloud("a.laz", X, Y, z, 2, **file)
    found, said = level(**settings)
    assert (found, warning in said, bool(said)) == (30, True, bool(warning))


def test_without_a_crs_the_footprints_own_is_tried_although_the_city_has_another():
    write_cloud("a.laz", X, Y, 30, 2, crs=3857, stated=False)
    found, said = level(source=frame(box()).to_crs(3857))
    assert (found, "footprints, EPSG:3857" in said) == (30, True)


@pytest.mark.parametrize("points", ["in", "in/*", "**/*.la?", ["in/a.las", "in/b.laz"]])
def test_folders_globs_and_lists(points):
    write_cloud("in/a.las", X, Y, 30, 2), write_cloud("in/b.laz", X + 300, Y, 40, 2)
    write_cloud("in/empty.laz", X[:0], Y[:0], 0)
    Path("in/._a.las").write_text("metadata"), Path("in/a.lax").write_text("an index")
    assert built(points, [box(), box(x=400)])[0].buildings.base_z.tolist() == pytest.approx([30, 40])


@pytest.mark.parametrize("bounds", [(0, 0, 0, 0), (EAST + 101, EAST + 80, NORTH + 101, NORTH + 80)])
def test_wrong_bounds_in_a_header_lose_no_points(bounds):
    data = bytearray(write_cloud("a.las", X, Y, 30, 2).read_bytes())
    struct.pack_into("<4d", data, 179, *bounds)
    Path("a.las").write_bytes(data)
    assert built("a.las", [box(), box(x=125, y=120)])[0].buildings.base_z.tolist() == pytest.approx([30, 30])


@pytest.mark.parametrize("name", ["a.las", "a.laz"])
@pytest.mark.parametrize(
    ("damage", "message"),
    [
        *[(lambda data, end=end: data[:end], "is damaged or cut short") for end in (50, 400, 20_000, -40)],
        (lambda data: data[:100] + b"\xff" * 4 + data[104:], "is damaged"),
        (lambda data: b"", "is not a LAS or LAZ file. It is empty"),
        (lambda data: b"PK\x03\x04" + data, "Unpack it"),
        (lambda data: b"II*\0" + data, "belongs under dsm or dem"),
    ],
)
def test_a_damaged_file_is_named(name, damage, message):
    Path(name).write_bytes(damage(write_cloud(name, X, Y, 30, 2).read_bytes()))
    with pytest.raises(InputError, match=f"elevation.points: .*{name}: .*{message}"):
        built(name)


@pytest.mark.parametrize(
    ("east", "file", "settings", "message"),
    [
        (5000, {}, {}, r"covers no building. Read as EPSG:3067, it lies 5.1 km"),
        (0, {"crs": 3879, "stated": False}, {}, "no CRS is stated.*Set elevation.crs"),
        (0, {"classes": 7}, {}, "holds no points, or only noise"),
        (0, {}, {"crs": "EPSG:0"}, "elevation.crs: unknown CRS"),
        (0, {}, {"dsm": "a.laz"}, "elevation.dsm: .*a.laz: is a point cloud"),
        (0, {}, {"offset": 3}, "are for rasters"),
        (0, {}, {"points": "*.las"}, "no .las or .laz file matches"),
        (0, {}, {"points": []}, "names no file"),
    ],
)
def test_a_cloud_that_cannot_be_used_is_refused(east, file, settings, message):
    write_cloud("a.laz", X + east, Y, 30, **file)
    with pytest.raises(InputError, match=message):
        built(**settings)


def test_a_cloud_given_as_the_source_is_explained():
    with pytest.raises(InputError, match=r"is a point cloud.*elevation.points"):
        build(write_cloud("a.laz", X, Y, 30))


def test_a_dem_gives_the_ground_and_another_datum_is_warned_of():
    write_cloud("a.laz", X, Y, 30, 2)
    assert level(dem=str(write(np.full((20, 20), 29.5), transform=north_up(north=200)))) == (29.5, "")
    found, said = level(dem=str(write(np.full((20, 20), 12.0), transform=north_up(north=200))))
    assert (found, "its ground lies 18.0 m above that of elevation.dem" in said) == (12, True)


def test_a_rebuild_decompresses_only_what_changed_and_equals_a_clean_build(monkeypatch):
    def rebuild(floors):
        read.clear()
        frame([box(), box(x=3100)], floors=[floors, 2]).to_file("in.gpkg")
        before = stamps("city") if Path("city").exists() else {}
        build("in.gpkg", {"elevation": {"points": "in"}}, "city", floor_number_tag="floors")
        return sorted(read), {name for name in touched(before, "city") if name.endswith(".glb")}

    read = []
    monkeypatch.setattr(
        cloud_module, "read_points", lambda path, where: read.append(path.stem) or las.read_points(path, where)
    )
    for name, east in {"west": 0, "east": 3000, "far": 20_000}.items():
        write_cloud(f"in/{name}.laz", X + east, Y, 30, 2)
    files, both = rebuild(2)
    assert (files, len(both)) == (["east", "west"], 2)
    files, west = rebuild(3)
    assert (files, len(west)) == ([], 1)
    write_cloud("in/east.laz", X + 3000, Y, 31, 2)
    assert rebuild(3) == (["east"], both - west)
    for file in Path("city/.citygen/spills").glob("*.cache"):
        file.write_bytes(file.read_bytes()[:-9])
    assert rebuild(2) == (["east", "west"], west)
    assert contents("city") == contents(build("in.gpkg", {"elevation": {"points": "in"}}, floor_number_tag="floors"))
