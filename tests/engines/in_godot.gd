# Run by Godot 3: opens the scene that the import script wrote, and prints what it holds and where rays land.
extends SceneTree

var found = {"materials": [], "shown": [], "hidden": [], "tinted": true, "textured": true, "bodies": 0, "roofs": []}
var frames = 0
var bounds = null


func _initialize():
	root.add_child(load("res://city_scenes/city.tscn").instance())


func _iteration(_delta):
	frames += 1
	if frames != 3:
		return
	visit(root)
	for place in [Vector3(105, 0, -102), Vector3(1105, 0, -302), Vector3(105, 0, 102)]:
		var hit = root.world.direct_space_state.intersect_ray(place + Vector3.UP * 50, place)
		found["roofs"].append(stepify(hit["position"].y, 0.01) if hit else null)
	found["corners"] = [[bounds.position.x, bounds.position.y, bounds.position.z], [bounds.end.x, bounds.end.y, bounds.end.z]]
	print("FOUND ", to_json(found))
	quit()


func visit(node):
	found["bodies"] += int(node is StaticBody)
	if node is MeshInstance:
		found["shown" if node.is_visible_in_tree() else "hidden"].append(node.name)
	if node is MeshInstance and node.is_visible_in_tree():
		bounds = bounds.merge(node.get_transformed_aabb()) if bounds else node.get_transformed_aabb()
		for surface in node.mesh.get_surface_count():
			var material = node.mesh.surface_get_material(surface)
			found["materials"].append(material.resource_path)
			found["tinted"] = found["tinted"] and material.vertex_color_use_as_albedo
			found["textured"] = found["textured"] and material.albedo_texture != null
	for child in node.get_children():
		visit(child)
