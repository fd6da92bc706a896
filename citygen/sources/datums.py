"""How well PROJ can shift coordinates from one datum to another, with the grids that are installed."""

import math
import warnings

from pyproj import CRS
from pyproj.exceptions import ProjError
from pyproj.transformer import AreaOfInterest, TransformerGroup

WGS84_AXES = 6_378_137.0, 6_356_752.3  # metres; GRS 80 and CGCS2000 have the same


def shift_warning(source: str, target: str, longitude: float, latitude: float, tolerance: float = 1.0) -> str | None:
    """What to tell the user if the datum shift at a place is a ballpark, or worse than `tolerance` metres."""
    if source == target or (_is_satellite_era(source) and _is_satellite_era(target)):
        return None
    try:
        with warnings.catch_warnings(action="ignore"):  # pyproj's own, of a missing grid
            place = AreaOfInterest(longitude, latitude, longitude, latitude)
            group = TransformerGroup(source, target, area_of_interest=place)
        used = group.transformers[0]
    except (ProjError, IndexError):  # the data has no place, which the scan reports
        return None
    is_ballpark = "ballpark geographic" in used.description.lower()
    accuracy = math.inf if is_ballpark else used.accuracy  # -1 for a shift that the CRS itself states
    if accuracy <= tolerance:
        return None
    names = " to ".join(crs if len(crs) < 40 else CRS(crs).name for crs in (source, target))
    fault = "is a ballpark, which can be 100 m or more off" if is_ballpark else f"is only good to {accuracy:g} m"
    better = [one for one in group.unavailable_operations if 0 <= one.accuracy < accuracy]
    if not better:
        advice = "PROJ knows no grid for it here. If that matters, convert the data with your survey's own parameters."
        return f"the datum shift from {names} {fault}. {advice}"
    best = max(better, key=lambda operation: all(grid.url for grid in operation.grids))  # the first that can be had
    grids = [grid for grid in best.grids if not grid.available]
    if all(grid.url for grid in grids):
        advice = "Run " + " and ".join(f"`pyproj sync --file {grid.short_name}`" for grid in grids)
    else:
        advice = "Get it from its publisher, put it in the folder that `pyproj -v` gives as user_data_dir"
    missing = " and ".join(grid.short_name for grid in grids)
    return f"the datum shift from {names} {fault}, as PROJ lacks the grid {missing}. {advice}, and build with --force."


def _is_satellite_era(crs: str) -> bool:
    """Whether a CRS has the ellipsoid of WGS 84, as ETRS89, NAD83 and GDA94 do.

    PROJ rates the shifts among those at up to 4 m, mostly since WGS 84 itself is no more exact. No grid mends that.
    """
    ellipsoid = CRS(crs).ellipsoid
    return ellipsoid is not None and math.dist((ellipsoid.semi_major_metre, ellipsoid.semi_minor_metre), WGS84_AXES) < 1
