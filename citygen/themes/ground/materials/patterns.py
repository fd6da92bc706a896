"""The images that the ground's built-in materials share, and how they get into the texture cache."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import PIL.Image

from citygen.arrays import Bytes
from citygen.digests import digest_code, digest_values
from citygen.materials.builtin.noise import Noise, seeded
from citygen.materials.material import Image, MapKind, image_name
from citygen.materials.texture_job import JPEG, ImageJob
from citygen.themes.ground.materials import land, pavements
from citygen.themes.terrain.surface.cover import CoverKind
from citygen.themes.terrain.surface.textures import DRAWINGS, WIDTHS, TextureDetail, detail_maps

SMALLEST = 16  # pixels
CODE = "themes/ground/materials", "themes/terrain/surface", "materials/builtin"


class Pattern(NamedTuple):
    """A square drawing."""

    draw: Callable[[Noise], TextureDetail]
    width: float  # metres
    albedo: int = 2  # `textures.size` is divided by this
    normal: int | None = 4  # likewise; None for no normal map
    brightness: float | None = 0.4  # the albedo's mean, which a material's colour multiplies; None if it has colours


PATTERNS = {
    "asphalt": Pattern(pavements.asphalt, 5.0),
    "concrete": Pattern(pavements.concrete, 6.25),
    "setts": Pattern(pavements.setts, 2.5, normal=2),
    "slabs": Pattern(pavements.slabs, 5.0, normal=2),
    "gravel": Pattern(pavements.gravel, 4.0),
    "ballast": Pattern(pavements.ballast, 2.6),
    "sleepers": Pattern(pavements.sleepers, 2.6, brightness=None),
    "boards": Pattern(pavements.boards, 2.5, 4),
    "kerb": Pattern(pavements.kerb, 4.0, 4),
    "steps": Pattern(pavements.steps, 1.25, 4, None),
    "paint": Pattern(pavements.paint, 2.5, 4, None, 0.85),
    "court": Pattern(pavements.court, 4.0, 4, None, 0.7),
    "masonry": Pattern(pavements.masonry, 4.0, 4),
    "cast": Pattern(pavements.cast_wall, 4.0, 4, None),
    "earth": Pattern(land.earth, 5.0),
    "lawn": Pattern(land.lawn, 6.25),
    "meadow": Pattern(land.meadow, 10.0),
    "turf": Pattern(land.turf, 10.0, 4, None),
    "garden": Pattern(land.garden, 12.5, normal=None, brightness=None),
    "leaves": Pattern(land.wood_floor, 10.0, brightness=None),
    "scrub": Pattern(land.scrub, 25.0, brightness=None),
    "field": Pattern(land.field, 24.0, brightness=0.5),
    "vineyard": Pattern(land.vineyard, 18.0, brightness=None),
    "cemetery": Pattern(land.cemetery, 20.0, normal=None, brightness=None),
    "sand": Pattern(DRAWINGS[CoverKind.SAND], WIDTHS[CoverKind.SAND], 4, brightness=0.6),
    "rock": Pattern(DRAWINGS[CoverKind.ROCK], WIDTHS[CoverKind.ROCK]),
    "water": Pattern(land.water, 31.25, 4, 2, 0.7),
}


@dataclass(frozen=True)
class PatternJob(ImageJob):
    """Draws the maps of one pattern."""

    jpeg = JPEG | {"optimize": False}  # Pillow cannot optimize an image of over a byte a pixel, as grit makes
    name: str
    size: int  # `textures.size`
    cache: Path

    @cached_property
    def identity(self) -> str:
        return digest_values(self.name, self.size, self.jpeg, *map(digest_code, CODE))

    @property
    def sides(self) -> dict[MapKind, int]:
        """The pixels across each of its maps."""
        pattern = PATTERNS[self.name]
        divisors: dict[MapKind, int | None] = {"albedo": pattern.albedo, "normal": pattern.normal}
        return {kind: max(self.size // divisor, SMALLEST) for kind, divisor in divisors.items() if divisor}

    @property
    def images(self) -> dict[MapKind, Image]:
        stem = f"ground_{self.name}"
        return {
            kind: Image(image_name(stem, kind, ".jpg"), self.path(kind), digest_values(self.identity, kind), self)
            for kind in self.sides
        }

    def path(self, kind: str) -> Path:
        return self.cache / f"ground_{self.name}-{self.identity}-{kind}.jpg"

    def render(self) -> dict[MapKind, Bytes]:
        pattern = PATTERNS[self.name]
        noise = Noise(seeded(self.name), pattern.width, max(self.sides.values()))
        maps = detail_maps(pattern.draw(noise), pattern.width, pattern.brightness)
        return {
            kind: np.asarray(PIL.Image.fromarray(maps[kind]).resize((side, side), PIL.Image.Resampling.BOX))
            for kind, side in self.sides.items()
        }
