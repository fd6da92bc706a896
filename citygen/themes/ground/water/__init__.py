"""Lakes, rivers, streams and the sea, with their banks and quays."""

from citygen.themes.ground.water.kinds import SELECTORS, TAGS
from citygen.themes.ground.water.surfaces import waters

__all__ = ["SELECTORS", "TAGS", "waters"]
