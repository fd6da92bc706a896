"""Solids in ordinary GIS formats: their footprints, bases and heights."""

import shutil
import sqlite3
import struct
import warnings
from contextlib import closing
from itertools import pairwise
from pathlib import Path

import geopandas
import numpy as np
import pyarrow as pa
import pyogrio.raw
import pytest
import shapely
from helpers import EAST, NORTH, build, contents, problems, save_terrain
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from solid_files import BLOCK, COURT, in_triangles, level, moved, multipolygon, prism, wkb

import citygen
from citygen.sources.readers.layer import BATCH_ROWS, WKB
from citygen.sources.solids.flattening import flatten_solids
from citygen.sources.solids.units import AxisUnits

EAVES = BLOCK.buffer(0.8, join_style="mitre")
WING = moved(BLOCK, 20)
ELL = BLOCK | shapely.box(EAST, NORTH, EAST + 5, NORTH + 30)
CORNERS = level(BLOCK, 100)[0]
PYRAMID = [[CORNERS], *([[a, b, (EAST + 10, NORTH + 5, 140), a]] for a, b in pairwise(CORNERS))]
SOLIDS = {
    "closed": (prism(), BLOCK),
    "no ground": (prism()[1:], BLOCK),
    "walls alone": (prism(COURT)[2:], COURT),
    "concave": (prism(ELL), ELL),
    "courtyard": (prism(COURT), COURT),
    "courtyard and no ground": (prism(COURT)[1:], COURT),
    "eaves": ([*prism(), level(EAVES, 140)], BLOCK),
    "eaves and no ground": ([*prism()[2:], level(EAVES, 140)], BLOCK),
    "wide top floor": (prism(high=135) + prism(BLOCK.buffer(5, join_style="mitre"), 135), BLOCK),
    "low wing": (prism() + prism(WING, high=104), BLOCK | WING),
    "low wing and no ground": (prism()[1:] + prism(WING, high=104)[1:], BLOCK | WING),
    "wing up a slope": (prism() + prism(WING, 104, 112), BLOCK | WING),
    "floor by floor": ([face for z in range(100, 140, 4) for face in prism(low=z, high=z + 4)], BLOCK),
    "triangles": (in_triangles(prism()), BLOCK),
    "pyramid": (PYRAMID, BLOCK),
}


def flatten(*blobs):
    batch = flatten_solids(pa.record_batch({WKB: pa.array(blobs, pa.binary())}), AxisUnits())
    return batch.to_pylist()


def assert_solid(row, plan):
    assert (row["geometry:z"], row["geometry:height"]) == ("100", "40")
    assert (shapely.from_wkb(row[WKB]) ^ plan).area < 0.1


def solids(*faces, crs=3067, **columns):
    return geopandas.GeoDataFrame(columns, geometry=list(map(multipolygon, faces)), crs=crs)


@pytest.mark.parametrize("name", SOLIDS)
@settings(max_examples=4)
@given(st.floats(0, 360), st.randoms(use_true_random=False))
def test_a_solid_gives_its_ground_plan_whatever_its_bearing_and_the_order_of_its_faces(name, angle, random):
    faces, plan = SOLIDS[name]
    turned = shapely.affinity.rotate(multipolygon(random.sample(faces, len(faces))), angle, (EAST, NORTH))
    assert_solid(flatten(turned.wkb)[0], shapely.affinity.rotate(plan, angle, (EAST, NORTH)))


def test_every_encoding_of_a_solid_reads_alike():
    triangles, collection = in_triangles(prism()), struct.pack("<BII", 1, 1007, 2)
    with_m = [[[(*point, 7) for point in ring] for ring in face] for face in prism()]
    for row in flatten(
        wkb(prism()),
        wkb(prism(), order=">"),
        wkb(prism(), kind=1012),
        wkb(with_m, 3015, 3003),
        wkb(triangles, 1016, 1017),
        collection + wkb(triangles[:5], 1016, 1017) + wkb(triangles[5:], 1006),
        shapely.to_wkb(shapely.set_srid(multipolygon(prism()), 3067), include_srid=True),
    ):
        assert_solid(row, BLOCK)


@settings(max_examples=30)
@given(st.lists(st.sampled_from([0, 3, 400, -1000, np.nan]), min_size=4, max_size=4), st.booleans())
def test_draped_footprints_are_not_solids_whatever_their_z(heights, has_holes):
    rings = [
        [(x, y, z) for (x, y), z in zip(moved(BLOCK, east).exterior.coords, [*heights, heights[0]], strict=True)]
        for east in (0, 30, 60)
    ]
    faces = [[*level(BLOCK.buffer(100), 5), *rings]] if has_holes else [[ring] for ring in rings]
    blob = wkb(faces, 1006)
    assert flatten(blob) == [{WKB: blob}]


def test_a_mesh_of_a_roof_alone_gives_a_footprint_and_no_height():
    (row,) = flatten(wkb(PYRAMID[1:], 1016, 1017))
    assert (row["geometry:height"], shapely.from_wkb(row[WKB]).area) == (None, approx(200))


@settings(max_examples=150)
@given(st.integers(0, 600), st.binary(max_size=4), st.booleans())
def test_a_damaged_solid_does_not_harm_the_next(at, noise, is_cut):
    whole = wkb(prism())
    damaged = whole[:at] + noise + (b"" if is_cut else whole[at + len(noise) :])
    assert_solid(flatten(damaged, whole)[1], BLOCK)


@pytest.mark.parametrize("path", ["a.gpkg", "a.fgb", "a.geojson", "a.parquet", "a.shp", "a.csv"])
def test_solids_are_built_from_each_format(path):
    ground, roof, *walls = prism(moved(COURT, 50), 90, 102)
    source = solids(prism(), [roof, *walls, ground], id=["a", "b"])
    if path == "a.csv":
        source.to_csv(path)
    else:
        source.to_parquet(path) if path == "a.parquet" else source.to_file(path)
    city = build(Path(path), {"source": {"crs": "EPSG:3067"}})
    built = city.buildings.sort_values("id")
    assert [*built.height, *built.base_z, *built.area] == approx([40, 12, 100, 90, 200, 800])
    assert problems(city) == []


@pytest.mark.parametrize(
    ("path", "driver", "options"),
    [("a.gpkg", "GPKG", {}), ("a.shp", "ESRI Shapefile", {"SHPT": "MULTIPATCH"}), ("a.gdb", "OpenFileGDB", {})],
)
def test_tins_and_multipatches_are_built_within_an_area(path, driver, options):
    blobs = np.array([wkb(in_triangles(prism(moved(BLOCK, east))), 1016, 1017) for east in (0, 5000)], object)
    with warnings.catch_warnings(action="ignore"):
        form = {"geometry_type": "GeometryCollection Z" if path == "a.gdb" else "Unknown", "crs": "EPSG:3067"}
        pyogrio.raw.write(path, blobs, [], [], driver=driver, layer_options=options, **form)
    if path == "a.gpkg":
        with closing(sqlite3.connect(path)) as database, database:
            database.execute("UPDATE gpkg_geometry_columns SET geometry_type_name = 'TIN', z = 1")
    area = geopandas.GeoSeries([BLOCK.buffer(50)], crs=3067).to_crs(4326).total_bounds.tolist()
    built = build(Path(path), {"area": area}).buildings
    assert [*built.height, *built.base_z, *built.area] == approx([40, 100, 200], abs=0.05)


def test_with_no_config_a_solid_keeps_its_height_beside_a_column_of_levels():
    solids(prism(), Z_Max=[140.0], hauteur=[35.0]).to_file("a.gpkg")
    with pytest.warns(UserWarning, match="heights from the 3D shapes"):
        built = citygen.build("a.gpkg", {"objects": "default", "textures": {"size": 16}}, jobs=1).buildings
    assert [*built.height, *built.base_z] == [40, 100]


def test_solids_in_degrees():
    built = build(solids(prism(COURT), prism(moved(BLOCK, 50))[1:]).to_crs(4326), {"crs": "EPSG:3067"}).buildings
    assert [*built.height, *sorted(built.area)] == approx([40, 40, 200, 800], abs=0.05)


def test_a_solid_after_a_batch_of_flat_footprints():
    shapes = [*[shapely.Point(EAST, NORTH)] * BATCH_ROWS, moved(BLOCK, 50), multipolygon(prism())]
    kinds = ["x"] + [None] * (BATCH_ROWS - 1) + ["flat", "solid"]
    source = geopandas.GeoDataFrame({"use": kinds}, geometry=shapes, crs=3067).iloc[::-1]
    assert sorted(build(source, vector_tag="use").buildings.height) == [4, 40]


def test_a_change_of_height_alone_is_rebuilt():
    build(solids(prism()), out="city")
    assert contents(build(solids(prism(high=120)), out="city")) == contents(build(solids(prism(high=120))))


def test_the_fiona_engine_reads_solids():
    pytest.importorskip("fiona")
    solids(prism()).to_file("a.gpkg")
    assert list(build(Path("a.gpkg"), {"source": {"engine": "fiona"}}).buildings.height) == [40]


@pytest.mark.parametrize("height_unit", ["m", "ft"])
@pytest.mark.parametrize(
    ("crs", "setting", "unit"),
    [("EPSG:2263+6360", None, 1200 / 3937), ("EPSG:2263+5703", None, 1), ("EPSG:2263", "EPSG:2263+5703", 1)],
)
def test_z_is_in_the_vertical_unit_of_the_crs(crs, setting, unit, height_unit):
    plan = shapely.box(990_000, 200_000, 990_040, 200_030)
    source = solids(prism(plan), [level(moved(plan, 100), 100)], crs=crs, id=["solid", "flat"])
    with warnings.catch_warnings(action="error", category=UserWarning):
        top = {"source": {"crs": setting}, "origin": None}
        built = build(source, top, ground="z", height_unit=height_unit).buildings.set_index("id")
    assert [*built.base_z, built.height["solid"]] == approx([100 * unit, 100 * unit, 40 * unit], abs=0.002)


def test_a_grid_in_feet_has_z_in_feet_with_a_warning():
    with pytest.warns(UserWarning, match="no vertical part.*0.3048 m.*source.crs"):
        city = build(solids(prism(shapely.box(990_000, 200_000, 990_040, 200_030)), crs=2263), {"origin": None})
    assert list(city.buildings.height) == approx([12.192])


def kml_polygon(plan, altitude, mode="relativeToGround", extrude=1):
    corners = geopandas.GeoSeries([plan], crs=3067).to_crs(4326)[0].exterior.coords
    ring = f"<coordinates>{' '.join(f'{x},{y},{altitude}' for x, y in corners)}</coordinates>"
    flags = f"<extrude>{extrude}</extrude><altitudeMode>{mode}</altitudeMode>"
    return f"<Polygon>{flags}<outerBoundaryIs><LinearRing>{ring}</LinearRing></outerBoundaryIs></Polygon>"


def kml(**placemarks):
    marks = "".join(f'<Placemark id="{name}">{shape}</Placemark>' for name, shape in placemarks.items())
    Path("doc.kml").write_text(f'<kml xmlns="http://www.opengis.net/kml/2.2"><Document>{marks}</Document></kml>')
    return Path("doc.kml")


def test_extruded_kml_by_its_altitude_mode():
    label, pair = "<Point><coordinates>24.9,60.1</coordinates></Point>", moved(BLOCK, 120)
    kml(
        relative=kml_polygon(BLOCK, 45),
        absolute=kml_polygon(moved(BLOCK, 30), 45, "absolute"),
        clamped=kml_polygon(moved(BLOCK, 60), 45, "clampToGround"),
        hovering=kml_polygon(moved(BLOCK, 90), 45, extrude=0),
        pair=f"<MultiGeometry>{kml_polygon(pair, 9)}{kml_polygon(moved(pair, 20), 30)}</MultiGeometry>",
        labelled=f"<MultiGeometry>{label}{kml_polygon(moved(BLOCK, 200), 21)}</MultiGeometry>",
        last=f"<MultiGeometry>{kml_polygon(moved(BLOCK, 230), 22)}{label}</MultiGeometry>",
    )
    save_terrain(lambda x, y: np.full(x.shape, 20.0))
    source = Path(shutil.make_archive("a", "zip", ".", "doc.kml")).rename("a.kmz")
    built = build(source, {"crs": "EPSG:3067", "elevation": {"dem": "dem.tif"}}).buildings.set_index("id")
    heights = {"relative": 45, "absolute": 25, "clamped": 4, "hovering": 4, "labelled": 21, "last": 22}
    assert built.height.to_dict() == approx(heights | {"pair": 30, "pair~1": 9, "pair~2": 30})
    assert (list(built.base_z.unique()), built.parent["pair~1"], built.triangles["pair"]) == ([20], "pair", 0)


def test_an_absolute_altitude_with_no_ground_is_listed():
    city = build(kml(a=kml_polygon(BLOCK, 445, "absolute")), {"crs": "EPSG:3067"})
    assert (list(city.buildings.height), "ground level is not known" in city.problems.reason[0]) == ([4], True)
