"""The ground of real towns, judged by a checker that shares no code with citygen."""

import subprocess
import sys

import pytest
from helpers import shared

import citygen
from citygen.themes.ground.tabulation import FAILED

# A part of each town, since the whole would take minutes: its centre, with water, rails or motorways.
AREAS = {
    "geneva": [6.140, 46.204, 6.146, 46.208],
    "columbus": [-83.012, 39.952, -83.004, 39.958],
    "monaco": [7.418, 43.732, 7.424, 43.736],
    "liechtenstein": [9.512, 47.136, 9.522, 47.142],
}
CHECK = """
import sys
sys.path.insert(0, sys.argv[1])
from check_ground import check, short
shares = check(*sys.argv[2:])
shares.pop("bridges clear", None)
print(len(shares), short(shares))
"""


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("town", AREAS)
def test_the_ground_passes_the_checker_but_for_its_bridges(town):
    checker, source = shared("tools/check_ground.py"), shared(f"data/{town}.osm.pbf")
    settings = {"scenery": True, "trees": False, "area": AREAS[town], "textures": {"size": 16}}
    city = citygen.build(source, settings, jobs=1)
    assert FAILED not in set(city.problems.reason)
    done = subprocess.run([sys.executable, "-c", CHECK, checker.parent, "city", source], capture_output=True, text=True)
    figures = 4 if town == "liechtenstein" else 5  # the checker finds no area of water to sample in Vaduz
    assert done.stdout.strip() == f"{figures} {{}}", done.stdout + done.stderr
