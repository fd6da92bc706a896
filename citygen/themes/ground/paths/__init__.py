"""Sidewalks, kerbs, verges, footways and squares."""

from typing import Any

from citygen.themes.ground.layout import Layout
from citygen.themes.ground.site import Site

SELECTORS = ("highway", "area:highway", "place=square", "man_made=pier")
TAGS = (
    *("highway", "area:highway", "place", "man_made", "footway", "cycleway", "path", "crossing", "surface", "width"),
    *("sidewalk", "sidewalk:both", "sidewalk:left", "sidewalk:right", "sidewalk:width", "sidewalk:surface"),
    *("bridge", "tunnel", "layer", "level", "indoor", "location"),
)


def paths(site: Site, network: Any) -> Layout:
    return Layout()
