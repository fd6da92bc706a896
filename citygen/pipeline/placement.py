"""Where a city lies: its CRS and its origin."""

import math
from collections import Counter

import numpy as np

from citygen.config.models import Config
from citygen.dataset.manifest import FORMAT, Manifest
from citygen.errors import InputError
from citygen.partition.spread import Spread, round_origin
from citygen.pipeline.feeds import Feed
from citygen.sources import crs as systems
from citygen.sources.crs import DEGREES, Projection
from citygen.sources.readers.layer import WKB
from citygen.sources.wkb import read_wkb

SAMPLE_ROWS = 500
ANY_CRS = "EPSG:32631"


def refuse_misfits(feeds: list[Feed], misfits: Counter[str]) -> None:
    for feed in feeds:
        if misfits[str(feed.layer)] > 0:
            raise InputError(
                f"{feed.layer}: its coordinates cannot be in {feed.crs[:40]}. "
                "Set source.crs in a config to their real CRS."
            )


def fixed_crs(config: Config, previous: Manifest | None) -> str | None:
    """The CRS that the config sets or the folder keeps, if either does."""
    if config.crs is None:
        return previous.crs if previous and previous.tables else None
    try:
        name = systems.name_of(config.crs)
    except ValueError as error:
        raise InputError(f"{config._document.where('crs')}: {error}") from None
    if not systems.is_metric(name):
        raise InputError(
            f"{config._document.where('crs')}: {config.crs[:40]} is not in metres. "
            "Use a projected CRS, or remove the key to get the local UTM zone."
        )
    return name


def guess_crs(feed: Feed) -> str:
    """The CRS that a layer's first rows call for, which nearly always suits the rest."""
    for batch in feed.layer.batches([], feed.box, SAMPLE_ROWS):
        return systems.first_true_crs(feed.crs, read_wkb(batch.column(WKB)).bounds) or ANY_CRS
    return ANY_CRS


def scale_warnings(crs: str, spread: Spread, config: Config) -> list[str]:
    error = systems.scale_error(crs, *spread.median_lonlat)
    if error <= systems.SCALE_TOLERANCE:
        return _width_warnings(crs, spread)
    fault = f"off scale by {error:.1%}" if math.isfinite(error) else "mirrored or undefined"
    if config.crs:
        return [f"{config._document.where('crs')}: {crs[:40]} is {fault} here. Remove the key to get true metres."]
    return [f"the folder keeps its CRS, {crs[:40]}, which is {fault} here. Set crs, or use a new folder."]


def _width_warnings(crs: str, spread: Spread) -> list[str]:
    edges = spread.places[[*spread.low.argmin(axis=0), *spread.high.argmax(axis=0), spread.low[:, 0].argmax()]]
    error, (longitude, latitude) = max((systems.scale_error(crs, *place), place) for place in edges.tolist())
    if error <= systems.SCALE_TOLERANCE:
        return []
    fault = f"is off scale by {error:.1%}" if math.isfinite(error) else "does not reach"
    return [
        f"the data is too wide for one projection: {crs[:40]} {fault} near longitude {longitude:.1f}, "
        f"latitude {latitude:.1f}. Build it in regions with `area`, each into its own folder."
    ]


def choose_origin(
    config: Config, crs: str, previous: Manifest | None, centre: tuple[float, float]
) -> tuple[float, float]:
    if config.origin:
        return config.origin[0], config.origin[1]
    if previous and previous.tables and previous.crs == crs:
        return previous.origin
    return round_origin(np.array(centre))


def empty_city(crs: str, origin: tuple[float, float], config: Config) -> Manifest:
    longitude, latitude = Projection(crs, DEGREES).point(*origin)
    convergence = systems.convergence(crs, longitude, latitude)
    if not math.isfinite(longitude + latitude + convergence):
        where = config._document.where("origin" if config.origin else "crs")
        raise InputError(
            f"{where}: {origin[0]:.0f}, {origin[1]:.0f} is not a place in {crs[:40]}. Check crs and origin."
        )
    return Manifest(FORMAT, crs, origin, round(longitude, 9), round(latitude, 9), round(convergence, 5) + 0.0)
