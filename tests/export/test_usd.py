"""USD, as usd-core composes and checks it."""

import sys
from pathlib import Path

import numpy as np
import pytest
from helpers import EAST, NORTH, box, build, faces, frame, join, stamps, touched
from PIL import Image
from pxr import Usd, UsdGeom, UsdShade, UsdValidation
from rulesets import modelled, save_block
from towns import CREDIT, HIGH, LOW, MATERIALS, UPPER, WALL, assert_same_points, fitted, leafy, town, upright

from citygen.errors import InputError

NOW = Usd.TimeCode.Default()


def checked(path):
    stage = Usd.Stage.Open(str(path))
    validators = UsdValidation.ValidationRegistry().GetOrLoadAllValidators()
    assert [error.GetMessage() for error in UsdValidation.ValidationContext(validators).Validate(stage)] == []
    return stage


def worn(stage):
    """Each material by name, with a mesh that wears it and the vertices there."""
    found = {}
    for mesh in (UsdGeom.Mesh(prim) for prim in stage.Traverse() if prim.IsA(UsdGeom.Mesh)):
        triangles = np.reshape(mesh.GetFaceVertexIndicesAttr().Get(), (-1, 3))
        subsets = UsdGeom.Subset.GetAllGeomSubsets(mesh)
        for wearer, rows in [(one, list(one.GetIndicesAttr().Get())) for one in subsets] or [(mesh, slice(None))]:
            material = UsdShade.MaterialBindingAPI(wearer).ComputeBoundMaterial()[0]
            name = material.GetPrim().GetMetadata("displayName") or material.GetPrim().GetName()
            found[name] = material.ComputeSurfaceSource()[0], mesh, triangles[rows].ravel()
    return found


def source(surface, name):
    [connection], _ = surface.GetInput(name).GetConnectedSources()
    return UsdShade.Shader(connection.source.GetPrim()), connection.sourceName


@pytest.mark.parametrize("suffix", ["usda", "usdc", "usdz"])
def test_size_names_and_credit(suffix):
    stage = checked(town().export("usd", f"out/my city.{suffix}"))
    assert (UsdGeom.GetStageMetersPerUnit(stage), UsdGeom.GetStageUpAxis(stage)) == (1, "Y")
    bounds = UsdGeom.BBoxCache(NOW, ["default"]).ComputeWorldBound(stage.GetDefaultPrim()).ComputeAlignedRange()
    assert np.sort(upright([bounds.min, bounds.max]), axis=0) == pytest.approx(np.array([LOW, HIGH]))
    assert worn(stage).keys() == MATERIALS
    assert stage.GetRootLayer().customLayerData == {"copyright": CREDIT, "crs": "EPSG:3067", "origin": (EAST, NORTH)}


def test_every_map_is_wired_and_upright():
    stage = checked(town().export("usd", "c.usda"))
    surface, mesh, vertices = worn(stage)[UPPER]
    for name, (channel, space, pixel) in {
        "diffuseColor": ("rgb", "sRGB", (255, 0, 0)),
        "emissiveColor": ("rgb", "sRGB", (255, 255, 0)),
        "normal": ("rgb", "raw", (128, 128, 255)),
        "roughness": ("g", "raw", (0, 100, 200)),
        "metallic": ("b", "raw", (0, 100, 200)),
    }.items():
        texture, output = source(surface, name)
        file, *settings = (texture.GetInput(key).Get() for key in ("file", "sourceColorSpace", "wrapS", "wrapT"))
        assert [output, *settings] == [channel, space, "repeat", "repeat"]
        assert Image.open(file.resolvedPath).getpixel((0, 0)) == pixel
    primvar = UsdGeom.PrimvarsAPI(mesh).GetPrimvar(source(texture, "st")[0].GetInput("varname").Get())
    v, height = (np.array(array.Get())[vertices, 1] for array in (primvar, mesh.GetPointsAttr()))
    assert v - v.min() == pytest.approx((height - 4) / 3)
    assert (mesh.GetSubdivisionSchemeAttr().Get(), mesh.GetDoubleSidedAttr().Get()) == ("none", False)


def test_instances_land_where_merged_meshes_do_and_tints_are_kept():
    wanted, stage = faces(fitted()), checked(fitted(instancing=True).export("usd", "c.usda"))
    [instancer] = [UsdGeom.PointInstancer(prim) for prim in stage.Traverse() if prim.IsA(UsdGeom.PointInstancer)]
    shape = UsdGeom.Mesh.Get(stage, instancer.GetPrototypesRel().GetTargets()[0]).GetPointsAttr().Get()
    world = instancer.ComputeLocalToWorldTransform(NOW)
    places = instancer.ComputeInstanceTransformsAtTime(NOW, NOW)
    points = [(place * world).Transform(point) for place in places for point in shape]
    [blocks] = [one for name, one in wanted.items() if name.startswith("block")]
    assert_same_points(upright(points), blocks.points)

    found = worn(stage)
    surface, mesh, vertices = found["kit_paint"]
    assert source(surface, "diffuseColor")[0].GetInput("varname").Get() == "displayColor"
    assert_same_points(np.array(mesh.GetDisplayColorAttr().Get())[vertices], [1, 0, 0])
    [(surface, mesh, vertices)] = [one for name, one in found.items() if name.startswith("sheet_pale_roof")]
    scale = np.array(source(surface, "diffuseColor")[0].GetInput("scale").Get())[:3]
    shown = scale * np.array(mesh.GetDisplayColorAttr().Get())[vertices]
    assert_same_points(shown, wanted["sheet_pale_roof"].colors[..., :3] / 255)
    assert scale[0] > 10 * scale[1]


def test_leaves(monkeypatch):
    stage = checked(leafy(monkeypatch).export("usd", "c.usda"))
    surface, mesh, _ = worn(stage)[f"{WALL}_roof"]
    assert (source(surface, "opacity")[1], surface.GetInput("opacityThreshold").Get()) == ("a", 0.5)
    assert mesh.GetDoubleSidedAttr().Get()


def test_a_node_for_each_building_with_lightmap_uvs():
    city = fitted(instancing=True)
    stage = checked(city.export("usd", "c.usda", node_per_building=True, lightmap_uvs=True))
    mesh = UsdGeom.Mesh.Get(stage, "/City/b_385_6672/b0")
    assert mesh.GetPrim().GetCustomDataByKey("id") == "b0"
    assert len(mesh.GetFaceVertexCountsAttr().Get()) == len(join(faces(fitted()).values()).points)
    assert 0 <= np.min(uvs := UsdGeom.PrimvarsAPI(mesh).GetPrimvar("st1").Get()) < np.max(uvs) <= 1


def test_only_the_changed_tile_is_written_again():
    town().export("usd", "out/c.usda")
    before = stamps("out")
    town(floors=2).export("usd", "out/c.usda")
    assert touched(before, "out") == {".c.usda.citygen", "c_usda/b_386_6672.usdc"}


def test_a_missing_library_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "pxr", None)
    monkeypatch.delitem(sys.modules, "citygen.export.modelling.usd", raising=False)
    with pytest.raises(InputError, match=r'pip install "\.\[usd\]"'):
        build(box()).export("usd", "c.usda")
    assert not Path("c.usda").exists()


def test_nodes_of_one_name_stay_apart():
    source = frame([box(), box(x=200)], id=["a", "a_solid"])
    city = modelled({"mesh": {"pick": "block", "collision": True}}, source, {"meshes": save_block()})
    stage = checked(city.export("usd", node_per_building=True))
    owners = [prim.GetCustomData()["id"] for prim in stage.Traverse() if prim.IsA(UsdGeom.Mesh)]
    assert sorted(owners) == ["a", "a", "a_solid", "a_solid"]
