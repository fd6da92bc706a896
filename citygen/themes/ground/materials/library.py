"""The material of each finish in one build."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from citygen.arrays import Bools, Floats
from citygen.config.models import Config
from citygen.materials.images import linear_colour
from citygen.materials.material import WHITE, Material
from citygen.materials.replacements import Replacements
from citygen.materials.texture_cache import cache_folder
from citygen.themes.ground.finishes import Finish
from citygen.themes.ground.materials.looks import LOOKS
from citygen.themes.ground.materials.patterns import PATTERNS, PatternJob
from citygen.themes.terrain.surface.user_materials import cover_materials


@dataclass(frozen=True)
class GroundMaterials:
    """A material for each `Finish`, in order."""

    materials: list[Material]
    sizes: Floats  # (finishes, 2) metres of one repeat along u and v
    is_replaced: Bools  # (finishes,) it has the user's own colours, which vertex colours may shade but not tint


def ground_materials(config: Config) -> GroundMaterials:
    """The built-in materials, after the files in `material_dirs`."""
    size, cache, own = config.textures.size, cache_folder(), Replacements(config)
    others = (own.apply(*built_in_material(finish, size, cache)) for finish in sorted(LOOKS))
    materials, sizes, is_replaced = zip(*cover_materials(config), *others, strict=True)
    return GroundMaterials(list(materials), np.array(sizes), np.array(is_replaced))


def built_in_material(finish: Finish, size: int, cache: Path) -> tuple[Material, float]:
    """A finish's material, whose images are not drawn yet, and the metres of one repeat."""
    look, colour = LOOKS[finish], WHITE
    pattern = PATTERNS[look.pattern] if look.pattern else None
    if look.colour:
        red, green, blue = (linear_colour(look.colour) / ((pattern and pattern.brightness) or 1)).round(4).tolist()
        colour = red, green, blue
    maps = PatternJob(look.pattern, size, cache).images if look.pattern else {}
    material = Material(finish.material, maps, colour, look.roughness, look.metallic)
    return material, look.width or (pattern.width if pattern else 1.0)
