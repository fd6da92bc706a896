"""The sample gives the same buildings however it is saved."""

import bz2
import gzip
import importlib.util
import json
import shutil
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import numpy as np
import osmium
import pytest
import shapely
from helpers import box, build, contents, frame, need, problems, run, same_buildings, sample_footprints

from citygen.errors import InputError
from citygen.sources.readers.layer import OpenRequest
from citygen.sources.readers.opening import open_file

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning:pyogrio", "ignore::UserWarning")


def write(name, source=None, **options):
    (sample_footprints() if source is None else source).to_file(name, **options)
    return name


def packed(opener, name, as_name):
    with opener(as_name, "wb") as file:
        file.write(Path(name).read_bytes())
    return as_name


def zipped(name):
    Path("data").mkdir()
    write(f"data/{name}")
    frame(shapely.Point(0, 0)).to_file("data/trees.shp")
    return shutil.make_archive("all", "zip", ".", "data")


def parquet(**options):
    sample_footprints().to_parquet("in.parquet", row_group_size=100, **options)
    return "in.parquet"


def table(encoding="utf-8", **options):
    sample_footprints().to_wkt(rounding_precision=-1).to_csv("in.csv", index=False, encoding=encoding, **options)
    return "in.csv"


def osm(name, sign=1, shuffle=False):
    """Each footprint as a closed way, or as a relation of ways if it is one in the sample."""
    nodes, ways, relations = [], [], []
    for row in sample_footprints().itertuples():
        tags = {
            key: value
            for key, value in zip(("building", "building:levels", "height"), row[3:6], strict=True)
            if isinstance(value, str)
        }
        members = []
        for polygon in shapely.get_parts(row.geometry):
            for number, ring in enumerate(shapely.get_rings(polygon)):
                first = len(nodes) + 1
                nodes += [
                    osmium.osm.mutable.Node(id=sign * (first + step), location=point)
                    for step, point in enumerate(ring.coords[:-1])
                ]
                references = [sign * node for node in (*range(first, len(nodes) + 1), first)]
                is_way = isinstance(row.osm_way_id, str)
                way = int(row.osm_way_id) if is_way else 10**10 + len(ways)
                ways.append(osmium.osm.mutable.Way(id=sign * way, nodes=references, tags=tags if is_way else {}))
                members.append(("w", sign * way, "inner" if number else "outer"))
        if isinstance(row.osm_id, str):
            relations.append(
                osmium.osm.mutable.Relation(
                    id=sign * int(row.osm_id), members=members, tags=tags | {"type": "multipolygon"}
                )
            )
    items = [item for kind in (nodes, ways, relations) for item in sorted(kind, key=lambda item: abs(item.id))]
    with osmium.SimpleWriter(name) as writer:
        for item in items[::-1] if shuffle else items:
            writer.add(item)
    return name


GDAL_FORMATS = {
    "GeoPackage": lambda: write("in.gpkg"),
    "Shapefile": lambda: write("in.shp"),
    "zipped Shapefile": lambda: zipped("houses.shp"),
    "GeoJSON": lambda: write("in.geojson"),
    "gzipped GeoJSON": lambda: packed(gzip.open, write("in.geojson"), "in.gz"),
    "GeoJSON lines": lambda: write("in.geojsonl", driver="GeoJSONSeq"),
    "GeoJSON lines as .csv.gz": lambda: packed(gzip.open, write("in.geojsonl", driver="GeoJSONSeq"), "part-0.csv.gz"),
    "FlatGeobuf": lambda: write("in.fgb"),
    "File Geodatabase": lambda: write("in.gdb", driver="OpenFileGDB"),
    "zipped File Geodatabase": lambda: shutil.make_archive("in.gdb", "zip", ".", write("in.gdb", driver="OpenFileGDB")),
    "SpatiaLite": lambda: write("in.sqlite", driver="SQLite", SPATIALITE="YES"),
    "osm.pbf": lambda: osm("in.osm.pbf"),
}
OTHER_FORMATS = {
    "KML": lambda: write("in.kml", driver="LIBKML"),
    "GeoParquet": parquet,
    "GeoParquet with GeoArrow": lambda: parquet(geometry_encoding="geoarrow"),
    "CSV": table,
    "CSV from a spreadsheet": lambda: table("utf-16", sep=";", lineterminator="\r\n"),
    "CSV with a .prj": lambda: write("in.csv", sample_footprints().to_crs(3067), GEOMETRY="AS_WKT", CREATE_CSVT="YES"),
    "osm": lambda: osm("in.osm"),
    "unsorted osm.bz2": lambda: packed(bz2.open, osm("in.osm", shuffle=True), "in.osm.bz2"),
    "unsorted osm.pbf": lambda: osm("in.osm.pbf", shuffle=True),
}


@pytest.mark.parametrize("name", GDAL_FORMATS | OTHER_FORMATS)
def test_every_format(name):
    same_buildings((GDAL_FORMATS | OTHER_FORMATS)[name]())


@pytest.mark.parametrize("crs", [3857, 3035, 3067, 3879, "+proj=tmerc +lon_0=25 +ellps=GRS80 +units=us-ft"])
def test_every_coordinate_system(crs):
    same_buildings(write("in.gpkg", sample_footprints().to_crs(crs)))


@pytest.mark.parametrize("name", GDAL_FORMATS)
def test_fiona_gives_the_same_tiles(name):
    need(importlib.util.find_spec("fiona"), "the extra citygen[fiona]")
    source = GDAL_FORMATS[name]()
    first, second = (contents(same_buildings(source, engine=engine)) for engine in ("pyogrio", "fiona"))
    assert first == second


def test_negative_ids():
    built = build(osm("in.osm", sign=-1), {"crs": "EPSG:3067"}, vector_tag="building").buildings
    assert (len(built), built.id.str.contains("/-").all()) == (len(sample_footprints()), True)
    assert built.area.sum() == pytest.approx(sample_footprints().to_crs(3067).area.sum(), rel=1e-4)


def test_outlines_that_the_osm_reader_drops_are_counted():
    nodes = "".join(
        f'<node id="{n}" lon="{24.93 + x}" lat="{60.17 + y}"/>'
        for n, (x, y) in enumerate([(0, 0), (1e-4, 0), (0, 1e-4)], 1)
    )
    outlines = {1: [1, 2, 3, 1], 2: [1, 2, 3], 3: [7, 8, 9, 7]}
    ways = "".join(
        f'<way id="{way}">' + "".join(f'<nd ref="{node}"/>' for node in ring) + '<tag k="building" v="yes"/></way>'
        for way, ring in outlines.items()
    )
    tags = '<tag k="type" v="multipolygon"/><tag k="building" v="yes"/>'
    relation = f'<relation id="4"><member type="way" ref="99" role="outer"/>{tags}</relation>'
    Path("cut.osm").write_text(f'<osm version="0.6">{nodes}{ways}{relation}</osm>')
    city = build("cut.osm", vector_tag="building")
    assert (list(city.buildings.id), city.summary["features"]) == (["way/1"], 4)
    assert sorted(city.problems.query("action == 'skipped'").id) == ["relation/4", "way/2", "way/3"]


def test_a_geojson_entry_that_the_reader_drops_is_counted():
    content = json.loads(frame([box(), box(x=200), box(x=300)], building="yes").to_json(to_wgs84=True))
    content["features"][0]["properties"]["geometry"] = None
    content["links"] = [{"rel": "self"}]
    Path("whole.geojson").write_text(json.dumps(content))
    content["features"][1]["type"] = "feature"
    Path("odd.geojson").write_text(json.dumps(content))
    summaries = [build(name, vector_tag="building").summary for name in ("whole.geojson", "odd.geojson")]
    assert [(summary["features"], summary["skipped"]) for summary in summaries] == [(3, 0), (3, 1)]


def test_a_line_that_the_reader_drops_is_counted():
    lines = (
        Path(write("in.geojsonl", frame([box(), box(x=200)], building="yes"), driver="GeoJSONSeq"))
        .read_text()
        .splitlines()
    )
    Path("in.geojsonl").write_text("\n".join([lines[0], '{"type": "Nonsense"}', "", lines[1]]))
    city = build("in.geojsonl", vector_tag="building")
    assert (city.summary["features"], list(city.problems.reason)) == (3, ["the reader could not read this feature"])


@pytest.mark.parametrize(
    ("encoding", "name", "cpg", "setting"),
    [
        ("CP1251", "Дом", True, None),
        ("CP1251", "Дом", False, "CP1251"),
        ("CP932", "家屋", True, None),
        ("CP1252", "Säätytalo €", False, None),
        ("UTF-8", "Säätytalo €", False, None),
    ],
)
def test_shapefile_code_pages(encoding, name, cpg, setting):
    write("in.shp", frame(box(), kind=[name]), encoding=encoding)
    assert name.encode(encoding) in Path("in.dbf").read_bytes()
    if not cpg:
        Path("in.cpg").unlink()
    assert list(build("in.shp", {"source": {"encoding": setting}}, category_tag="kind").buildings.category) == [name]


def test_tags_that_a_shapefile_cut_off_are_a_warning():
    write("in.shp", frame(box(), other_tags=[f'"note"=>"{"x" * 260}","height"=>"9"']))
    with pytest.warns(UserWarning, match="the other_tags of 1 feature break off"):
        build("in.shp")


def test_every_folder_of_a_kml_file_is_built():
    def folder(name, x):
        ring = " ".join(f"{24.93 + x + dx},{60.17 + dy}" for dx, dy in [(0, 0), (1e-4, 0), (0, 1e-4), (0, 0)])
        ring = f"<LinearRing><coordinates>{ring}</coordinates></LinearRing>"
        polygon = f"<Polygon><outerBoundaryIs>{ring}</outerBoundaryIs></Polygon>"
        return f"<Folder><name>{name}</name><Placemark>{polygon}</Placemark></Folder>"

    folders = folder("a", 0) + folder("b", 0.001)
    with zipfile.ZipFile("in.kmz", "w") as archive:
        archive.writestr(
            "doc.kml",
            f'<kml xmlns="http://www.opengis.net/kml/2.2"><Document>{folders}</Document></kml>',
        )
    assert build("in.kmz").summary["built"] == 2


def test_csv_with_a_title_blank_rows_and_other_spellings_of_geometry():
    square = shapely.box(385_100, 6_672_100, 385_110, 6_672_110)
    circle = "CURVEPOLYGON (CIRCULARSTRING (385200 6672100, 385220 6672100, 385200 6672100))"
    rows = [
        "Buildings;;",
        "",
        " ID ;Kerros;geom",
        f'a;"2";"SRID=3067;{square.wkt}"',
        ";;",
        f"b;3;{square.wkb_hex}",
        f"c;4;{circle}",
        "d;5;POLYGON ((",
        "e",
    ]
    Path("in.txt").write_text("\r\n".join(rows), encoding="cp1252")
    city = build("in.txt", floor_number_tag="kerros")
    assert city.buildings.set_index("id").floors.to_dict() == {"a": 2, "b": 3, "c": 4}
    assert list(city.buildings.area) == pytest.approx([100, 100, 100 * np.pi], rel=0.001)
    assert [(name, reason) for name, _, reason, _ in problems(city)] == [
        ("d", "the geometry cell is not readable WKT"),
        ("e", "no geometry"),
    ]


def test_csv_says_when_it_assumes_degrees_and_never_assumes_a_grid():
    with pytest.warns(UserWarning, match="names no CRS, so it is read as longitude and latitude"):
        build(table())
    Path("local.csv").write_text(f'wkt\n"{shapely.box(0, 0, 10, 8).wkt}"')
    with pytest.raises(InputError, match=r"Set source\.crs"):
        build("local.csv")


def test_area_reads_only_the_row_groups_that_it_meets():
    frame([box(x=1000 * step) for step in range(10)]).to_parquet(
        "in.parquet", row_group_size=1, write_covering_bbox=True
    )
    (layer,) = open_file(OpenRequest(Path("in.parquet"), Path("in.parquet"), Path("scratch")))
    batches = layer.batches(["id"], (387_500, 6_672_000, 389_500, 6_673_000))
    assert [name for batch in batches for name in batch["id"].to_pylist()] == ["b3", "b4"]


def refused(source, message=""):
    with pytest.raises(InputError, match=message) as caught:
        build(source, out="city")
    assert str(caught.value).startswith(str(source))
    assert "\n" not in str(caught.value)
    assert not Path("city").exists()


@pytest.mark.parametrize("share", [0, 0.001, 0.6])
@pytest.mark.parametrize("name", [name for name in GDAL_FORMATS | OTHER_FORMATS if name != "File Geodatabase"])
def test_a_truncated_or_empty_file_is_one_clear_line(name, share):
    path = Path((GDAL_FORMATS | OTHER_FORMATS)[name]())
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * share)])
    refused(path)


@pytest.mark.parametrize(
    "suffix", [".gpkg", ".shp", ".geojson", ".csv", ".parquet", ".osm.pbf", ".zip", ".kml", ".png"]
)
@pytest.mark.parametrize(
    "content", [b"\x89PNG\r\n\x1a\n" + bytes(200), b"<html><p>Not found</p></html>", b'{"error": 404}', b"a,b\n1,2\n"]
)
def test_a_file_of_the_wrong_kind_is_one_clear_line(suffix, content):
    Path(f"in{suffix}").write_bytes(content)
    refused(f"in{suffix}")


def test_a_locked_file_says_so(monkeypatch):
    monkeypatch.setenv("SQLITE_BUSY_TIMEOUT", "10")
    with closing(sqlite3.connect(write("in.gpkg"), isolation_level=None)) as database:
        database.execute("BEGIN EXCLUSIVE")
        result = run("build", "in.gpkg")  # locks hold between processes
    assert (result.returncode, result.stderr.count("\n"), "is locked by another program" in result.stderr) == (
        2,
        1,
        True,
    )


@pytest.mark.parametrize("name", ["bomb.gz", "bomb.zip"])
def test_an_archive_that_expands_too_far_is_refused(name, monkeypatch):
    monkeypatch.setattr("citygen.sources.readers.archives.ALWAYS_ALLOWED", 0)
    Path("in.csv").write_bytes(bytes(5_000_000))
    packed(gzip.open, "in.csv", "bomb.gz")
    with zipfile.ZipFile("bomb.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write("in.csv")
    refused(name, "expands to over 200 times its size")


def test_an_archive_cannot_write_outside_the_scratch_folder(tmp_path):
    with zipfile.ZipFile("in.zip", "w") as archive:
        archive.writestr("../../../../../../escaped.geojson", frame(box()).to_json(to_wgs84=True))
    assert build("in.zip").summary["built"] == 1
    assert not list(tmp_path.parent.rglob("escaped.*"))
