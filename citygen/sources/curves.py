"""Arcs as straight edges, which GEOS cannot make and GDAL can."""

import csv
import tempfile
import warnings
from pathlib import Path

import pyogrio.raw


def straightened(geometries: list[str]) -> list[bytes | None]:
    """From WKT or hexadecimal WKB to WKB with a point for every 4 degrees of arc; None if unreadable."""
    if not geometries:
        return []
    with tempfile.TemporaryDirectory(prefix="citygen-") as folder, warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="pyogrio")
        path = Path(folder, "curves.csv")
        with path.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([("shape", "row"), *((text, row) for row, text in enumerate(geometries))])
        return list(pyogrio.raw.read(path, force_2d=True, GEOM_POSSIBLE_NAMES="shape", MAX_LINE_SIZE="-1")[2])
