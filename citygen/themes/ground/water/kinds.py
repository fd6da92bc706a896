"""What the tags of a water say about it."""

import numpy as np

from citygen.arrays import Bools, Floats, Ints
from citygen.sources.values import read_heights
from citygen.themes.ground.finishes import Finish
from citygen.themes.ground.site import Features

WIDTHS = {"river": 12.0, "canal": 8.0, "tidal_channel": 5.0, "stream": 2.0, "drain": 1.2, "ditch": 1.0}  # metres
NARROWEST, WIDEST = 0.2, 120.0  # of a line. Half of the widest, with its bank, is within the site's margin.
FLOWING = ["river", "canal", "stream", "ditch", "drain", "rapids", "lock", "stream_pool"]  # values of `water`
POOLS = ["reflecting_pool", "swimming_pool", "pool", "fountain"]
WALLED = ["basin", "lock", "canal", "harbour", "wastewater"]
COAST = "natural=coastline"

SELECTORS = [
    "natural=water|coastline",
    f"waterway={'|'.join(WIDTHS)}|riverbank|dock",
    "landuse=reservoir|basin",
    "leisure=swimming_pool",
    "amenity=fountain",
]
TAGS = [
    *("natural", "water", "waterway", "landuse", "leisure", "amenity", "basin", "width"),
    *("tunnel", "covered", "location", "indoor", "building"),
]


def are_open(water: Features) -> Bools:
    """Whether each lies under the sky, on the ground. Culverts and pools in or on buildings do not."""
    is_inside = water.has("tunnel") | water.has("covered") | water.has("indoor") | water.has("building")
    return ~is_inside & ~water.has_any("location", ["underground", "indoor", "roof", "rooftop"])


def are_dry(water: Features) -> Bools:
    """Whether each is a basin that only fills in a storm."""
    return water.has_any("basin", ["detention", "infiltration"])


def are_walled(water: Features) -> Bools:
    """Whether each has upright sides, whatever lies beside it."""
    is_built = water.has_any("water", WALLED) | water.has_any("waterway", ["dock", "canal"])
    return is_built | (finishes(water) == Finish.WATER_POOL)


def finishes(water: Features) -> Ints:
    found = {
        Finish.WATER_SEA: (water.words("natural") == "coastline") | water.has_any("water", ["sea", "ocean"]),
        Finish.WATER_POOL: (
            (water.words("leisure") == "swimming_pool")
            | (water.words("amenity") == "fountain")
            | water.has_any("water", POOLS)
        ),
        Finish.WATER_RIVER: water.has_any("water", FLOWING) | water.has_any("waterway", [*WIDTHS, "riverbank"]),
    }
    return np.select(list(found.values()), list(found), Finish.WATER_LAKE)


def widths(lines: Features) -> Floats:
    """From the tag `width`, or else from the class. A line with no class is a stream."""
    tagged = read_heights(lines.text("width"), "m", NARROWEST, WIDEST)
    lines.report(tagged.unusable, "defaulted", f"width is not a length from {NARROWEST:g} to {WIDEST:g} m", "width")
    return np.where(np.isnan(tagged.values), lines.lookup("waterway", WIDTHS, WIDTHS["stream"]), tagged.values)
