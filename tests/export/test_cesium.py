"""CesiumJS in Chromium, with no network. One browser serves the whole test, as it is slow to start."""

import shutil
import subprocess
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest
from helpers import EAST, NORTH, ROOT, box, frame, need
from pyproj import Transformer
from rulesets import modelled, save_block

from citygen.view.browser import FLAGS

PAGE = """<link rel="icon" href="data:,"><style>body {margin: 0} canvas {width: 200px; height: 200px}</style>
<body><script>CESIUM_BASE_URL = "/engine/"</script><script type="module" src="cesium.js"></script>"""
CREDIT = "© Maps & <b>Sons</b>"
PLACES = {"way/1": (100, 100), "Töölö <2>": (14_300, 14_300)}  # the second lies 20.2 km from the origin
GEOID = 17.5
TO_DEGREES = Transformer.from_crs(3067, 4326, always_xy=True)


class Files(SimpleHTTPRequestHandler):
    def translate_path(self, path):
        is_engine = path.startswith("/engine/")
        self.directory = ROOT / "node_modules/@cesium/engine/Build" if is_engine else self.directory
        return super().translate_path(path.removeprefix("/engine") if is_engine else path)

    def log_message(self, *_):
        pass


@contextmanager
def cesium():
    """A page that has the functions of cesium.mjs. It fails on any error, or request to another host."""
    from playwright.sync_api import sync_playwright

    bundler, source = ROOT / "node_modules/.bin/esbuild", Path(__file__).with_name("cesium.mjs")
    subprocess.run([bundler, source, "--bundle", "--format=esm", "--outfile=cesium.js"], check=True)
    Path("index.html").write_text(PAGE)
    with (
        ThreadingHTTPServer(("127.0.0.1", 0), partial(Files, directory=Path.cwd())) as server,
        sync_playwright() as play,
    ):
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        home, faults = f"http://127.0.0.1:{server.server_port}/", []
        browser = play.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)
        try:
            page = browser.new_page()
            page.on("request", lambda one: one.url.startswith((home, "blob:")) or faults.append(one.url))
            page.on("console", lambda message: message.type == "error" and faults.append(message.text))
            page.on("pageerror", lambda error: faults.append(str(error)))
            page.goto(home)
            yield page
        finally:
            browser.close()
            server.shutdown()
    assert not faults


def look(page, east, north, height, heading=0, pitch=-90):
    """The feature in the middle of the picture, and the place on it in metres from EAST, NORTH."""
    camera = [*TO_DEGREES.transform(EAST + east, NORTH + north), GEOID + height]
    found = page.evaluate("view => look(...view)", [camera, heading, pitch])
    longitude, latitude, height = found["place"]
    east, north = TO_DEGREES.transform(longitude, latitude, direction="INVERSE")
    return found["file"], found["properties"], np.array([east - EAST, north - NORTH, height - GEOID])


def test_a_picked_building_has_its_id_and_its_place():
    need(shutil.which("chromium"), "Chromium")
    need((ROOT / "node_modules/@cesium/engine").exists(), "CesiumJS: run `npm install`")
    source = frame([box(60, 40, *place) for place in PLACES.values()], id=list(PLACES), height=[12.3, 25])
    source["addr:street"] = [None, "Runeberginkatu"]
    walls = {"variation": {"south": {"mesh": "block"}, "default": {"quad": "wall"}}}  # an instance, 2 m deep
    top, ruleset = {"attribution": CREDIT, "keep_tags": ["addr:street"]}, {"meshes": save_block(depth=2)}
    modelled(walls, source, ruleset, top, instancing=True, lod=True).export("3dtiles", "cells", geoid=GEOID)
    single = modelled(walls, source, ruleset, top, instancing=True, split_length="none")
    single.export("3dtiles", "single", geoid=GEOID, compress=True)

    with cesium() as page:
        for name in ("cells", "single"):
            page.evaluate("url => load(url)", f"/{name}/tileset.json")
            for (id, (east, north)), height in zip(PLACES.items(), source.height, strict=True):
                _, roof, above = look(page, east + 30, north + 20, height + 10)
                _, wall, west = look(page, east - 10, north + 20, 8, heading=90, pitch=0)
                file, block, south = look(page, east + 30, north - 10, 8, pitch=0)
                assert (roof == wall == block, "LOD" in file) == (True, False)
                assert (roof["id"], roof["height"], roof["object"]) == (id, height, "b")
                assert roof.get("addr_street") == ("Runeberginkatu" if east > 1000 else None)
                assert [west[0], south[1], above[2]] == pytest.approx([east, north - 2, height], abs=0.02), name

        page.evaluate("url => load(url)", "/cells/tileset.json")
        for height, file in {20: "/tiles/b_399_6686.glb", 100: "_LOD.glb", 3000: "/far/b/"}.items():
            shown, properties, _ = look(page, 14_330, 14_320, 25 + height)
            assert (file in shown, properties["id"]) == (True, "Töölö <2>")
        assert "© Maps & \u2039b\u203aSons\u2039/b\u203a" in page.locator(".cesium-credit-textContainer").inner_text()
