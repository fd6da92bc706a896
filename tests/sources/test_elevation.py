"""Terrain under footprints, checked by arithmetic and against GDAL's own interpolation."""

import pickle
import subprocess
import sys
import tracemalloc
import zipfile
from pathlib import Path

import numpy as np
import pytest
import rasterio
import shapely
from helpers import EAST, NORTH, shared
from pyproj import CRS, Transformer
from rasterio.transform import Affine
from rasterio.vrt import WarpedVRT
from rasters import BUILD, HOUSE, ON_PLANE, WHERE, digests, heights, levels, north_up, opened, plane, sampled, write

from citygen.errors import InputError
from citygen.sources.elevation import dem_files, dem_inputs

pytestmark = pytest.mark.filterwarnings(
    "error::RuntimeWarning", "ignore::rasterio.errors.NotGeoreferencedWarning", "ignore:Use `@` matmul"
)


def test_a_plane():
    found = levels(pickle.loads(pickle.dumps(opened(write(sampled(plane))))), HOUSE)
    assert [column[0] for column in found] == pytest.approx([*ON_PLANE, ON_PLANE[1], False, False])


def test_no_footprints():
    dem = opened(write(sampled(plane)))
    assert [(len(column), column.dtype.kind) for column in levels(dem)] == [(0, "f")] * 4 + [(0, "b")] * 2
    assert dem.digests(np.empty((0, 4))) == []


def test_a_saddle_is_highest_between_two_vertices():
    """z = xy is 0 along both axes and x (7 - x) along the hypotenuse, whose mean is 49 / 6."""
    dem = opened(write(sampled(lambda x, y: (x - 36) * (y - 37))))
    triangle = shapely.Polygon([(36, 37), (43, 37), (36, 44)])
    assert heights(dem, triangle) == [0, 49 / 4, 49 / 6 * 2**0.5 / (2 + 2**0.5)]


def test_a_hill_inside_is_the_peak_unless_it_is_in_the_courtyard():
    values = np.zeros((10, 10))
    values[4, 5] = 8  # at 55, 55
    block = shapely.box(20, 20, 90, 90)
    found = levels(opened(write(values)), block, block - shapely.box(50, 50, 60, 60))
    assert (found.highest.tolist(), found.peak.tolist()) == ([0, 4], [8, 4])


@pytest.mark.parametrize(
    ("crs", "pixel", "turn"),
    [
        (BUILD, 3, 30),
        ("EPSG:4326", 1e-4, 0),
        ("EPSG:3857", 7, -100),
        ("+proj=utm +zone=34 +ellps=GRS80 +units=ft", 9, 0),
    ],
)
@pytest.mark.parametrize("down", [-1, 1])
def test_any_crs_and_rotation(crs, pixel, turn, down):
    middle = Transformer.from_crs(BUILD, crs, always_xy=True).transform(EAST + 35, NORTH + 37)
    transform = Affine.translation(*middle) * Affine.rotation(turn) * Affine.scale(pixel, down * pixel)
    transform *= Affine.translation(-20, -20)
    assert heights(opened(write(sampled(plane, transform, (40, 40), crs), transform=transform, crs=crs))) == ON_PLANE


@pytest.mark.parametrize(
    ("stored", "file", "settings"),
    [
        (lambda z: (2 * z - 200).round().astype("uint8"), {"scales": 0.5, "offsets": 100}, {}),
        (lambda z: (10 * z - 2000).round().astype("int16"), {"scales": 7}, {"scale": 0.1, "offset": 200}),
        (lambda z: (100 * z).round().astype("int32"), {"units": "cm"}, {}),
        (lambda z: (z / 0.3048).astype("float32"), {"units": "Feet"}, {}),
        (lambda z: z / 0.3048 - 50, {"units": "m", "offsets": 50}, {"unit": "ft"}),
        (lambda z: z * 3937 / 1200, {"crs": "EPSG:3067+6360"}, {}),
        (lambda z: z, {"crs": "EPSG:3067+6360"}, {"unit": "m"}),
        (lambda z: z, {"crs": None}, {"crs": BUILD}),
        (lambda z: z, {"crs": "EPSG:32633"}, {"crs": BUILD}),
    ],
)
def test_number_types_scales_and_units(stored, file, settings):
    assert heights(opened(write(stored(sampled(plane)), **file), **settings)) == ON_PLANE


def test_a_plain_tiff_is_placed_by_its_sidecars():
    with rasterio.open("dem.tif", "w", "GTiff", 10, 10, 1, dtype="float64") as file:
        file.write(sampled(plane), 1)
    with pytest.raises(InputError, match=r"does not say where it lies.*\.tfw"):
        opened("dem.tif")
    Path("dem.tfw").write_text(f"10\n0\n0\n-10\n{EAST + 5}\n{NORTH + 95}\n")
    Path("dem.prj").write_text(CRS(BUILD).to_wkt("WKT1_ESRI"))
    Path("dem.tif.aux.xml").write_text(
        '<PAMDataset><PAMRasterBand band="1"><Offset>5</Offset></PAMRasterBand></PAMDataset>'
    )
    Path("dem.txt").touch()
    assert heights(opened("dem.tif")) == [level + 5 for level in ON_PLANE]
    assert [file.name for file in dem_inputs([Path("dem.tif")])] == ["dem.prj", "dem.tfw", "dem.tif", "dem.tif.aux.xml"]


@pytest.mark.parametrize("way", ["declared", "set", "undeclared", "nan", "mask"])
def test_nodata_is_masked(way):
    values = sampled(plane).astype("float32")
    void = sampled(lambda x, y: x > 50)
    values[void] = {"undeclared": -3.4e38, "nan": np.nan}.get(way, -1.1)
    file = write(values, nodata=-1.1 if way == "declared" else None, mask=~void if way == "mask" else None)
    dem = opened(file, nodata=-1.1 if way == "set" else None)
    found = levels(dem, shapely.box(23, 31, 49, 43), shapely.box(23, 31, 70, 43), shapely.box(51, 31, 70, 43))
    east_edge = plane(45, 43)  # past the last centre, the surface is level
    assert found.highest == pytest.approx([east_edge, east_edge, np.nan], nan_ok=True)
    assert found.peak == pytest.approx(found.highest, nan_ok=True)
    assert np.isnan([found.lowest[2], found.mean[2]]).all()
    assert (found.nodata.tolist(), found.outside.any()) == ([False, True, True], False)


def test_outside_the_raster():
    shapes = shapely.box(0, 0, 100, 100), shapely.box(90, 15, 110, 25), shapely.box(101, 0, 110, 9)
    found = levels(opened(write(sampled(plane))), *shapes, shapely.box(9e7, 0, 9e7 + 5, 5))
    assert found.lowest == pytest.approx([plane(5, 5), plane(90, 15), np.nan, np.nan], nan_ok=True)
    assert (found.outside.tolist(), found.nodata.any()) == ([False, True, True, True], False)


def rough():
    """Random heights with a few voids, and random triangles that lie on them and off them."""
    rng = np.random.default_rng(1)
    values = np.where(rng.random((10, 10)) < 0.1, np.nan, rng.uniform(0, 5, (10, 10)))
    return values, shapely.polygons(rng.uniform(-10, 110, (40, 1, 2)) + rng.uniform(-20, 20, (40, 3, 2)))


def test_rough_ground_agrees_with_dense_sampling():
    values, triangles = rough()
    found = levels(opened(write(values)), *triangles)
    centres = np.array([sampled(lambda x, y: x).ravel(), sampled(lambda x, y: y).ravel()]).T[~np.isnan(values.ravel())]
    for index, triangle in enumerate(triangles):
        points = shapely.get_coordinates(triangle.exterior.segmentize(0.01))
        distances = np.abs(points[:, None] - centres) / 10
        weights = (1 - distances).clip(0).prod(axis=2)[distances.max(axis=2).min(axis=1) < 0.5]
        along = weights @ values[~np.isnan(values)] / weights.sum(axis=1)
        wanted = [along.min(), along.max(), along.mean()] if len(along) else [np.nan] * 3
        assert [column[index] for column in found[:3]] == pytest.approx(wanted, abs=0.01, nan_ok=True)


def test_tiles_make_one_surface():
    values, triangles = rough()
    tiles = [
        write(
            values[row : row + 5, column : column + 5], f"{row}{column}.tif", north_up(10, 10 * column, 100 - 10 * row)
        )
        for row in (5, 0)
        for column in (5, 0)
    ]
    np.testing.assert_array_equal(levels(opened(*tiles), *triangles), levels(opened(write(values)), *triangles))


def test_a_result_does_not_depend_on_the_other_features():
    values, triangles = rough()
    dem = opened(write(values), write(values + 1, "coarse.tif", north_up(13, -7, 111)))
    alone = np.hstack([levels(dem, triangle) for triangle in triangles])
    np.testing.assert_array_equal(levels(dem, *triangles), alone)
    np.testing.assert_array_equal(levels(dem, *triangles[::-1]), alone[:, ::-1])


def test_the_finer_raster_wins_where_it_has_data():
    fine = np.full((100, 50), 10.0)
    fine[:10] = np.nan  # north of 90
    files = write(np.full((10, 10), 20.0), "a.tif"), write(fine, "b.tif", north_up(1))
    found = levels(opened(*files), HOUSE, shapely.box(40, 20, 80, 30), shapely.box(10, 92, 20, 98))
    assert np.array(found[:4]).T.tolist() == [[10, 10, 10, 10], [10, 20, 17, 20], [20, 20, 20, 20]]
    assert not np.any(found[4:])


def test_a_huge_raster_is_read_in_windows():
    options = {"tiled": True, "blockxsize": 512, "blockysize": 512, "sparse_ok": True, "bigtiff": "yes"}
    with rasterio.open(
        "dem.tif", "w", "GTiff", 120_000, 120_000, 1, BUILD, north_up(0.5), "float32", **options
    ) as file:
        file.write(np.full((200, 200), 7, "float32"), 1, window=((100_000, 100_200), (100_000, 100_200)))
    dem = opened("dem.tif")
    tracemalloc.start()
    found = levels(dem, HOUSE, shapely.box(50_010, -49_990, 50_050, -49_950), shapely.box(100, -1500, 1600, 0))
    most = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (found.peak.tolist(), most < 100e6) == ([0, 7, 0], True)


def test_an_edit_changes_only_the_digests_near_it():
    values, boxes = sampled(plane), [(10, 10, 30, 30), (60, 60, 80, 80), (500, 500, 600, 600)]
    dem = opened(write(values))
    before = digests(dem, *boxes)
    elsewhere = write(values, "0.tif", north_up(west=-300))
    assert digests(opened(elsewhere, write(values, "renamed.tif")), *boxes) == before
    for other in (opened("dem.tif", offset=1), opened(write(values, "moved.tif", north_up(west=1)))):
        assert np.not_equal(digests(other, *boxes), before).tolist() == [True, True, False]
    values[6, 3] += 8  # at 35, 35: outside the first box, but it has a quarter of the weight at its corner
    write(values)
    assert np.not_equal(digests(dem, *boxes), before).tolist() == [True, False, False]
    assert levels(dem, shapely.box(*boxes[0])).highest[0] == pytest.approx(plane(30, 30) + 2)


def write_srtm(name, values):
    data = values.astype(">i2").tobytes()
    if name.endswith(".zip"):
        with zipfile.ZipFile(name, "w") as archive:
            archive.writestr(name[:7] + ".hgt", data)
    else:
        Path(name).write_bytes(data)
    return name


@pytest.mark.parametrize("suffix", [".hgt", ".hgt.zip", ".SRTMGL1.hgt.zip"])
def test_srtm_tiles_are_placed_by_name_and_read_afresh(suffix):
    """The heights are the samples east of 70° W plus twice those south of 33° S, over a seam at 69° W."""
    rows, columns = np.indices((1201, 1201))
    build = "EPSG:32719"
    longitudes, latitudes = -69 + np.array([-2, 3, 0]) / 1200, -33.5 + np.array([0, 1, -4]) / 1200
    shape = shapely.Polygon(np.transpose(Transformer.from_crs(4326, build).transform(latitudes, longitudes)))
    for lift in (0, 10):
        files = [write_srtm(f"S34W0{70 - i}{suffix}", 1200 * i + columns + 2 * rows + lift) for i in (0, 1)]
        found = levels(opened(*files, build=build), shape, origin=(0, 0))
        assert [*found.lowest, *found.highest] == pytest.approx([2398 + lift, 2408 + lift], abs=1e-3)


def test_longitudes_may_run_past_180():
    file = write(np.full((10, 10), 3.0), transform=Affine(0.1, 0, 179.5, 0, -0.1, -16.5), crs="EPSG:4326")
    x, y = Transformer.from_crs(4326, 32760).transform(-17, 180)
    found = levels(opened(file, build="EPSG:32760"), shapely.box(-20, 0, 20, 9), origin=(x, y))
    assert (found.mean[0], found.outside[0]) == (3, False)


def test_monaco_agrees_with_gdal():
    tile, build = shared("data/N43E007.hgt.zip"), "EPSG:32632"
    west, north = 372_400, 4_844_100
    grid = {"crs": build, "transform": Affine(1, 0, west - 0.5, 0, -1, north + 0.5), "width": 301, "height": 201}
    with (
        rasterio.open(f"zip://{tile}!N43E007.hgt") as source,
        WarpedVRT(
            source, resampling=rasterio.enums.Resampling.bilinear, dtype="float64", tolerance=1e-9, **grid
        ) as vrt,
    ):
        metres = vrt.read(1)
    ring = np.concatenate([metres[0], metres[-1], metres[1:-1, 0], metres[1:-1, -1]])
    found = levels(opened(tile, build=build), shapely.box(0, -200, 300, 0), origin=(west, north))
    assert np.ptp(ring) > 20
    assert found.mean[0] == pytest.approx(ring.mean(), abs=0.005)
    assert [*found.lowest, *found.highest, *found.peak] == pytest.approx(
        [ring.min(), ring.max(), metres.max()], abs=0.3
    )


def test_files_folders_and_globs():
    for name in ("a/2.TIF", "a/1.tiff", "a/1.tfw", "a/._1.tiff", "a/N43E007.hgt.zip", "a/all.vrt", "b/c/3.hgt"):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).touch()
    found = dem_files([Path("b/**/*"), Path("a"), Path("a/2.TIF")], WHERE)
    assert [file.as_posix() for file in found] == ["a/1.tiff", "a/2.TIF", "a/N43E007.hgt.zip", "b/c/3.hgt"]
    faults = {"b": "holds no", "b/*.tif": "no .* matches", "a/1.tif": "no such file. Did you"}
    for path, fault in faults.items():
        with pytest.raises(InputError, match=f"^{WHERE}: .*: {fault}"):
            dem_files([Path("a"), Path(path)], WHERE)


def test_finding_files_imports_nothing_heavy():
    script = (
        "import sys, pathlib; from citygen.sources.elevation import *;"
        "dem_inputs(dem_files([pathlib.Path()], '')); print({'rasterio', 'shapely', 'pyproj'} & set(sys.modules))"
    )
    write(sampled(plane))
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "set()\n"


VRT = (
    '<VRTDataset rasterXSize="10" rasterYSize="10"><VRTRasterBand dataType="Byte" band="1"><SimpleSource>'
    "<SourceFilename>other.tif</SourceFilename></SimpleSource></VRTRasterBand></VRTDataset>"
)
OVERVIEWS = '<PAMDataset><Metadata domain="OVERVIEWS"><MDI key="OVERVIEW_FILE">other.tif</MDI></Metadata></PAMDataset>'


@pytest.mark.parametrize(
    ("name", "text", "fault"),
    [
        ("dem.tif", VRT, "cannot be read as a GeoTIFF"),
        ("dem.tif", "", "cannot be read as a GeoTIFF"),
        ("dem.tif.msk", VRT, "dem.tif.msk beside it is not a TIFF"),
        ("dem.tif.aux.xml", OVERVIEWS, "names another file"),
        ("N43E007.hgt", "12345", "has 5 bytes"),
        ("N43E007.hgt.zip", "<html>Log in</html>", "is damaged"),
        ("monaco.hgt", "12345678", "an SRTM tile is placed by its name"),
    ],
)
def test_files_that_are_not_what_they_seem(name, text, fault):
    write(sampled(plane), "other.tif")
    write(sampled(plane))
    Path(name).write_text(text)
    file = name if "hgt" in name else "dem.tif"
    with pytest.raises(InputError, match=f"^{WHERE}: {file}: {fault}"):
        opened(file)


@pytest.mark.parametrize(
    ("values", "file", "fault"),
    [
        (np.zeros((9, 9)), {"crs": None}, "has no CRS. Set elevation.crs"),
        (np.zeros((9, 9)), {"crs": "EPSG:4326"}, "its coordinates do not fit .* elevation.crs"),
        (np.zeros((9, 9)), {"transform": Affine(1e-4, 0, 25, 0, -1e-4, 60)}, "its coordinates do not fit"),
        (np.zeros((9, 9)), {"units": "degC"}, 'its values are in "degC".* elevation.unit'),
        (np.zeros((3, 9, 9), "uint8"), {}, "is a picture"),
        (np.zeros((9, 9), "complex64"), {}, "holds complex numbers"),
    ],
)
def test_rasters_that_cannot_be_used(values, file, fault):
    with pytest.raises(InputError, match=f"^{WHERE}: dem.tif: {fault}"):
        opened(write(values, **file))


def test_a_file_cut_short_is_named():
    file = write(np.ones((100, 100)), transform=north_up(1))
    file.write_bytes(file.read_bytes()[:20_000])
    with pytest.raises(InputError, match=f"^{WHERE}: .*dem.tif: is damaged or cut short"):
        levels(opened(file), HOUSE)
