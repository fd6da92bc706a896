"""The ground: heights from noise or a raster, meshed cell by cell, with its cover and water."""

from citygen.themes.terrain.surface.model import TerrainSurface, open_surface

__all__ = ["TerrainSurface", "open_surface"]
