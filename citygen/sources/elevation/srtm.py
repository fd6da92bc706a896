"""SRTM tiles: a square degree of big-endian 16-bit metres, placed by the file's name."""

import math
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from citygen.sources.elevation.raster import RasterError, RasterHeader

CORNER = re.compile(r"([NS])(\d\d)([EW])(\d\d\d)", re.IGNORECASE)
SAMPLE = np.dtype(">i2")
VOID = -32768
NARROW = 3601, 1801  # rows and columns of the one-second tiles beyond 50 degrees of latitude
MAX_ROWS = 10_801  # a third of a second; this bounds what a zip may unpack to
DAMAGED = "is damaged or cut short. Download it again."


class Srtm:
    """An .hgt file or a zip of one, read without GDAL, whose cache of zip listings outlives an edit."""

    def __init__(self, path: Path) -> None:
        self._path = path
        with _explained():
            self._member = _member_of(path) if path.suffix.lower() == ".zip" else None
            size = self._member.file_size if self._member else path.stat().st_size
        side = math.isqrt(size // SAMPLE.itemsize)
        self._shape = NARROW if size == math.prod(NARROW) * SAMPLE.itemsize else (side, side)
        if size != math.prod(self._shape) * SAMPLE.itemsize or not 2 <= side <= MAX_ROWS:
            raise RasterError(f"has {size:,} bytes, which no SRTM tile has, so it {DAMAGED}")

    def header(self) -> RasterHeader:
        corner = CORNER.search(self._path.name) or CORNER.search(self._member.filename if self._member else "")
        if not corner:
            raise RasterError("an SRTM tile is placed by its name. Name it by its south-west corner, as N43E007.hgt.")
        south = int(corner[2]) * (1 if corner[1] in "Nn" else -1)
        west = int(corner[4]) * (1 if corner[3] in "Ee" else -1)
        rows, columns = self._shape
        across, down = 1 / (columns - 1), 1 / (rows - 1)  # the outer samples lie on the whole degrees
        transform = across, 0, west - across / 2, 0, -down, south + 1 + down / 2
        return RasterHeader(columns, rows, transform, "EPSG:4326", "m", 1.0, 0.0, VOID)

    def read(self, rows: slice, columns: slice) -> tuple[NDArray, None]:
        width = self._shape[1]
        start, count = rows.start * width * SAMPLE.itemsize, (rows.stop - rows.start) * width
        with _explained():
            if self._member:
                samples = np.frombuffer(_unpacked(self._path, self._member.CRC), SAMPLE, count, start)
            else:
                samples = np.fromfile(self._path, SAMPLE, count, offset=start)
            return samples.reshape(-1, width)[:, columns], None

    def close(self) -> None:
        """No file stays open between reads."""


def _member_of(path: Path) -> zipfile.ZipInfo:
    with zipfile.ZipFile(path) as archive:
        visible = [member for member in archive.infolist() if not Path(member.filename).name.startswith(".")]
    tiles = [member for member in visible if member.filename.lower().endswith(".hgt")]
    if len(tiles) != 1:
        raise RasterError(f"holds {len(tiles)} .hgt files, not one. Unpack it, and name the folder.")
    return tiles[0]


@lru_cache(maxsize=4)  # the tiles that meet at a corner
def _unpacked(path: Path, checksum: int) -> bytes:
    """`checksum` keeps an edited file from being served from the cache."""
    with zipfile.ZipFile(path) as archive:
        return archive.read(_member_of(path).filename)


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise RasterError(f"cannot be read: {error.strerror}. Check the file." if error.strerror else DAMAGED) from None
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError):
        raise RasterError(DAMAGED) from None
    except RuntimeError:
        raise RasterError("is encrypted, or packed in an unusual way. Unpack it, and name the .hgt file.") from None
