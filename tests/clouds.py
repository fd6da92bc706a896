"""Made point clouds. Places are in metres from EAST, NORTH."""

import tempfile
from pathlib import Path

import laspy
import numpy as np
from helpers import EAST, NORTH
from pyproj import CRS, Transformer

from citygen.sources.elevation.cache import FileCache
from citygen.sources.lidar.cloud import PointCloud
from citygen.sources.lidar.las import read_header
from citygen.sources.lidar.placing import PlacingRules, place_files


def scattered(bounds=(80, 80, 140, 130), density=4, seed=0):
    """x and y of points that are spread at random over a box, so many to the square metre."""
    west, south, east, north = bounds
    count = round((east - west) * (north - south) * density)
    return np.random.default_rng(seed).uniform((west, south), (east, north), (count, 2)).T


def write_cloud(path, x, y, z, classes=1, crs=3067, stated=True, version="1.4", records=(), **fields):
    """A LAS or LAZ file in `crs`, which its header states unless `stated` is false. z is stored as it is given."""
    crs = CRS(crs)
    x, y = Transformer.from_crs(3067, crs, always_xy=True).transform(x + EAST, y + NORTH)
    header = laspy.LasHeader(version=version, point_format=6 if version == "1.4" else 1)
    header.scales = np.array([1e-8, 1e-8, 1e-3] if crs.is_geographic else [1e-3] * 3)
    header.offsets = np.floor([x[0], y[0], 0]) if len(x) else np.zeros(3)
    header.vlrs.extend(records)
    if stated:
        header.add_crs(crs)
    cloud = laspy.LasData(header)
    cloud.x, cloud.y = x, y
    for name, values in {"z": z, "classification": classes, **fields}.items():
        cloud[name] = np.broadcast_to(values, len(x)).copy()
    Path(path).parent.mkdir(exist_ok=True)
    cloud.write(path, laz_backend=laspy.LazBackend.Lazrs)
    return Path(path)


def open_cloud(*paths):
    """The files as one cloud, for a city in EPSG:3067."""
    rules = PlacingRules("EPSG:3067", None, False, None, [], lambda boxes: np.ones(len(boxes), bool))
    files, _ = place_files([read_header((Path(path), "points")) for path in paths], rules, "points")
    return PointCloud(tuple(files), new_cache(), "points")


def new_cache():
    return FileCache(Path(tempfile.mkdtemp(dir=".")).resolve(), None, "")
