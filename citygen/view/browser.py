"""Finding a Chromium, and running it with no display."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from citygen.errors import CitygenError

BROWSER_ENV = "CITYGEN_BROWSER"
NAMES = ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "microsoft-edge", "chrome", "msedge"]
MAC = [f"/Applications/{name}.app/Contents/MacOS/{name}" for name in ("Google Chrome", "Chromium", "Microsoft Edge")]
WINDOWS = ["Google/Chrome/Application/chrome.exe", "Microsoft/Edge/Application/msedge.exe"]
WINDOWS_ROOTS = ["PROGRAMFILES", "PROGRAMFILES(X86)", "LOCALAPPDATA"]
FLAGS = [
    "--headless",
    "--enable-unsafe-swiftshader",  # draws without a GPU; "unsafe" for strangers' pages, and it opens only ours
    "--disable-gpu-watchdog",  # which would take a slow picture for a hang
    "--disable-dev-shm-usage",
    *("--no-first-run", "--no-proxy-server", "--disable-quic", "--disable-sync", "--disable-extensions"),
    *("--disable-background-networking", "--disable-component-update"),
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


def find_browser() -> str:
    """The path of the program that CITYGEN_BROWSER names, or else of the first installed Chromium, Chrome or Edge."""
    if chosen := os.environ.get(BROWSER_ENV):
        if found := shutil.which(chosen):
            return found
        raise CitygenError(f"{BROWSER_ENV}: {chosen} is no program. Set it to Chromium, Chrome or Edge, or unset it.")
    installed = [f"{os.environ[root]}/{path}" for root in WINDOWS_ROOTS if root in os.environ for path in WINDOWS]
    for found in filter(None, map(shutil.which, NAMES + MAC + installed)):
        return found
    raise CitygenError(
        "a picture needs Chromium, Chrome or Edge, and none was found. "
        f"Install one (on Debian: apt install chromium), or set {BROWSER_ENV} to its path."
    )


@contextmanager
def headless(browser: str, url: str) -> Iterator[tuple[psutil.Popen, Path]]:
    """Open `url` in a headless browser. Yields its process and log file, and kills the process tree on exit."""
    as_root = ["--no-sandbox"] if sys.platform != "win32" and os.geteuid() == 0 else []  # it refuses otherwise
    with tempfile.TemporaryDirectory(prefix="citygen-", ignore_cleanup_errors=True) as profile:
        log = Path(profile, "log.txt")
        command = [browser, *FLAGS, *as_root, f"--user-data-dir={profile}", url]
        try:
            with log.open("wb") as output:
                process = psutil.Popen(command, stdin=subprocess.DEVNULL, stdout=output, stderr=output)
        except OSError as error:
            raise CitygenError(f"{browser}: {error.strerror}. Set {BROWSER_ENV} to Chromium, Chrome or Edge.") from None
        try:
            yield process, log
        finally:
            _kill_tree(process)


def _kill_tree(process: psutil.Popen) -> None:
    processes = [process]
    with suppress(psutil.Error):
        processes += process.children(recursive=True)
    for member in processes:
        with suppress(psutil.Error):
            member.kill()
    process.wait()
