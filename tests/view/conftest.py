import io
import shutil
import threading
from contextlib import ExitStack

import numpy as np
import pytest
from helpers import need
from PIL import Image

from citygen.view.bundle import BUNDLE
from citygen.view.routes import BuildRoutes
from citygen.view.server import ViewServer

TIMEOUT = 120_000  # milliseconds; without a GPU a picture takes seconds
FLAGS = ["--enable-unsafe-swiftshader", "--disable-quic", "--disable-gpu-watchdog"]
FLAGS += ["--disable-gpu-compositing"]  # the page round the canvas is then not drawn by the software GPU


@pytest.fixture(autouse=True)
def _bundled():
    need(BUNDLE.is_file(), "the bundled viewer (npm run bundle)")


@pytest.fixture
def serve():
    def start(folder):
        server = stack.enter_context(ViewServer(BuildRoutes(folder)))
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        stack.callback(server.shutdown)
        return server

    with ExitStack() as stack:
        yield start


@pytest.fixture(scope="module")
def chromium():
    need(path := shutil.which("chromium"), "Chromium")
    return path


class Tab:
    """A page that holds a viewer, with all that it asked for and complained of."""

    def __init__(self, page):
        self.page, self.requests, self.errors = page, [], []
        self.host = page.locator("[data-state]")
        page.set_default_timeout(TIMEOUT)
        page.on("request", lambda request: self.requests.append(request.url))
        page.on("console", lambda message: message.type == "error" and self.errors.append(message.text))
        page.on("pageerror", lambda error: self.errors.append(str(error)))

    def open(self, url):
        self.page.goto(url)
        return self.settle()

    def settle(self):
        self.page.locator("[data-state=settled]").wait_for()
        return self

    def press(self, name):
        self.host.get_by_role("button", name=name, exact=True).click()
        return self.settle()

    def find(self, text):
        self.host.get_by_role("searchbox").fill(text)
        self.host.get_by_role("searchbox").press("Enter")
        return self.settle()

    def colour_by(self, label):
        self.host.get_by_label("Colour by").select_option(label=label)
        return self.settle()

    def text(self, selector):
        return "\n".join(self.host.locator(selector).all_inner_texts())

    def pixels(self):
        return np.asarray(Image.open(io.BytesIO(self.host.screenshot())).convert("RGB")).astype(int)

    def pixel_of(self, east, north, convergence=0.0):
        """Where the top camera shows a place on the ground, by the coordinates and the scale bar on the page."""
        _, middle_east, _, middle_north = self.text(".place").split()
        length, unit = self.text(".scale").split()
        per_metre = self.host.locator(".scale").bounding_box()["width"] / (float(length) * {"m": 1, "km": 1000}[unit])
        offset = complex(east - float(middle_east), north - float(middle_north)) * np.exp(-1j * np.radians(convergence))
        size = self.host.bounding_box()
        return round(size["width"] / 2 + offset.real * per_metre), round(size["height"] / 2 - offset.imag * per_metre)

    def click_at(self, x, y):
        self.host.locator("canvas").click(position={"x": x, "y": y})
        return self.settle()


@pytest.fixture(scope="module")
def browser(chromium):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=FLAGS)
        yield browser
        browser.close()


@pytest.fixture
def tab(browser):
    """The viewer draws a quarter of the pixels, and the page stretches them."""
    with browser.new_page(viewport={"width": 900, "height": 560}) as page:
        page.add_init_script("window.devicePixelRatio = 0.5")
        yield Tab(page)
