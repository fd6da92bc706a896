"""How long the viewer takes to open a large city, against the sample. Needs Chromium and Playwright.

Each time runs from starting `citygen view` to the first picture with buildings, and to the last tile in reach.
"""

import statistics
import subprocess
import sys
import time
from pathlib import Path

from harness import CITYGEN, SAMPLE, build, measure, parser, workspace
from playwright.sync_api import sync_playwright

from citygen.view.browser import find_browser

LIMIT = 3
SPOT = {"x": 640, "y": 360, "width": 1, "height": 1}


def opening(folder: Path) -> tuple[float, float]:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_browser(), args=["--enable-unsafe-swiftshader"])
        page = browser.new_page(viewport={"width": 1280, "height": 720})
        page.set_default_timeout(600_000)
        started, times = time.perf_counter(), []
        with subprocess.Popen([*CITYGEN, "view", folder, "--no-browser"], stdout=subprocess.PIPE, text=True) as server:
            try:
                page.goto(next(word for word in server.stdout.readline().split() if word.startswith("http:")))
                for state in ("[data-tiles]:not([data-tiles='0'])", "[data-state=settled]"):
                    page.wait_for_function("(state) => document.querySelector(state)", arg=state)
                    page.screenshot(clip=SPOT)  # waits until the frame has been drawn
                    times.append(time.perf_counter() - started)
            finally:
                server.terminate()
        browser.close()
    return times[0], times[1]


if __name__ == "__main__":
    with workspace(parser(__doc__, 1_000_000).parse_args()) as (folder, source):
        cities = {"sample": SAMPLE, "large": source}
        for name, path in cities.items():
            measure(build(path, folder / name))
        runs = [{name: opening(folder / name) for name in cities} for _ in range(3)]
    first, last = ({name: statistics.median(run[name][step] for run in runs) for name in cities} for step in (0, 1))
    for name in cities:
        print(f"{name:<8} first picture {first[name]:.1f} s, every tile in reach {last[name]:.1f} s")
    print(f"first picture: {first['large'] / first['sample']:.2f} times the sample's (limit {LIMIT})")
    sys.exit(first["large"] > LIMIT * first["sample"])
