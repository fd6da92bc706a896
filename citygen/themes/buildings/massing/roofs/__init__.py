"""Each building's roof: `shapes` chooses it, `pitch` gives its rise and direction, and `planning` lays it out."""

from citygen.themes.buildings.massing.roofs.planning import Roofs, find_parapets, plan_building_roofs
from citygen.themes.buildings.massing.roofs.shapes import FLAT, choose_shapes

__all__ = ["FLAT", "Roofs", "choose_shapes", "find_parapets", "plan_building_roofs"]
