"""One export, from what the user asked for to its files."""

from collections.abc import Iterable
from contextlib import closing
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from citygen.errors import CitygenError, InputError, suggest
from citygen.export.choice import AreaLike, choose
from citygen.export.ledger import Ledger
from citygen.export.request import Export, Options
from citygen.pipeline.manifest import open_manifest
from citygen.pipeline.report import Progress, no_progress
from citygen.pipeline.workers import LocalWorkers

MESHES = ("tangents", "lightmap_uvs", "node_per_building", "instancing")
WORTH_SHARING = 50 << 20  # bytes of tiles, below which other processes would start too late to help


class Format(NamedTuple):
    module: str  # in this package, with write(export, ledger)
    suffixes: tuple[str, ...]  # of its file, the usual one first; none for a folder
    options: tuple[str, ...]
    entry: str = ""  # the file to open, in a folder


FORMATS = {
    "3dtiles": Format("tileset", (), ("compress", "geoid", "instancing"), "tileset.json"),
    "tiles": Format("tiles", (), ("compress", *MESHES), "manifest.json"),
    "glb": Format("glb", (".glb",), ("compress", *MESHES)),
    "obj": Format("obj", (".obj",), ("node_per_building", "instancing")),
    "fbx": Format("fbx", (".fbx",), MESHES),
    "usd": Format("usd", (".usda", ".usd", ".usdc"), ("lightmap_uvs", "node_per_building", "instancing")),
    "cityjson": Format("cityjson", (".city.json", ".json"), ()),
}


class Result(NamedTuple):
    path: Path  # the file to open
    files: dict[str, int]  # how many were written, unchanged and removed
    warnings: list[str]


def run_export(
    folder: Path,
    name: str,
    out: str | PathLike[str] | None,
    options: Options,
    area: AreaLike = None,
    only: str | Iterable[str] | None = None,
    progress: Progress = no_progress,
) -> Result:
    kind = _format(name, options)
    folder, manifest = open_manifest(folder)
    target = _target(folder, name, out)
    export = Export(folder.absolute(), manifest, target.absolute(), options, choose(folder, manifest, area, only))
    is_large = sum(piece.tile.bytes for piece in export.pieces) > WORTH_SHARING
    try:
        with closing(LocalWorkers(None if is_large else 1)) as workers:
            home, label = (export.out.parent, target.name) if kind.suffixes else (export.out, "export")
            ledger = Ledger(home, label, workers, progress)
            try:
                import_module(f"citygen.export.{kind.module}").write(export, ledger)
                ledger.remove_stale()
            finally:
                ledger.save()
    except OSError as error:
        raise CitygenError(
            f"{error.filename or target}: {error.strerror or error}. Mend that and export again."
        ) from error
    return Result(target / kind.entry, dict(ledger.counts), export.warnings)


def _format(name: str, options: Options) -> Format:
    if name not in FORMATS:
        raise InputError(f'--format: no format "{name}".{suggest(str(name), FORMATS, listing="Choose from")}')
    for option, value in options._asdict().items():
        if value != Options._field_defaults[option] and option not in FORMATS[name].options:
            flag = "--no-instancing" if option == "instancing" else f"--{option.replace('_', '-')}"
            able = ", ".join(other for other, kind in FORMATS.items() if option in kind.options)
            raise InputError(f"{flag}: does not apply to {name}. Leave it out, or export as {able}.")
    return FORMATS[name]


def _target(folder: Path, name: str, out: str | PathLike[str] | None) -> Path:
    suffixes = FORMATS[name].suffixes
    target = Path(out or folder.resolve().name + (suffixes[0] if suffixes else f"_{name}")).expanduser()
    if suffixes and (target.is_dir() or not target.name.lower().endswith(suffixes)):
        raise InputError(f"{target}: {name} is written to a file. Give -o a name that ends in {' or '.join(suffixes)}.")
    if not suffixes and target.is_file():
        raise InputError(f"{target}: is a file, and {name} is written to a folder. Name one with -o.")
    if target.resolve() == folder.resolve():
        raise InputError(f"{target}: is the build itself. Name another folder with -o.")
    return target
