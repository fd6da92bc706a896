"""The ground: heights from noise or a raster, meshed cell by cell, with its cover and water."""

from citygen.landscape.terrain.relief import Relief, open_relief

__all__ = ["Relief", "open_relief"]
