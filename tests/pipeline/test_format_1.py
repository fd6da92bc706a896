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
