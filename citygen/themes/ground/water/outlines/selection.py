"""Which features are outlines, and of what."""

import numpy as np

from citygen.arrays import Bools
from citygen.sources.tag_pairs import TagPairs
from citygen.themes.ground.water.kinds import COAST, FLOWING, POOLS, WIDTHS
from citygen.themes.ground.water.outlines.closing import Kind

WATERS = (
    *("natural=water", "waterway=riverbank|dock", "landuse=reservoir|basin"),
    *("leisure=swimming_pool", "amenity=fountain", f"water={'|'.join(POOLS)}"),
)
COVERS = "landuse", "natural", "leisure", "amenity"
LINES = f"waterway={'|'.join(WIDTHS)}", "leisure=track", "aeroway", "area=no", "building"
COUNTRYSIDE = "natural", "landuse=forest|farmland|meadow|grass|vineyard|orchard"


def are_outlines(tags: TagPairs, key: str) -> Bools:
    """Whether each, if it is a line of this config key, runs along the edge of an area and not down its middle."""
    if key == "water":
        return tags.have(COAST) | (tags.have(*WATERS) & ~tags.have(*LINES))
    return tags.have(*COVERS) & ~tags.have(*LINES) if key == "landcover" else np.zeros(tags.count, bool)


def kinds_of(tags: TagPairs, is_water: Bools) -> np.ndarray:
    found = {
        Kind.SEA: is_water & tags.have(COAST),
        Kind.RIVER: is_water & tags.have("waterway=riverbank", f"water={'|'.join(FLOWING)}"),
        Kind.LAKE: is_water,
        Kind.COUNTRYSIDE: tags.have(*COUNTRYSIDE),
    }
    return np.array([*found, Kind.DISTRICT])[np.argmax([*found.values(), np.ones_like(is_water)], axis=0)]
