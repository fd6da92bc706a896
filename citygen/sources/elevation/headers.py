"""Grouping raster files into grids, from their headers alone."""

import math
from contextlib import closing
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from pyproj import CRS, Geod

from citygen.arrays import Floats
from citygen.errors import InputError, short_list
from citygen.sources.crs import DEGREES, Projection, canonical_crs, is_geographic
from citygen.sources.elevation.grids import PixelLattice, RasterGrid, RasterTile
from citygen.sources.elevation.raster import RasterError, RasterFile, RasterHeader
from citygen.sources.elevation.reader import open_raster

MISFIT = 1e-3  # of a pixel: how far a tile may lie off a lattice and still join it
PHASES = 1 << 24  # a lattice's phase is rounded to this share of a pixel, so that any of its tiles gives the same
FINEST_PIXEL = 0.002  # metres; a finer one is degrees taken for metres
UNITS = {
    **dict.fromkeys(["m", "metre", "meter", "metres", "meters"], 1.0),
    **dict.fromkeys(["dm", "decimetre", "decimeter", "decimetres", "decimeters"], 0.1),
    **dict.fromkeys(["cm", "centimetre", "centimeter", "centimetres", "centimeters"], 0.01),
    **dict.fromkeys(["mm", "millimetre", "millimeter", "millimetres", "millimeters"], 0.001),
    **dict.fromkeys(["ft", "foot", "feet", "international foot"], 0.3048),
    **dict.fromkeys(["us survey foot", "us survey feet", "ftus", "us-ft", "foot_us"], 1200 / 3937),
}


class HeaderOverrides(NamedTuple):
    """The config's settings, each of which replaces the headers' value unless it is None."""

    crs: str | None = None
    unit: str | None = None
    scale: float | None = None
    offset: float | None = None
    nodata: float | None = None


def read_grids(
    files: list[RasterFile], build_crs: str, overrides: HeaderOverrides, where: str
) -> tuple[tuple[RasterGrid, ...], tuple[str, ...]]:
    """The grids that the files make, the finest first, and warnings about them."""
    perhaps_feet = []
    found: dict[PixelLattice, tuple[float, list[RasterTile]]] = {}
    for file in files:
        try:
            with closing(open_raster(file)) as raster:
                header = raster.header()
            crs, vertical_unit = read_crs(overrides.crs or header.crs)
            corners = _corner_pixels(header)
            lattice = next((one for one in found if one.crs == crs and _fits(one, header, corners)), None)
            if lattice is None:
                lattice = _lattice_of(header, crs, corners)
                found[lattice] = _pixel_size(lattice, corners, build_crs), []
            left, top = (round(float(part[0])) for part in lattice.to_pixels(*corners))
            box = left, top, left + header.columns, top + header.rows
            unit = _unit(header, overrides, vertical_unit)
            found[lattice][1].append(RasterTile(file, *box, *_numbers(header, overrides, unit or 1)))
            if unit is None and overrides.scale is None and _is_in_feet(crs):
                perhaps_feet.append(file.name)
        except RasterError as error:
            raise InputError(f"{where}: {file.name}: {error}") from None
    grids = (
        RasterGrid(one, tuple(tiles), build_crs, size, is_geographic(one.crs)) for one, (size, tiles) in found.items()
    )
    warning = (
        f"{where}: {short_list(perhaps_feet)}: the grid is in feet and the heights have no unit. They are read as "
        "metres, which makes them 3.3 times too high if they are feet. Set elevation.unit to ft or m."
    )
    return tuple(sorted(grids, key=lambda grid: grid.pixel)), (warning,) if perhaps_feet else ()


@lru_cache(maxsize=32)
def _is_in_feet(crs: str) -> bool:
    return math.isclose(CRS(crs).axis_info[0].unit_conversion_factor, UNITS["ft"], rel_tol=1e-3)  # any country's foot


@lru_cache(maxsize=32)
def read_crs(text: str | None) -> tuple[str, float | None]:
    """The horizontal CRS, and the metres in a unit of the vertical one."""
    advice = "Set elevation.crs, such as EPSG:3067."
    if not text:
        raise RasterError(f"has no CRS. {advice}")
    try:
        horizontal = canonical_crs(text)
    except ValueError:
        raise RasterError(f"its CRS is unknown or has no place on Earth. {advice}") from None
    return horizontal, next((axis.unit_conversion_factor for axis in CRS(text).axis_info[2:]), None)


def _unit(header: RasterHeader, overrides: HeaderOverrides, vertical_unit: float | None) -> float | None:
    """The metres in a unit of height, if the config, the band or the CRS states one."""
    name = (overrides.unit or header.unit or "").strip().lower()
    unit = UNITS.get(name) or vertical_unit
    if unit is None and name not in ("", "unknown", "unspecified", "none"):
        raise RasterError(f'its values are in "{header.unit}". If they are heights, set elevation.unit to m or ft.')
    return unit


def _numbers(header: RasterHeader, overrides: HeaderOverrides, unit: float) -> tuple[float, float, float | None]:
    """The scale and offset that give metres, and the stored number that means no height."""
    scale = header.scale if overrides.scale is None else overrides.scale
    offset = header.offset if overrides.offset is None else overrides.offset
    return scale * unit, offset * unit, header.nodata if overrides.nodata is None else overrides.nodata


def _corner_pixels(header: RasterHeader) -> Floats:
    """(2, 3) x and y of the first pixel's centre, and of the places a whole width and a whole height from it."""
    columns, rows = [0.5, header.columns + 0.5, 0.5], [0.5, 0.5, header.rows + 0.5]
    if not np.isfinite(header.transform).all():
        raise RasterError("does not say where it lies. Export it again as a GeoTIFF.")
    return np.reshape(header.transform, (2, 3)) @ np.array([columns, rows, [1, 1, 1]])


def _fits(lattice: PixelLattice, header: RasterHeader, corners: Floats) -> bool:
    pixels = np.array(lattice.to_pixels(*corners))
    wanted = pixels[:, :1].round() + np.array([[0, header.columns, 0], [0, 0, header.rows]])
    return bool(np.abs(pixels - wanted).max() < MISFIT)


def _lattice_of(header: RasterHeader, crs: str, corners: Floats) -> PixelLattice:
    a, b, _, d, e, _ = header.transform
    u, v = PixelLattice(crs, (a, b, d, e), (0, 0)).to_pixels(*corners)
    across, down = (round(float(part[0]) * PHASES) % PHASES / PHASES for part in (u, v))
    return PixelLattice(crs, (a, b, d, e), (across, down))


def _pixel_size(lattice: PixelLattice, corners: Floats, build_crs: str) -> float:
    """The side in metres of a square as large as the raster's middle pixel, to three figures."""
    a, b, d, e = lattice.steps
    x, y = corners[:, 1:].mean(axis=1)
    pixel = x + np.array([0, a, a + b, b]), y + np.array([0, d, d + e, e])
    try:
        Projection(build_crs, lattice.crs).point(0, 0)
        area = abs(Geod(ellps="WGS84").polygon_area_perimeter(*Projection(lattice.crs, DEGREES).apply(*pixel))[0])
    except InputError:
        area = math.nan
    if not area >= FINEST_PIXEL**2:
        raise RasterError(f'its coordinates do not fit "{CRS(lattice.crs).name}". Set elevation.crs to its real CRS.')
    return float(f"{math.sqrt(area):.3g}")
