"""Godot 3, which is the one that Debian has, imports a build folder and runs the script."""

import json
import os
import shutil
import subprocess
import threading
from pathlib import Path

import numpy as np
import pytest
from helpers import manifest, need
from towns import HIGH, LOW, MATERIALS, town, upright

from citygen.cli.script import script

pytestmark = pytest.mark.engines
GODOT, PATIENCE = "godot3-server", 60
WAIT = """tool
extends SceneTree
func _idle(_delta):
	for path in %s:
		if not ResourceLoader.exists(path):
			return
	printerr("IMPORTED")
"""


@pytest.fixture(autouse=True)
def _project(monkeypatch, tmp_path):
    need(shutil.which(GODOT), GODOT)
    for name in ("HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME"):
        monkeypatch.setitem(os.environ, name, str(tmp_path / ".home"))
    Path("project.godot").touch()
    script("godot", Path("citygen_godot.gd"))


def import_tiles(city):
    files = [f"res://city/{file['path']}" for key in ("tiles", "companions") for file in manifest(city)[key]]
    Path("wait.gd").write_text(WAIT % json.dumps(files))
    with subprocess.Popen([GODOT, "--editor", "--script", "wait.gd"], stderr=subprocess.PIPE) as editor:
        (limit := threading.Timer(PATIENCE, editor.kill)).start()
        try:
            assert any(b"IMPORTED" in line for line in editor.stderr)
        finally:
            limit.cancel()
            editor.kill()  # asked to quit, it hangs


def run(name):
    return subprocess.run([GODOT, "--script", name], capture_output=True, encoding="utf-8", timeout=PATIENCE)


@pytest.mark.parametrize("style", ["godot", "unreal"])
def test_the_scene_has_shared_materials_low_detail_and_bodies(style):
    import_tiles(town(lod=True, collision=style))
    assert run("citygen_godot.gd").returncode == 0
    shutil.copy(Path(__file__).with_name("in_godot.gd"), ".")
    found = json.loads(run("in_godot.gd").stdout.partition("FOUND ")[2].splitlines()[0])
    assert np.sort(upright(found["corners"]), axis=0) == pytest.approx(np.array([LOW, HIGH]), abs=0.01)
    assert set(found["materials"]) == {f"res://city_scenes/materials/b/{name}.tres" for name in MATERIALS}
    assert (found["tinted"], found["textured"]) == (True, True)
    shown, hidden = ([name.removesuffix(" 2") for name in found[key]] for key in ("shown", "hidden"))  # Godot adds that
    assert (shown, {f"{name}_LOD" for name in shown} <= set(hidden)) == (["b_385_6672", "b_386_6672"], True)
    assert (found["bodies"], found["roofs"]) == (2 if style == "godot" else 4, [10, 4, None])


def test_tiles_that_are_not_imported_are_explained():
    town()
    result = run("citygen_godot.gd")
    assert (result.returncode, "Open the project in the editor first" in result.stderr) == (1, True)
    assert not Path("city_scenes/city.tscn").exists()
