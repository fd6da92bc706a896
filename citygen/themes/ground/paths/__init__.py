"""Sidewalks, kerbs, verges, footways and squares."""

from citygen.themes.ground import tags
from citygen.themes.ground.paths import crossings, sides, walkways
from citygen.themes.ground.paths.laying import paths

SELECTORS = (
    *(f"{key}={'|'.join(walkways.CLASSES)}" for key in ("highway", "area:highway")),
    *("highway=crossing", "place=square", "man_made=pier"),
)
TAGS = (*tags.TAGS, *walkways.TAGS, *sides.TAGS, *crossings.TAGS)

__all__ = ["SELECTORS", "TAGS", "paths"]
