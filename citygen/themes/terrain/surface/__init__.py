"""The terrain's surface: heights from noise or a raster, meshed cell by cell, with ground cover and water."""

from citygen.themes.terrain.surface.model import TerrainSurface, open_surface

__all__ = ["TerrainSurface", "open_surface"]
