"""Lays out the land cover of one cell."""

from citygen.themes.ground.layout import Layout
from citygen.themes.ground.site import Site


def land_cover(site: Site) -> Layout:
    """The surfaces and painted lines of the site's `landcover`."""
    return Layout()
