"""Streets, rails, water and land cover in Python and in every export."""

import json
import shutil
import subprocess
from contextlib import chdir

import geopandas
import pytest
from helpers import EAST, NORTH, ROOT, box, frame, manifest, need, read_glb
from made_town import build_town
from pyarrow import feather

import citygen


@pytest.fixture(scope="module")
def city(tmp_path_factory):
    with chdir(tmp_path_factory.mktemp("scenery")):
        return build_town(collision=True)


@pytest.fixture
def western_area():
    frame(box(100, 100, 380, 200)).to_file("area.geojson")
    return "area.geojson"


def test_the_table_has_a_street_once_though_it_lies_in_two_cells(city):
    assert sum("main" in feather.read_table(path)["id"].to_pylist() for path in city.path.glob("tables/*")) == 2
    assert city.ground[["id", "layer", "category"]].to_numpy().tolist() == [
        ["park", "landcover", "park"],
        ["track", "rails", "rail"],
        ["main", "roads", "primary"],
        ["pond", "water", "water"],
    ]
    street = city.ground.set_index("id").loc["main"]
    assert street[["name", "highway", "width"]].tolist() == ["Main <b>Street", "primary", "8"]
    assert (street.west - EAST, street.east - EAST) == pytest.approx((300, 700), abs=8)
    assert (street.south + street.north) / 2 == pytest.approx(NORTH + 250, abs=6)


def test_counts_take_each_feature_once(city):
    assert city.summary["ground"] == {"built": 4, "skipped": 0}
    assert "1 building and 4 ground features" in repr(city)
    assert "Ground</div><div>4<" in city._repr_html_()
    assert list(city.stats(by="building").id) == ["house"]
    assert {"road_asphalt", "water_lake"} <= set(city.stats(by="material").material)


def test_a_street_is_not_explained_as_a_building(city):
    with pytest.raises(citygen.CitygenError, match="has no walls"):
        city.building("main")


@pytest.mark.parametrize("options", [{}, {"node_per_building": True, "tangents": True, "lightmap_uvs": True}])
def test_khronos_validator_accepts_one_glb(city, options):
    need(shutil.which("node") and (ROOT / "node_modules/gltf-validator").exists(), "gltf-validator: run `npm install`")
    path = city.export("glb", **options)
    document, _ = read_glb(path)
    assert {"road_asphalt", "marking_paint", "rail_ballast"} <= {one["name"] for one in document["materials"]}
    assert not options or {"main", "pond", "house"} <= {node["name"] for node in document["nodes"]}
    messages = json.loads(subprocess.check_output(["node", ROOT / "tests/validate.mjs", path]))
    assert {one["code"] for one in messages if one["severity"] < 2} <= {"MESH_PRIMITIVE_GENERATED_TANGENT_SPACE"}


@pytest.mark.parametrize("compress", [False, True])
def test_an_area_keeps_the_whole_cell_under_it(city, western_area, compress):
    exported = manifest(city.export("tiles", area=western_area, compress=compress).parent)
    [ground] = [tile for tile in exported["tiles"] if tile["kind"] == "ground"]
    assert ground["bounds"] == [EAST, NORTH, EAST + 500, NORTH + 500]
    assert ground["path"] in {one["tile"] for one in exported["companions"] if one["kind"] == "collision"}


def test_a_tileset_names_its_streets(city, western_area):
    [path] = city.export("3dtiles", geoid=0, area=western_area).parent.glob("tiles/terrain_*.glb")
    document, binary = read_glb(path)
    [table] = document["extensions"]["EXT_structural_metadata"]["propertyTables"]
    assert {"id", "name", "highway"} <= table["properties"].keys()
    assert b"Main <b>Street" in binary


def test_obj_has_every_triangle(city):
    path = city.export("obj")
    faces = [line for line in path.read_text().splitlines() if line.startswith("f ")]
    assert len(faces) == sum(tile["triangles"] for tile in manifest(city)["tiles"])
    library = path.with_suffix(".mtl").read_text()
    images = [line.split()[-1] for line in library.splitlines() if line.startswith("map_Kd")]
    assert "road_asphalt" in library
    assert images
    assert all((path.parent / image).is_file() for image in images)


def test_fbx_holds_the_street(city, western_area):
    assert b"road_asphalt" in city.export("fbx", area=western_area).read_bytes()


def test_usd_holds_the_street(city, western_area):
    usd = pytest.importorskip("pxr.Usd")
    stage = usd.Stage.Open(str(city.export("usd", area=western_area)))
    assert any("road_asphalt" in prim.GetName() for prim in stage.Traverse())


def test_formats_for_buildings_hold_only_those(city):
    with pytest.warns(UserWarning, match="without terrain"):
        assert json.loads(city.export("cityjson").read_text())["CityObjects"].keys() == {"house"}
    assert list(geopandas.read_file(city.export("gpkg")).id) == ["house"]
