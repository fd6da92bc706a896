"""One export, from what the user asked for to its files."""

import errno
import os
from collections.abc import Callable, Iterable
from contextlib import closing
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import NamedTuple
from warnings import warn

from citygen.dataset.folder import PRIVATE
from citygen.dataset.glb_reader import damaged
from citygen.dataset.manifest import open_manifest, read_manifest
from citygen.errors import CitygenError, InputError, suggest
from citygen.export.choice import AreaLike, choose
from citygen.export.ledger import Ledger
from citygen.export.request import Export, Options, Piece
from citygen.export.scratch import clear_scratch
from citygen.export.textures import with_textures_as_found
from citygen.parallel.workers import LocalWorkers, Progress, no_progress

MESHES = ("tangents", "lightmap_uvs", "node_per_building", "instancing")
BUILD_FOLDERS = ("tiles", "tables", "textures", PRIVATE)
WORTH_SHARING = 50 << 20  # bytes of tiles, below which other processes would start too late to help
MANY_MERGED = 5_000_000  # triangles of trees, which then take about half a gigabyte or more


class Format(NamedTuple):
    module: str  # in this package, with write(export, ledger)
    suffixes: tuple[str, ...]  # of its file, the usual one first; none for a folder
    options: tuple[str, ...]
    entry: str = ""  # the file to open, in a folder
    has_textures: bool = True
    merges: bool = False  # it cannot hold instances


FORMATS = {
    "3dtiles": Format("tileset", (), ("compress", "geoid", "instancing"), "tileset.json"),
    "tiles": Format("gltf.tiles", (), ("compress", *MESHES), "manifest.json"),
    "glb": Format("gltf.glb", (".glb",), ("compress", *MESHES)),
    "obj": Format("modelling.obj", (".obj",), ("node_per_building", "instancing"), merges=True),
    "fbx": Format("modelling.fbx", (".fbx",), ("lightmap_uvs", "node_per_building", "instancing"), merges=True),
    "usd": Format(
        "modelling.usd", (".usda", ".usd", ".usdc", ".usdz"), ("lightmap_uvs", "node_per_building", "instancing")
    ),
    "cityjson": Format("cityjson", (".city.json", ".json"), (), has_textures=False),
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
    alert: Callable[[str], None] = warn,
) -> Result:
    """`alert` is for what must be said before the export is over."""
    kind = _format(name, options)
    folder, manifest = open_manifest(folder)
    target = Path(out or folder.resolve().name + (kind.suffixes[0] if kind.suffixes else f"_{name}"))
    pieces = choose(folder, manifest, area, only)
    if (kind.merges or options.merges) and (triangles := _tree_triangles(pieces)) > MANY_MERGED:
        alert(
            f"each tree becomes a mesh of its own, which makes about {triangles / 1e6:,.0f} million triangles. "
            "For less, stop now and choose with --area or --only, or keep the instances with plain glb, tiles or usd."
        )
    is_large = sum(piece.tile.bytes for piece in pieces) > WORTH_SHARING
    try:
        target = _checked(Path(os.path.expanduser(target)), name)  # noqa: PTH111 (which raises for an unknown user)
        if kind.has_textures:
            manifest = with_textures_as_found(folder.absolute(), manifest, {piece.tile.object for piece in pieces})
        export = Export(folder.absolute(), manifest, target.absolute(), options, pieces)
        home, named = (export.out.parent, target.name) if kind.suffixes else (export.out, None)
        with (
            closing(LocalWorkers(None if is_large else 1)) as workers,
            closing(Ledger(home, named, workers, progress)) as ledger,
        ):
            clear_scratch(export.out)
            if kind.entry:
                ledger.claim(kind.entry)
            import_module(f"citygen.export.{kind.module}").write(export, ledger)
            ledger.remove_stale()
    except OSError as error:
        raise _explained(error, folder, target) from error
    return Result(target / kind.entry, dict(ledger.counts), export.warnings)


def _tree_triangles(pieces: list[Piece]) -> float:
    """A tile that an area cuts counts in proportion."""
    return sum(
        tile.triangles * (1 if features is None else len(features) / tile.features)
        for tile, _, _, features in pieces
        if tile.kind == "trees"
    )


def _format(name: str, options: Options) -> Format:
    if name not in FORMATS:
        raise InputError(f'--format: no format "{name}".{suggest(str(name), FORMATS, listing="Choose from")}')
    for option, value in options._asdict().items():
        if value != Options._field_defaults[option] and option not in FORMATS[name].options:
            flag = "--no-instancing" if option == "instancing" else f"--{option.replace('_', '-')}"
            able = ", ".join(other for other, kind in FORMATS.items() if option in kind.options)
            raise InputError(f"{flag}: does not apply to {name}. Leave it out, or export as {able}.")
    return FORMATS[name]


def _checked(target: Path, name: str) -> Path:
    suffixes = FORMATS[name].suffixes
    if suffixes and (target.is_dir() or not target.name.lower().endswith(suffixes)):
        raise InputError(f"{target}: {name} is written to a file. Give -o a name that ends in {' or '.join(suffixes)}.")
    if not suffixes and target.is_file():
        raise InputError(f"{target}: is a file, and {name} is written to a folder. Name one with -o.")
    place = Path(os.path.realpath(target))
    if _is_build(place):
        raise InputError(f"{target}: holds a build, which an export would spoil. Name another folder with -o.")
    for above in (place, *place.parents):
        if above.name in BUILD_FOLDERS and _is_build(above.parent):
            raise InputError(f"{target}: is among the files of the build {above.parent}. Name another place with -o.")
    if blocking := next((above for above in target.parents if above.is_file()), None):
        raise InputError(f"{blocking}: is a file where a folder must go. Move it, or use another -o.")
    return target


def _is_build(folder: Path) -> bool:
    try:
        manifest = read_manifest(folder)
    except InputError:  # another program's
        return False
    return manifest is not None and not manifest.export


def _explained(error: OSError, folder: Path, target: Path) -> CitygenError:
    path, reason = Path(error.filename or target), error.strerror or error
    if Path(os.path.realpath(path)).is_relative_to(folder.resolve() / "textures"):
        return damaged(path)
    if error.errno in (errno.EACCES, errno.EPERM, errno.EROFS, errno.ENAMETOOLONG):
        return InputError(f"{target}: cannot be written: {reason}. Name another place with -o.")
    return CitygenError(f"{target if path.suffix == '.partial' else path}: {reason}. Mend that and export again.")
