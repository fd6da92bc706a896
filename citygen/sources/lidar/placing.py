"""The CRS and the units of each point cloud, from its header, the config or the footprints."""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from pyproj import CRS

from citygen.arrays import Bools, Floats
from citygen.errors import InputError, short_list
from citygen.sources.crs import Projection, is_geographic
from citygen.sources.elevation.headers import UNITS, read_crs
from citygen.sources.elevation.raster import RasterError
from citygen.sources.lidar.las import LasHeader


class PointFile(NamedTuple):
    """A file, with all that turns its points into the build's CRS and into metres."""

    header: LasHeader
    projection: Projection
    scale: float  # units of the CRS in a stored unit of x and y
    vertical_unit: float  # metres in a stored unit of z
    box: tuple[float, ...]  # in the build's CRS; NaN if it has no place there


class PlacingRules(NamedTuple):
    """What is known about the files' coordinates, besides their headers."""

    build_crs: str
    crs: str | None  # the config's
    header_first: bool  # whether a header's CRS is tried before the config's, which may be meant for a raster
    unit: str | None  # the config's
    guesses: list[str]  # the CRSs to try for a file that has none
    meet_features: Callable[[Floats], Bools]  # whether each of some boxes (n, 4) holds anything that is built


def place_files(headers: list[LasHeader], rules: PlacingRules, where: str) -> tuple[list[PointFile], list[str]]:
    """The files, and warnings. Files that state the same CRS get the first candidate that puts any on a feature."""
    placed, warnings = [], []
    for stated in dict.fromkeys(header.crs for header in headers):
        group = [header for header in headers if header.crs == stated]
        names = short_list([header.path.name for header in group])
        given = [crs for crs in (rules.crs, stated if _is_known(stated) else None) if crs]
        candidates = given[:: -1 if rules.header_first else 1] or rules.guesses
        trials = {crs: [_placed(header, crs, rules) for header in group] for crs in candidates}
        fitting = (crs for crs in trials if rules.meet_features(np.array([one.box for one in trials[crs]])).any())
        if not (crs := next(fitting, candidates[0] if given else None)):
            west, south = group[0].bounds[:2]
            raise InputError(
                f"{where}: {names}: no CRS is stated, and places such as {west:.0f}, {south:.0f} cover no building "
                "in the footprints' CRS. Set elevation.crs, such as EPSG:3067, or use the files of this place."
            )
        placed += trials[crs]
        if not given:
            warnings.append(
                f"{where}: {names}: no CRS is stated. The coordinates fit that of the footprints, {crs[:40]}, "
                "which is used. Set elevation.crs to confirm or change it."
            )
        pairs = zip(group, trials[crs], strict=True)
        if feet := [
            one.path.name for one, file in pairs if file.vertical_unit != 1 and not _stated_unit(one, crs, rules)
        ]:
            warnings.append(
                f"{where}: {short_list(feet)}: the heights have no unit. They are read as feet, like x and y. "
                "Set elevation.unit to ft or m."
            )
    return placed, warnings


def _is_known(crs: str | None) -> bool:
    try:
        return bool(read_crs(crs))
    except RasterError:
        return False


def _stated_unit(header: LasHeader, crs: str, rules: PlacingRules) -> float | None:
    """The metres in a unit of height, if the config or the header states it."""
    of_header = header.vertical_unit or (read_crs(header.crs)[1] if _is_known(header.crs) else None)
    own = UNITS[rules.unit] if rules.unit else None
    if rules.header_first:
        return of_header or own or read_crs(crs)[1]
    return own or (read_crs(crs)[1] if crs == rules.crs else None) or of_header or read_crs(crs)[1]


def _placed(header: LasHeader, crs: str, rules: PlacingRules) -> PointFile:
    projection = Projection(read_crs(crs)[0], rules.build_crs)
    of_crs = _linear_unit(projection.source)
    linear_unit = (header.linear_unit if crs == header.crs and not is_geographic(projection.source) else None) or of_crs
    scale = linear_unit / of_crs if abs(linear_unit / of_crs - 1) > 1e-3 else 1.0  # a CRS knows best which foot it uses
    box = projection.box(np.multiply(header.bounds, scale))
    return PointFile(header, projection, scale, _stated_unit(header, crs, rules) or linear_unit, tuple(box.tolist()))


@lru_cache(maxsize=32)
def _linear_unit(crs: str) -> float:
    return 1.0 if is_geographic(crs) else CRS(crs).axis_info[0].unit_conversion_factor
