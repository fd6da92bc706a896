"""What the readers of both formats have in common."""

from pathlib import Path
from typing import NamedTuple, Protocol

from numpy.typing import NDArray

from citygen.arrays import Bools


class RasterError(Exception):
    """What is wrong with a file and how to mend it. The caller adds which file."""


class Header(NamedTuple):
    """What a file says about itself."""

    columns: int
    rows: int
    transform: tuple[float, ...]  # x = a column + b row + c and y = d column + e row + f, from the first corner
    crs: str | None
    unit: str | None
    scale: float
    offset: float
    nodata: float | None


class Raster(Protocol):
    """An open file."""

    def header(self) -> Header: ...

    def read(self, rows: slice, columns: slice) -> tuple[NDArray, Bools | None]:
        """The stored numbers, and which of them a mask hides."""

    def close(self) -> None: ...


def open_raster(path: Path) -> Raster:
    from citygen.sources.elevation.files import is_srtm

    if is_srtm(path):
        from citygen.sources.elevation.srtm import Srtm

        return Srtm(path)
    from citygen.sources.elevation.geotiff import GeoTiff

    return GeoTiff(path)
