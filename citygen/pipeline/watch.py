"""Building again whenever an input is saved."""

import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from os import PathLike
from pathlib import Path

from citygen.config.loading import load_config
from citygen.errors import CitygenError
from citygen.facades.catalogue import open_catalogues
from citygen.materials.library import Library
from citygen.pipeline.inputs import raster_files, species_files
from citygen.pipeline.report import Report, Request
from citygen.pipeline.run import run
from citygen.sources.paths import OWN_FILES, expand, files_of

# Polling works on network drives, and with editors that save by renaming a new file over the old.
POLL_SECONDS = 0.25

Stamps = dict[Path, tuple[int, int, int]]


def watch(request: Request) -> Iterator[Report | CitygenError]:
    """Each build's report, or its error, without end."""
    paths: set[Path] = set()
    while True:
        paths |= _watched(request)  # a broken config names nothing, so the files of earlier ones stay
        built_from = _stamps(paths)
        try:
            yield run(request)
        except CitygenError as error:
            yield error
        request = replace(request, force=False)
        earlier, latest = built_from, _stamps(paths)
        while latest == built_from or latest != earlier:  # until a save has begun, and ended
            time.sleep(POLL_SECONDS)
            earlier, latest = latest, _stamps(paths)


def _watched(request: Request) -> set[Path]:
    paths = {Path(given) for given in (request.source, request.config) if isinstance(given, str | PathLike)}
    read: list[Path] = []
    with suppress(CitygenError, OSError):
        config = load_config(request.config)
        own = (settings.source.path for settings in config.objects if settings.source and settings.source.path)
        paths.update(own, config._area_files, config._overlay_files, config.material_dirs)
        paths.update(config.elevation.dem if config.elevation else [], raster_files(config))
        paths.update(one.path for one in (config.trees._sources if config.trees else []) if one.path)
        paths.update(map(Path, config.trees._named_species if config.trees else []))  # even if they are broken
        paths.update(species_files(config))
        materials = (
            material for one in open_catalogues(config, Library(config), read) for material in one.palette.materials
        )
        paths.update(image.path for material in materials for image in material.maps.values() if not image.drawing)
    return paths.union(read)


def _files(path: Path) -> Iterator[Path]:
    """A folder's or a glob's files are looked for anew each time."""
    if path.is_dir() and path.suffix.lower() != ".gdb":
        yield from (file for file in files_of(path) if file.name not in OWN_FILES and not file.name.endswith("-shm"))
    for data_set in expand(path):
        yield from files_of(data_set)


def _stamps(paths: set[Path]) -> Stamps:
    stamps = {}
    for path in paths:
        with suppress(OSError, CitygenError):  # in the middle of a save
            for file in _files(path):
                status = file.stat()
                if status.st_size or not file.name.endswith("-wal"):  # a reader alone makes an empty log
                    stamps[file] = status.st_mtime_ns, status.st_size, status.st_ino
    return stamps
