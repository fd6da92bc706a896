"""The files that a build reads, known without opening them."""

from pathlib import Path
from typing import Any

from citygen.config.models import Config
from citygen.digests import digest_code, digest_file, digest_values
from citygen.errors import InputError
from citygen.facades.catalogue import Catalogue
from citygen.sources.paths import expand, files_of, is_data


def paths_of(source: Any, config: Config, number: int) -> list[Path]:
    """The data sets that an object reads; none for a database or a GeoDataFrame."""
    own = config.objects[number].source
    if not (own and own.path):
        return expand(source, config._area_files) if isinstance(source, Path) else []
    try:
        return expand(own.path, config._area_files)
    except InputError as error:
        raise InputError(f"{config._document.where('objects', number, 'source', 'path')}: {error}") from None


def data_paths(source: Any, config: Config) -> list[Path]:
    """All sources, area files and overlays."""
    sources = [path for number in range(len(config.objects)) for path in paths_of(source, config, number)]
    if config.trees:
        given = (one.path or source for one in config.trees._sources)
        sources += [path for one in given if isinstance(one, Path) for path in _expanded(one, config)]
    return list(dict.fromkeys([*sources, *config._area_files, *config._overlay_files]))


def _expanded(path: Path, config: Config) -> list[Path]:
    try:
        return expand(path, config._area_files)
    except InputError as error:
        raise InputError(f"{config._document.where('trees')}: {error}") from None


def species_files(config: Config) -> list[Path]:
    """All that the species which a config names are read from."""
    if not (names := config.trees and config.trees._named_species):
        return []
    from citygen.themes.trees.species import load_species

    return [file for name in names for file in load_species(name, config._document.where("trees")).files]


def raster_files(config: Config) -> list[Path]:
    if not config.elevation:
        return []
    from citygen.sources.elevation import dem_files, dem_inputs

    return dem_inputs(dem_files(config.elevation.dem, config._document.where("elevation", "dem")))


def data_size(source: Any, config: Config) -> int:
    return sum(file.stat().st_size for path in data_paths(source, config) for file in files_of(path))


def digest_request(source: Any, config: Config, catalogues: list[Catalogue], choice: object) -> str | None:
    """A digest of all that a build depends on, or None if that cannot be known without reading the source."""
    paths, others = data_paths(source, config), raster_files(config) + species_files(config)
    if not isinstance(source, Path | None) or not all(map(is_data, paths)):
        return None
    try:
        data = [[(str(file), digest_file(file)) for file in files_of(path)] for path in paths]
        data.append([(str(file), digest_file(file)) for file in others])
    except OSError:  # the reader will say what is wrong
        return None
    return digest_values(
        str(source), data, config.model_dump(mode="json"), [one.identity for one in catalogues], choice, digest_code()
    )
