"""Run by Blender: imports a file or a build folder, and writes what the scene then holds to found.json."""

import json
import runpy
import sys
from pathlib import Path

import bpy
import numpy as np
from mathutils import Vector

path = Path(sys.argv[-1]).resolve()
bpy.ops.wm.read_factory_settings(use_empty=True)
script = runpy.run_path("citygen_blender.py")
if path.is_dir():
    script["load_city"](path)
    for material in bpy.data.materials:
        material["edited"] = True
    script["load_city"](path)
else:
    {".glb": bpy.ops.import_scene.gltf, ".fbx": bpy.ops.import_scene.fbx, ".obj": bpy.ops.wm.obj_import}[path.suffix](
        filepath=str(path)
    )

points = []
for copy in bpy.context.evaluated_depsgraph_get().object_instances:
    if copy.object.type == "MESH" and (copy.is_instance or copy.object.original.visible_get()):
        points += [list(copy.matrix_world @ vertex.co) for vertex in copy.object.data.vertices]
used = {slot.material for one in bpy.data.objects for slot in one.material_slots}
found = {
    "points": points,
    "materials": sorted(material.name for material in used),
    "edited": sorted(material.name for material in used if "edited" in material),
    "collections": {one.name: [sorted(one.objects.keys()), one.hide_render] for one in bpy.data.collections},
    "bodies": sorted(one.name for one in bpy.data.objects if one.rigid_body and one.rigid_body.type == "PASSIVE"),
}

# The south wall of the first house, from 4 m to 10 m up, under an even white sky.
scene = bpy.context.scene
scene.camera = bpy.data.objects.new("camera", bpy.data.cameras.new("camera"))
scene.collection.objects.link(scene.camera)
scene.camera.data.type, scene.camera.data.ortho_scale = "ORTHO", 6
scene.camera.location, scene.camera.rotation_euler = Vector((104, 80, 7)), (np.pi / 2, 0, 0)
scene.world = bpy.data.worlds.new("sky")
scene.world.use_nodes = True
scene.world.node_tree.nodes["Background"].inputs[0].default_value = 1, 1, 1, 1
scene.render.engine, scene.cycles.samples, scene.cycles.use_denoising = "CYCLES", 8, False
scene.render.resolution_x = scene.render.resolution_y = 32
scene.render.filepath, scene.view_settings.view_transform = str(Path("wall.png").resolve()), "Standard"
bpy.ops.render.render(write_still=True)
Path("found.json").write_text(json.dumps(found))
