import io
import math
from xml.etree import ElementTree

import numpy as np
import pytest
import shapely
import trimesh
from helpers import POSTFIXES, box, build, frame, paint_family, sample_footprints

import citygen

SVG = "{http://www.w3.org/2000/svg}"


def texts(building):
    return [element.text for element in ElementTree.fromstring(building.to_svg()).iter(SVG + "text")]


def rows(shells, *columns):
    return [tuple(row) for row in shells[list(columns)].to_numpy()]


def test_the_contracts_example():
    house = build(frame([box(x=300), box()], floors=[7, 3])).building("b1")
    shells = house.shells
    assert house.tags == {"floors": "3"}
    areas = shells.groupby("material").area.sum()
    assert [areas["plaster" + postfix] for postfix in POSTFIXES] == [72, 108, 144, 36, 50]
    assert shells.query("band == 'lower'").groupby("wall").width.sum().tolist() in ([10, 5, 10, 5], [5, 10, 5, 10])
    long_wall = shells[shells.wall == shells.query("material == 'plaster'").wall.iloc[0]]
    assert rows(long_wall, "band", "left", "width", "bottom", "top", "u_min", "u_max", "v_min", "v_max") == [
        ("lower", 0, 6, -2, 4, 0, 1, 0, 1),
        ("lower", 6, 4, -2, 4, 0, 0.667, 0, 1),
        ("upper", 0, 9, 4, 10, 0, 3, -1, 1),
        ("upper", 9, 1, 4, 10, 0, 0.333, -1, 1),
    ]


@pytest.mark.parametrize("align", ["start", "center", "stretch"])
def test_a_round_tower_is_one_wall_that_starts_where_its_textures_do(align):
    shells = build(frame(shapely.Point(100, 100).buffer(5, quad_segs=6), floors=[2]), align=align).building("b0").shells
    around = 24 * 10 * math.sin(math.pi / 24)
    rest = around - 30
    wanted = {"start": [30, rest], "center": [rest / 2, 30, rest / 2], "stretch": [around]}[align]
    assert set(shells.wall.dropna()) == {0}
    for band in ("lower", "upper"):
        assert shells[shells.band == band].width.tolist() == pytest.approx(wanted, abs=0.002)


@pytest.mark.parametrize(("corner_angle", "walls"), [(20, 4), (89, 4), (91, 1)])
def test_walls_end_at_the_objects_corners(corner_angle, walls):
    assert build(box(), corner_angle=corner_angle).building("b0").shells.wall.nunique() == walls


def test_a_squeezed_storey_is_one_shell_from_the_foundation_up():
    house = build(frame(box(6, 6), height=[3])).building("b0")
    assert rows(house.shells.dropna(), "material", "bottom", "top") == [("plaster", -2, 3)] * 4
    assert texts(house).count("plaster") == 4


@pytest.mark.parametrize("align", ["start", "center"])
def test_real_walls_are_covered_without_gap_or_overlap(align):
    footprints = sample_footprints()
    chosen = footprints.iloc[np.argsort(-shapely.get_num_coordinates(footprints.geometry.to_numpy()))[:120:6]]
    city = build(chosen, align=align, default_floors=3)
    assert len(city.buildings) == 20
    for row in city.buildings.itertuples():
        shells = city.building(row.id).shells
        assert shells.triangles.sum() == row.triangles
        assert shells.query("band == 'roof'").area.sum() == pytest.approx(row.geometry.area, abs=0.05)
        walls = shells.dropna()
        assert walls.query("band == 'lower'").width.sum() == pytest.approx(row.geometry.length, abs=0.05)
        before = walls.groupby(["wall", "band"]).width.cumsum() - walls.width
        assert walls.left.tolist() == pytest.approx(before.tolist(), abs=0.005)


def test_a_raised_wall_with_a_gable_a_sloped_roof_and_an_underside(hand_made):
    wall = [(0, 0, 3), (10, 0, 3), (10, 0, 6), (0, 0, 6)]
    primitives = [
        hand_made.polygon("old_brick_level_2_complex", wall, [(0, 1), (3, 1), (3, 0), (0, 0)]),
        hand_made.polygon("old_brick_level_2_blank", [(0, 0, 6), (10, 0, 6), (5, 0, 10)], [(0, 1), (2, 1), (1, 0)]),
        hand_made.polygon("tile_roof", [(0, 0, 6), (5, 0, 10), (5, 6, 10), (0, 6, 6)]),
        hand_made.polygon("tile_roof", [(5, 0, 10), (10, 0, 6), (10, 6, 6), (5, 6, 10)]),
        hand_made.polygon("concrete", [(0, 0, 3), (0, 6, 3), (10, 6, 3), (10, 0, 3)]),
    ]
    child = hand_made.node(primitives)
    lifted = np.eye(4)
    lifted[1, 3] = 20
    city = hand_made.save(hand_made.add("nodes", {"children": [child], "matrix": lifted.T.ravel().tolist()}))
    house, slope = city.building("b0"), round(6 * math.hypot(5, 4), 3)
    assert rows(house.shells, "band", "bottom", "top", "area") == [
        ("upper", 23, 26, 30),
        ("upper", 26, 30, 20),
        ("roof", 26, 30, slope),
        ("roof", 26, 30, slope),
        ("underside", 23, 23, 60),
    ]
    assert rows(house.shells.dropna(), "wall", "left", "width") == [(0, 0, 10)] * 2
    assert {"old_brick_level_2_blank", "tile_roof", "concrete", "u 0 … 2"} <= set(texts(house))
    assert np.allclose(house.to_trimesh().bounds, trimesh.load(hand_made.tile).bounds)


def test_instances_belong_to_their_feature(with_instances):
    assert sorted(rows(with_instances.building("b0").shells, "band", "material", "bottom", "area")) == [
        ("instance", "post", 0, 0.5),
        ("instance", "post", 5, 0.5),
        ("instance", "sign", 0, 2),
        ("instance", "sign", 5, 2),
    ]
    turned = with_instances.building("b1")  # a quarter turn about y takes +x to -z
    assert np.allclose(turned.to_trimesh().bounds, [[150, 0, -6], [150, 3, 0]], atol=1e-5)
    assert "sign" in texts(turned)


def test_a_building_with_no_triangles(with_instances):
    outline = with_instances.building("b2")
    assert (len(outline.shells), len(outline.to_trimesh().geometry)) == (0, 0)
    assert list(outline.shells.columns) == list(with_instances.building("b0").shells.columns)
    assert "It has no triangles of its own." in texts(outline)


def test_interleaved_sparse_and_strip_data(hand_made):
    padded = np.array([(0, 0, 0, 9), (4, 0, 0, 9), (0, 3, 0, 9), (7, 7, 7, 9)], "<f4")
    sparse = {
        "count": 1,
        "indices": {"bufferView": hand_made.view(np.array([3], "u1")), "componentType": 5121},
        "values": {"bufferView": hand_made.view(np.array([4, 3, 0], "<f4"))},
    }
    positions = {"bufferView": hand_made.view(padded, byteStride=16), "componentType": 5126, "sparse": sparse}
    uvs = {"bufferView": hand_made.view(np.array([0, 1, 1, 1, 0, 0, 1, 0], "<u2") * 65535), "componentType": 5123}
    attributes = {
        "POSITION": hand_made.add("accessors", positions | {"type": "VEC3", "count": 4}),
        "TEXCOORD_0": hand_made.add("accessors", uvs | {"type": "VEC2", "count": 4, "normalized": True}),
        "_FEATURE_ID_0": hand_made.add("accessors", {"componentType": 5126, "type": "SCALAR", "count": 4}),
    }
    house = hand_made.save(hand_made.node([{"attributes": attributes, "mode": 5}])).building("b0")
    assert rows(house.shells, "width", "height", "area", "u_max", "triangles") == [(4, 3, 12, 1, 2)]


@pytest.mark.parametrize("embed", [False, True])
def test_to_trimesh_is_what_trimesh_reads_from_the_tile(embed):
    city = build(frame(box(), floors=[3]), {"textures": {"size": 16, "embed": embed}})
    resolver = trimesh.resolvers.FilePathResolver(city.path / "tiles", allow_anywhere=True)
    tile = trimesh.load(city.path / city.buildings.tile[0], resolver=resolver)
    wanted = {mesh.visual.material.name: mesh for mesh in tile.dump()}
    scene = city.building("b0").to_trimesh()
    exported = trimesh.load(io.BytesIO(scene.export(file_type="glb")), "glb")
    assert set(scene.geometry) == set(exported.geometry) == set(wanted)
    for name, mesh in scene.geometry.items():
        other = wanted[name]
        assert np.allclose(mesh.triangles, other.triangles)
        assert np.allclose(mesh.visual.uv[mesh.faces], other.visual.uv[other.faces])
        assert np.array_equal(mesh.visual.material.baseColorTexture, other.visual.material.baseColorTexture)
        assert exported.geometry[name].visual.material.normalTexture.size == (16, 16)


def test_the_drawing_marks_every_shell_and_keeps_tags_as_text():
    paint_family("mine", "wood")
    name = '<script>"&\x01'
    top = {"keep_tags": ["name"], "material_dirs": ["mine"]}
    house = build(frame(box(), floors=[3], name=[name]), top, materials=[{"base": "wood"}]).building("b0")
    found = texts(house)
    assert found[0] == 'b0 · <script>"&\ufffd'
    assert [found.count("wood" + postfix) for postfix in POSTFIXES] == [2, 4, 4, 4, 1]
    assert (found.count("u 0 … 3"), found.count("v -1 … 1")) == (2, 8)
    assert house._repr_svg_() == house.to_svg()


def test_format_1(format_1):
    assert format_1.building("house").tags["name"] == "Villa"
    yard = format_1.building("yard")
    assert (yard.shells.wall.nunique(), yard.shells.query("band == 'roof'").area.sum()) == (8, 800)
    assert "wall 7" in texts(yard)
    assert format_1.building("bow tie").shells.wall.nunique() == 6
    assert format_1.building("house").to_trimesh().area == pytest.approx(30 * 12 + 50)
    for name, message in ("hous", "Did you mean house"), ("nowhere", "was skipped"):
        with pytest.raises(citygen.CitygenError, match=message):
            format_1.building(name)
