"""GeoTIFF files, read through rasterio."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import rasterio
from numpy.typing import NDArray
from rasterio.enums import ColorInterp, MaskFlags
from rasterio.errors import CRSError, NotGeoreferencedWarning, RasterioError
from rasterio.windows import Window

from citygen.arrays import Bools
from citygen.decoding import decode_text
from citygen.sources.elevation.files import sidecars
from citygen.sources.elevation.raster import RasterError, RasterHeader

GDAL_OPTIONS = {
    "GDAL_CACHEMAX": 64 << 20,  # its default is a twentieth of the machine's memory, in each worker
    "GDAL_DISABLE_READDIR_ON_OPEN": "TRUE",  # listing a folder of thousands of tiles is slower than opening one
    "GDAL_GEOREF_SOURCES": "PAM,INTERNAL,WORLDFILE",  # the sidecars that `dem_inputs` knows
    "GTIFF_REPORT_COMPD_CS": "YES",
}
COLOURS = {ColorInterp.red, ColorInterp.palette}


class GeoTiff:
    """The first band of a file."""

    def __init__(self, path: Path) -> None:
        self._path = path
        with _gdal("cannot be read as a GeoTIFF. If it is damaged, download it again; if another format, convert it."):
            self._dataset = _open_self_contained(path)

    def header(self) -> RasterHeader:
        data = self._dataset
        with _gdal("has a damaged header. Download or export it again."):
            if data.colorinterp[0] in COLOURS or (data.count >= 3 and data.dtypes[0] == "uint8"):
                raise RasterError("is a picture, not heights. Use the elevation model that it was drawn from.")
            if data.dtypes[0].startswith("complex"):
                raise RasterError("holds complex numbers, not heights. Use an elevation model.")
            if data.transform.is_identity or data.transform.is_degenerate:
                raise RasterError("does not say where it lies. Put its .tfw file beside it, or export it as a GeoTIFF.")
            described = (decode_text(file.read_bytes())[0] for file in sidecars(self._path, ".prj"))
            crs = data.crs.to_wkt(version="WKT2_2019") if data.crs else next(described, None)
            numbers = data.units[0], data.scales[0], data.offsets[0], data.nodata
            return RasterHeader(data.width, data.height, tuple(data.transform)[:6], crs, *numbers)

    def read(self, rows: slice, columns: slice) -> tuple[NDArray, Bools | None]:
        data, window = self._dataset, Window.from_slices(rows, columns)
        with _gdal("is damaged or cut short. Download or export it again."):
            has_mask = MaskFlags.per_dataset in data.mask_flag_enums[0]
            return data.read(1, window=window), data.read_masks(1, window=window) == 0 if has_mask else None

    def close(self) -> None:
        self._dataset.close()


def _open_self_contained(path: Path) -> rasterio.DatasetReader:
    """GDAL opens a raster's mask and overviews in any format and from any address, so those are checked first."""
    for sidecar in sidecars(path, ".msk", ".ovr"):
        try:
            _open_self_contained(sidecar).close()
        except RasterioError:
            raise RasterError(f"{sidecar.name} beside it is not a TIFF, or is damaged. Remove it.") from None
    dataset = rasterio.open(path.absolute(), driver="GTiff")
    if dataset.tags(ns="OVERVIEWS"):
        dataset.close()
        raise RasterError("names another file for its overviews. Remove OVERVIEW_FILE from its metadata or .aux.xml.")
    return dataset


@contextmanager
def _gdal(fault: str) -> Iterator[None]:
    try:
        with rasterio.Env(**GDAL_OPTIONS), warnings.catch_warnings(action="ignore", category=NotGeoreferencedWarning):
            yield
    except (RasterioError, CRSError, OSError, UnicodeError):
        raise RasterError(fault) from None
