"""What the kit's faces are made of: a few materials, coloured by their vertices."""

from pathlib import Path
from typing import NamedTuple

from citygen.materials.builtin import Storeys
from citygen.materials.drawings import TextureJob
from citygen.materials.material import Image, MapKind, Material, image_name

COLOURS = {
    "trim": "#e6dfd0",
    "frame": "#f0eee8",
    "door": "#2f4a3c",
    "awning": "#8a2c2c",
    "metal": "#454b50",
}


class Finish(NamedTuple):
    material: str
    code: str = "#ffffff"  # sRGB
    parameter: str | None = None  # one of COLOURS, which multiplies the code


TRIM = Finish("kit_stone", parameter="trim")
FRAME = Finish("kit_paint", parameter="frame")
DOOR = Finish("kit_paint", parameter="door")
AWNING = Finish("kit_paint", parameter="awning")
METAL = Finish("kit_paint", parameter="metal")

GLASS = Finish("kit_glass")
BRICK = Finish("kit_brick")
GRANITE = Finish("kit_stone", "#8a8682")
CONCRETE = Finish("kit_stone", "#aeaba3")
TERRACOTTA = Finish("kit_stone", "#b0694a")
IRON = Finish("kit_paint", "#2a2c2e")
SOOT = Finish("kit_paint", "#181818")
ZINC = Finish("kit_paint", "#9ca2a6")
BRASS = Finish("kit_paint", "#d8b868")
CREAM = Finish("kit_paint", "#efe8d6")


def materials(texture_size: int, lit_windows: bool, cache: Path) -> dict[str, Material]:
    """By name. Each name starts with "kit_"."""

    def maps(name: str, size: int, *kinds: MapKind) -> dict[MapKind, Image]:
        drawing = TextureJob(name, "_kit", Storeys(), size, cache)
        return {
            kind: Image(
                image_name(name, kind, drawing.path(kind).suffix), drawing.path(kind), drawing.identity, drawing
            )
            for kind in kinds
        }

    small = max(texture_size // 4, 16)
    glass = maps("kit_glass", texture_size, "albedo", "roughness")
    if lit_windows:
        glass |= maps("kit_glass", texture_size, "emissive")
    found = [
        Material("kit_glass", glass, metallic=1.0),
        Material("kit_paint", roughness=0.55),
        Material("kit_stone", maps("kit_stone", small, "albedo"), roughness=0.9),
        Material("kit_brick", maps("kit_brick", small, "albedo"), roughness=0.9),
    ]
    return {material.name: material for material in found}
