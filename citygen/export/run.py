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
from citygen.export.ledger import Ledger
from citygen.export.request import ChosenTile, Export, ExportOptions
from citygen.export.scratch import clear_scratch
from citygen.export.selection import AreaLike, choose
from citygen.export.textures import with_textures_as_found
from citygen.parallel.workers import LocalWorkers, Progress, no_progress

NODES = ("node_per_building", "instancing")
MESHES = ("tangents", "lightmap_uvs", *NODES)
BUILD_FOLDERS = ("tiles", "tables", "textures", PRIVATE)
WORTH_SHARING = 50 << 20  # bytes of tiles, below which other processes would start too late to help
MANY_MERGED = 5_000_000  # triangles of merged instances, which then take about half a gigabyte or more


class ExportFormat(NamedTuple):
    """A format's module, its files, and the fields of `ExportOptions` that apply to it."""

    module: str  # in this package, with write(export, ledger)
    suffixes: tuple[str, ...]  # of its file, the usual one first; none for a folder
    options: tuple[str, ...]
    entry: str = ""  # the file to open, in a folder
    has_textures: bool = True
    merges: bool = False  # it cannot hold instances


FORMATS = {
    "3dtiles": ExportFormat("tileset", (), ("compress", "geoid", "instancing"), "tileset.json"),
    "tiles": ExportFormat("gltf.tiles", (), ("compress", *MESHES), "manifest.json"),
    "glb": ExportFormat("gltf.glb", (".glb",), ("compress", *MESHES)),
    "obj": ExportFormat("modelling.obj", (".obj",), NODES, merges=True),
    "fbx": ExportFormat("modelling.fbx", (".fbx",), ("lightmap_uvs", *NODES), merges=True),
    "usd": ExportFormat("modelling.usd", (".usda", ".usd", ".usdc", ".usdz"), ("lightmap_uvs", *NODES)),
    "cityjson": ExportFormat("cityjson", (".city.json", ".json"), (), has_textures=False),
}


class ExportResult(NamedTuple):
    path: Path  # the file to open
    files: dict[str, int]  # how many were written, unchanged and removed
    warnings: list[str]


def run_export(
    folder: Path,
    name: str,
    out: str | PathLike[str] | None,
    options: ExportOptions,
    area: AreaLike = None,
    only: str | Iterable[str] | None = None,
    progress: Progress = no_progress,
    alert: Callable[[str], None] = warn,
) -> ExportResult:
    """Export the build in `folder` in the format `name`. `alert` gets the warnings that cannot wait for the end."""
    spec = _format(name, options)
    folder, manifest = open_manifest(folder)
    target = Path(out or folder.resolve().name + (spec.suffixes[0] if spec.suffixes else f"_{name}"))
    tiles = choose(folder, manifest, area, only)
    instanced = [chosen for chosen in tiles if chosen.traits.instanced and (spec.merges or options.merges)]
    if (triangles := sum(map(_triangles, instanced))) > MANY_MERGED:
        alert(
            f"each {instanced[0].traits.noun} becomes a mesh of its own, which makes about {triangles / 1e6:,.0f} "
            "million triangles. For less, stop now and choose with --area or --only, "
            "or keep the instances with plain glb, tiles or usd."
        )
    is_large = sum(chosen.tile.bytes for chosen in tiles) > WORTH_SHARING
    try:
        target = _checked(Path(os.path.expanduser(target)), name)  # noqa: PTH111 (which raises for an unknown user)
        if spec.has_textures:
            manifest = with_textures_as_found(folder.absolute(), manifest, {chosen.tile.object for chosen in tiles})
        export = Export(folder.absolute(), manifest, target.absolute(), options, tiles)
        out_folder, named = (export.out.parent, target.name) if spec.suffixes else (export.out, None)
        with (
            closing(LocalWorkers(None if is_large else 1)) as workers,
            closing(Ledger(out_folder, named, workers, progress)) as ledger,
        ):
            clear_scratch(export.out)
            if spec.entry:
                ledger.claim(spec.entry)
            import_module(f"citygen.export.{spec.module}").write(export, ledger)
            ledger.remove_stale()
    except OSError as error:
        raise _explained(error, folder, target) from error
    return ExportResult(target / spec.entry, dict(ledger.counts), export.warnings)


def _triangles(chosen: ChosenTile) -> float:
    """A tile's triangles, in proportion to the features that the area keeps."""
    return chosen.tile.triangles * (1 if chosen.features is None else len(chosen.features) / chosen.tile.features)


def _format(name: str, options: ExportOptions) -> ExportFormat:
    if name not in FORMATS:
        raise InputError(f'--format: no format "{name}".{suggest(str(name), FORMATS, listing="Choose from")}')
    for option, value in options._asdict().items():
        if value != ExportOptions._field_defaults[option] and option not in FORMATS[name].options:
            flag = "--no-instancing" if option == "instancing" else f"--{option.replace('_', '-')}"
            able = ", ".join(other for other, spec in FORMATS.items() if option in spec.options)
            raise InputError(f"{flag}: does not apply to {name}. Leave it out, or export as {able}.")
    return FORMATS[name]


def _checked(target: Path, name: str) -> Path:
    """The target, if it suits the format and would not overwrite a build."""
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
    """The error to show for a failure to read the build or write the export."""
    path, reason = Path(error.filename or target), error.strerror or error
    if Path(os.path.realpath(path)).is_relative_to(folder.resolve() / "textures"):
        return damaged(path)
    if error.errno in (errno.EACCES, errno.EPERM, errno.EROFS, errno.ENAMETOOLONG):
        return InputError(f"{target}: cannot be written: {reason}. Name another place with -o.")
    return CitygenError(f"{target if path.suffix == '.partial' else path}: {reason}. Mend that and export again.")
