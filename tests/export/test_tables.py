"""The table of buildings as GeoPackage, GeoParquet and CSV, read by SQLite, Arrow, GDAL and Python's csv."""

import csv
import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import geopandas
import pandas
import pyarrow.parquet
import pyogrio
import pyproj
import pytest
import shapely
from helpers import EAST, NORTH, ROOT, box, build, frame, stamps, touched

import citygen
from citygen.errors import InputError
from citygen.export.tables import geoparquet

every_format = pytest.mark.parametrize("kind", ["gpkg", "parquet", "csv"])
YARD = box(30, 30, x=1200) - box(14, 14, x=1208, y=108)
CREDIT = '© The "Town", 2020'


def town(**tags):
    """Three buildings in two tiles."""
    source = frame([box(), box(y=120) | box(y=140), YARD], id=["007", "7", "yard"], height=[10, 4, 7], **tags)
    return build(source, {"keep_tags": list(tags), "attribution": CREDIT})


def read(path):
    if path.suffix == ".csv":
        return geopandas.read_file(path, KEEP_GEOM_COLUMNS="NO", EMPTY_STRING_AS_NULL="YES")
    return geopandas.read_parquet(path) if path.suffix == ".parquet" else geopandas.read_file(path)


def query(path, sql):
    with closing(sqlite3.connect(path)) as database:
        return database.execute(sql).fetchall()


@every_format
def test_the_file_holds_the_table_of_buildings(kind):
    city = town(name=['Töölö, "2"\nB', None, "東京"])
    found, wanted = read(city.export(kind)), city.buildings
    columns = wanted.columns.drop(["geometry", "category"])
    pandas.testing.assert_frame_equal(pandas.DataFrame(found[columns]), wanted[columns], check_dtype=False)
    assert found["volume"].tolist() == [500, 400, 704 * 7]
    assert found.crs == "EPSG:3067"
    assert shapely.equals(found.geometry.to_numpy(), wanted.geometry.to_numpy()).all()


@every_format
def test_the_bytes_are_the_same_each_time_and_a_current_file_is_left(kind):
    city = town()
    first, second = (city.export(kind, f"{folder}/c.{kind}") for folder in "ab")
    assert first.read_bytes() == second.read_bytes()
    before = stamps("a")
    city.export(kind, first)
    assert touched(before, "a") <= {f".c.{kind}.citygen"}


@every_format
def test_an_area_takes_its_own_buildings_and_a_crs_needs_no_code(kind):
    crs = "+proj=tmerc +lon_0=25.01 +ellps=GRS80 +units=m"
    city = build(frame([box(), box(x=150)]), {"crs": crs, "origin": None})
    found = read(city.export(kind, area=tuple(frame(box(40, 40, x=140, y=80)).to_crs(4326).total_bounds)))
    assert found.id.tolist() == ["b1"]
    assert found.to_crs(3067).total_bounds == pytest.approx(
        [EAST + 150, NORTH + 100, EAST + 160, NORTH + 105], abs=0.01
    )


@every_format
def test_no_column_takes_over_another_where_case_is_ignored(kind):
    tags = {name: f"my {name}" for name in ("Volume", "FID", "geom", "name", "Name", "Tile", "attribution")}
    [row, *_] = read(town(**tags).export(kind)).to_dict("records")
    renamed = {"Name": "tag:Name", "Tile": "tag:Tile"}
    assert {name: row[renamed.get(name, name)] for name in tags} == tags
    assert (row["citygen:volume"], row["tag:height"], row["tile"]) == (500, "10", "tiles/b_385_6672.glb")


@every_format
def test_a_stored_build_exports_and_says_what_it_lacks(kind):
    shutil.copytree(ROOT / "tests/fixtures/format-1/city", "old")
    with pytest.warns(UserWarning, match="height_source is empty.*build again"):
        assert read(citygen.open("old").export(kind))["volume"].sum() == pytest.approx(50 * 10 + 50 * 4 + 800 * 8)


@every_format
def test_citygen_builds_from_its_own_export(kind):
    city = town()
    again = build(city.export(kind), {"source": {"id_tag": "id"}}, height_tag="height").buildings
    columns = ["id", "height", "volume"]
    assert again[columns].to_dict() == city.buildings[columns].to_dict()
    assert again.crs == "EPSG:3067"


def test_a_geopackage_is_registered_indexed_and_credited():
    path = town().export("gpkg")
    assert query(path, "PRAGMA application_id") == [(int.from_bytes(b"GPKG"),)]
    assert query(path, "PRAGMA integrity_check") == [("ok",)]
    contents = "SELECT table_name, data_type, description, srs_id, min_x, max_y FROM gpkg_contents"
    assert query(path, contents) == [("buildings", "features", CREDIT, 3067, EAST + 100, NORTH + 145)]
    assert query(path, "SELECT column_name, geometry_type_name FROM gpkg_geometry_columns") == [
        ("geom", "MULTIPOLYGON")
    ]
    assert query(path, "SELECT count(*) FROM rtree_buildings_geom") == [(3,)]
    assert pyogrio.get_gdal_config_option("OGR_CURRENT_DATE") is None


def test_geoparquet_says_what_is_true_of_its_geometry(monkeypatch):
    monkeypatch.setattr(geoparquet, "GROUP_ROWS", 2)
    file = pyarrow.parquet.ParquetFile(town().export("parquet"))
    geo = json.loads(file.metadata.metadata[b"geo"])
    column = geo["columns"][geo["primary_column"]]
    assert (geo["version"], column["encoding"], pyproj.CRS(column["crs"]).to_epsg()) == ("1.1.0", "WKB", 3067)
    shapes = shapely.from_wkb(file.read()["geometry"])
    assert sorted({shape.geom_type for shape in shapes}) == column["geometry_types"]
    assert column["orientation"] == "counterclockwise"
    assert [ring.is_ccw for ring in shapely.get_rings(shapely.get_parts(shapes))] == [True] * 4 + [False]
    assert (file.metadata.metadata[b"attribution"].decode(), file.num_row_groups) == (CREDIT, 2)


def test_text_in_a_csv_is_no_formula():
    path = town(**{"name": ["=1+1", "@home", "-2"], "=2+2": "x"}).export("csv")
    assert path.read_bytes().startswith(b"\xef\xbb\xbf")
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["name"] for row in rows] == ["'=1+1", "'@home", "'-2"]
    assert {(row["'=2+2"], row["attribution"]) for row in rows} == {("x", CREDIT)}


def test_a_csv_warns_of_a_cell_that_excel_would_break():
    star = [(100 + step, 100 + step % 2 + 1 / 3) for step in range(1500)]
    city = build(shapely.Polygon([*star, (1599, 90), (100, 90)]))
    with pytest.warns(UserWarning, match="1 building is longer than a cell in Excel may be: .*b0"):
        city.export("csv")


def test_a_csv_does_not_replace_the_prj_of_a_shapefile():
    Path("town.prj").write_text("mine")
    with pytest.raises(citygen.CitygenError, match=r"town\.prj: is in the way"):
        town().export("csv", "town.csv")
    assert Path("town.prj").read_text() == "mine"


@every_format
def test_a_users_file_is_never_replaced_but_an_earlier_export_is(kind):
    city, own = build(box(), out="city"), Path(f"city.{kind}")
    own.write_bytes(b"the source, which has the name that the export takes by default")
    before = own.read_bytes()
    for out in (None, own):
        with pytest.raises(InputError, match=rf"city.{kind}: is in the way"):
            city.export(kind, out)
    assert (own.read_bytes(), list(Path().glob("city.*"))) == (before, [own])
    own.write_bytes(b"")  # as a temporary file is
    city.export(kind)
    first = own.read_bytes()
    build(box(20, 20), out="city").export(kind)
    assert own.read_bytes() not in (b"", first)
