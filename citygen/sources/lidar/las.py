"""The header and the points of a LAS or LAZ file. A COPC file is a LAZ file."""

import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import laspy
import numpy as np
from pyproj import CRS
from pyproj.exceptions import CRSError

from citygen.digests import digest_file
from citygen.errors import InputError
from citygen.sources.elevation.headers import UNITS
from citygen.sources.elevation.surface import UNCLASSIFIED, SurfaceSamples

POINTS_AT_ONCE = 1 << 20
NOISE = [7, 18]  # the ASPRS classes of low and high noise
WITHOUT_MEANING = [0, 12]  # never classified, and overlap
LINEAR_UNIT_KEY, VERTICAL_CRS_KEY, VERTICAL_UNIT_KEY = 3076, 4096, 4099  # of GeoTIFF, as LAS before 1.4 uses them
UNIT_CODES = {9001: 1.0, 9002: UNITS["ft"], 9003: UNITS["us-ft"]}
RECORD_BYTES = 54  # at least, of a variable-length record
DAMAGED = "is damaged or cut short. Download or export it again."


class LasHeader(NamedTuple):
    """What a file says about its points."""

    path: Path
    digest: str  # of the whole file
    points: int
    bounds: tuple[float, ...]  # west, south, east and north, as stored
    crs: str | None
    linear_unit: float | None  # metres in a unit of x and y, if that is stated apart from the CRS
    vertical_unit: float | None  # likewise of z


def read_header(task: tuple[Path, str]) -> LasHeader:
    """The header of a file. The text starts error messages."""
    path, where = task
    with _opened(path, where) as reader:
        header = reader.header
        keys = {key.id: key.value_offset for one in header.vlrs.get("GeoKeyDirectoryVlr") for key in one.geo_keys}
        crs, vertical_unit = None, UNIT_CODES.get(keys.get(VERTICAL_UNIT_KEY, 0))
        with suppress(CRSError):
            crs = header.parse_crs()
        with suppress(CRSError):
            if VERTICAL_CRS_KEY in keys and not vertical_unit:
                vertical_unit = CRS.from_epsg(keys[VERTICAL_CRS_KEY]).axis_info[-1].unit_conversion_factor
    bounds = np.array([header.mins[:2], header.maxs[:2]])
    if header.point_count and not (np.isfinite(bounds).all() and (bounds[0] < bounds[1]).all()):  # never filled in
        places = (np.array(part[:2]) for part in read_points(path, where) if len(part.x))
        corners = np.array([extreme(part, axis=1) for part in places for extreme in (np.min, np.max)] or [[0, 0]])
        bounds = np.array([corners.min(axis=0), corners.max(axis=0)])
    if crs and crs.is_geographic and np.abs(bounds).max() > 360:  # a projection of the file's own, on that datum
        crs = None
    units = UNIT_CODES.get(keys.get(LINEAR_UNIT_KEY, 0)), vertical_unit
    return LasHeader(
        path, digest_file(path), header.point_count, tuple(bounds.ravel().tolist()), crs and crs.to_wkt(), *units
    )


def read_points(path: Path, where: str) -> Iterator[SurfaceSamples]:
    """The points that are neither noise nor withheld, in chunks, in the file's own CRS and units."""
    with _opened(path, where) as reader:
        for points in reader.chunk_iterator(POINTS_AT_ONCE):
            classes = np.array(points.classification, np.uint8)
            classes[np.isin(classes, WITHOUT_MEANING)] = UNCLASSIFIED
            is_last = np.asarray(points.return_number) >= np.asarray(points.number_of_returns)
            samples = SurfaceSamples(np.asarray(points.x), np.asarray(points.y), np.asarray(points.z), classes, is_last)
            yield samples.take(~np.isin(classes, NOISE) & (np.asarray(points.withheld) == 0))


@contextmanager
def _opened(path: Path, where: str) -> Iterator[Any]:
    with path.open("rb") as file:
        start, size = file.read(247), path.stat().st_size
        if not start.startswith(b"LASF"):
            advice = "Unpack it." if start.startswith((b"PK", b"\x1f\x8b")) else "A raster belongs under dsm or dem."
            raise InputError(f"{where}: {path}: is not a LAS or LAZ file. {advice if size else 'It is empty.'}")
        try:
            _check_records(start, size)
            file.seek(0)
            reader = laspy.open(file, closefd=False, laz_backend=laspy.LazBackend.Lazrs)
            header = reader.header
            stored = header.point_count * header.point_format.size * (not header.are_points_compressed)
            if header.offset_to_point_data + stored > size or not np.isfinite([header.scales, header.offsets]).all():
                raise EOFError
            yield reader
        except (KeyboardInterrupt, SystemExit, GeneratorExit, MemoryError):
            raise
        except BaseException:  # noqa: BLE001 (lazrs reports some damage as a panic, which is no Exception)
            raise InputError(f"{where}: {path}: {DAMAGED}") from None


def _check_records(start: bytes, size: int) -> None:
    """laspy reads as many records as a header claims, even billions, past the end of the file."""
    first_point, records = struct.unpack_from("<II", start, 96)
    first_extended, extended = struct.unpack_from("<QI", start, 235) if start[25] >= 4 else (0, 0)
    if not records * RECORD_BYTES <= first_point <= size or (
        extended and first_extended + extended * RECORD_BYTES > size
    ):
        raise EOFError
