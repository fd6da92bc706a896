"""The units in which a CRS counts Z and its other two axes."""

import math
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from pyproj import CRS
from pyproj.exceptions import CRSError

DEGREE = 111_320.0  # metres along a meridian, near enough to tell walls from roofs


class AxisUnits(NamedTuple):
    """Metres in one unit of a source's coordinates."""

    horizontal: float = 1.0  # DEGREE for longitude and latitude
    vertical: float = 1.0
    is_declared: bool = False  # whether the CRS has a vertical axis

    @property
    def is_assumed(self) -> bool:
        """Whether Z is taken to be in feet only because the grid is."""
        return self.vertical != 1 and not self.is_declared


@lru_cache(maxsize=32)
def units_of(*names: str | None) -> AxisUnits:
    """The units of the first CRS. Z has that of the first vertical axis among them all, else that of the grid."""
    systems = []
    for name in filter(None, names):
        with suppress(CRSError):
            systems.append(CRS(name))
    if not (systems := [crs for crs in systems if crs.axis_info]):
        return AxisUnits()
    factor, is_angle = systems[0].axis_info[0].unit_conversion_factor, systems[0].is_geographic
    horizontal = DEGREE * math.degrees(factor) if is_angle else factor
    declared = [axis.unit_conversion_factor for crs in systems for axis in crs.axis_info if axis.direction == "up"]
    return AxisUnits(horizontal, declared[0] if declared else 1.0 if is_angle else factor, bool(declared))
