"""A build folder of format 1, as users have stored them. Never make it anew: it holds later releases to it."""

import shutil
from pathlib import Path

import pytest
from helpers import ROOT, contents, manifest

import citygen


@pytest.fixture(autouse=True)
def _stored(_in_temporary_folder):
    shutil.copytree(ROOT / "tests/fixtures/format-1", ".", dirs_exist_ok=True)


def test_it_opens_whole():
    city = citygen.open("city")
    buildings = city.buildings.set_index("id")
    assert buildings[["object", "floors", "height", "name"]].fillna("").T.to_dict("list") == {
        "house": ["homes", 3, 10, "Villa"],
        "bow tie": ["homes", 1, 4, ""],
        "yard": ["halls", 2, 8, ""],
    }
    assert buildings.area.to_dict() == {"house": 50, "bow tie": 50, "yard": 800}
    assert buildings.crs == "EPSG:3067"
    listed = set(zip(city.problems.id, city.problems.action, strict=True))
    assert listed == {("bow tie", "repaired"), ("bow tie", "defaulted"), ("nowhere", "skipped")}


def test_it_updates_to_what_a_clean_build_gives():
    source = Path("source.geojson")
    source.write_text(source.read_text().replace('"floors": "3"', '"floors": "5"').replace("[386", "[387"))
    city = citygen.build(source, "config.yaml")
    assert city.buildings.set_index("id").height["house"] == 16
    assert city.summary["tiles"]["removed"] == 1
    assert manifest(city)["origin"] == [385_000, 6_672_000]
    assert contents(city) == contents(citygen.build(source, "config.yaml", out="clean"))


@pytest.fixture
def _landscape():
    """A second stored build, with terrain, trees, a ruleset, low detail and collision."""
    shutil.rmtree("city")
    shutil.copytree(ROOT / "tests/fixtures/format-1-landscape", ".", dirs_exist_ok=True)


@pytest.mark.usefixtures("_landscape")
def test_a_landscape_opens_whole():
    city = citygen.open("city")
    assert city.buildings.set_index("id")[["floors", "ruleset"]].T.to_dict("list") == {
        "house": [3, "fronts"],
        "shop": [1, "fronts"],
    }
    assert sorted(city.trees.id) == [*(f"avenue/{step}" for step in range(4)), "lime"]
    assert city.problems[["id", "reason"]].to_numpy().tolist() == [["indoors", "it stands in a building"]]
    assert city.summary["trees"] == {"planted": 5, "skipped": 1}
    assert set(city.stats().object) == {"homes", "terrain", "trees"}
    assert {tile["kind"] for tile in manifest(city.export("tiles").parent)["tiles"]} == {
        "buildings",
        "terrain",
        "trees",
    }


@pytest.mark.usefixtures("_landscape")
@pytest.mark.parametrize("only", [None, "trees"])
def test_a_landscape_updates_to_what_a_clean_build_gives(only):
    source = Path("source.geojson")
    source.write_text(source.read_text().replace('"height": "12"', '"height": "15"'))
    if only:
        with pytest.warns(UserWarning, match="was left alone"):
            assert len(citygen.build(source, "config.yaml", only=only).buildings) == 2
    city = citygen.build(source, "config.yaml")
    assert city.trees.set_index("id").height["lime"] == 15
    assert contents(city) == contents(citygen.build(source, "config.yaml", out="clean"))
