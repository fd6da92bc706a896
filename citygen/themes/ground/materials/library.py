"""The material of each finish in one build."""

from dataclasses import dataclass

import numpy as np

from citygen.arrays import Bools, Floats
from citygen.config.models import Config
from citygen.materials.material import Material
from citygen.themes.ground.finishes import Finish
from citygen.themes.terrain.surface.textures import WIDTHS, terrain_materials


@dataclass(frozen=True)
class GroundMaterials:
    """A material for each `Finish`, in order."""

    materials: list[Material]
    sizes: Floats  # (finishes, 2) metres of one repeat along u and v
    is_replaced: Bools  # (finishes,) the user's own, which vertex colours may shade but not tint


def ground_materials(config: Config) -> GroundMaterials:
    materials = terrain_materials(config.textures.size)
    grey = {"ROAD": 0.09, "MARKING": 0.75, "WATER": 0.04}
    for finish in list(Finish)[len(materials) :]:
        level = grey.get(finish.name.split("_")[0], 0.25)
        materials.append(Material(finish.material, color=(level, level, level)))
    sizes = np.full((len(Finish), 2), 5.0)
    sizes[: len(WIDTHS)] = np.array(list(WIDTHS.values()))[:, None]
    return GroundMaterials(materials, sizes, np.zeros(len(Finish), bool))
