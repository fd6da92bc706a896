"""Where a city lies: its CRS and its origin."""

import math
from collections import Counter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from citygen.arrays import Bools, Floats, Ints, reduce_groups, run_starts, stacked
from citygen.config.models import Config
from citygen.errors import InputError
from citygen.pipeline.feeds import Feed
from citygen.pipeline.manifest import FORMAT, Manifest
from citygen.sources import crs as systems
from citygen.sources.crs import DEGREES, Projection
from citygen.sources.readers.layer import WKB
from citygen.sources.wkb import read_wkb

ORIGIN_STEP = 1000
PATCH_DEGREES, PATCH_UNITS = 0.05, 5000.0  # in the source's CRS; UTM zones end on a patch's edge
STRAY = 1_000_000.0  # metres from the bulk of the data, beyond which a feature does not pull the origin
SAMPLE_ROWS = 500
SUMS = np.minimum, np.add, np.minimum, np.maximum  # for the columns of a Spread
ANY_CRS = "EPSG:32631"


class Spread(NamedTuple):
    """Where the features lie, as a coarse histogram. Every array is (patches, ...)."""

    places: Floats  # (patches, 2) longitude and latitude
    counts: Ints
    low: Floats  # (patches, 2) in the build's CRS; infinite if nothing there could be projected
    high: Floats

    @classmethod
    def empty(cls) -> "Spread":
        return cls(np.empty((0, 2)), np.empty(0, np.int64), np.empty((0, 2)), np.empty((0, 2)))

    @classmethod
    def of(cls, bounds: Floats, corners: Floats, placed: Bools, crs: str) -> "Spread":
        """From source `bounds` (features, 4) and two projected `corners` (2, 2, features) of each.

        Features whose coordinates cannot be in their CRS are left out.
        """
        size = PATCH_DEGREES if systems.is_geographic(crs) else PATCH_UNITS
        low, high = np.where(placed, corners.min(axis=0), np.inf), np.where(placed, corners.max(axis=0), -np.inf)
        each = cls((np.floor(bounds[:, :2] / size) + 0.5) * size, np.ones(len(bounds), np.int64), low.T, high.T)
        found = each.take(np.flatnonzero(np.isfinite(bounds[:, 0] + bounds[:, 1]))).summed()
        places = np.array(Projection(crs, DEGREES).apply(*found.places.T))
        return found._replace(places=places.T).take(np.flatnonzero(systems.can_be_in(crs, *places)))

    @property
    def heart(self) -> tuple[float, float]:
        """The median longitude and latitude, which a few strays cannot move."""
        return _median(self.places[:, 0], self.counts), _median(self.places[:, 1], self.counts)

    def take(self, patches: Ints) -> "Spread":
        return Spread(*(np.take(column, patches, axis=0) for column in list[NDArray](self)))

    def merge(self, other: "Spread") -> "Spread":
        return Spread(*stacked(self, other)).summed()

    def summed(self) -> "Spread":
        ordered = self.take(np.argsort(self.places[:, 0] * 1e6 + self.places[:, 1]))  # brings equal places together
        starts = np.union1d(*map(run_starts, ordered.places.T))
        return Spread(*(reduce_groups(*pair, starts) for pair in zip(SUMS, ordered, strict=True)))


def _median(values: Floats, counts: Ints) -> float:
    order = np.argsort(values)
    return float(values[order[np.searchsorted(np.cumsum(counts[order]), counts.sum() / 2)]])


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
    error = systems.scale_error(crs, *spread.heart)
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
    return _rounded(np.array(centre))


def centre_of(spread: Spread) -> tuple[float, float]:
    """Rounded, and without strays."""
    counts, low, high = spread.counts, spread.low, spread.high
    placed = np.isfinite(low).all(axis=1)
    if not placed.any():
        return 0.0, 0.0
    counts, low, high = counts[placed], low[placed], high[placed]
    away = np.abs(low - [_median(axis, counts) for axis in low.T]).max(axis=1)
    near = away <= max(STRAY, away.min())
    return _rounded((low[near].min(axis=0) + high[near].max(axis=0)) / 2)


def _rounded(place: Floats) -> tuple[float, float]:
    east, north = np.floor(place / ORIGIN_STEP + 0.5) * ORIGIN_STEP
    return float(east), float(north)


def empty_city(crs: str, origin: tuple[float, float], config: Config) -> Manifest:
    longitude, latitude = Projection(crs, DEGREES).point(*origin)
    convergence = systems.convergence(crs, longitude, latitude)
    if not math.isfinite(longitude + latitude + convergence):
        where = config._document.where("origin" if config.origin else "crs")
        raise InputError(
            f"{where}: {origin[0]:.0f}, {origin[1]:.0f} is not a place in {crs[:40]}. Check crs and origin."
        )
    return Manifest(FORMAT, crs, origin, round(longitude, 9), round(latitude, 9), round(convergence, 5) + 0.0)
