"""Files as portals, editors and spreadsheets really leave them."""

import json
import os
import sqlite3
import sys
import zipfile
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
import shapely
from helpers import box, build, frame, problems

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
SQUARE = shapely.box(385_100, 6_672_100, 385_110, 6_672_110)
GRID = {"source": {"crs": "EPSG:3067"}}
CORNERS = [(24.93, 60.17), (24.9301, 60.17), (24.93, 60.1701)]


def ids(source, top=None, **settings):
    return sorted(build(source, top, **settings).buildings.id)


def features(**columns):
    return json.loads(frame([box(), box(x=200)], id=None, **columns).to_json(to_wgs84=True))


@pytest.mark.parametrize("cell", ["NULL", "n/a", "POLYGON ((1 1"])
@pytest.mark.parametrize("title", ["", "Export,of 2020\n"])
def test_a_bad_first_row_is_not_the_header(cell, title):
    Path("in.csv").write_text(f'{title}PK,id,height,outline\n0,1,12,{cell}\n0,2,9,"{SQUARE}"\n')
    city = build("in.csv", GRID, height_tag="height")
    assert (list(city.buildings.id), list(city.buildings.height), list(city.problems.id)) == (["2"], [9], ["1"])


def test_the_geometry_column_is_the_polygon_with_the_likeliest_name():
    cells = [SQUARE.centroid.wkb_hex, SQUARE.buffer(50).envelope.wkt, SQUARE.wkb_hex]
    Path("in.csv").write_text("geom_centre;bbox;geometry\n" + ";".join(cells))
    with pytest.warns(UserWarning, match='several columns of polygons, and "geometry" is read'):
        assert list(build("in.csv", GRID).buildings.area) == [100]


def test_a_row_in_another_crs_is_not_misplaced():
    other = shapely.to_wkb(shapely.set_srid(SQUARE, 32634), hex=True, include_srid=True)
    Path("in.csv").write_text(f'id,wkt\na,"SRID=3067;{SQUARE}"\nb,"SRID=32634;{SQUARE}"\nc,{other}\n')
    assert [problem[:3] for problem in problems(build("in.csv"))] == [
        (name, "skipped", "its SRID is not that of the first row") for name in "bc"
    ]


def test_josm_deletions_and_building_parts():
    nodes = "".join(f"<node id='{n}' lon='{x}' lat='{y}'/>" for n, (x, y) in enumerate(CORNERS, 1))
    ring = "".join(f"<nd ref='{node}'/>" for node in (1, 2, 3, 1))
    ways = [("", "building"), ("action='delete'", "building"), ("visible='false'", "building"), ("", "building:part")]
    text = "".join(
        f"<way id='{n}' {mark}>{ring}<tag k='{key}' v='yes'/></way>" for n, (mark, key) in enumerate(ways, 1)
    )
    Path("in.osm").write_text(f"<osm version='0.6'>{nodes}{text}</osm>")
    city = build("in.osm", vector_tag=["building", "building:part"])
    assert (list(city.buildings.id), problems(city)) == (["way/1", "way/4"], [])


def test_overpass_out_geom():
    def ring(shift):
        return "".join(f'<nd lon="{x + shift}" lat="{y}"/>' for x, y in [*CORNERS, CORNERS[0]])

    tag = '<tag k="building" v="yes"/>'
    member = f'<member type="way" ref="9" role="outer">{ring(0.001)}</member><tag k="type" v="multipolygon"/>'
    Path("in.osm").write_text(
        f'<osm version="0.6"><way id="1">{ring(0)}{tag}</way><relation id="2">{member}{tag}</relation></osm>'
    )
    assert ids("in.osm", vector_tag="building") == ["relation/2", "way/1"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX file names")
@pytest.mark.parametrize("name", ["a!decoy.geojson", "bang!/in.shp", "a;b.gpkg", "ä [1] 'x'?.gpkg"])
def test_marks_in_a_path_are_only_text(name):
    Path("bang!").mkdir()
    Path("plain").mkdir()
    frame(box(), id=["decoy"]).to_file("decoy.geojson")
    frame(box(), id=["wanted"]).to_file(f"plain/in{Path(name).suffix}")
    for file in Path("plain").iterdir():
        file.rename(Path(name).with_suffix(file.suffix))
    assert ids(name) == ["wanted"]


@pytest.mark.skipif(sys.platform != "linux", reason="needs file names that are not UTF-8")
def test_a_build_folder_with_any_name():
    assert build(box(), out=os.fsdecode(b"\xe4")).summary["built"] == 1


@pytest.mark.skipif(sys.platform == "win32", reason="needs symbolic links")
def test_an_edit_in_the_log_of_a_linked_file_is_seen():
    frame(box(), floors=[2]).to_file("in.gpkg", SPATIAL_INDEX="NO")
    Path("link.gpkg").symlink_to("in.gpkg")
    with closing(sqlite3.connect("in.gpkg", isolation_level=None)) as database:
        database.execute("PRAGMA journal_mode=WAL")
        build("link.gpkg", out="city", floor_number_tag="floors")
        database.execute('UPDATE "in" SET floors = 9')
        assert build("link.gpkg", out="city", floor_number_tag="floors").buildings.floors[0] == 9


@pytest.mark.parametrize("as_lines", [False, True])
def test_whole_number_ids_of_geojson_features(as_lines):
    content = features(wkb_geometry=["x", "y"])
    content["features"][0]["id"], content["features"][1]["id"] = 100, 7
    Path("in.json").write_text("\n".join(map(json.dumps, content["features"])) if as_lines else json.dumps(content))
    built = build("in.json", {"keep_tags": "wkb_geometry"}).buildings
    assert built.set_index("id").wkb_geometry.to_dict() == {"100": "x", "7": "y"}


def test_a_row_id_can_be_the_id_tag():
    frame([box(), box(x=200)], id=None, name=["a", "b"]).to_file("in.gdb", driver="OpenFileGDB", layer="houses")
    assert ids("in.gdb", {"source": {"id_tag": "OBJECTID"}}) == ["1", "2"]


@pytest.mark.parametrize("column", ["element", "osm_type"])
def test_ids_from_osmnx_and_pyrosm(column):
    source = frame([box(), box(x=200)], id=[1, 1], **{column: ["way", "relation"]})
    assert ids(source.set_index([column, "id"])) == ["relation/1", "way/1"]


def test_false_as_text_selects_like_false_and_half_floats_are_numbers():
    source = frame([box(), box(x=200)], building=["True", "False"], height=np.array([12.5, 3], np.float16))
    assert list(build(source, vector_tag="building").buildings.height) == [12.5]


def test_a_folder_builds_every_file_of_footprints_and_names_the_rest(recwarn):
    Path("in").mkdir()
    for number, name in enumerate(["a.geojson", "b.json", "untagged.gpkg"]):
        tags = {} if "untagged" in name else {"building": "yes"}
        frame([box(x=100 * number), None], id=[name, f"lost{number}"], **tags).to_file(f"in/{name}")
    Path("in/c.csv").write_text(f'id,building,wkt\nc.csv,yes,"SRID=3067;{SQUARE}"')
    frame(shapely.Point(0, 0)).to_file("in/trees.shp")
    Path("in/meta.json").write_text('{"licence": "CC0"}')
    Path("in/a.qmd").write_text("<qgis/>")
    for source in ("in", "in", "in/*"):  # by the second, the folder also holds the city and its problems.geojson
        assert sorted(build(source, out="in", vector_tag="building").buildings.id) == ["a.geojson", "b.json", "c.csv"]
    said = " ".join(str(warning.message) for warning in recwarn)
    assert all(name in said for name in ("meta.json", "trees.shp", "untagged.gpkg"))


def test_a_zip_offers_all_its_data_sets():
    with zipfile.ZipFile("in.zip", "w") as archive:
        archive.writestr("area.geojson", json.dumps(features()))
        archive.writestr("buildings.csv", f'id,wkt\nhouse,"SRID=3067;{SQUARE}"')
        archive.writestr("meta.json", "{}")
    assert ids("in.zip") == ["house"]


def test_reading_leaves_nothing_beside_the_source():
    Path("in").mkdir()
    frame(box()).to_file("in/a.gml", XSISCHEMA="OFF")
    build("in/a.gml")
    assert [path.name for path in Path("in").iterdir()] == ["a.gml"]


@pytest.mark.parametrize("area", [[-180, -85, 180, 85], [-30, 0, 110, 80]])
def test_an_area_far_wider_than_the_grid(area):
    assert ids(frame(box()), {"area": area}) == ["b0"]


@pytest.mark.parametrize("delimiter", ["\t", "|"])
def test_the_semicolon_of_unquoted_ewkt_is_no_delimiter(delimiter):
    Path("in.csv").write_text(f"id{delimiter}wkt\nhouse{delimiter}SRID=3067;{SQUARE}\n")
    assert ids("in.csv") == ["house"]
