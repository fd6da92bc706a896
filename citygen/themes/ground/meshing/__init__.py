"""Turns a cell's layout into primitives: one mesh that covers the cell exactly once, and the decals on it."""

from citygen.themes.ground.meshing.cell import mesh_cell

__all__ = ["mesh_cell"]
