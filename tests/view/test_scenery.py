"""Streets in the viewer, in real Chromium."""

import re

import numpy as np
import pyproj
import pytest
from helpers import EAST, NORTH, manifest, run
from made_town import build_town
from PIL import Image


@pytest.mark.parametrize("one_file", [False, True])
def test_a_street_is_found_clicked_and_marked_in_both_its_cells(tab, serve, one_file):
    city = build_town()
    tab.open(city.to_html("page.html").absolute().as_uri() if one_file else serve(city.path).url)
    assert re.search(r"main.*roads.*primary.*Main <b>Street", tab.find("street").text(".card"), re.DOTALL)
    tab.press("Top").press("Close")
    turn = manifest(city)["convergence"]
    west, east, land = (tab.pixel_of(EAST + x, NORTH + y, turn) for x, y in [(400, 252), (540, 252), (480, 200)])
    before = tab.pixels()
    assert tab.click_at(*west).text(".card h2") == "main"
    reddening = (tab.pixels() - before) @ [1, 0, -1]
    assert [reddening[y, x] > 20 for x, y in (west, east, land)] == [True, True, False]
    assert tab.click_at(*land).text(".card") == ""
    assert {"buildings", "roads"} & set(tab.colour_by("Material").text(".legend").split("\n")) == {"roads"}
    assert tab.errors == []


def test_a_picture_is_taken_at_a_place(chromium):
    city, to_degrees = build_town(), pyproj.Transformer.from_crs(3067, 4326, always_xy=True)

    def middle(x, y, *flags):
        at = ",".join(map(str, to_degrees.transform(EAST + x, NORTH + y)))
        assert run("preview", city.path, "--at", at, "--size", "64x64", *flags).returncode == 0
        return np.asarray(Image.open("city.png"))[28:36, 28:36].mean(axis=(0, 1))

    red, green, blue = middle(350, 320, "--camera", "top")
    assert blue > red  # the pond
    red, green, blue = middle(600, 330, "--camera", "street", "--pitch", "60", "--bearing", "0")
    assert green > max(red, blue)  # the park


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--at", "north"], "write LONGITUDE,LATITUDE"),
        (["--at", "60.17,24.93"], "Write the longitude first"),
        (["--at", "24.93,60.17", "--building", "house"], "Give one of them"),
        (["--pitch", "-5"], "from 2 to 90"),
    ],
)
def test_a_bad_place_or_pitch_is_refused(flags, words):
    result = run("preview", build_town().path, *flags)
    assert result.returncode != 0
    assert words in result.stderr
