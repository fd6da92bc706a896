# Makes a scene from a citygen build folder. Put the folder, as `city`, and this script in your project.
# Let the editor import the tiles, then run this in the project's folder:
#
#     godot --headless --script citygen_godot.gd
#
# It writes city_scenes/city.tscn. A second run replaces the scenes and keeps your materials.
# TESTED ON GODOT 3.2 ONLY. The lines that depend on `is_4` follow Godot 4's manual and have never been run.
extends SceneTree

const FOLDER = "res://city"
const OUT = "res://city_scenes"
const DETAIL_DISTANCE = 300.0  # metres from a tile's corners, beyond which low detail takes over

var is_4 = Engine.get_version_info()["major"] >= 4
# Godot 3 and 4 name their classes and methods differently, so these are looked up as the script runs.
var classes = Engine.get_singleton("ClassDB")
var saver = Engine.get_singleton("ResourceSaver")
var failed = false


func _initialize():
	var manifest = read_manifest()
	if manifest:
		make_city(manifest)
	else:
		fail(FOLDER + " has no manifest.json. Copy a build folder there, or set FOLDER.")
	quit(1 if failed else 0)


func make_city(manifest):
	var sidecars = {}
	for file in manifest.get("companions", []):
		sidecars[file["kind"] + file["tile"]] = file
	var city = new_node("city")
	for key in ["crs", "origin", "attribution"]:
		city.set_meta(key, manifest[key])
	for tile in manifest["tiles"]:
		var low = sidecars.get("lod" + tile["path"])
		var scene = make_tile(tile, low, sidecars.get("collision" + tile["path"]))
		if failed:
			break
		var node = instance_of(scene)
		city.add_child(node)
		node.owner = city
	if not failed:
		save_scene(city, OUT + "/city.tscn")
		print("Wrote " + OUT + "/city.tscn")
	city.free()


# One scene with the tile's meshes, its low detail and its static bodies.
func make_tile(tile, low, collision):
	var tile_root = new_node(tile["path"].get_file().get_basename())
	var detail = add_file(tile_root, "Detail", tile)
	for node in meshes_in(detail):
		share_materials(node.mesh, OUT + "/materials/" + tile["object"])
	if low:
		var far = add_file(tile_root, "Low", low)
		far.visible = is_4  # Godot 3 has no visibility ranges
		for node in meshes_in(far):
			if low.get("texel"):  # baked low detail, whose material no other tile shares
				enable_vertex_colours(node.mesh.surface_get_material(0))
			else:
				share_materials(node.mesh, OUT + "/materials/" + tile["object"])
			if is_4:
				node.visibility_range_begin = DETAIL_DISTANCE + node.get_aabb().size.length() / 2
				node.visibility_range_begin_margin = DETAIL_DISTANCE / 20
				detail.visibility_parent = detail.get_path_to(node)
	if collision:
		# The importer has made bodies of the `-colonly` nodes. Any mesh that is left was named for Unreal.
		for node in meshes_in(add_file(tile_root, "Collision", collision)):
			node.visible = false
			node.create_trimesh_collision()
	for node in nodes_in(tile_root):
		node.owner = tile_root
	var scene = null if failed else save_scene(tile_root, OUT + "/tiles/" + str(tile_root.name) + ".scn")
	tile_root.free()
	return scene


func add_file(tile_root, title, file):
	var path = FOLDER + "/" + file["path"]
	var scene = load(path) if ResourceLoader.exists(path) else null
	if not scene:
		fail(path + " is not imported. Open the project in the editor first.")
		fail("Godot reads no instances. For those, run: citygen export --format tiles --no-instancing")
	var node = instance_of(scene) if scene else new_node(title)
	node.name = title
	node.set("scene_file_path" if is_4 else "filename", "")
	tile_root.add_child(node)
	for child in meshes_in(node):
		child.mesh = child.mesh.duplicate()
	return node


func share_materials(mesh, folder):
	for surface in mesh.get_surface_count():
		var material = mesh.surface_get_material(surface)
		var path = folder + "/" + material.resource_name + ".tres"
		if not ResourceLoader.exists(path):
			enable_vertex_colours(material)
			save(material.duplicate(), path)
		mesh.surface_set_material(surface, load(path))


# Several releases of Godot leave a glTF file's vertex colours switched off.
func enable_vertex_colours(material):
	material.vertex_color_use_as_albedo = true
	material.vertex_color_is_srgb = false


func nodes_in(node):
	var found = []
	for child in node.get_children():
		found += [child] + nodes_in(child)
	return found


func meshes_in(node):
	var found = []
	for child in nodes_in(node):
		if child.get("mesh"):
			found.append(child)
	return found


func save_scene(node, path):
	var scene = PackedScene.new()
	scene.pack(node)
	save(scene, path)
	return load(path)


func fail(message):
	printerr(message)
	failed = true


func read_manifest():
	var path = FOLDER + "/manifest.json"
	if is_4:
		return load(path).get("data") if ResourceLoader.exists(path) else null
	var file = classes.instance("_File")
	if file.open(path, file.READ) != OK:
		return null
	return Engine.get_singleton("JSON").call("parse", file.get_as_text()).result


func new_node(title):
	var node = classes.instantiate("Node3D") if is_4 else classes.instance("Spatial")
	node.name = title
	return node


func instance_of(scene):
	return scene.instantiate() if is_4 else scene.instance()


func save(resource, path):
	if is_4:
		# DirAccess cannot be named in a script that Godot 3 must parse.
		var maker = classes.instantiate("GDScript")
		maker.source_code = "func make(folder):\n\tDirAccess.make_dir_recursive_absolute(folder)"
		maker.reload()
		maker.new().make(path.get_base_dir())
	else:
		classes.instance("_Directory").make_dir_recursive(path.get_base_dir())
	if (saver.save(resource, path) if is_4 else saver.save(path, resource)) != OK:
		fail(path + " cannot be written.")
