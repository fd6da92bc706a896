"""What of a material a tile's cache key holds."""

from dataclasses import fields, replace
from pathlib import Path

import pytest

from citygen.materials.material import Image, Material

ALBEDO = Image("brick.png", Path("old/brick.png"), "old pixels")
BRICK = Material("brick", {"albedo": ALBEDO})


def test_the_cache_key_holds_an_images_name_and_not_its_pixels():
    repainted = Image("brick.png", Path("new/brick.png"), "new pixels", data=b"new")
    assert replace(BRICK, maps={"albedo": repainted}).__cache_key__() == BRICK.__cache_key__()
    for maps in ({"albedo": ALBEDO._replace(name="brick.jpg")}, {"normal": ALBEDO}, {}):
        assert replace(BRICK, maps=maps).__cache_key__() != BRICK.__cache_key__()


@pytest.mark.parametrize("name", [field.name for field in fields(Material) if field.name != "maps"])
def test_the_cache_key_holds_every_other_field(name):
    assert replace(BRICK, **{name: 0.25}).__cache_key__() != BRICK.__cache_key__()
