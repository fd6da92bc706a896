"""CSV of points with a column for each coordinate, as registers of street trees come."""

from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import shapely

from citygen.errors import InputError
from citygen.sources.readers.delimited import DelimitedLayer, column_names, first_rows
from citygen.sources.readers.layer import OpenRequest
from citygen.sources.values import plain_numbers

IN_DEGREES = list(product(("longitude", "lon", "lng", "long"), ("latitude", "lat")))
ON_A_GRID = [("easting", "northing"), ("east", "north"), ("x", "y")]


@dataclass(frozen=True, kw_only=True)
class PointLayer(DelimitedLayer):
    """A CSV file with eastings or longitudes in the column `geometry`."""

    north: int  # the column of northings or latitudes

    def wkb(self, cells: list[tuple[str, ...]]) -> pa.Array:
        columns = (pa.array(cells[column][1:], pa.string()) for column in (self.geometry, self.north))
        x, y = (plain_numbers(pc.replace_substring(pc.utf8_trim_whitespace(texts), ",", ".")) for texts in columns)
        return pa.array(shapely.to_wkb(shapely.points(x, y)), pa.binary(), mask=np.isnan(x + y))


def open_points(location: Path, request: OpenRequest) -> PointLayer:
    """The file as a layer of points. Raises unless a row names both coordinates."""
    for delimiter, head in first_rows(location, request):
        for (top, cells), (east, north) in product(enumerate(head), IN_DEGREES + ON_A_GRID):
            if east in (folded := [cell.casefold() for cell in cells]) and north in folded:
                return PointLayer(
                    label=str(request.path),
                    crs="EPSG:4326" if (east, north) in IN_DEGREES else None,
                    columns=tuple(filter(None, cells)),
                    location=location,
                    delimiter=delimiter,
                    header=column_names(cells, request),
                    first_row=top + 1,
                    geometry=folded.index(east),
                    north=folded.index(north),
                    srid=0,
                )
    advice = "Name its columns lon and lat, or x and y."
    raise InputError(f"{request.path}: not a GIS file, nor a table of points. {advice}")
