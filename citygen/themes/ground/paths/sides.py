"""What each street's tags say of its sidewalks."""

from dataclasses import dataclass

import numpy as np

from citygen.arrays import Bools, Floats, Ints
from citygen.themes.ground import tags
from citygen.themes.ground.finishes import Finish
from citygen.themes.ground.paths.walkways import FINISHES
from citygen.themes.ground.site import Features

WIDTHS = {"trunk": 3.0, "primary": 3.0, "secondary": 2.5, "tertiary": 2.5}  # metres, with the kerb
USUAL_WIDTH = 2.0
WIDTH_RANGE = 0.3, 12.0
PRESENT = ("yes", "both", "separate")  # one that is mapped separately is built here only if its line is not found
ABSENT = ("no", "none", "lane", "shared", "shoulder")

_KEYS = ("sidewalk", "sidewalk:both", "sidewalk:left", "sidewalk:right")
TAGS = ("lit", "motorroad", "foot", *(key + detail for key in _KEYS for detail in ("", ":width", ":surface")))


@dataclass(frozen=True)
class Sides:
    """Arrays with a row for each of `site.roads`. Those of shape (ways, 2) are for the left and the right."""

    is_tagged: Bools  # (ways, 2)
    has_sidewalk: Bools  # (ways, 2), where it is tagged
    width: Floats  # (ways, 2)
    finish: Ints  # (ways, 2)
    is_fast: Bools  # no one walks beside it
    is_residential: Bools
    is_lit: Bools

    @classmethod
    def of(cls, roads: Features) -> "Sides":
        highway = roads.words("highway")
        is_tagged, has_sidewalk = np.zeros((2, len(roads), 2), bool)
        width = np.repeat(roads.lookup("highway", WIDTHS, USUAL_WIDTH)[:, None], 2, axis=1)
        finish = np.full((len(roads), 2), Finish.PATH_PAVING)
        by_surface = {value: FINISHES[material] for value, material in tags.MATERIALS.items()}
        for key, sides in zip(_KEYS, ([True, True], [True, True], [True, False], [False, True]), strict=True):
            is_named = np.column_stack([roads.has_any(key, [side]) for side in ("left", "right")]) & (key == "sidewalk")
            is_known = roads.has_any(key, [*PRESENT, *ABSENT]) | is_named[:, 0] | is_named[:, 1]
            roads.report(~is_known & roads.has(key) & (roads.dimensions == 1), "defaulted", f"unknown {key}", key)
            is_set = is_known[:, None] & sides
            is_tagged |= is_set
            has_sidewalk = np.where(is_set, roads.has_any(key, PRESENT)[:, None] | is_named, has_sidewalk)
            metres = tags.metres(roads, f"{key}:width", *WIDTH_RANGE)[:, None]
            width = np.where(np.isfinite(metres) & sides, metres, width)
            tagged = roads.lookup(f"{key}:surface", by_surface, -1)
            roads.report((tagged < 0) & roads.has(f"{key}:surface"), "defaulted", "unknown surface", f"{key}:surface")
            finish = np.where((tagged >= 0)[:, None] & sides, tagged[:, None], finish)
        is_fast = np.char.startswith(highway, "motorway") | roads.has("motorroad")
        is_fast |= np.char.startswith(highway, "trunk") & (roads.words("foot") == "no")
        return cls(is_tagged, has_sidewalk, width, finish, is_fast, highway == "residential", roads.has("lit"))
