"""The interface that the GDAL and SRTM readers share."""

from pathlib import Path
from typing import NamedTuple, Protocol

from numpy.typing import NDArray

from citygen.arrays import Bools


class RasterError(Exception):
    """What is wrong with a file and how to mend it. The caller adds which file."""


class RasterFile(NamedTuple):
    """A raster that is ready to be opened."""

    name: str  # for messages: the user's file, with the member if that is a zip
    path: Path
    tiled_copy: Path | None = None  # where to keep a GeoTIFF of it, if its format is slow to read in windows
    is_checked_vrt: bool = False
    pixels: "PixelSource | None" = None  # what is read in place of `path`, for a raster that is worked out


class RasterHeader(NamedTuple):
    """A raster file's size, georeferencing and units, as the file states them."""

    columns: int
    rows: int
    transform: tuple[float, ...]  # x = a column + b row + c and y = d column + e row + f, from the first corner
    crs: str | None
    unit: str | None
    scale: float
    offset: float
    nodata: float | None


class PixelSource(Protocol):
    """Pixels that can be read in windows."""

    def read(self, rows: slice, columns: slice) -> tuple[NDArray, Bools | None]:
        """The stored numbers, and which of them a mask hides."""

    def close(self) -> None: ...


class Raster(PixelSource, Protocol):
    """An open raster file."""

    def header(self) -> RasterHeader: ...
