"""A new theme needs one module and one line of registration, and the engine does the rest."""

import json
import shutil
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pytest
import shapely
import trimesh
from fences import FenceTheme
from helpers import box, config, contents, faces, frame, manifest, need, save_terrain, stamps, touched
from PIL import Image

import citygen
from citygen.cli.preview import preview
from citygen.digests import cache_key
from citygen.themes import registry
from citygen.themes.planning import Handle

SETTINGS = config({"fences": {"vector_tag": "barrier=fence", "height": 2}}, vector_tag="building")


@pytest.fixture(autouse=True)
def _registered(monkeypatch):
    monkeypatch.setattr(registry, "THEMES", [*registry.THEMES, FenceTheme])


def build(end=250, settings=SETTINGS, out="city", **options):
    """A house, a fence from x = 50 to `end`, one of 30 m, and a wall that is not selected."""
    lines = [shapely.LineString(one) for one in ([(50, 50), (end, 50)], [(420, 20), (420, 50)], [(0, 9), (9, 9)])]
    tags = {"building": ["yes", None, None, None], "barrier": [None, "fence", "fence", "wall"]}
    Path("in.geojson").unlink(missing_ok=True)
    frame([box(), *lines], id=["house", "long", "short", "wall"], **tags).to_file("in.geojson")
    return citygen.build("in.geojson", settings, out=out, **{"jobs": 1} | options)


def test_it_builds_each_line_in_the_cells_that_it_crosses():
    city = build()
    assert faces(city)["fence_paint"].area == pytest.approx((200 + 30) * 2)
    cells = [tile["cell"] for tile in manifest(city)["tiles"] if tile["kind"] == "fences"]
    assert cells == [[3850 + column, 66720] for column in (0, 1, 2, 4)]
    assert (city.summary["features"], city.summary["fences"]) == (1, {"built": 4, "skipped": 0})
    assert "1 building and 4 fences" in repr(city)
    assert contents(build(out="two", jobs=2)) == contents(city)


def test_an_edit_writes_only_the_cells_that_it_changes():
    build()
    before = stamps("city")
    city = build(end=270)
    assert {name for name in touched(before, "city") if name.startswith("tiles")} == {"tiles/fences_3852_66720.glb"}
    assert contents(city) == contents(build(end=270, out="clean"))
    taller = SETTINGS | {"fences": SETTINGS["fences"] | {"height": 3}}
    assert {change.reasons for change in citygen.plan("in.geojson", taller)} == {("height 2 -> 3",)}
    assert not [name for name in contents(build(settings=config(vector_tag="building"))) if "fence" in name]


def test_it_works_alone_in_an_area_and_on_the_ground():
    frame(box(100, 100, 100, 0)).to_file("area.gpkg")
    settings = {key: SETTINGS[key] for key in ("fences", "origin")} | {"area": "area.gpkg"}
    for level in (7, 9):
        save_terrain(lambda x, y, level=level: level + 0 * x)
        fence = faces(build(settings=settings | {"elevation": {"dem": "dem.tif"}}))["fence_paint"]
        assert (fence.span(0), fence.span(2)) == ((100, 200), (level, level + 2))


def test_its_key_is_checked_like_any_other():
    with pytest.raises(citygen.CitygenError, match=r'fences.*Did you mean "height"'):
        build(settings={"fences": {"hieght": 2}})


def test_stats_and_the_exports_have_it():
    city = build()
    assert city.stats().set_index("object").triangles["fences"] == 2 * 4
    for name, sides in ("glb", 1), ("obj", 2):  # OBJ has no double-sided material
        assert trimesh.load_scene(city.export(name, only="fences")).to_mesh().area == pytest.approx(460 * sides)
    assert faces(citygen.open(city.export("tiles").parent))["fence_paint"].area == pytest.approx(460)
    tileset = city.export("3dtiles")
    assert json.loads(tileset.read_text())["root"] and len(list(tileset.parent.rglob("fences_385*.glb"))) >= 4


def test_the_viewer_draws_it():
    need(shutil.which("chromium"), "Chromium")
    build(settings={"fences": SETTINGS["fences"] | {"height": 20}})
    preview(Path("city"), out=Path("view.png"), size="320x180")
    red, green, blue = np.asarray(Image.open("view.png").convert("RGB"), int).transpose(2, 0, 1)
    assert np.count_nonzero((red > green + 40) & (red > blue + 40)) > 100


def test_a_cache_key_sees_every_field_and_refuses_what_it_cannot_see():
    @dataclass(frozen=True)
    class Payload:
        numbers: np.ndarray
        nested: tuple
        outside: Handle

    one = Payload(np.arange(3), ({"a": b"x"},), Handle(Path("raster.tif"), "1"))
    edits = [{}, {"numbers": np.arange(1, 4)}, {"nested": ({"a": b"y"},)}, {"outside": Handle(Path("raster.tif"), "2")}]
    assert len({cache_key(replace(one, **edit)) for edit in edits}) == 4
    assert cache_key(one) == cache_key(replace(one, outside=Handle(Path("moved.tif"), "1")))
    for hidden in (Path("file"), len, {1, 2}):
        with pytest.raises(TypeError, match="Wrap it in a handle"):
            cache_key(replace(one, nested=(hidden,)))
