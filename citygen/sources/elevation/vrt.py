"""VRT mosaics of local files.

A VRT can name any address and run code, so GDAL is given only a copy that holds the elements of a plain mosaic.
"""

from collections.abc import Callable
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from citygen.sources.elevation.raster import RasterError

RECTANGLE = "xOff yOff xSize ySize"
ATTRIBUTES = {  # of each element that is copied
    "VRTDataset": "rasterXSize rasterYSize",
    "SRS": "dataAxisToSRSAxisMapping",
    "VRTRasterBand": "dataType band",
    "SimpleSource": "resampling",
    "ComplexSource": "resampling",
    "AveragedSource": "",
    "SourceProperties": "RasterXSize RasterYSize DataType",
    "SrcRect": RECTANGLE,
    "DstRect": RECTANGLE,
    **dict.fromkeys(["GeoTransform", "NoDataValue", "UnitType", "Offset", "Scale", "ColorInterp", "MaskBand"], ""),
    **dict.fromkeys(["SourceFilename", "SourceBand", "NODATA", "ScaleOffset", "ScaleRatio", "LUT", "UseMaskBand"], ""),
}
IGNORED = {"Metadata", "Description", "Histograms", "Overview", "OverviewList", "ColorTable", "HideNoDataValue"}
ADVICE = "Give the rasters that it is made from, or convert it: gdal_translate IN.vrt OUT.tif"


def is_vrt(path: Path) -> bool:
    return path.suffix.lower() == ".vrt"


def sources_of(path: Path) -> list[Path]:
    """The files that a VRT names. None if it cannot be used, which `write_checked` then explains."""
    try:
        return [_source(element, path) for element in _plain_mosaic(path).iter("SourceFilename")]
    except RasterError:
        return []


def write_checked(path: Path, target: Path, checked_source: Callable[[Path], Path]) -> None:
    """Copy a VRT. `checked_source` gives, for each file that it names, one that GDAL may open."""
    from rasterio.crs import CRS

    root = _plain_mosaic(path)
    for element in root.iter("SourceFilename"):
        element.text, element.attrib = str(checked_source(_source(element, path))), {}
    for element in root.iter("SRS"):  # GDAL would take an address here too
        text = (element.text or "").strip()
        try:
            element.text = text and (CRS.from_epsg(text[5:]) if text[:5] == "EPSG:" else CRS.from_wkt(text)).to_wkt()
        except ValueError:
            element.text = ""  # the header then asks for elevation.crs
    ElementTree.ElementTree(root).write(target, encoding="utf-8")


def _plain_mosaic(path: Path) -> Element:
    try:
        root = ElementTree.parse(path).getroot()
    except (ElementTree.ParseError, OSError, ValueError, LookupError):
        raise RasterError("cannot be read as a VRT. Make it again: gdalbuildvrt OUT.vrt TILES") from None
    for element in root.iter():
        element[:] = [child for child in element if child.tag not in IGNORED]
        kind = element.get("subClass", "VRTSourcedRasterBand")
        if element.tag not in ATTRIBUTES or kind != "VRTSourcedRasterBand":
            name = element.get("subClass", element.tag)[:40]
            raise RasterError(f"is not a plain mosaic of files, as it has a {name}. {ADVICE}")
        kept = ATTRIBUTES[element.tag].split() + ["relativeToVRT"] * (element.tag == "SourceFilename")
        element.attrib = {name: value for name, value in element.items() if name in kept}
    return root


def _source(element: Element, vrt: Path) -> Path:
    name = (element.text or "").strip()
    if "://" in name or name.replace("\\", "/").startswith(("/vsi", "//")):
        raise RasterError(f"names {name[:200]}, which is not a plain local file. Download or unpack it, and give that.")
    try:
        is_as_given = element.get("relativeToVRT") != "1" and Path(name).is_file()
        if (file := Path(name) if is_as_given else vrt.parent / name).is_file():
            return file.resolve()
    except OSError:  # the name is too long for a file's
        pass
    raise RasterError(f"names {name[:200]}, which is missing. Put it back, or make the VRT again.")
