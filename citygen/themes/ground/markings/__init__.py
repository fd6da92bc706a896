"""The paint on carriageways: lines, crossings and arrows."""

from typing import Any

from citygen.themes.ground.layout import Layout
from citygen.themes.ground.markings.customs import customs_at
from citygen.themes.ground.site import Site

__all__ = ["SELECTORS", "TAGS", "customs_at", "markings"]

SELECTORS = ("highway=crossing", "highway=traffic_signals", "highway=stop", "highway=give_way")
TAGS = (
    *("highway", "footway", "cycleway", "path", "lane_markings", "overtaking", "direction", "stop"),
    *("crossing", "crossing:markings", "crossing_ref", "traffic_signals:direction"),
    *("turn:lanes", "turn:lanes:forward", "turn:lanes:backward"),
)


def markings(site: Site, network: Any) -> Layout:
    return Layout()
