"""The ground's materials: one for each `Finish`, built in or from the user's files."""

from citygen.themes.ground.materials.library import GroundMaterials, ground_materials, surface_list

__all__ = ["GroundMaterials", "ground_materials", "surface_list"]
