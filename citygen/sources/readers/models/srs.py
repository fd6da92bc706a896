"""The names that CityGML and CityJSON give a CRS, as names that PROJ knows."""

import math
import re
from functools import lru_cache

from pyproj import CRS
from pyproj.exceptions import CRSError

from citygen.sources.crs import DEGREES, Projection, canonical_crs

EPSG_CODE = re.compile(r"EPSG(?:\.xml#|[:/][\d.]*[:/]|:)(\d+)", re.IGNORECASE)
# The names of Germany's surveying authorities (AdV), as in urn:adv:crs:ETRS89_UTM32*DE_DHHN2016_NH.
ADV_UTM, ADV_GAUSS_KRUEGER = re.compile(r"ETRS89_UTM(3[123])"), re.compile(r"DE_(DHDN|RD-83|PD-83|42-83)_3GK([2-5])")
ADV_ZONE_0 = {"DHDN": 31464, "RD-83": 3394, "PD-83": 3393, "42-83": 2395}  # add the zone for the EPSG code
NAMED = {"DE_DHDN_Soldner-Berlin": "EPSG:3068", "DE_Soldner-Berlin": "EPSG:3068", "CRS84": "OGC:CRS84"}


@lru_cache(maxsize=32)
def crs_named(name: str) -> str | None:
    """The CRS of an srsName, with its vertical part if it has one; None if the name is not understood."""
    codes = EPSG_CODE.findall(name)
    options = [f"EPSG:{'+'.join(codes[:2])}", f"EPSG:{codes[0]}"] if codes else []
    if zone := ADV_UTM.search(name):
        options.append(f"EPSG:258{zone[1]}")
    if zone := ADV_GAUSS_KRUEGER.search(name):
        options.append(f"EPSG:{ADV_ZONE_0[zone[1]] + int(zone[2])}")
    options += [code for words, code in NAMED.items() if words in name] + [name] * (":" in name)
    for option in options:
        try:
            CRS(option)
        except CRSError:
            continue
        return option
    return None


def is_north_first(crs: str, first: float, second: float) -> bool | None:
    """Whether a GML file with this point gives northings or latitudes first.

    GML follows the CRS's own order of axes, but many files put east first whatever the CRS says. The order that puts
    the point nearer to the CRS's region wins. The result is None if both put it inside.
    """
    parsed = CRS(crs)
    if [axis.direction for axis in parsed.axis_info[:2]] != ["north", "east"]:
        return False
    region = CRS(horizontal := canonical_crs(crs)).area_of_use
    west, south, east, north = region.bounds if region else (-180, -90, 180, 90)

    def distance(x: float, y: float) -> float:
        longitude, latitude = Projection(horizontal, DEGREES).point(x, y)
        off_east = 0 if west > east else max(west - longitude, longitude - east, 0)
        return off_east + max(south - latitude, latitude - north, 0) if math.isfinite(latitude) else math.inf

    swapped, as_given = distance(second, first), distance(first, second)
    return None if swapped == as_given else swapped < as_given
