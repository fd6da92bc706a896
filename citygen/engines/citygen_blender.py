"""Loads a citygen build folder into Blender 3.4 or later.

    blender --python citygen_blender.py -- city                            opens it
    blender --background --python citygen_blender.py -- city city.blend    saves it

Or set FOLDER and run this in Blender's text editor. A second run replaces the tiles and keeps your materials.
"""

import json
import struct
import sys
import tempfile
from pathlib import Path
from urllib.parse import quote, unquote

import bpy
import numpy as np
from mathutils import Quaternion

FOLDER = "city"
MARK = "citygen"  # the custom property by which the script knows what it made
INSTANCING = "EXT_mesh_gpu_instancing"
VIEW_DISTANCE = 20_000

if "bool" not in vars(np):  # Blender 3.4's importer needs this name, which the NumPy of Debian 12 lacks
    vars(np)["bool"] = bool


def load_city(folder: Path) -> None:
    """Load a build as a collection, with child collections for its tiles, its low detail and its collision."""
    if not (folder / "manifest.json").is_file():
        raise RuntimeError(f"{folder} has no manifest.json. Name a folder that `citygen build` wrote.")
    manifest = json.loads((folder / "manifest.json").read_text(encoding="utf-8"))
    if (manifest.get("export") or {}).get("compress"):
        raise RuntimeError(f"{folder} is compressed, which this script cannot read. Export it without --compress.")
    for old in [one for one in bpy.data.collections if one.get(MARK) == str(folder)]:
        bpy.data.batch_remove({old, *old.objects, *(one.data for one in old.objects if one.data)})
    city = new_collection(folder.name, bpy.context.scene.collection, folder)
    city["crs"], city["origin"], city["attribution"] = manifest["crs"], manifest["origin"], manifest["attribution"]
    collections = {}
    files = [("tiles", tile) for tile in manifest["tiles"]]
    for kind, file in files + [(one["kind"], one) for one in manifest.get("companions", [])]:
        if kind not in collections:
            collections[kind] = new_collection(f"{folder.name} {kind}", city, folder)
        for one in load_file(folder / file["path"], f"{folder.name}/{file['object']}"):
            for collection in one.users_collection:
                collection.objects.unlink(one)
            collections[kind].objects.link(one)
    if "collision" in collections:
        add_rigid_bodies(collections["collision"])
    for layer in bpy.context.view_layer.layer_collection.children[city.name].children:
        layer.hide_viewport = layer.collection.hide_render = layer.collection != collections["tiles"]
    for area in (area for screen in bpy.data.screens for area in screen.areas if area.type == "VIEW_3D"):
        area.spaces.active.clip_start, area.spaces.active.clip_end = 0.5, VIEW_DISTANCE


def new_collection(name: str, parent: bpy.types.Collection, folder: Path) -> bpy.types.Collection:
    collection = bpy.data.collections.new(name)
    collection[MARK] = str(folder)
    parent.children.link(collection)
    return collection


def load_file(path: Path, owner: str) -> list:
    """Import one GLB, and return the new objects. `owner` is "city/object", within which materials are shared.

    Blender gets a temporary copy without the instances, which `scatter` adds back, and without the definitions of
    materials that an earlier file brought.
    """
    data = path.read_bytes()
    (size,) = struct.unpack_from("<I", data, 12)
    document, binary = json.loads(data[20 : 20 + size]), data[20 + size :]
    known = {material[MARK]: material for material in bpy.data.materials if MARK in material}
    for material in document.get("materials", []):
        key = f"{owner}/{material['name']}"
        if key in known and material["name"] != path.stem:
            material.clear()
        elif key in known:  # baked low detail, which is named after its file and changes with it
            bpy.data.materials.remove(known.pop(key))
        material.setdefault("extras", {})[MARK] = key
    for image in document.get("images", []):
        if "uri" in image:
            image["uri"] = quote((path.parent / unquote(image["uri"])).resolve().as_posix(), safe="/:")
    batches = {}
    for number, node in enumerate(document["nodes"]):
        if INSTANCING in node.get("extensions", {}):
            columns = node.pop("extensions")[INSTANCING]["attributes"]
            batches[number] = {name: read_floats(document, binary, index) for name, index in columns.items()}
            node.setdefault("extras", {})[MARK] = number
    document["extensionsRequired"] = [name for name in document.get("extensionsRequired", []) if name != INSTANCING]

    text = json.dumps(document).encode()
    text += b" " * (-len(text) % 4)
    header = struct.pack("<4sIII4s", b"glTF", 2, 20 + len(text) + len(binary), len(text), b"JSON")
    before = {*bpy.data.objects, *bpy.data.images}
    with tempfile.TemporaryDirectory() as scratch:
        (Path(scratch) / path.name).write_bytes(header + text + binary)
        bpy.ops.import_scene.gltf(filepath=str(Path(scratch) / path.name), import_pack_images=False)
    for material in [one for one in bpy.data.materials if known.get(one.get(MARK), one) != one]:
        material.user_remap(known[material[MARK]])
        bpy.data.materials.remove(material)
    for image in set(bpy.data.images) - before:
        image.alpha_mode = "CHANNEL_PACKED"  # or the mask in low detail's alpha would darken its windows
    made = [one for one in bpy.data.objects if one not in before]
    return made + [scatter(one, batches[one[MARK]]) for one in made if MARK in one]


def read_floats(document: dict, binary: bytes, index: int) -> np.ndarray:
    """A float accessor's values, (count, components). `binary` is the binary chunk with its header."""
    accessor = document["accessors"][index]
    start = 8 + document["bufferViews"][accessor["bufferView"]].get("byteOffset", 0) + accessor.get("byteOffset", 0)
    width = {"SCALAR": 1, "VEC3": 3, "VEC4": 4}[accessor["type"]]
    return np.frombuffer(binary, "<f4", accessor["count"] * width, start).reshape(-1, width)


def scatter(shape: bpy.types.Object, columns: dict) -> bpy.types.Object:
    """One object that instances `shape` by geometry nodes. An object per instance would stall Blender."""
    mesh = bpy.data.meshes.new(f"{shape.name}_copies")
    mesh.from_pydata((columns["TRANSLATION"][:, [0, 2, 1]] * [1, -1, 1]).tolist(), [], [])
    rotations = [Quaternion((w, x, -z, y)).to_euler() for x, y, z, w in columns["ROTATION"].tolist()]
    tree = bpy.data.node_groups.new(mesh.name, "GeometryNodeTree")
    if bpy.app.version >= (4, 0):
        for side in ("INPUT", "OUTPUT"):
            tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
    else:
        for sockets in (tree.inputs, tree.outputs):
            sockets.new("NodeSocketGeometry", "Geometry")
    node_types = "NodeGroupInput", "GeometryNodeObjectInfo", "GeometryNodeInstanceOnPoints", "NodeGroupOutput"
    points, source, instancing, result = map(tree.nodes.new, node_types)
    source.inputs["Object"].default_value = shape
    tree.links.new(points.outputs[0], instancing.inputs["Points"])
    tree.links.new(source.outputs["Geometry"], instancing.inputs["Instance"])
    tree.links.new(instancing.outputs[0], result.inputs[0])
    for name, values in {"Rotation": np.array(rotations), "Scale": columns["SCALE"][:, [0, 2, 1]]}.items():
        mesh.attributes.new(name, "FLOAT_VECTOR", "POINT").data.foreach_set("vector", values.ravel())
        column = tree.nodes.new("GeometryNodeInputNamedAttribute")
        column.data_type, column.inputs["Name"].default_value = "FLOAT_VECTOR", name
        tree.links.new(column.outputs[0], instancing.inputs[name])
    instancer = bpy.data.objects.new(mesh.name, mesh)
    instancer.location = shape.location
    instancer.modifiers.new("Copies", "NODES").node_group = tree
    shape.hide_viewport = shape.hide_render = True
    return instancer


def add_rigid_bodies(collection: bpy.types.Collection) -> None:
    """Make the collection's meshes passive rigid bodies, drawn as wires."""
    scene = bpy.context.scene
    if not scene.rigidbody_world:
        bpy.ops.rigidbody.world_add()
    world = scene.rigidbody_world
    world.collection = world.collection or bpy.data.collections.new("RigidBodyWorld")
    solids = [one for one in collection.objects if one.type == "MESH"]
    for one in solids:
        world.collection.objects.link(one)
    bpy.context.view_layer.update()  # which gives each its rigid body
    for one in solids:
        one.display_type, one.rigid_body.type, one.rigid_body.collision_shape = "WIRE", "PASSIVE", "MESH"


if __name__ == "__main__":
    arguments = sys.argv[sys.argv.index("--") + 1 :] if "--" in sys.argv else []
    load_city(Path(arguments[0] if arguments else FOLDER).resolve())
    if len(arguments) > 1:
        bpy.ops.wm.save_as_mainfile(filepath=str(Path(arguments[1]).resolve()))
