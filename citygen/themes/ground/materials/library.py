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
from citygen.themes.ground.materials.looks import LOOKS, Look
from citygen.themes.ground.materials.patterns import PATTERNS, PatternJob
from citygen.themes.terrain.surface.textures import WIDTHS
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
    others = (own.apply(_built_in(finish, size, cache), _width(LOOKS[finish])) for finish in sorted(LOOKS))
    materials, sizes, is_replaced = zip(*cover_materials(config), *others, strict=True)
    return GroundMaterials(list(materials), np.array(sizes), np.array(is_replaced))


def surface_list() -> list[tuple[str, float, str]]:
    """Each finish's name, the metres of one repeat, and what it is for."""
    terrain = [(Finish(kind).material, width, f"unmapped {kind.name.lower()}") for kind, width in WIDTHS.items()]
    return terrain + [(finish.material, _width(look), look.description) for finish, look in LOOKS.items()]


def _width(look: Look) -> float:
    return look.width or (PATTERNS[look.pattern].width if look.pattern else 1.0)


def _built_in(finish: Finish, size: int, cache: Path) -> Material:
    """A finish's material, whose images are not drawn yet."""
    look, colour = LOOKS[finish], WHITE
    pattern = PATTERNS[look.pattern] if look.pattern else None
    if look.colour:
        red, green, blue = (linear_colour(look.colour) / ((pattern and pattern.brightness) or 1)).round(4).tolist()
        colour = red, green, blue
    maps = PatternJob(look.pattern, size, cache).images if look.pattern else {}
    return Material(finish.material, maps, colour, look.roughness, look.metallic)
