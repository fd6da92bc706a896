"""The formats glb and tiles."""

import io
import shutil
import tracemalloc
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
import three
import trimesh
from helpers import EAST, NORTH, ROOT, box, build, config, contents, frame, manifest, paint_family, read_glb
from PIL import Image

import citygen
from citygen.dataset.tables import ORIGINS
from citygen.errors import InputError


def area(west, east):
    """A file with a strip from south to north."""
    frame(box(east - west, 1000, west, 0)).to_file("area.geojson")
    return "area.geojson"


def street():
    return frame([box(x=x) for x in (100, 200, 300, 1100, 2100)], id=list("cabde"), floors=[3] * 5)


@pytest.mark.parametrize("embed", [False, True])
def test_one_glb_holds_all_once_and_names_each_building(embed):
    city = build(street(), {"attribution": "© Us", "textures": {"size": 16, "embed": embed}})
    path = city.export("glb", "far/away.glb", area=area(150, 1500))
    shutil.rmtree(city.path)
    document, binary = read_glb(path)
    assert document["asset"]["copyright"] == "© Us"
    assert b"uri" not in path.read_bytes()[: -len(binary)]
    names = [material["name"] for material in document["materials"]]
    assert sorted(names) == [
        f"plaster{end}" for end in ("", "_level_1_blank", "_level_2_blank", "_level_2_complex", "_roof")
    ]
    views = [document["bufferViews"][image["bufferView"]] for image in document["images"]]
    pictures = [binary[view["byteOffset"] :][: view["byteLength"]] for view in views]
    assert len(set(pictures)) == len(pictures)
    assert {Image.open(io.BytesIO(picture)).size for picture in pictures} == {(16, 16)}

    extras, found = document["scenes"][0]["extras"], set()
    for (node, _), corners in three.load(path)[0].items():
        ids = extras["ids"][document["nodes"][node]["extras"]["tile"]]
        found |= {(ids[int(one["feature"][0])], one["position"][0] // 100) for one in corners.ravel()}
    assert found == {("a", 2), ("b", 3), ("d", 11)}
    assert (extras["crs"], extras["origin"]) == ("EPSG:3067", [EAST, NORTH])
    assert trimesh.load(path).bounds.tolist() == [[200, -2, -105], [1110, 10, -100]]


def test_objects_share_a_material_only_where_it_looks_the_same():
    paint_family("mine", "wall", "red")
    entries = [{"base": "wall", "default": True}, {"category": "p", "base": "plaster"}]
    objects = [
        {
            "name": name,
            "vector_tag": f"owner={name}",
            "category_tag": "kind",
            "materials": entries,
            "ground_floor_height": height,
        }
        for name, height in (("low", 3), ("tall", 5))
    ]
    source = frame([box(30, x=x) for x in range(100, 500, 100)], owner=["low", "tall"] * 2, kind=list("wwpp"))
    city = citygen.build(source, config({"material_dirs": ["mine"], "objects": objects}), jobs=1)
    names = [material["name"] for material in read_glb(city.export("glb"))[0]["materials"]]
    assert len(set(names)) == len(names)
    assert {"wall", "plaster", "plaster_tall", "plaster_roof"} <= set(names)
    assert not {"wall_tall", "plaster_roof_tall"} & set(names)
    assert [node["name"] for node in read_glb(city.export("glb", only="tall"))[0]["nodes"]] == ["tall_385_6672"]


def test_one_glb_is_streamed(monkeypatch):
    shapes = [box(x=step // 200 * 1000 + step % 20 * 14, y=step % 200 // 20 * 9) for step in range(4000)]
    city = build(frame(shapes, floors=[3] * len(shapes)))
    city.export("glb", "imports.glb", area=area(0, 10))
    monkeypatch.setattr("citygen.export.scratch.BLOCK", 1 << 16)
    tracemalloc.start()
    size = city.export("glb").stat().st_size
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < size / 3


def test_a_node_for_each_building_takes_the_memory_of_one_tile(monkeypatch):
    def peak(tiles):
        city = build(frame([box(x=1000 * tile + 20 * step) for tile in range(tiles) for step in range(30)]))
        tracemalloc.start()
        path = city.export("glb", node_per_building=True)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert read_glb(path)[0]["scenes"][0]["nodes"] == list(range(30 * tiles))
        return most

    monkeypatch.setattr("citygen.export.scratch.BLOCK", 1 << 16)
    _, small, large = map(peak, (1, 3, 12))  # the first takes the imports
    assert large < 1.3 * small


@pytest.mark.parametrize("short_by", [1, 10_000])
def test_a_city_too_large_for_a_glb_keeps_the_last_export(monkeypatch, short_by):
    city = build(street())
    size = city.export("glb", "out/a.glb").stat().st_size
    before = city.export("glb", "out/a.glb", area=area(0, 150)).read_bytes()
    monkeypatch.setattr("citygen.dataset.glb.MAX_BYTES", size - short_by)
    with pytest.raises(InputError, match=r"a\.glb: a GLB ends at 4 GiB.*--area or --only"):
        city.export("glb", "out/a.glb")
    assert [path.read_bytes() for path in Path("out").glob("[!.]*")] == [before]


def test_a_tile_that_options_make_too_large_is_named(monkeypatch):
    city = build(box())
    monkeypatch.setattr("citygen.dataset.glb.MAX_BYTES", manifest(city)["tiles"][0]["bytes"])
    with pytest.raises(InputError, match=r"b_385_6672\.glb: .* 4 GiB.*split_length"):
        city.export("tiles", tangents=True)


def test_tiles_with_no_option_are_the_builds():
    city = build(street(), lod=True, collision=True)
    folder = city.export("tiles").parent
    ours, theirs = ({path: data for path, data in contents(one).items() if "/" in path} for one in (folder, city))
    for path in [path for path in theirs if path.startswith("tables/")]:  # an export does not say why a value is so
        exported, built = (pa.ipc.open_file(files.pop(path)).read_all() for files in (ours, theirs))
        assert exported.equals(built.drop_columns(ORIGINS), check_metadata=True)
    assert ours == theirs
    for key in ("tiles", "companions", "textures", "crs", "origin", "attribution"):
        assert manifest(folder)[key] == manifest(city)[key]
    assert len(manifest(folder)["companions"]) == 6


def test_an_area_cuts_tiles_companions_and_tables():
    city = build(street(), lod=True, collision=True)
    folder = city.export("tiles", area=area(250, 1500), compress=True, tangents=True).parent
    listed = manifest(folder)
    assert [(tile["bounds"], tile["buildings"]) for tile in listed["tiles"]] == [
        ([EAST + x, NORTH + 100, EAST + x + 10, NORTH + 105], 1) for x in (300, 1100)
    ]
    entries = listed["tiles"] + listed["companions"]
    for entry, file in zip(entries, three.load(*(folder / entry["path"] for entry in entries)), strict=True):
        corners = three.whole(file)
        assert (len(corners), (folder / entry["path"]).stat().st_size) == (entry["triangles"], entry["bytes"])
        assert np.ptp(corners["position"][..., 0]) == pytest.approx(10, abs=0.01)
        is_packed = "extensionsRequired" in read_glb(folder / entry["path"])[0]
        assert is_packed == (entry.get("kind") != "collision")
    assert citygen.open(folder).buildings[["id", "feature"]].to_numpy().tolist() == [["b", 1], ["d", 0]]


def test_a_build_into_an_export_makes_plain_tiles():
    city = build(street())
    folder = city.export("tiles", compress=True).parent
    assert contents(build(street(), out=folder))["tiles/b_385_6672.glb"] == contents(city)["tiles/b_385_6672.glb"]
    with pytest.raises(InputError, match="holds a build"):
        city.export("tiles", folder)


def test_a_build_of_format_1_exports():
    shutil.copytree(ROOT / "tests/fixtures/format-1/city", "city")
    city = citygen.open("city")
    path = city.export("glb", node_per_building=True, compress=True, lightmap_uvs=True, tangents=True)
    assert sorted(node["name"] for node in read_glb(path)[0]["nodes"]) == ["bow tie", "house", "yard"]
    tiles = list((city.export("tiles", only="homes").parent / "tiles").iterdir())
    single, *parts = (len(three.whole(file)) for file in three.load(path, *tiles))
    triangles = city.buildings.groupby("object").triangles.sum()
    assert (single, sum(parts)) == (triangles.sum(), triangles["homes"])
