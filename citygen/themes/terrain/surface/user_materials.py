"""Users' materials on the terrain, which show at their own size and in their own colours."""

import numpy as np

from citygen.config.models import Config
from citygen.dataset.nodes import Primitive
from citygen.materials.replacements import Replacements, SizedMaterial
from citygen.themes.terrain.surface.cover import CoverKind
from citygen.themes.terrain.surface.meshing import repeats_in
from citygen.themes.terrain.surface.textures import WIDTHS, terrain_materials


def cover_materials(config: Config) -> list[SizedMaterial]:
    """The material of each `CoverKind`, after the files in `material_dirs`."""
    own, built_in = Replacements(config), terrain_materials(config.textures.size)
    return [own.apply(built_in[kind], WIDTHS[kind]) for kind in CoverKind]


def fitted(primitive: Primitive, materials: list[SizedMaterial], cell_length: float) -> Primitive:
    """A primitive that was meshed for a built-in material, with the UVs and colours that its own needs."""
    own, usual = materials[primitive.material], WIDTHS[CoverKind(primitive.material)]
    attributes = dict(primitive.attributes)
    if own.size != (usual, usual):
        scale = [repeats_in(cell_length, metres) / repeats_in(cell_length, usual) for metres in own.size]
        attributes["TEXCOORD_0"] = attributes["TEXCOORD_0"] * np.array(scale, np.float32)
    if own.is_replaced:
        attributes["COLOR_0"] = np.full_like(attributes["COLOR_0"], 255)
    return primitive._replace(attributes=attributes)
