"""Where a city lies: its CRS and its origin."""

import math
from collections import Counter
from dataclasses import dataclass

import numpy as np

from citygen.arrays import Bools, Floats, Ints, reduce_groups, run_starts
from citygen.config.models import Config
from citygen.errors import InputError
from citygen.pipeline.feeds import Feed
from citygen.pipeline.manifest import FORMAT, Manifest
from citygen.sources import crs as systems
from citygen.sources.crs import DEGREES, Projection
from citygen.sources.layers import WKB
from citygen.sources.wkb import read_wkb

ORIGIN_STEP = 1000
PATCH_DEGREES, PATCH_UNITS = 0.05, 5000.0  # in the source's CRS; UTM zones end on a patch's edge
STRAY = 1_000_000.0  # metres from the bulk of the data, beyond which a feature does not pull the origin
SAMPLE_ROWS = 500
ANY_CRS = "EPSG:32631"


@dataclass(frozen=True)
class Spread:
    """Where the features lie, as a coarse histogram. Every array is (patches, ...)."""

    patches: np.ndarray  # complex: the longitude and latitude of each
    counts: Ints
    low: Floats  # (patches, 2) in the build's CRS; infinite if nothing there could be projected
    high: Floats

    @classmethod
    def empty(cls) -> "Spread":
        return cls(np.empty(0, complex), np.empty(0, np.int64), np.empty((0, 2)), np.empty((0, 2)))

    @classmethod
    def of(cls, bounds: Floats, corners: Floats, placed: Bools, crs: str) -> "Spread":
        """From source `bounds` (features, 4) and two projected `corners` (2, 2, features) of each.

        Features whose coordinates cannot be in their CRS are left out.
        """
        rows = np.isfinite(bounds).all(axis=1)
        size = PATCH_DEGREES if systems.is_geographic(crs) else PATCH_UNITS
        x, y = (np.floor(bounds[rows, :2].T / size) + 0.5) * size
        low, high = (np.where(placed, corners.min(axis=0), np.inf), np.where(placed, corners.max(axis=0), -np.inf))
        found = cls(x + 1j * y, np.ones(len(x), np.int64), low.T[rows], high.T[rows])._summed()
        longitude, latitude = Projection(crs, DEGREES).apply(found.patches.real, found.patches.imag)
        real = _on_earth(longitude, latitude)
        return cls(longitude[real] + 1j * latitude[real], found.counts[real], found.low[real], found.high[real])

    @property
    def heart(self) -> tuple[float, float]:
        """The median longitude and latitude, which a few strays cannot move."""
        return _median(self.patches.real, self.counts), _median(self.patches.imag, self.counts)

    def merge(self, other: "Spread") -> "Spread":
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return Spread(*(np.concatenate(pair) for pair in pairs))._summed()

    def _summed(self) -> "Spread":
        order = np.argsort(self.patches)
        starts = run_starts(self.patches[order])
        sums = [(np.add, self.counts), (np.minimum, self.low), (np.maximum, self.high)]
        return Spread(
            self.patches[order[starts[:-1]]], *(reduce_groups(how, what[order], starts) for how, what in sums)
        )


def _median(values: Floats, counts: Ints) -> float:
    order = np.argsort(values)
    return float(values[order[np.searchsorted(np.cumsum(counts[order]), counts.sum() / 2)]])


def _on_earth(longitude: Floats, latitude: Floats) -> Bools:
    return (np.abs(longitude) <= 361) & (np.abs(latitude) <= 90)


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
        bounds = read_wkb(batch.column(WKB)).bounds
        places = np.array(Projection(feed.crs, DEGREES).apply(bounds[:, 0], bounds[:, 1]))
        if (real := _on_earth(*places)).any():
            return systems.true_crs(feed.crs, *np.median(places[:, real], axis=1))
        break
    return ANY_CRS


def scale_warnings(crs: str, heart: tuple[float, float], config: Config) -> list[str]:
    error = systems.scale_error(crs, *heart)
    if error <= systems.SCALE_TOLERANCE:
        return []
    fault = f"off scale by {error:.1%}" if math.isfinite(error) else "mirrored or undefined"
    if config.crs:
        return [f"{config._document.where('crs')}: {crs[:40]} is {fault} here. Remove the key to get true metres."]
    return [f"the folder keeps its CRS, {crs[:40]}, which is {fault} here. Set crs, or use a new folder."]


def choose_origin(config: Config, crs: str, previous: Manifest | None, spread: Spread) -> tuple[float, float]:
    if config.origin:
        return config.origin[0], config.origin[1]
    if previous and previous.tables and previous.crs == crs:
        return previous.origin
    counts, low, high = spread.counts, spread.low, spread.high
    placed = np.isfinite(low).all(axis=1)
    if not placed.any():
        return 0.0, 0.0
    counts, low, high = counts[placed], low[placed], high[placed]
    away = np.abs(low - [_median(axis, counts) for axis in low.T]).max(axis=1)
    near = away <= max(STRAY, away.min())
    east, north = np.floor((low[near].min(axis=0) + high[near].max(axis=0)) / 2 / ORIGIN_STEP + 0.5) * ORIGIN_STEP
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
