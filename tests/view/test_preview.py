import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from helpers import box, build, frame, paint_family, run
from PIL import Image


@pytest.fixture
def city():
    """A red tower, with a green one 60 m to its east."""
    paint_family("own", "red", "red")
    paint_family("own", "green", "lime")
    source = frame([box(20, 20), box(20, 20, x=160)], id=["red", "green"], kind=["red", "green"])
    materials = [{"category": name, "base": name} for name in ("red", "green")]
    return build(source, {"material_dirs": ["own"]}, category_tag="kind", materials=materials, default_floors=6)


def towers(city, *flags, out="a.png"):
    """Masks of the two towers in a picture."""
    done = run("preview", city.path, "-o", out, "--size", "320x200", *flags, env=os.environ | {"DISPLAY": ""})
    assert done.returncode == 0, done.stderr
    red, green, blue = np.asarray(Image.open(out)).astype(int).transpose(2, 0, 1)
    assert red.shape == (200, 320)
    return red > 2 * np.maximum(green, blue) + 20, green > 2 * np.maximum(red, blue) + 20


def middle(mask):
    return np.nonzero(mask)[1].mean()


@pytest.mark.usefixtures("chromium")
def test_from_the_air_east_is_on_the_left_when_looking_south(city):
    red, green = towers(city, "--bearing", 180, "--distance", 200, out="a.jpg")
    assert middle(green) < 150 < 170 < middle(red)
    assert Image.open("a.jpg").format == "JPEG"


@pytest.mark.usefixtures("chromium")
def test_from_the_top_at_a_distance_a_roof_has_its_true_size(city):
    red, green = towers(city, "--camera", "top", "--building", "red", "--distance", 300)
    metres_high = 2 * (300 - 19 / 2 + 1) * np.tan(np.radians(10))  # 20 degrees, at the roof; aimed at half of -2 to 19
    assert red.sum() == pytest.approx((20 * 200 / metres_high) ** 2, rel=0.1)
    assert middle(red) == pytest.approx(160, abs=2)
    assert middle(green) > 240


@pytest.mark.usefixtures("chromium")
def test_from_the_street_the_building_stands_in_the_middle(city):
    _, green = towers(city, "--camera", "street", "--building", "green")
    assert green.mean() > 0.05
    assert middle(green) == pytest.approx(160, abs=25)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--size", "big"], "WIDTHxHEIGHT"),
        (["--size", "9000x10"], "4096"),
        (["-o", "a.txt"], ".png"),
        (["-o", "no/a.png"], "does not exist"),
        (["--building", "gree"], "Did you mean green"),
        (["--distance", "nan"], "out of range"),
        (["--bearing", "inf"], "no direction"),
    ],
)
def test_bad_flags(city, flags, words):
    done = run("preview", city.path, *flags)
    assert (done.returncode, words in done.stderr) == (2, True), done.stderr


def test_it_says_what_to_install(city):
    done = run("preview", city.path, env=os.environ | {"PATH": str(Path.cwd())})
    assert (done.returncode, "apt install chromium" in done.stderr) == (1, True)
    done = run("preview", city.path, env=os.environ | {"CITYGEN_BROWSER": shutil.which("false")})
    assert (done.returncode, "stopped before it drew" in done.stderr) == (1, True)
    assert not Path("city.png").exists()
