"""`citygen explain`: each origin is checked against the text of the config, or the tags, that the test itself wrote."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import rasters
import shapely
import yaml
from helpers import EAST, NORTH, box, build, contents, frame, run, stamps, touched
from shapely import affinity

import citygen
from citygen.analysis.text import shares_text
from citygen.analysis.tracing import explain
from citygen.dataset.manifest import open_manifest

CONFIG = """\
textures: {size: 16}
source: {id_tag: ref}
objects:
  - name: b
    floor_number_tag: levels
    height_tag: [height, est]
    category_tag: [use, kind]
    colour_tag: paint
    guesses:
      - {category: shed, floors: 1}
      - {category: house, floors: 2}
    default_floors: 5
    materials:
      - {category: shed, base: timber}
      - {default: true, base: stone}
      - category: house
        base: brick
        colours: "#102030"
    roof:
      shape_tag: form
      direction_tag: aim
      guesses:
        - {category: house, shape: gabled, angle: 45}
      materials:
        - {shape: gabled, base: slate}
overrides:
  mine:
    floor_height: 4
    floors: 3
    base: glass
"""
FEATURES = {
    "tagged": {"height": "12 m", "est": "30", "use": "shed", "kind": "house", "paint": "#ff0000"},
    "second": {"height": "tall", "est": "30", "levels": "1"},
    "floors": {"levels": "4", "form": "skillion", "aim": "E"},
    "house": {"kind": "house"},
    "-7": {},
    "mine": {"height": "50", "paint": "red"},
    "misfit": {"height": "60", "levels": "2"},
}


def source():
    names = {name for tags in FEATURES.values() for name in tags}
    columns = {name: [*(tags.get(name) for tags in FEATURES.values()), None] for name in sorted(names)}
    return frame(
        [*(box(10, 6, x=100 + 20 * n) for n in range(len(FEATURES))), None], ref=[*FEATURES, "gone"], **columns
    )


def built(text=CONFIG, folder=Path(), name="c.yaml"):
    (folder / name).write_text(text)
    return citygen.build(source(), (folder / name).absolute(), out=folder / "city", jobs=1)


def values(city, name):
    return explain(*open_manifest(Path(getattr(city, "path", city))), name)["values"]


def line(text, words):
    [number] = [number for number, one in enumerate(text.splitlines(), 1) if words in one]
    return number


@pytest.fixture(scope="module")
def town(tmp_path_factory):
    return built(folder=tmp_path_factory.mktemp("explained"))


@pytest.mark.parametrize(
    ("name", "key", "expected"),
    [
        ("tagged", "height", {"value": 12, "source": "tag", "tag": "height", "text": "12 m"}),
        ("tagged", "category", {"value": "shed", "tag": "use"}),
        ("tagged", "colour", {"value": "#ff0000", "tag": "paint"}),
        ("tagged", "floors", {"from": "height"}),
        ("tagged", "material", {"key": "materials[0]", "file": "c.yaml", "line": line(CONFIG, "timber")}),
        ("second", "height", {"value": 30, "tag": "est"}),
        ("floors", "height", {"source": "floors", "tag": "levels"}),
        ("floors", "roof_shape", {"value": "skillion", "tag": "form"}),
        ("floors", "roof_direction", {"value": 90, "tag": "aim", "text": "E"}),
        ("house", "category", {"value": "house", "tag": "kind"}),
        ("house", "floors", {"value": 2, "source": "guess", "line": line(CONFIG, "floors: 2")}),
        ("house", "material", {"key": "materials[2]", "line": line(CONFIG, "- category: house")}),
        ("house", "colour", {"value": "#102030", "key": "materials[2]"}),
        ("house", "roof_height", {"value": 3, "source": "guess", "line": line(CONFIG, "angle: 45")}),
        ("house", "roof_material", {"value": "slate_roof", "line": line(CONFIG, "slate")}),
        ("-7", "floors", {"value": 5, "source": "guess", "key": "default_floors", "line": line(CONFIG, "floors: 5")}),
        ("-7", "material", {"value": "stone", "key": "materials[1]", "line": line(CONFIG, "stone")}),
        ("-7", "floor_height", {"value": 3, "source": "default", "key": "floor_height"}),
        ("-7", "roof_shape", {"value": "flat", "source": "default", "key": "roof.shape"}),
        ("-7", "roof_material", {"value": "stone_roof", "from": "material"}),
        ("mine", "floors", {"value": 3, "source": "override", "line": line(CONFIG, "floors: 3")}),
        ("mine", "floor_height", {"value": 4, "source": "override", "line": line(CONFIG, "floor_height")}),
        ("mine", "height", {"value": 1 + 3 * 4, "source": "floors", "key": "floors"}),
        ("mine", "material", {"value": "glass", "source": "override", "line": line(CONFIG, "glass")}),
        ("mine", "colour", {"value": None, "source": "override", "key": "base"}),
        ("misfit", "floors", {"from": "height"}),
    ],
)
def test_each_value_names_what_decided_it(town, name, key, expected):
    found = values(town, name)[key]
    assert {one: found.get(one) for one in expected} == pytest.approx(expected)


def test_the_command_and_python_agree(town):
    explanation = town.building("second").explain()
    assert json.loads(run("explain", town.path, "second", "--json").stdout) == explanation
    assert explanation["problems"][0] == {"action": "defaulted", "reason": "height cannot be used", "value": "tall"}
    assert run("explain", town.path, "-7").stdout == f"{town.building('-7').explain()}\n"


def test_a_skipped_feature_says_why_and_an_unknown_id_is_refused(town):
    explanation = explain(*open_manifest(town.path), "gone")
    assert (explanation["built"], explanation["values"]) == (False, {})
    assert "is not built" in str(explanation)
    assert "no geometry" in str(explanation)
    with pytest.raises(citygen.CitygenError, match="Did you mean misfit"):
        values(town, "misfi")
    with pytest.raises(citygen.CitygenError, match="`exclude` leaves it out"):
        values(town, "nowhere")


def test_the_summary_counts_heights_by_source(town):
    expected = {"tag": 3, "floors": 2, "guess": 2}
    assert town.summary["heights"] == citygen.open(town.path).stats().attrs["heights"] == expected
    assert shares_text(expected) == "43% tag, 29% floors, 29% guess"
    assert shares_text({"tag": 999, "guess": 1}) == ">99% tag, <1% guess"


def test_moved_lines_change_no_file_and_are_current():
    city = built()
    before, moved = stamps("city"), "# One\n# Two\n" + CONFIG
    Path("renamed.yaml").write_text(moved)
    citygen.plan(source(), "renamed.yaml")
    assert values(city, "-7")["material"]["line"] == line(CONFIG, "stone")
    built(moved, name="renamed.yaml")
    assert not touched(before, "city")
    for name, words in (("-7", "stone"), ("mine", "glass")):
        found = values(city, name)["material"]
        assert (found["file"], found["line"]) == ("renamed.yaml", line(moved, words))
    stored = [*contents("city").values(), Path("city/.citygen/lines.json").read_bytes()]
    assert not any(str(Path.cwd()).encode() in content for content in stored)

    shutil.rmtree("city/.citygen")
    explanation = city.building("-7").explain()
    assert explanation["values"]["material"]["key"] == "materials[1]"
    assert "line" not in explanation["values"]["material"]
    assert "build again" in str(explanation)


def test_a_build_that_ends_early_renews_the_lines():
    source().to_file("in.gpkg")
    for text in (CONFIG, "\n" + CONFIG):
        Path("c.yaml").write_text(text)
        city = citygen.build("in.gpkg", "c.yaml", jobs=1)
        assert values(city, "house")["floors"]["line"] == line(text, "floors: 2")


@pytest.mark.parametrize("objects", ["default", "\n  - extends: default\n    materials: {category: hut, base: glass}"])
def test_the_packaged_default_gives_its_own_lines(objects):
    Path("c.yaml").write_text(f"textures: {{size: 16}}\nobjects: {objects}\n")
    city = citygen.build(frame([box(), box(x=150)], id=["a", "b"], building=["garage", "hut"]), "c.yaml", jobs=1)
    found = values(city, "a")["material"]
    packaged = (Path(citygen.__file__).parent.parent / found["file"]).read_text().splitlines()
    assert "garage" in yaml.safe_load(packaged[found["line"] - 1])[0]["category"]
    if objects != "default":
        assert [values(city, "b")["material"][key] for key in ("value", "file", "line")] == ["glass", "c.yaml", 4]


def test_a_part_names_its_outline_and_the_outline_its_parts():
    rows = frame([box(20, 20), box(5, 5)], id=["whole", "wing"], part=[None, "yes"], height=["9", None])
    city = build(rows, {"overrides": {"whole": {"base": "brick", "ground": 40}}}, part_tag="part")
    found = values(city, "wing")
    assert [found["height"][key] for key in ("value", "outline", "tag", "text")] == [9, "whole", "height", "9"]
    assert [found["base_z"][key] for key in ("value", "outline", "source")] == [40, "whole", "override"]
    assert [found["material"][key] for key in ("value", "outline", "source")] == ["brick", "whole", "override"]
    assert city.building("whole").explain()["parts"] == ["wing"]


def test_users_text_stays_text():
    city = build(frame([box()], id=["<b>a"], kind=["<script>\x1b[2J"]))
    explanation = city.building("<b>a").explain()
    assert "&lt;script&gt;" in explanation._repr_html_()
    assert "<script>" not in explanation._repr_html_()
    assert "<b>a" not in explanation._repr_html_()
    assert "\x1b" not in str(explanation)
    assert explanation["values"]["material"]["source"] == "default"
    assert explanation["values"]["roof_material"]["value"] == "plaster_roof"


def test_a_folder_without_origins_gives_the_values_and_says_what_to_do(town):
    town.export("tiles", "exported")
    explanation = explain(*open_manifest(Path("exported")), "tagged")
    assert explanation["values"]["height"]["value"] == 12
    assert explanation["values"]["material"]["origin"] == "not recorded"
    assert "colour" not in explanation["values"]  # it has one, which this folder does not tell
    assert "Run citygen build again" in str(explanation)


def test_origins_agree_with_the_values_in_a_real_town():
    sample = Path(citygen.__file__).parent.parent / "data/samples/osm.gpkg"
    city = citygen.build(sample, {"objects": "default", "textures": {"size": 16}}, jobs=1)
    opened, checked = open_manifest(city.path), set()
    for name in np.random.default_rng(0).choice(city.buildings.id, 100, replace=False):
        for key, found in explain(*opened, name)["values"].items():
            assert found["origin"] != "nothing sets it"
            assert "tag" not in found or found["text"]
            if key in ("material", "roof_material") and "setting" in found:
                assert found["value"].startswith(tuple(base.split("_")[0] for base in found["setting"]["base"]))
            elif key == "roof_shape" and "setting" in found and "[" in found["key"]:
                assert found["value"] in found["setting"]["shape"]
            elif key == "floors" and found.get("text", "").isdigit() and ";" not in found["origin"]:
                assert found["value"] == int(found["text"])
            else:
                continue
            checked.add(key)
    assert checked == {"material", "roof_material", "roof_shape", "floors"}


def test_a_joined_value_names_its_table_and_the_sources_own_does_not():
    Path("survey.csv").write_text("ref,floors\na,7\nb,\n")
    rows = frame([box(), box(x=150)], id=["a", "b"], floors=["2", "3"])
    city = build(rows, {"join": {"path": str(Path("survey.csv").absolute()), "key": "ref"}})
    joined, own = (values(city, name)["floors"] for name in "ab")
    assert [joined[key] for key in ("value", "tag", "text", "table")] == [7, "floors", "7", "survey.csv"]
    assert (own["value"], own["source"], own.get("table")) == (3, "tag", None)


def test_a_measured_height_counts_its_points():
    heights = np.full((40, 40), 50.0)
    rasters.write(heights, "dem.tif", place := rasters.north_up(1, 0, 40))
    heights[10:30, 10:30] = 62
    rasters.write(heights, "dsm.tif", place)
    city = build(frame([box(20, 20, 10, 10)], id=["a"]), {"elevation": {"dem": "dem.tif", "dsm": "dsm.tif"}})
    found = values(city, "a")
    assert [found[key]["source"] for key in ("height", "floors", "roof_shape")] == ["lidar"] * 3
    assert 16 * 16 <= found["height"]["points"] <= 20 * 20  # one for each square metre, less a rim
    assert [found["base_z"][key] for key in ("value", "source", "setting")] == [50, "terrain", "auto"]
    assert city.summary["heights"] == {"lidar": 1}


def test_a_ruleset_comes_from_its_entry_or_its_override():
    rows = frame([box(), box(x=150)], id=["a", "b"])
    city = build(rows, {"overrides": {"b": {"ruleset": "none"}}}, materials=[{"ruleset": "shops"}])
    chosen, overridden = (values(city, name)["ruleset"] for name in "ab")
    assert (chosen["value"], chosen["key"]) == ("shops", "materials[0]")
    assert (overridden["value"], overridden["source"], overridden["key"]) == (None, "override", "ruleset")


def test_a_solid_gives_its_height_and_level():
    corners = [(100, 100), (110, 100), (110, 106), (100, 106)]
    faces = [[(*one, z) for one in corners] for z in (30, 39)]
    faces += [[(*a, 30), (*b, 30), (*b, 39), (*a, 39)] for a, b in zip(corners, corners[1:] + corners[:1], strict=True)]
    rows = frame([box()], id=["a"])
    rows.geometry = [affinity.translate(shapely.MultiPolygon(list(map(shapely.Polygon, faces))), EAST, NORTH)]
    found = values(build(rows.set_crs(3067)), "a")
    assert [(found[key]["value"], found[key]["source"]) for key in ("height", "base_z")] == [
        (9, "geometry"),
        (30, "geometry"),
    ]


def test_a_guess_from_context_names_the_neighbours_whose_floors_are_known():
    shapes = [*(box(15, 15, x=100 + 15 * n) for n in range(4)), box(5, 5, x=146, y=101)]
    names, floors = ["a", "b", "c", "open", "wing"], ["6", "6", "6", None, None]
    rows = frame(shapes, id=names, floors=floors, part=[None] * 4 + ["yes"], kind=["yes"] * 5)
    city = build(rows, guess_from_context=True, part_tag="part")
    for name in ("open", "wing"):
        found = values(city, name)["floors"]
        assert (found["source"], sorted(found["neighbours"])) == ("guess", ["a", "b", "c"])
    assert "neighbours" not in values(city, "a")["floors"]


@pytest.mark.parametrize("join", [[], {"path": "t.csv", "key": "ref"}])
def test_a_guessed_use_names_the_tag_of_the_point_inside_with_or_without_a_join(join):
    places = [(24.94, 60.17), (24.9404, 60.17), (24.9404, 60.1702), (24.94, 60.1702)]
    nodes = "".join(f'<node id="{n}" lon="{x}" lat="{y}"/>' for n, (x, y) in enumerate(places, 1))
    nodes += '<node id="5" lon="24.9402" lat="60.1701"><tag k="tourism" v="hotel"/></node>'
    way = "".join(f'<nd ref="{n}"/>' for n in (1, 2, 3, 4, 1)) + '<tag k="building" v="yes"/>'
    Path("in.osm").write_text(f'<osm version="0.6">{nodes}<way id="1">{way}</way></osm>')
    Path("t.csv").write_text("ref,floors\nway/1,4\n")
    city = citygen.build("in.osm", {"objects": "default", "textures": {"size": 16}, "join": join}, jobs=1)
    found = values(city, "way/1")["category"]
    assert (found["value"], found["source"], found["reason"]) == ("hotel", "guess", "tourism=hotel")
