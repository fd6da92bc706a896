"""What the tags of a water say about it."""

SELECTORS = [
    "natural=water",
    "natural=coastline",
    *(f"waterway={value}" for value in ("river", "canal", "stream", "ditch", "drain", "riverbank", "dock")),
    "landuse=reservoir",
    "landuse=basin",
    "leisure=swimming_pool",
    "amenity=fountain",
]
TAGS = [
    *("natural", "water", "waterway", "landuse", "leisure", "amenity", "basin", "width", "intermittent"),
    *("tunnel", "covered", "location", "indoor", "layer", "bridge", "building"),
]
