"""The `area` and `exclude.area` of a config."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from citygen.arrays import Bools
from citygen.errors import InputError
from citygen.geometry.footprints import Footprints
from citygen.sources.crs import DEGREES, Projection, canonical_crs, is_geographic, region_of
from citygen.sources.readers.layer import WKB, OpenRequest
from citygen.sources.readers.opening import open_file
from citygen.sources.wkb import read_wkb

STEPS = 200  # the longest side is cut into this many, so that it may bend when projected


@dataclass(frozen=True)
class AreaOfInterest:
    """A polygon or multipolygon, with its CRS."""

    shape: shapely.Geometry
    crs: str

    def to_crs(self, crs: str) -> "AreaOfInterest":
        if crs == self.crs:
            return self
        near = self.shape
        if is_geographic(self.crs) and (region := region_of(crs)):  # the rest of the globe would fold over
            west, south, east, north = region
            near &= shapely.union_all([shapely.box(west + turn, south, east + turn, north) for turn in (-360, 0, 360)])
            near = near if near.area else self.shape
        west, south, east, north = near.bounds
        fine = shapely.segmentize(near, min(east - west, north - south) / STEPS + near.length / 1e5)
        shape = shapely.transform(fine, Projection(self.crs, crs).apply, interleaved=False)
        if not np.isfinite(shapely.get_coordinates(shape)).all():
            raise InputError("area: lies too far from the data to be projected. Check its coordinates.")
        return AreaOfInterest(shape, crs)

    def holds(self, footprints: Footprints) -> Bools:
        """Whether each footprint's middle is in the area, so that adjoining areas share no building.

        The middle is a point inside the footprint, even where that is an L or a ring.
        """
        shapely.prepare(self.shape)
        west, south, east, north = self.shape.bounds
        bounds = footprints.bounds
        near = (bounds[:, 0] <= east) & (bounds[:, 2] >= west) & (bounds[:, 1] <= north) & (bounds[:, 3] >= south)
        rows = np.flatnonzero(near & np.isfinite(bounds).all(axis=1))
        inside = np.zeros(len(footprints), bool)
        inside[rows] = shapely.contains(self.shape, shapely.box(*bounds[rows].T))
        rows = rows[~inside[rows]]
        crossing = footprints.take(rows)
        middles = shapely.point_on_surface(crossing.keep_rings(crossing.ring_sizes > 2).to_shapely())
        middles = np.where(shapely.is_empty(middles), shapely.points(bounds[rows, :2]), middles)
        inside[rows] = shapely.intersects(self.shape, middles)
        return inside


def box_in_degrees(given: Any, where: str) -> list[float]:
    """Check a user's (west, south, east, north). `where` starts the error message."""
    try:
        west, south, east, north = box = [float(value) for value in given]
        if not (abs(west) <= 180 and abs(east) <= 180 and west != east and -90 <= south < north <= 90):
            raise ValueError
    except (TypeError, ValueError):
        raise InputError(f"{where}: {given!r} is no box. Write (west, south, east, north) in degrees.") from None
    return box


def area_of_box(box: list[float]) -> AreaOfInterest:
    """The area of (west, south, east, north) in degrees. The box may cross the antimeridian."""
    west, south, east, north = box
    sides = [(west, east)] if west < east else [(west, 180), (-180, east)]
    return AreaOfInterest(shapely.MultiPolygon([shapely.box(w, south, e, north) for w, e in sides]), DEGREES)


def load_area(setting: list[float] | Path, where: str, scratch: Path) -> AreaOfInterest:
    """The area of a box in degrees, or the union of all the polygons of a file."""
    if isinstance(setting, list):
        return area_of_box(setting)
    request = OpenRequest(setting, setting, scratch, remedy="Save the area to a file that holds no other.")
    try:
        layers = open_file(request)
        crs = canonical_crs(layers[0].crs) if layers[0].crs else None
        parts = [read_wkb(batch.column(WKB)) for layer in layers for batch in layer.batches([], None)]
    except (InputError, ValueError) as error:
        raise InputError(f"{where}: {error}") from None
    shapes = [shape for part in parts for shape in part.keep_rings(part.ring_sizes > 2).to_shapely()]
    shape = shapely.union_all(shapely.make_valid(shapes, method="structure", keep_collapsed=False))
    if not shape.area > 0:
        raise InputError(f"{where}: {setting} holds no polygon. Draw the area as one.")
    if crs is None:
        raise InputError(f"{where}: {setting} does not say its CRS. Save it with one.")
    return AreaOfInterest(shape, crs)
