"""Collision files, read by trimesh."""

import json
import re
import shutil
import subprocess

import numpy as np
import pytest
import shapely
import trimesh
import yaml
from helpers import ROOT, SAMPLE, box, build, contents, frame, manifest, need, read_glb, save_terrain
from rulesets import BLUE, RED, modelled, save_block

import citygen

pytestmark = pytest.mark.filterwarnings("ignore:.*feature has the tag")

YARD = box(30, 30, x=200) - box(14, 14, x=208, y=108)
SOLID = {"mesh": {"pick": "block", "collision": True}}


def paths(city):
    return [city.path / one["path"] for one in manifest(city)["companions"] if one["kind"] == "collision"]


def colliders(city):
    """Each node's mesh by its name, with equal vertices merged."""
    found = {}
    for scene in map(trimesh.load, paths(city)):
        for name in scene.graph.nodes_geometry:
            transform, geometry = scene.graph[name]
            mesh = scene.geometry[geometry]
            found[name] = trimesh.Trimesh(trimesh.transform_points(mesh.vertices, transform), mesh.faces)
    return found


def test_godot_gets_a_closed_volume_for_each_building():
    source = frame([box(), YARD, box(x=300)], height=[10, 7, 20], low=[None, None, 12], roof=["gabled", None, None])
    source["rise"] = [2, None, None]
    roof = {"shape_tag": "roof", "height_tag": "rise", "eaves": 0.5}
    city = build(source, collision=True, min_height_tag="low", roof=roof)
    house, yard, bridge = (colliders(city)[f"b_385_6672_{feature}-colonly"] for feature in range(3))
    assert all(mesh.is_volume for mesh in (house, yard, bridge))
    assert [house.volume, yard.volume, bridge.volume] == pytest.approx([50 * (2 + 8 + 2 / 2), 704 * (2 + 7), 50 * 8])
    assert house.bounds.tolist() == [[100, -2, -105], [110, 10, -100]]
    document = read_glb(paths(city)[0])[0]
    assert [node["extras"] for node in document["nodes"]] == [{"feature": n, "id": f"b{n}"} for n in range(3)]


def test_unreal_gets_convex_pieces_that_leave_the_yard_open():
    city = build(frame([box(), YARD], height=[10, 7]), collision="unreal")
    pieces = colliders(city)
    whole = pieces.pop("b_385_6672_collision")
    assert sorted(pieces) == [f"UCX_b_385_6672_collision_{number:02}" for number in range(5)]
    assert all(mesh.is_volume and mesh.is_convex for mesh in pieces.values())
    assert [whole.volume, sum(mesh.volume for mesh in pieces.values())] == pytest.approx([50 * 12 + 704 * 9] * 2)
    document = read_glb(paths(city)[0])[0]
    assert [node["extras"]["id"] for node in document["nodes"][1:]] == ["b0", "b1", "b1", "b1", "b1"]
    assert [mesh["name"] for mesh in document["meshes"]] == [node["name"] for node in document["nodes"]]

    need(shutil.which("node") and (ROOT / "node_modules/gltf-validator").exists(), "npm install")
    messages = json.loads(subprocess.check_output(["node", ROOT / "tests/validate.mjs", *paths(city)]))
    assert {message["code"] for message in messages} <= {"UNSUPPORTED_EXTENSION"}  # it cannot check feature ids


def test_a_ruleset_does_not_alter_the_volume():
    """Its parapet comes out of a tagged height, and on a steep hill the eave decides the building's level."""
    save_terrain(lambda x, y: x)
    source = frame([box(), box(y=200)], height=[8, None], floors=[None, 2])
    settings = {"collision": True, "roof": {"parapet": 0.5}, "top": {"elevation": {"dem": "dem.tif"}}}
    plain = build(source, **settings)
    for walls, parapet in ((RED, 0), (BLUE, 1.5)):
        city = modelled(walls, source, {"parapet": parapet}, **settings)
        assert city.buildings.roof_height.tolist() == [parapet] * 2
        assert paths(city)[0].read_bytes() == paths(plain)[0].read_bytes()
    tops = [mesh.bounds[1, 1] for _, mesh in sorted(colliders(plain).items())]
    assert tops == pytest.approx(plain.buildings.base_z + np.array([7.5, 7]), abs=1e-3)


@pytest.mark.parametrize("instancing", [False, True])
@pytest.mark.parametrize("engine", ["godot", "unreal"])
def test_flagged_meshes_are_merged_in(engine, instancing):
    city = modelled(SOLID, ruleset={"meshes": save_block()}, collision=engine, instancing=instancing)
    found = {name: mesh for name, mesh in colliders(city).items() if re.search("meshes-colonly$|_0[1-9]$", name)}
    assert len(found) == {"godot": 1, "unreal": 4}[engine]
    (west, _, north), (east, top, south) = trimesh.util.concatenate(list(found.values())).bounds
    assert [west, east, north, south, top] == pytest.approx([99.8, 110.2, -105.2, -99.8, 10], abs=1e-3)
    assert "extensionsRequired" not in read_glb(paths(city)[0])[0]


def test_a_volume_whose_roof_will_not_close_says_so(monkeypatch):
    monkeypatch.setattr("citygen.geometry.solids.closing.pitched_roofs", lambda blocks: [])
    city = build(box(), collision=True, roof={"shape": "gabled"})
    assert read_glb(paths(city)[0])[0]["nodes"][0]["extras"] == {"feature": 0, "id": "b0", "simplified": True}


def test_a_tile_does_not_depend_on_its_company():
    shapes = [YARD, box(x=1100) | box(x=1110, y=105), shapely.Point(2100, 100).buffer(6)]
    source = frame(shapes, roof=["gabled", "hipped", "onion"], way=[None, "N", None])
    settings = {"collision": "unreal", "roof": {"shape_tag": "roof", "direction_tag": "way"}}
    together = contents(build(source, **settings))
    for row in range(3):
        alone = contents(build(source.iloc[[row]], **settings))
        assert all(together[name] == data for name, data in alone.items() if name.startswith(("tiles", "tables")))


def test_every_volume_of_helsinki_is_watertight():
    config = yaml.safe_load((ROOT / "citygen/config/default.yaml").read_text("utf-8")) | {"textures": {"size": 16}}
    config["objects"][0]["collision"] = True
    city = citygen.build(SAMPLE, config, jobs=1)
    meshes = [mesh.merge_vertices() or mesh for path in paths(city) for mesh in trimesh.load(path).geometry.values()]
    assert len(meshes) >= (city.buildings.triangles > 0).sum() > 500
    assert all(mesh.is_watertight and mesh.is_winding_consistent for mesh in meshes)


@pytest.mark.filterwarnings("error")
def test_the_default_objects_stay_the_default_with_shared_keys():
    settings = {"textures": {"size": 16}, "objects": "default", "collision": True, "lod": True}
    citygen.build(frame(box(), building=["house"]), settings, jobs=1)  # with no warning about the tags it lacks
    with pytest.warns(UserWarning, match="all its polygons are built"):
        assert len(citygen.build(frame(box()), settings, jobs=1).buildings) == 1
