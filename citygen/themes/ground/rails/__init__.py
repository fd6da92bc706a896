"""Railways and tramways: ballast, sleepers, rails and platforms."""

from typing import Any

from citygen.themes.ground.layout import Layout
from citygen.themes.ground.site import Site

__all__ = ["SELECTORS", "TAGS", "railways"]

KINDS = "rail", "tram", "light_rail", "narrow_gauge", "subway", "funicular", "miniature", "preserved", "disused"
SELECTORS = tuple(f"railway={kind}" for kind in (*KINDS, "platform"))
TAGS = "railway", "gauge", "embedded", "surface", "width", "bridge", "tunnel", "layer", "location", "indoor", "level"


def railways(site: Site, network: Any) -> Layout:
    return Layout()
