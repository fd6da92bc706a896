"""An export that runs out of space or memory, or meets another export, says so and spoils nothing."""

import errno
import gc
import json
import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa
import pytest
from helpers import box, build, contents, frame, need, stamps, touched

from citygen.errors import CitygenError, InputError
from citygen.export import run
from citygen.export.ledger import Ledger, OutputFile
from citygen.export.modelling.fbx_repair import repaired
from citygen.export.request import Export
from citygen.parallel.workers import LocalWorkers, no_progress

pytestmark = pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
posix = pytest.mark.skipif(os.name == "nt", reason="needs a limit on file sizes, or SIGKILL")
PLACES = [
    ("glb", "out/c.glb"),
    ("tiles", "out"),
    ("3dtiles", "out"),
    ("obj", "out/c.obj"),
    ("fbx", "out/c.fbx"),
    ("usd", "out/c.usda"),
    ("usd", "out/c.usdz"),
    ("cityjson", "out/c.json"),
    ("gpkg", "out/c.gpkg"),
    ("parquet", "out/c.parquet"),
    ("csv", "out/c.csv"),
]
every_format = pytest.mark.parametrize(("kind", "out"), PLACES)


def town(floors, base="plaster"):
    """A tile of one building, and then a tile of forty."""
    shapes = [box(), *(box(x=1000 + 20 * step) for step in range(40))]
    return build(frame(shapes, floors=[floors] * len(shapes)), materials=[{"base": base}])


def export(city, kind, out):
    need(kind != "fbx" or shutil.which("assimp"), "assimp")
    return city.export(kind, out, **({"geoid": 0} if kind == "3dtiles" else {}))


def everything():
    return sorted(Path("out").rglob("*")), contents("out")


def written(folder="out"):
    return {path: data for path, data in contents(folder).items() if not path.endswith(".citygen")}


@contextmanager
def file_size_limit(size):
    import resource

    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@posix
@every_format
def test_running_out_of_space_leaves_the_earlier_export(kind, out):
    export(town(2), kind, out)
    city, before = town(5, "brick"), everything()
    export(city, kind, out.replace("out", "clean"))
    largest = max(map(len, written("clean").values()))
    for size in (0, largest // 2, largest - 1):
        with pytest.raises(CitygenError, match=f"^{out}: File too large. Raise the limit"), file_size_limit(size):
            export(city, kind, out)
        gc.collect(1)
        assert everything() == before
    export(city, kind, out)
    assert written() == written("clean")


@every_format
def test_running_out_of_memory_leaves_the_earlier_export(monkeypatch, kind, out):
    export(town(2), kind, out)
    city, before = town(5, "brick"), everything()

    def starved(method):
        return lambda self, chosen, *more, **keys: (
            bytearray(1 << 60) if "386" in chosen.name else method(self, chosen, *more, **keys)
        )

    for name in ("scene", "rows"):
        monkeypatch.setattr(Export, name, starved(getattr(Export, name)))
    with pytest.raises(CitygenError, match=f"^{out}: out of memory. Choose less"):
        export(city, kind, out)
    assert everything() == before


@pytest.mark.parametrize(
    "failure",
    [
        pa.ArrowMemoryError("malloc of size 64 failed"),
        OSError(errno.ENOMEM, "Cannot allocate memory"),
        pa.ArrowException("Unknown error: Failed to launch worker thread: Resource temporarily unavailable"),
        RuntimeError("std::bad_alloc"),
    ],
)
def test_a_lack_of_memory_is_not_taken_for_a_damaged_table(monkeypatch, failure):
    def failing(*_):
        raise failure

    city = town(2)
    monkeypatch.setattr(pa.ipc, "open_file", failing)
    with pytest.raises(CitygenError, match="out of memory"):
        city.export("glb", "out/c.glb", area=[24.9, 60.1, 24.951, 60.2])
    assert not Path("out").exists()


@posix
@pytest.mark.parametrize(
    ("failure", "message"), [("bytearray(1 << 60)", "out of memory"), ("os.kill(os.getpid(), 9)", "lack of memory")]
)
def test_a_worker_without_memory_is_explained(monkeypatch, failure, message):
    class OnlyOthers(LocalWorkers):
        """Leaves the second task to the other process, where it fails."""

        def map(self, function, tasks):
            def make(task, main=os.getpid()):  # noqa: B008
                if os.getpid() != main:
                    eval(failure, {"os": os})
                return function(task)

            self.warm()
            self._started[0].result()
            return super().map(make, tasks)

    export(town(2), "tiles", "out")
    city, before = town(5), everything()
    monkeypatch.setattr(run, "LocalWorkers", lambda _: OnlyOthers(2))
    with pytest.raises(CitygenError, match=message):
        export(city, "tiles", "out")
    assert everything() == before


@pytest.mark.skipif(sys.platform != "linux", reason="needs a limit on address space")
def test_usd_does_not_crash_under_a_limit_on_address_space():
    script = """
import psutil, resource, citygen.cli.main, citygen.export.run
resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + 400 * 2**20, -1))
citygen.cli.main.main()
"""
    command = [sys.executable, "-c", script, "export", town(2).path, "-f", "usd"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert "out of memory: USD needs" in result.stderr


@pytest.mark.parametrize("code", [errno.EACCES, errno.EROFS])
def test_a_read_only_folder_is_named(monkeypatch, code):
    city, real = town(2), os.open

    def refusing(path, flags, *more, **keys):
        if flags & os.O_CREAT:
            raise OSError(code, os.strerror(code), path)
        return real(path, flags, *more, **keys)

    monkeypatch.setattr(os, "open", refusing)  # permissions would not stop root
    with pytest.raises(InputError, match=f"c.glb: cannot be written: {os.strerror(code)}"):
        city.export("glb", "out/c.glb")


def test_an_fbx_that_assimp_cut_short_is_refused():
    whole = export(town(2), "fbx", "c.fbx").read_bytes()
    middle = len(whole) // 2
    for data in (b"", whole[:100], whole[:middle], whole[:-1], whole[:middle] + whole[middle + 4096 :]):
        Path("cut.fbx").write_bytes(data)
        with pytest.raises(OSError, match="only part of the FBX"):
            list(repaired(Path("cut.fbx")))


@every_format
def test_a_second_export_to_the_same_place_is_refused(kind, out):
    city, other, refusals = town(2), town(5), []
    Path("out").mkdir()
    Path("link").symlink_to("out")

    def meanwhile(*_):
        with pytest.raises(InputError, match="another export is writing here") as refusal:
            export(other, kind, out.replace("out", "link"))
        refusals.append(refusal)

    export(city, kind, out.replace("out", "clean"))
    options = run.ExportOptions(geoid=0 if kind == "3dtiles" else None)
    run.run_export(city.path, kind, out, options, progress=meanwhile)
    assert refusals
    assert written() == written("clean")


def test_exports_to_two_files_of_one_folder_leave_each_other_alone():
    city = town(2)
    Path("out").mkdir()
    Path("out/.c.obj.citygen").write_text(json.dumps({"c.obj": {"inputs": "", "bytes": 0, "modified": 0}}))  # killed
    run.run_export(
        city.path, "glb", "out/c.glb", run.ExportOptions(), progress=lambda *_: export(city, "obj", "out/c.obj")
    )
    assert Path("out/c.glb").read_bytes() == city.export("glb", "c.glb").read_bytes()


@posix
def test_a_killed_export_leaves_the_earlier_one_and_no_lock():
    export(town(2), "usd", "out/c.usda")
    city, before = town(5, "brick"), written()
    script = """
import os, sys, citygen, citygen.export.modelling.usd as usd
usd.chunks_of = lambda file, read=usd.chunks_of: os.kill(os.getpid(), 9) if file.suffix == ".usda" else read(file)
citygen.open(sys.argv[1]).export("usd", "out/c.usda")
"""
    assert subprocess.run([sys.executable, "-c", script, city.path]).returncode == -9
    assert {path: data for path, data in written().items() if ".citygen-" not in path} == before
    export(city, "usd", "out/c.usda")
    export(city, "usd", "clean/c.usda")
    assert written() == written("clean")


def test_the_record_of_an_earlier_release_is_taken_over():
    """That release was killed while it wrote `b`, in a working file that is named by 32 hex digits."""
    Path("out").mkdir()
    for name in ("a", "stale", "0123456789abcdef" * 2 + ".partial"):
        Path("out", name).write_text("old")
    entries = {
        name: {"inputs": "1", "bytes": 3, "modified": Path("out", name).stat().st_mtime_ns} for name in ("a", "stale")
    }
    Path("out/.export.citygen").write_text(json.dumps(entries | {"b": {"inputs": "", "bytes": 0, "modified": 0}}))
    before, ledger = stamps("out"), Ledger(Path("out"), None, LocalWorkers(1), no_progress)
    ledger.write([OutputFile(name, "1", lambda: [b"new"]) for name in "ab"])
    ledger.commit()
    ledger.close()
    assert (written(), "a" in touched(before, "out")) == ({"a": b"old", "b": b"new"}, False)
