"""Tangents, lightmap UVs, a node for each building and merged instances, as three.js reads them."""

from contextlib import chdir

import numpy as np
import pytest
import shapely
import three
from helpers import box, frame, read_glb
from rulesets import modelled, save_block

from citygen.dataset.nodes import Node, Primitive
from citygen.export.lightmaps import with_lightmap_uvs
from citygen.export.reshaping import with_tangents

IDS = ["way/1", "way/2 <ä>", "way/3"]
OPTIONS = {
    "plain": {},
    "merged": {"instancing": False, "tangents": True, "lightmap_uvs": True},
    "apart": {"node_per_building": True, "lightmap_uvs": True, "tangents": True, "compress": True},
    "lit": {"lightmap_uvs": True},
}


@pytest.fixture(scope="module")
def exports(tmp_path_factory):
    """A box, a turned box and a round tower, whose fronts are instances, some of them solid."""
    shapes = [box(), shapely.affinity.rotate(box(31, 9, x=200), 31), shapely.Point(300, 100).buffer(8, 6)]
    walls = {"repeat": {"axis": "x", "max": 6, "each": "bay"}}
    rules = {"bay": {"split": {"axis": "z", "pieces": [{"size": 1, "then": "low"}, {"expand": 1, "then": "high"}]}}}
    rules |= {"low": {"mesh": {"pick": "block", "collision": True}}, "high": {"mesh": "block"}}
    with chdir(tmp_path_factory.mktemp("reshaping")):
        source = frame(shapes, id=IDS, floors=[3, 2, 4], kind=["a", "a", "b"])
        materials = [{"category": "a", "ruleset": "r.yaml"}, {"category": "b", "base": "plaster"}]
        city = modelled(walls, source, {"meshes": save_block(), "rules": rules}, instancing=True, materials=materials)
        paths = [city.export("glb", f"{name}.glb", **options).absolute() for name, options in OPTIONS.items()]
    return dict(zip(OPTIONS, zip([read_glb(path)[0] for path in paths], three.load(*paths), strict=True), strict=True))


def unordered(file):
    """A row for each triangle, whichever corner it starts at."""
    corners = three.whole(file)
    return np.hstack([corners[name].mean(axis=1) for name in ("position", "normal", "uv", "feature")])


@pytest.mark.parametrize("name", ["merged", "apart", "lit"])
def test_the_city_stays_the_same(exports, name):
    before, after = unordered(exports["plain"][1]), unordered(exports[name][1])
    misses = np.abs(before[:, None] - after).max(axis=2)
    assert len(before) == len(after)
    assert max(misses.min(axis=0).max(), misses.min(axis=1).max()) < (0.02 if name == "apart" else 1e-4)


def test_merging_needs_no_extension_and_keeps_solids_apart(exports):
    assert exports["plain"][0]["extensionsRequired"] == ["EXT_mesh_gpu_instancing"]
    document = exports["merged"][0]
    assert "extensionsRequired" not in document
    nodes = [(node["name"], node["extras"].get("collision")) for node in document["nodes"]]
    assert nodes == [("b_385_6672", None), ("b_385_6672_solid", True)]


def test_each_building_has_a_node_named_by_its_id(exports):
    document, file = exports["apart"]
    assert [node["name"] for node in document["nodes"]] == [*IDS, *(f"{id}_solid" for id in IDS[:2])]
    for (node, _), corners in file.items():
        hundreds = np.unique(np.rint(corners["position"][..., 0] / 100)).astype(int)
        assert [IDS[count - 1] for count in hundreds] == [document["nodes"][node]["extras"]["id"]]


@pytest.mark.parametrize("name", ["merged", "apart"])
def test_a_walls_tangent_points_right_and_its_bitangent_up(exports, name):
    file = exports[name][1]
    walls = np.concatenate([corners for (_, worn), corners in file.items() if worn.startswith("plaster")]).ravel()
    walls = walls[np.abs(walls["normal"][:, 1]) < 0.1]
    bitangents = np.cross(walls["normal"], walls["tangent"][:, :3]) * walls["tangent"][:, 3:]
    assert len(walls) > 100
    assert np.abs(walls["tangent"][:, :3] - np.cross([0, 1, 0], walls["normal"])).max() < 0.03
    assert np.abs(bitangents - [0, 1, 0]).max() < 0.03


def test_a_mirrored_texture_has_a_negative_sign():
    attributes = {"POSITION": np.array([[0, 0, 0], [1, 0, 0], [0, 1, 0]]), "NORMAL": np.array([[0, 0, 1]] * 3)}
    mirrored = Primitive(0, attributes | {"TEXCOORD_0": np.array([[1, 1], [0, 1], [1, 0]])}, np.array([[0, 1, 2]]))
    assert with_tangents(mirrored).attributes["TANGENT"].tolist() == [[-1, 0, 0, -1]] * 3


def check_lightmap(positions, uvs, side):
    """Both are (triangles, 3, ...). Returns the share of the map that faces cover."""
    triangles = shapely.polygons(uvs * side)
    union = shapely.union_all(triangles)
    charts = shapely.get_parts(union)
    near = shapely.STRtree(charts).query(charts, "dwithin", 1.9)
    assert shapely.box(0.9, 0.9, side - 0.9, side - 0.9).contains(union)
    assert union.area == pytest.approx(shapely.area(triangles).sum(), rel=1e-6)
    assert (near[0] == near[1]).all()
    areas = np.linalg.norm(np.cross(*(positions[:, end] - positions[:, 0] for end in (1, 2))), axis=1) / 2
    assert shapely.area(triangles) / union.area == pytest.approx(areas / areas.sum(), rel=0.05, abs=1e-6)
    return union.area / side**2


@pytest.mark.parametrize("name", ["merged", "apart"])
def test_lightmaps_have_one_scale_no_overlap_and_gutters(exports, name):
    document, file = exports[name]
    for index, node in enumerate(document["nodes"]):
        corners = np.concatenate([corners for (owner, _), corners in file.items() if owner == index])
        assert check_lightmap(corners["position"], corners["lightmap"], node["extras"]["lightmap_size"]) > 0.15


def test_a_smooth_closed_mesh_is_cut_open():
    import trimesh

    for mesh in (trimesh.creation.icosphere(2), trimesh.creation.torus(5, 1, 12, 8), trimesh.creation.box([900, 1, 1])):
        node = with_lightmap_uvs(Node("n", [Primitive(0, {"POSITION": mesh.vertices}, mesh.faces)]))
        [one] = node.primitives
        assert (one.attributes["POSITION"][one.triangles] == mesh.triangles).all()
        check_lightmap(mesh.triangles, one.attributes["TEXCOORD_1"][one.triangles], node.extras["lightmap_size"])
