"""Headless Blender imports a build folder and each export. CITYGEN_BPY may name a Python that has the bpy package."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
import shapely
from helpers import box, build, faces, frame, join, need
from PIL import Image
from towns import HIGH, LOW, MATERIALS, assert_same_points, fitted, town

from citygen.cli.script import script

pytestmark = pytest.mark.engines


def in_blender(path):
    python = os.environ.get("CITYGEN_BPY")
    need(python or shutil.which("blender"), "Blender")
    script("blender", Path("citygen_blender.py"))
    command = [python] if python else ["blender", "--background", "--factory-startup", "--python"]
    result = subprocess.run([*command, Path(__file__).with_name("in_blender.py"), "--", path], capture_output=True)
    assert Path("found.json").exists(), result.stderr.decode()
    return json.loads(Path("found.json").read_text())


@pytest.mark.parametrize("kind", ["folder", "glb", "obj", "fbx"])
def test_size_materials_and_upright_textures(kind):
    city = town(glow="black", lod=True, collision=True)
    found = in_blender(city.path if kind == "folder" else city.export(kind, f"out/my city.{kind}"))
    points = np.array(found["points"])
    assert np.array([points.min(axis=0), points.max(axis=0)]) == pytest.approx(np.array([LOW, HIGH]), abs=1e-3)
    assert {name for name in found["materials"] if not name.endswith("_LOD")} == MATERIALS
    red, _, blue = np.asarray(Image.open("wall.png").convert("RGB"), float).mean(axis=1)[4::8].T
    assert ((red - blue) * [1, -1, 1, -1] > 100).all()  # two floors, each red over blue


def test_a_folder_gets_low_detail_and_collision_and_keeps_edited_materials():
    found = in_blender(town(lod=True, collision=True).path)
    tiles = ["b_385_6672", "b_386_6672"]
    solids = [f"{tile}_0-colonly" for tile in tiles]
    assert found["collections"]["city tiles"] == [tiles, False]
    assert found["collections"]["city lod"] == [[f"{tile}_LOD" for tile in tiles], True]
    assert found["collections"]["city collision"] == [solids, True]
    assert (found["bodies"], set(found["edited"])) == (solids, MATERIALS)


def test_instances_land_where_merged_meshes_do():
    assert_same_points(in_blender(fitted(instancing=True).path)["points"], join(faces(fitted()).values()).points)


def test_trees_share_materials_across_tiles_and_levels():
    frame([shapely.Point(130, 130), shapely.Point(630, 130)], natural=["tree"] * 2).to_file("trees.geojson")
    trees = {"sources": [{"path": "trees.geojson", "species": "birch"}], "variants": 1}
    found = in_blender(build(box(), {"trees": trees, "lod": True}).path)
    birch = [name for name in found["materials"] if name.startswith("birch")]
    assert birch == ["birch_bark", "birch_leaves", "birch_leaves_low"]
    assert set(birch) <= set(found["edited"])
