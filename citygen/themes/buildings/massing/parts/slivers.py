"""Removes the thin strips of an outline that are left between its parts."""

import numpy as np
import shapely

from citygen.arrays import Shapes, widened
from citygen.geometry.outlines import NEGLIGIBLE

SLIVER = 0.15  # metres: half the width of a strip that parts leave by being drawn a little inside their outline
SLIVER_REACH = 10 * SLIVER  # metres from a sliver within which the shape decides it: two mitres at their limit
CLEARANCE = 1e-5  # metres; an overlay of edges that nearly coincide is many times slower
MOST_POINTS = 2000  # that are buffered at once, since a buffer costs a polygon's points times its holes


def without_slivers(shapes: Shapes) -> Shapes:
    """The polygons, less all that is narrower than twice SLIVER."""
    rest = shapes.copy()
    is_detailed = shapely.get_num_coordinates(rest) > MOST_POINTS
    rest[~is_detailed] = shapely.intersection(_opened(rest[~is_detailed]), rest[~is_detailed])
    rest[is_detailed] = [one - shapely.union_all(_slivers(one, one.bounds)) for one in rest[is_detailed]]
    return rest


def _opened(shapes: Shapes, margin: float = 0) -> Shapes:
    """The polygons shrunk by SLIVER, and grown again by that and `margin`."""
    return shapely.buffer(shapely.buffer(shapes, -SLIVER, join_style="mitre"), SLIVER + margin, join_style="mitre")


def _slivers(shape: shapely.Geometry, box: tuple[float, ...]) -> list[shapely.Geometry]:
    """The slivers of `shape` within `box`, which is halved until it holds few points."""
    west, south, east, north = box
    shape &= shapely.box(*widened(box, SLIVER_REACH))
    if shapely.get_num_coordinates(shape) <= MOST_POINTS or max(east - west, north - south) < 4 * SLIVER_REACH:
        shape = shapely.multipolygons([one for one in shapely.get_parts(shape) if one.area])
        found = shapely.get_parts(shape - _opened(np.array([shape]), CLEARANCE)[0])
        found = found[shapely.area(found) > NEGLIGIBLE * shapely.length(found) / 2]
        return [one for one in found & shapely.box(*box) if one.area]
    x, y = (west + east) / 2, (south + north) / 2
    if east - west > north - south:
        return _slivers(shape, (west, south, x, north)) + _slivers(shape, (x, south, east, north))
    return _slivers(shape, (west, south, east, y)) + _slivers(shape, (west, y, east, north))
