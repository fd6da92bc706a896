"""The ground of real towns, judged by a checker that shares no code with citygen."""

import subprocess
import sys

import pytest
from helpers import shared

import citygen
from citygen.themes.ground.tabulation import FAILED

# A part of each town, since the whole would take minutes: near its centre, with a pond that the checker samples.
AREAS = {
    "geneva": [6.139, 46.208, 6.145, 46.212],
    "columbus": [-82.996, 39.955, -82.988, 39.961],
    "monaco": [7.418, 43.727, 7.424, 43.733],
    "liechtenstein": [9.514, 47.130, 9.522, 47.138],
}
# The checker reads only these three keys. Leaving all else to osmium spares it a loop over every node.
CHECK = """
import osmium, sys
whole, keys = osmium.FileProcessor, osmium.filter.KeyFilter("building", "highway", "natural")
osmium.FileProcessor = lambda path: whole(path).with_filter(keys)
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
    assert done.stdout.strip() == "5 {}", done.stdout + done.stderr
