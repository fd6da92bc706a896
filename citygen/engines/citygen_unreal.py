"""Loads a citygen build folder into the open level of Unreal Engine 5.5 or later.

UNTESTED: it follows the Python reference of Unreal 5.6, and has never been run.

Enable the Python Editor Script Plugin, and enter this in the editor's console:

    py "C:/path/to/citygen_unreal.py" "C:/path/to/city"

A second run replaces the meshes and actors.
"""

import json
import math
import re
import sys
from pathlib import Path

import unreal

CONTENT = "/Game/Citygen"
DETAIL_DISTANCE = 30_000  # centimetres from a tile's corners, beyond which low detail takes over
FIELD_OF_VIEW = 59  # degrees, upright, of the camera that the distance holds for: Unreal's default at 16:9

actors = unreal.get_editor_subsystem(unreal.EditorActorSubsystem)
meshes = unreal.get_editor_subsystem(unreal.StaticMeshEditorSubsystem)


def load_city(folder: Path) -> None:
    """Import each tile with its low detail and collision, and replace the city's actors in the level."""
    if not (folder / "manifest.json").is_file():
        raise RuntimeError(f"{folder} has no manifest.json. Name a folder that `citygen build` wrote.")
    manifest = json.loads((folder / "manifest.json").read_text(encoding="utf-8"))
    if any(needs_extension(folder / tile["path"]) for tile in manifest["tiles"]):
        raise RuntimeError("Unreal reads no instances or meshopt. Run: citygen export --format tiles --no-instancing")
    sidecars = {(file["tile"], file["kind"]): folder / file["path"] for file in manifest.get("companions", [])}
    city = asset_name(folder.name)
    tag = unreal.Name(f"citygen_{city}")
    actors.destroy_actors([actor for actor in actors.get_all_level_actors() if actor.actor_has_tag(tag)])
    for tile in manifest["tiles"]:
        content = f"{CONTENT}/{city}/{asset_name(tile['object'])}"  # in one folder, tiles find each other's materials
        mesh = import_mesh(folder / tile["path"], content)
        if low := sidecars.get((tile["path"], "lod")):
            switch_by_distance(mesh, import_mesh(low, content))
        spawn(mesh, tag).set_actor_enable_collision(False)
        if collision := sidecars.get((tile["path"], "collision")):
            add_collider(import_mesh(collision, content), tag)
    unreal.EditorAssetLibrary.save_directory(f"{CONTENT}/{city}")
    unreal.log(f"Loaded {len(manifest['tiles'])} tiles. {manifest['attribution']}")


def needs_extension(path: Path) -> bool:
    """Whether a GLB requires any glTF extension."""
    with path.open("rb") as file:
        size = int.from_bytes(file.read(20)[12:16], "little")
        return bool(json.loads(file.read(size)).get("extensionsRequired"))


def asset_name(name: str) -> str:
    return re.sub(r"[^\w-]", "_", name)


def import_mesh(path: Path, content: str) -> unreal.StaticMesh:
    """The file as one static mesh, with its place in the city baked in."""
    pipeline = unreal.InterchangeGenericAssetsPipeline()
    pipeline.common_meshes_properties.bake_meshes = True
    pipeline.common_meshes_properties.use_full_precision_u_vs = True  # a long wall repeats its texture many times
    pipeline.common_meshes_properties.vertex_color_import_option = (
        unreal.InterchangeVertexColorImportOption.IVCIO_REPLACE
    )
    pipeline.mesh_pipeline.combine_static_meshes = True
    pipeline.mesh_pipeline.build_nanite = False  # Nanite would ignore the low detail
    pipeline.mesh_pipeline.import_collision_according_to_mesh_name = True
    pipeline.mesh_pipeline.one_convex_hull_per_ucx = True
    pipeline.mesh_pipeline.fallback_collision_type = unreal.InterchangeMeshCollision.NONE
    pipeline.material_pipeline.search_location = unreal.InterchangeMaterialSearchLocation.LOCAL
    stack = unreal.InterchangePipelineStackOverride()
    stack.add_pipeline(pipeline)
    stack.add_pipeline(unreal.InterchangeGLTFPipeline())
    task = unreal.AssetImportTask()
    task.filename, task.destination_path, task.options = str(path), content, stack
    task.automated = task.replace_existing = True
    unreal.AssetToolsHelpers.get_asset_tools().import_asset_tasks([task])
    for asset in task.get_objects():
        if isinstance(asset, unreal.StaticMesh):
            return asset
    raise RuntimeError(f"{path} gave no static mesh. The Output Log says why.")


def switch_by_distance(mesh: unreal.StaticMesh, low: unreal.StaticMesh) -> None:
    """Unreal switches by the share of the screen that the mesh's bounding sphere fills."""
    meshes.set_lod_from_static_mesh(mesh, 1, low, 0, True)
    radius = mesh.get_bounds().sphere_radius
    share = radius / ((DETAIL_DISTANCE + radius) * math.tan(math.radians(FIELD_OF_VIEW / 2)))
    meshes.set_lod_screen_sizes(mesh, [2 * share, share])


def add_collider(mesh: unreal.StaticMesh, tag: unreal.Name) -> None:
    """Place a mesh as an invisible actor that collides."""
    if not meshes.get_convex_collision_count(mesh):  # it has no UCX_ hulls, so its triangles serve
        body = mesh.get_editor_property("body_setup")
        body.set_editor_property("collision_trace_flag", unreal.CollisionTraceFlag.CTF_USE_COMPLEX_AS_SIMPLE)
    spawn(mesh, tag).root_component.set_visibility(False)


def spawn(mesh: unreal.StaticMesh, tag: unreal.Name) -> unreal.Actor:
    actor = actors.spawn_actor_from_object(mesh, unreal.Vector(0, 0, 0))
    actor.tags = [tag]
    actor.set_folder_path(tag)
    return actor


if __name__ == "__main__":
    load_city(Path(sys.argv[1] if len(sys.argv) > 1 else "city").resolve())
