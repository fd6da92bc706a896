"""How far sea level lies above the ellipsoid."""

import math
from functools import lru_cache
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import numpy as np
from pyproj import Transformer
from pyproj.exceptions import ProjError

from citygen.arrays import Floats
from citygen.config.document import missing_file
from citygen.digests import digest_file
from citygen.errors import InputError

FARTHEST = 10_000  # metres; the real geoid stays within 110, but a number may also lift a flat city to its terrain
FIX = "Give a number of metres, or a geoid grid in PROJ's GeoTIFF or GTX format, such as us_nga_egm08_25.tif."


class Geoid(NamedTuple):
    """Sea level's height over the ellipsoid: a constant, or a grid file."""

    metres: float = 0.0
    grid: Path | None = None
    digest: str = ""  # of the grid

    def at(self, longitude: Floats, latitude: Floats) -> Floats | float:
        if self.grid is None:
            return self.metres
        heights = _reader(self.grid, self.digest).transform(longitude, latitude, np.zeros_like(longitude))[2]
        for bad in np.flatnonzero(~(np.abs(heights) < FARTHEST))[:1]:
            place = f"longitude {longitude[bad]:.4f}, latitude {latitude[bad]:.4f}"
            raise InputError(f"--geoid: {self.grid} has no height at {place}. Give a whole grid that covers the city.")
        return heights


def open_geoid(given: float | str | PathLike[str] | None) -> Geoid:
    """The geoid that `--geoid` names: metres, or the path of a grid."""
    try:
        metres = float(given or 0)  # type: ignore[arg-type]
    except (TypeError, ValueError):
        return _open_grid(Path(str(given)).expanduser())
    if not math.isfinite(metres) or abs(metres) >= FARTHEST:
        raise InputError(f"--geoid {given}: is out of range. Write metres, within {FARTHEST:,} of 0.")
    return Geoid(metres)


def _open_grid(path: Path) -> Geoid:
    if not path.is_file():
        raise InputError(f"--geoid: {path}: {'is no file.' if path.exists() else missing_file(path)} {FIX}")
    path = path.absolute()  # PROJ would look for a bare name in its own folders, and then online
    if {",", '"'} & set(str(path)):
        raise InputError(f"--geoid: {path}: PROJ cannot open a path with a comma or a quotation mark. Move the file.")
    geoid = Geoid(grid=path, digest=digest_file(path))
    _reader(path, geoid.digest)
    return geoid


@lru_cache(maxsize=1)
def _reader(grid: Path, digest: str) -> Transformer:
    """`digest` keeps an edited file from being served from the cache."""
    try:
        return Transformer.from_pipeline(f'+proj=vgridshift +grids="{grid}" +multiplier=1')
    except ProjError:
        raise InputError(f"--geoid: {grid}: is not a grid in degrees that PROJ reads. {FIX}") from None
