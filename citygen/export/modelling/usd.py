"""USD: a root layer with the materials, over one layer for each tile."""

import sys
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from citygen.dataset.nodes import FEATURE, Node, joined
from citygen.digests import digest_values
from citygen.errors import missing_extra
from citygen.export.failures import library_error, need_address_space
from citygen.export.ledger import Ledger, OutputFile
from citygen.export.modelling.shades import shaded_tile
from citygen.export.modelling.texture_exporter import TextureExporter, safe_name
from citygen.export.modelling.usd_package import write_package
from citygen.export.request import ChosenTile, Export
from citygen.export.scratch import chunks_of, scratch_beside

if "pxr" not in sys.modules:
    need_address_space(1.1, "USD")  # for its pools of paths, of which it touches little
try:
    from pxr import Gf, Kind, Sdf, Tf, Usd, UsdGeom, UsdShade, Vt

    from citygen.export.modelling.usd_materials import define_material
except ModuleNotFoundError:
    raise missing_extra("--format usd", "usd") from None

CITY, MATERIALS = "/City", "/City/Materials"
UV_SETS = {"TEXCOORD_0": "st", "TEXCOORD_1": "st1"}


def write(export: Export, ledger: Ledger) -> None:
    if export.out.suffix.lower() == ".usdz":
        return _write_package(export, ledger)
    textures, worker_export = TextureExporter(export, ledger, untextured=False), export.for_workers()
    layers = []
    for chosen in export.tiles:
        names, path = textures.names[chosen.name], f"{textures.folder}/{safe_name(chosen.name)}.usdc"
        cache_key = digest_values(export.inputs(chosen), names)
        layers.append(OutputFile(path, cache_key, partial(_tile, worker_export, chosen, names)))
    stage = _stage()
    Usd.ModelAPI(UsdGeom.Xform.Define(stage, CITY)).SetKind(Kind.Tokens.assembly)
    UsdGeom.Scope.Define(stage, MATERIALS)
    for name in textures.materials:
        _name(define_material(stage, f"{MATERIALS}/{safe_name(name)}", textures, name), name)
    root, manifest = Sdf.Layer.CreateAnonymous(), export.manifest
    root.TransferContent(stage.GetRootLayer())  # out of the stage, which would look for the tiles at once
    root.subLayerPaths = [f"./{layer.path}" for layer in layers]
    origin = Gf.Vec2d(*manifest.origin)
    root.customLayerData = {"copyright": manifest.attribution, "crs": manifest.crs, "origin": origin}
    ledger.write([*textures.images.values(), *layers])
    inputs = digest_values(root.ExportToString())
    ledger.write([OutputFile(export.out.name, inputs, partial(_saved, root, export.out, export.out.suffix.lower()))])


def _write_package(export: Export, ledger: Ledger) -> None:
    inputs = digest_values(export.inputs(*export.tiles), export.textures, export.manifest.attribution)
    with scratch_beside(export.out) as scratch:
        if not ledger.is_current(export.out.name, inputs):
            write(replace(export, out=scratch / "city.usdc"), Ledger(scratch, "", ledger.workers, ledger.progress))
            others = sorted(file.relative_to(scratch).as_posix() for file in scratch.glob("*/[!.]*"))
            write_package(scratch, ["city.usdc", *others], scratch / "city.usdz")
        ledger.write([OutputFile(export.out.name, inputs, partial(chunks_of, scratch / "city.usdz"))])


def _stage() -> Usd.Stage:
    stage = Usd.Stage.CreateInMemory()
    UsdGeom.SetStageMetersPerUnit(stage, UsdGeom.LinearUnits.meters)
    UsdGeom.SetStageUpAxis(stage, UsdGeom.Tokens.y)
    stage.SetDefaultPrim(UsdGeom.Xform.Define(stage, CITY).GetPrim())
    return stage


def _saved(layer: Sdf.Layer, out: Path, suffix: str) -> Iterator[bytes]:
    with scratch_beside(out) as scratch:
        try:
            is_written, said = layer.Export(str(file := scratch / f"layer{suffix}")), ""
        except Tf.ErrorException as error:
            is_written, said = False, str(error)
        if not is_written:
            raise library_error(said, "USD could not write a layer")
        yield from chunks_of(file)


def _name(schema: Any, name: str) -> None:
    """Keeps a name that a prim's path cannot hold."""
    if schema.GetPrim().GetName() != name:
        schema.GetPrim().SetMetadata("displayName", name)


def _tile(export: Export, chosen: ChosenTile, names: dict[str, str]) -> Iterator[bytes]:
    scene, stage = shaded_tile(export, chosen, untextured=False), _stage()
    tile = UsdGeom.Xform.Define(stage, f"{CITY}/{safe_name(chosen.name)}")
    tile.AddTranslateOp().Set(Gf.Vec3d(*scene.translation))
    Usd.ModelAPI(tile).SetKind(Kind.Tokens.component)
    paths = [f"{MATERIALS}/{safe_name(names[material.name])}" for material in scene.materials]
    # A material with no albedo map shows the vertex colour, so that takes the material's own colour in.
    colours = [(1, 1, 1) if "albedo" in material.maps else material.color for material in scene.materials]
    for node in scene.nodes:
        path = tile.GetPath().AppendChild(safe_name(node.name))
        while stage.GetPrimAtPath(path):  # the building "a_solid", after the solid meshes of "a"
            path = path.ReplaceName(f"{path.name}_")
        mesh = UsdGeom.Mesh.Define(stage, path.AppendPath("Prototypes/Shape") if node.instances else path)
        _fill(mesh, node, paths, colours)
        mesh.CreateDoubleSidedAttr(any(scene.materials[one.material].double_sided for one in node.primitives))
        top = _instancer(stage, path, mesh, node.instances) if node.instances else mesh
        _name(top, node.name)
        if node.extras:
            top.GetPrim().SetCustomData(node.extras)
    yield from _saved(stage.GetRootLayer(), export.out, ".usdc")


def _fill(mesh: UsdGeom.Mesh, node: Node, materials: list[str], colours: list[Any]) -> None:
    whole = joined(node.primitives)
    arrays, primvars = whole.attributes, UsdGeom.PrimvarsAPI(mesh)
    mesh.CreateSubdivisionSchemeAttr(UsdGeom.Tokens.none)
    mesh.CreatePointsAttr(Vt.Vec3fArray.FromNumpy(arrays["POSITION"]))
    mesh.CreateExtentAttr([Gf.Vec3f(*corner) for corner in whole.extent])
    mesh.CreateFaceVertexCountsAttr(_ints(np.full(len(whole.triangles), 3)))
    mesh.CreateFaceVertexIndicesAttr(_ints(whole.triangles))
    mesh.CreateNormalsAttr(Vt.Vec3fArray.FromNumpy(arrays["NORMAL"]))
    tints = np.concatenate([one.attributes["COLOR_0"] * np.float32(colours[one.material]) for one in node.primitives])
    mesh.CreateDisplayColorPrimvar("vertex").Set(Vt.Vec3fArray.FromNumpy(tints))
    for attribute in sorted(UV_SETS.keys() & arrays.keys()):
        uvs = Vt.Vec2fArray.FromNumpy((arrays[attribute] * [1, -1] + [0, 1]).astype(np.float32))
        primvars.CreatePrimvar(UV_SETS[attribute], Sdf.ValueTypeNames.TexCoord2fArray, "vertex").Set(uvs)
    if FEATURE in arrays:
        features = _ints(arrays[FEATURE][whole.triangles[:, 0]])
        primvars.CreatePrimvar("feature", Sdf.ValueTypeNames.IntArray, "uniform").Set(features)
    binding, first = UsdShade.MaterialBindingAPI.Apply(mesh.GetPrim()), 0
    for primitive in node.primitives:
        material, bound = Sdf.Path(materials[primitive.material]), mesh.GetPrim()
        if len(node.primitives) > 1:
            faces = _ints(first + np.arange(len(primitive.triangles)))
            bound, first = binding.CreateMaterialBindSubset(material.name, faces).GetPrim(), first + len(faces)
            binding.SetMaterialBindSubsetsFamilyType(UsdGeom.Tokens.partition)
        UsdShade.MaterialBindingAPI.Apply(bound)
        bound.CreateRelationship(UsdShade.Tokens.materialBinding, False).SetTargets([material])


def _instancer(stage: Usd.Stage, path: Sdf.Path, shape: UsdGeom.Mesh, columns: dict[str, np.ndarray]) -> Any:
    instancer = UsdGeom.PointInstancer.Define(stage, path)
    UsdGeom.Scope.Define(stage, shape.GetPath().GetParentPath())
    instancer.CreatePrototypesRel().SetTargets([shape.GetPath()])
    instancer.CreateProtoIndicesAttr(_ints(np.zeros(len(columns[FEATURE]))))
    instancer.CreatePositionsAttr(Vt.Vec3fArray.FromNumpy(columns["TRANSLATION"]))
    instancer.CreateScalesAttr(Vt.Vec3fArray.FromNumpy(columns["SCALE"]))
    instancer.CreateOrientationsfAttr(Vt.QuatfArray.FromNumpy(columns["ROTATION"]))
    instancer.CreateOrientationsAttr(Vt.QuathArray.FromNumpy(columns["ROTATION"].astype(np.float16)))  # before 24.03
    now = Usd.TimeCode.Default()
    instancer.CreateExtentAttr(instancer.ComputeExtentAtTime(now, now))
    features = UsdGeom.PrimvarsAPI(instancer).CreatePrimvar("feature", Sdf.ValueTypeNames.IntArray, "vertex")
    features.Set(_ints(columns[FEATURE]))
    return instancer


def _ints(numbers: np.ndarray) -> Vt.IntArray:
    return Vt.IntArray.FromNumpy(numbers.astype(np.int32).ravel())
