"""The terrain's keys, their errors, and the panel that edits them."""

import re
import sys
from pathlib import Path

import ipywidgets
import pytest
import yaml

import citygen
from citygen.config.terrain import HINTS, PRESET_FOLDER, PRESETS, Terrain, load_terrain, save_terrain
from citygen.errors import InputError
from citygen.themes.terrain.surface import open_surface

SMALL = {"size": 200, "spacing": 20, "amplitude": 30}


def test_own_keys_override_the_presets_and_survive_a_file():
    packaged = yaml.safe_load((PRESET_FOLDER / "canyon.yaml").read_text())
    settings = load_terrain({"preset": "canyon", "amplitude": 12, "sea_level": "none", "frequency": 1e-5}, seed=4)
    assert (settings.amplitude, settings.sea_level, settings.seed, settings.gorge) == (12, None, 4, packaged["gorge"])
    save_terrain(settings, "t.yaml")
    assert load_terrain("t.yaml") == settings


def test_only_a_preset_or_a_key_of_the_noise_generates_land():
    given = [{}, {"spacing": 5, "rock_slope": 30}, {"octaves": 3}, {"seed": 0}, *PRESETS]
    assert [load_terrain(keys)._is_generated for keys in given] == [False, False] + [True] * 8
    assert HINTS.keys() == Terrain.model_fields.keys()


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("hils", 'no preset "hils". Did you mean "hills"?'),
        ("hills.yaml", "hills.yaml: no such file"),
        (7, "expected a preset's name, a path or a dict, not int"),
        ({"preset": ["hills"]}, "preset: expected plains or hills"),
        ({"octaves": 0}, "octaves: must be at least 1, not 0"),
        ({"frequency": "nan"}, "frequency: "),
        ({"seed": -1}, "seed: must be at least 0"),
        ({"amplitud": 5}, 'Did you mean "amplitude"?'),
        ({"rock_colour": "stony"}, "rock_colour: expected a colour name"),
        ({"size": 100_000, "spacing": 1}, "the ground would have 10,000,000,000 points"),
        ({"spacing": 0.1}, "one tile would have 100,000,000 points"),
        ({"preset": "caves", "spacing": 0.5}, "one tile would have"),
        ({"size": 10_000, "split_length": 20}, "the ground would have 250,000 tiles"),
    ],
)
def test_bad_settings_are_explained(given, message):
    with pytest.raises(InputError, match=re.escape(message)):
        open_surface(load_terrain(given), None, (0, 0), "terrain")


@pytest.mark.parametrize("keys", [{"size": 30_000, "spacing": 1}, {"preset": "caves", "spacing": 0.5}])
def test_the_spacing_that_an_error_offers_is_enough(keys):
    with pytest.raises(InputError) as caught:
        open_surface(load_terrain(keys), None, (0, 0), "terrain")
    spacing = re.search(r"Raise spacing to ([\d.]+),", str(caught.value))[1]
    assert open_surface(load_terrain(keys | {"spacing": spacing}), None, (0, 0), "terrain").cells()


def test_too_wide_a_box_is_refused():
    with pytest.raises(InputError, match="reduce the area"):
        open_surface(Terrain(), None, (0, 0), "terrain").cells((0, 0, 1e7, 1e7))


def test_only_generated_land_needs_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyfastnoiselite", None)
    assert open_surface(Terrain(), None, (0, 0), "terrain").tile((0, 0))
    with pytest.raises(InputError, match='needs the extra "terrain"'):
        open_surface(load_terrain("hills"), None, (0, 0), "terrain")


def everything_in(widget):
    return [widget, *(inner for child in getattr(widget, "children", ()) for inner in everything_in(child))]


@pytest.fixture
def panel():
    """The panel, its controls by their labels, its map and its line of status."""
    panel = citygen.terrain_panel(SMALL)
    found = everything_in(panel)
    picture, status = (next(one for one in found if type(one) is kind) for kind in (ipywidgets.Image, ipywidgets.HTML))
    return panel, {getattr(one, "description", ""): one for one in found}, picture, status


def test_the_panel_redraws_saves_loads_and_builds(panel):
    panel, controls, picture, _ = panel
    first = picture.value
    controls["seed"].value, controls["water"].value = 9, False
    second = picture.value
    controls["Save"].click()
    assert yaml.safe_load(Path("terrain.yaml").read_text()) == SMALL | {"seed": 9, "sea_level": None}
    controls["preset"].value = "caves"
    assert (controls["mode"].value, controls["seed"].value, controls["water"].value) == ("volume", 9, True)
    assert len({bytes(one) for one in (first, second, picture.value)}) == 3
    controls["Load"].click()
    assert (picture.value, controls["amplitude"].value) == (second, 30)
    controls["Build"].click()
    assert (panel.city.path / "terrain.tif").is_file()
    panel.children[-1].children[0].close()


def test_the_panel_keeps_its_settings_after_an_error_and_shows_it_as_text(panel):
    panel, controls, _, status = panel
    controls["file"].value = "<b>.yaml"
    controls["Load"].click()
    assert "&lt;b&gt;.yaml: no such file" in status.value
    Path("<b>.yaml").write_text("size: 20000\nspacing: 3\nfrequency: 0.5\nseed: 12345")
    controls["Load"].click()
    assert [controls[key].value for key in ("size", "frequency", "seed")] == [20_000, pytest.approx(0.5), 12345]
    controls["mode"].value = "volume"
    assert ("over the limit" in status.value, controls["mode"].value, panel.settings.mode) == (
        True,
        *["heightfield"] * 2,
    )
