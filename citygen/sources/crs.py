"""Coordinate systems: projecting, and choosing one in which lengths are true."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from pyproj import CRS, Geod, Transformer
from pyproj.exceptions import CRSError, ProjError

from citygen.arrays import Bools, Floats, Ints
from citygen.errors import InputError
from citygen.geometry.footprints import Footprints

DEGREES = "EPSG:4326"
SCALE_TOLERANCE = 0.005
MARGIN_EAST, MARGIN_NORTH = 25.0, 10.0  # degrees round a CRS's region; countries use a UTM zone far beyond its edges
PROBE = 100.0  # metres over which scale is measured


@dataclass(frozen=True)
class Projection:
    """From one CRS to another, both named by `canonical_crs`. Coordinates are always east first."""

    source: str
    target: str

    def apply(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        """Project points, (points,) each. Points that cannot be projected come out infinite."""
        if self.source == self.target or not len(x):
            return x, y
        if len(x) == 1:  # pyproj would take a one-element array for a scalar
            east, north = self.point(x[0], y[0])
            return np.array([east]), np.array([north])
        return _transformer(self.source, self.target).transform(x, y)

    def corners(self, bounds: Floats) -> Floats:
        """Project two opposite corners of each box. (boxes, 4) -> (corner, east and north, boxes)"""
        return np.array([self.apply(*bounds[:, corner].T) for corner in (slice(0, 2), slice(2, 4))])

    def box(self, bounds: Floats) -> Floats:
        """(4,) The box round a projected box, or NaN if part of it cannot be projected."""
        x, y = np.meshgrid(*np.linspace(bounds[:2], bounds[2:], 9).T)
        places = np.array(self.apply(x.ravel(), y.ravel()))
        return np.hstack([places.min(axis=1), places.max(axis=1)]) if np.isfinite(places).all() else np.full(4, np.nan)

    def point(self, x: float, y: float) -> tuple[float, float]:
        return _transformer(self.source, self.target).transform(float(x), float(y))


def project_each(footprints: Footprints, projections: Sequence[Projection], which: Ints) -> Footprints:
    """Project footprints from several CRSs. `which` (features,) is each footprint's index in `projections`."""
    x, y = footprints.x.copy(), footprints.y.copy()
    which = np.repeat(which, np.diff(footprints.feature_point_starts))
    for index, projection in enumerate(projections):
        points = which == index if len(projections) > 1 else slice(None)
        x[points], y[points] = projection.apply(x[points], y[points])
    return footprints.moved(x, y)


@lru_cache(maxsize=32)
def _transformer(source: str, target: str) -> Transformer:
    try:
        return Transformer.from_crs(source, target, always_xy=True)
    except ProjError:
        names = f"{CRS(source).name} to {CRS(target).name}"
        raise InputError(f"cannot project from {names}. Set source.crs to the data's real CRS.") from None


@lru_cache(maxsize=32)
def canonical_crs(text: str) -> str:
    """One spelling for a horizontal CRS: its code if it has one, else WKT. Raises ValueError."""
    try:
        crs = CRS(text)
    except CRSError:
        raise ValueError(f'unknown CRS "{text[:60]}". Write a code such as EPSG:3067.') from None
    if crs.is_compound:
        crs = crs.sub_crs_list[0]
    if not (crs.is_projected or crs.is_geographic) or crs.name.startswith("Undefined"):  # GeoPackage's word for none
        raise ValueError(f'"{crs.name}" has no place on Earth. Write a code such as EPSG:3067.')
    code = crs.to_authority(min_confidence=90)
    return ":".join(code) if code else crs.to_wkt()


@lru_cache(maxsize=32)
def is_geographic(crs: str) -> bool:
    return bool(CRS(crs).is_geographic)


def is_metric(crs: str) -> bool:
    parsed = CRS(crs)
    return parsed.is_projected and all(axis.unit_conversion_factor == 1 for axis in parsed.axis_info[:2])


def can_be_in(crs: str, longitude: Floats, latitude: Floats) -> Bools:
    """Whether these places are on Earth, and anywhere near the region that the CRS is made for."""
    possible = (np.abs(longitude) <= 361) & (np.abs(latitude) <= 90)
    if not (region := region_of(crs)):
        return possible
    west, south, east, north = region
    with np.errstate(invalid="ignore"):
        return possible & ((longitude - west) % 360 <= east - west) & (latitude >= south) & (latitude <= north)


@lru_cache(maxsize=32)
def region_of(crs: str) -> tuple[float, float, float, float] | None:
    """A projected CRS's area of use in degrees, with a wide margin. The box may run past the antimeridian."""
    if is_geographic(crs) or not (area := CRS(crs).area_of_use):
        return None
    east = area.east if area.east > area.west else area.east + 360
    south, north = max(area.south - MARGIN_NORTH, -90), min(area.north + MARGIN_NORTH, 90)
    return area.west - MARGIN_EAST, south, east + MARGIN_EAST, north


def first_true_crs(source: str, bounds: Floats) -> str | None:
    """`true_crs` at the median of some features' `bounds`, if any of them has a place."""
    places = np.array(Projection(source, DEGREES).apply(bounds[:, 0], bounds[:, 1]))
    real = can_be_in(source, *places)
    return true_crs(source, *np.median(places[:, real], axis=1)) if real.any() else None


def _steps(crs: str, longitude: float, latitude: float) -> tuple[complex, complex]:
    """Where a metre along the geodesics to the east and to the north leads, on the grid."""
    project, geod = Projection(DEGREES, crs), Geod(ellps="WGS84")
    here = complex(*project.point(longitude, latitude))
    east, north = (complex(*project.point(*geod.fwd(longitude, latitude, way, PROBE)[:2])) for way in (90, 0))
    return (east - here) / PROBE, (north - here) / PROBE


def scale_error(crs: str, longitude: float, latitude: float) -> float:
    """The largest share by which the grid is off scale there, in any direction. Infinite if mirrored."""
    east, north = _steps(crs, longitude, latitude)
    if not (east.conjugate() * north).imag > 0:
        return math.inf
    scales = np.linalg.svd([[east.real, north.real], [east.imag, north.imag]], compute_uv=False)
    return float(np.abs(scales - 1).max())


def convergence(crs: str, longitude: float, latitude: float) -> float:
    """The bearing of grid north, in degrees clockwise from true north."""
    north = _steps(crs, longitude, latitude)[1]
    return -math.degrees(math.atan2(north.real, north.imag))


def true_north(crs: str, east: Floats, north: Floats) -> Floats:
    """At each place, the bearing of true north in radians clockwise from the grid's."""
    longitude, latitude = Projection(crs, DEGREES).apply(east, north)
    to_grid = Projection(DEGREES, crs).apply
    (x0, y0), (x1, y1) = (to_grid(longitude, (latitude + step).clip(-90, 90)) for step in (-1e-4, 1e-4))
    return np.arctan2(x1 - x0, y1 - y0)


def true_crs(source: str, longitude: float, latitude: float) -> str:
    """The source's CRS if it is in true metres there, else the local UTM zone."""
    if is_metric(source) and scale_error(source, longitude, latitude) <= SCALE_TOLERANCE:
        return source
    zone = int((longitude + 180) // 6) % 60 + 1
    return f"EPSG:{(32600 if latitude >= 0 else 32700) + zone}"
