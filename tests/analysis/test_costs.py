import csv
import json
from pathlib import Path

import pytest
import trimesh
from helpers import POSTFIXES, box, build, frame, paint, run

import citygen

VERTEX = 12 + 12 + 8 + 4 + 4  # position, normal, UV, colour and feature id
TRIANGLE = 3 * 2  # short indices
IMAGE = 4 * (8 * 2 + 4 + 2 + 1)  # 8 x 2 texels of RGBA, and the mipmaps 4 x 1, 2 x 1 and 1 x 1


def painted(top=None, ids=("b0", "b1", "b2")):
    """The contract's 10 x 5 house of 3 floors in two cells, and a 2 x 2 shed beside the first."""
    for postfix in POSTFIXES:
        paint(f"mine/wood{postfix}.png", "brown", (8, 2))
    source = frame([box(), box(x=1100), box(2, 2, x=200)], floors=[3, 3, 1], id=list(ids))
    return build(source, {"material_dirs": ["mine"]} | (top or {}), out="city", materials=[{"base": "wood"}])


def test_buildings_cost_what_their_shells_add_up_to():
    rows = painted().stats("building").set_index("id").drop(columns=["object", "tile"])
    house = [30, 5, 0, 15 * 4 * VERTEX + 30 * TRIANGLE, 5 * IMAGE]  # 14 shells and a roof, each a quad
    shed = [10, 2, 0, 5 * 4 * VERTEX + 10 * TRIANGLE, 2 * IMAGE]
    assert list(rows.columns) == ["triangles", "draw_calls", "instances", "bytes", "texture_bytes"]
    assert list(rows.T.to_dict("list").items()) == [("b0", house), ("b1", house), ("b2", shed)]


@pytest.mark.parametrize("by", ["object", "tile", "material", "building"])
def test_the_total_counts_what_is_shared_once(by):
    rows = painted().stats(by)
    size = sum(path.stat().st_size for path in Path("city/tiles").iterdir())
    wanted = {"triangles": 70, "draw_calls": 10, "instances": 0, "bytes": size, "texture_bytes": 5 * IMAGE}
    assert rows.attrs["total"] == wanted
    assert (rows.triangles.sum(), rows.triangles.is_monotonic_decreasing) == (70, True)


def test_tiles_share_image_files_but_not_embedded_images():
    assert painted().stats("tile").texture_bytes.tolist() == [5 * IMAGE] * 2
    roof = painted().stats("material").set_index("material").loc["wood_roof"]
    assert (roof.draw_calls, roof.bytes, roof.texture_bytes) == (2, 3 * (4 * VERTEX + 2 * TRIANGLE), IMAGE)
    embedded = painted({"textures": {"embed": True}}).stats("material")
    assert embedded.attrs["total"]["texture_bytes"] == 10 * IMAGE
    image = Path("mine/wood_roof.png").stat().st_size
    assert embedded.set_index("material").bytes["wood_roof"] == roof.bytes + 2 * image


def test_format_1_agrees_with_trimesh(format_1):
    rows = format_1.stats("tile")
    assert len(rows) == 3
    for row in rows.itertuples():
        meshes = trimesh.load(format_1.path / row.tile, skip_materials=True).geometry.values()
        assert (row.triangles, row.draw_calls) == (sum(len(mesh.faces) for mesh in meshes), len(meshes))
    assert set(format_1.stats("building").id) == {"house", "bow tie", "yard"}


def test_instances_multiply_triangles_but_not_draw_calls(with_instances):
    whole = with_instances.stats().iloc[0]
    assert (whole.triangles, whole.draw_calls, whole.instances) == (9, 2, 3)
    mesh, instance = 9 * 12, 12 + 16 + 12 + 4
    rows = with_instances.stats("building").set_index("id")[["triangles", "draw_calls", "instances", "bytes"]]
    assert rows.T.to_dict("list") == {
        "b0": [6, 2, 2, mesh + 2 * instance],
        "b1": [3, 2, 1, mesh + instance],
        "b2": [0, 0, 0, 0],
    }


def test_the_command_sorts_and_cuts_the_rows_but_not_the_total():
    painted()
    found = json.loads(run("stats", "--by", "material", "--sort", "bytes", "--top", 1, "--json").stdout)
    assert (found["count"], found["total"]["triangles"]) == (5, 70)
    assert [(row["material"], row["triangles"]) for row in found["rows"]] == [("wood_level_1_blank", 2 * (4 + 4 + 4))]


def test_ids_stay_text_in_the_terminal_and_in_a_spreadsheet():
    painted(ids=['=1+1,"x"', "\x1b[2Jb", "@c"])
    result = run("stats", "city", "--by", "building", "--csv", "costs.csv")
    assert ("\x1b" in result.stdout, "\\x1b[2Jb" in result.stdout) == (False, True)
    assert "total of 3 buildings" in result.stdout
    with Path("costs.csv").open(newline="", encoding="utf-8") as file:
        rows = {row["id"]: row["triangles"] for row in csv.DictReader(file)}
    assert rows == {'\'=1+1,"x"': "30", "\x1b[2Jb": "30", "'@c": "10"}


def test_bad_arguments_are_explained():
    with pytest.raises(citygen.CitygenError, match='Did you mean "tile"'):
        painted().stats("tiles")
    for arguments, wanted in (["elsewhere"], "elsewhere"), (["--csv", "no/such.csv"], "such.csv: cannot be written"):
        result = run("stats", *arguments)
        assert (result.returncode, wanted in result.stderr, "Traceback" in result.stderr) == (2, True, False)


@pytest.mark.parametrize("name", ["tiles/b_385_6672.glb", "textures/b/wood_roof.png", "tables/b_385_6672.arrow"])
@pytest.mark.parametrize("harm", [Path.unlink, lambda path: path.write_bytes(path.read_bytes()[:10])])
def test_a_damaged_file_is_named(name, harm):
    city = painted()
    harm(city.path / name)
    for read in (lambda: city.stats("building"), lambda: city.building("b0")):
        with pytest.raises(citygen.CitygenError, match=f"{Path(name).name}: missing or damaged"):
            read()


@pytest.mark.parametrize("by", ["material", "building"])
def test_batches_add_up_to_the_same(by, monkeypatch):
    city = painted()
    whole = city.stats(by)
    monkeypatch.setattr("citygen.analysis.costs.BATCH", 1)
    batched = city.stats(by)
    assert (batched.equals(whole), batched.attrs["total"]["texture_bytes"]) == (True, 5 * IMAGE)
