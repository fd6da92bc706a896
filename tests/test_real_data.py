"""Real cities, judged by a checker that shares no code with citygen."""

import shutil
import subprocess
import sys

import pytest
from helpers import SAMPLE, SHARED, need

import citygen

PLAIN = {"name": "buildings", "vector_tag": "building", "floor_number_tag": "building:levels"}


@pytest.mark.parametrize("place", ["helsinki", "manhattan", "monaco", "liechtenstein"])
def test_plain_build_passes_the_checker(place):
    checker, source = SHARED / "tools/check_build.py", SAMPLE
    need(checker.exists(), "../shared")
    if place != "helsinki":
        need(shutil.which("ogr2ogr"), "ogr2ogr")
        subprocess.run(
            ["ogr2ogr", source := "osm.gpkg", SHARED / f"data/{place}.osm.pbf"], check=True, capture_output=True
        )
    citygen.build(source, {"textures": {"size": 16}, "objects": [PLAIN]})
    selection = "--layer", "multipolygons", "--where", "building IS NOT NULL AND building <> 'no'"
    result = subprocess.run(
        [sys.executable, checker, "city", "--source", source, *selection], capture_output=True, text=True
    )
    assert (result.returncode, result.stdout.splitlines()[-1]) == (0, "ok"), result.stdout
