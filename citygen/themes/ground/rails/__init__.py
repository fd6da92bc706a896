"""Railways and tramways: ballast, sleepers, rails and platforms."""

from citygen.themes.ground import tags
from citygen.themes.ground.rails.laying import railways
from citygen.themes.ground.rails.tracks import GAUGES

__all__ = ["SELECTORS", "TAGS", "railways"]

SELECTORS = (f"railway={'|'.join(GAUGES)}|platform",)
TAGS = (*tags.TAGS, "railway", "gauge", "embedded", "level", "train", "subway", "tram")
