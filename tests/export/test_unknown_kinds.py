"""A kind of object that the exports know only by its traits."""

import json
import shutil
import subprocess
import warnings
from pathlib import Path

import numpy as np
import pytest
import trimesh
from helpers import box, frame, manifest, need
from pxr import Usd, UsdGeom
from tilesets import Tileset
from towns import upright
from unknown_kinds import fenced

from citygen.errors import InputError


def mesh_points(path):
    return upright(trimesh.load(path, force="mesh").vertices)


def tiles_points(path):
    return np.concatenate([mesh_points(path.parent / tile["path"]) for tile in manifest(path.parent)["tiles"]])


def fbx_points(path):
    subprocess.run(["assimp", "export", path, "read.ply", "-ptv"], check=True, capture_output=True)
    return mesh_points("read.ply") / 100


def usd_points(path):
    stage = Usd.Stage.Open(str(path))
    extent = UsdGeom.BBoxCache(0, ["default"]).ComputeWorldBound(stage.GetDefaultPrim()).ComputeAlignedRange()
    return upright([list(extent.GetMin()), list(extent.GetMax())])


def tileset_points(path):
    tileset = Tileset(path)
    return tileset.on_grid(np.concatenate([content.points for content in tileset.contents.values()]))


READERS = {
    "glb": mesh_points,
    "obj": mesh_points,
    "tiles": tiles_points,
    "fbx": fbx_points,
    "usd": usd_points,
    "3dtiles": tileset_points,
}


@pytest.mark.parametrize("houses", [False, True])
@pytest.mark.parametrize("name", READERS)
def test_every_format_holds_the_features_in_the_area(name, houses):
    need(name != "fbx" or shutil.which("assimp"), "assimp")
    city = fenced(houses=houses)
    frame(box(175, 100, 50, 50)).to_file("area.geojson")  # it ends between the first two fences
    for area, east in ((None, 1220), ("area.geojson", 220)):
        with warnings.catch_warnings(action="error", category=UserWarning):
            path = city.export(name, area=area)
        points = READERS[name](path)
        assert points.min(axis=0)[:2] == pytest.approx([100 if houses else 200, 100], abs=0.02)
        assert points.max(axis=0) == pytest.approx([east, 105, 6] if houses else [east, 102, 2], abs=0.02)


def test_a_tileset_has_its_properties_and_no_prisms_of_it():
    tileset = Tileset(fenced().export("3dtiles", "out"))
    assert tileset.ids_below(tileset.root) == {"house", "f0", "f1", "f2"}
    assert [path.name for path in Path("out/far").iterdir()] == ["b"]


def test_cityjson_leaves_it_out_and_says_so():
    with pytest.warns(UserWarning, match="without rails"):
        assert list(json.loads(fenced().export("cityjson").read_text())["CityObjects"]) == ["house"]
    with pytest.raises(InputError, match="holds only buildings"):
        fenced(houses=False).export("cityjson")


def test_exported_tiles_keep_the_traits():
    for noun in ("fence", "railing"):
        path = fenced(traits={"noun": noun}).export("tiles", "out")
        assert manifest(path.parent)["kinds"]["fences"]["noun"] == noun


def test_any_ground_comes_in_whole_tiles():
    frame(box(175, 100, 50, 50)).to_file("area.geojson")
    path = fenced(houses=False, traits={"ground": True}).export("obj", area="area.geojson")
    assert mesh_points(path)[:, 0].max() == pytest.approx(250)
