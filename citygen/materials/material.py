"""A resolved material, and the five that dress one building."""

from dataclasses import dataclass, field
from enum import IntEnum
from pathlib import Path
from typing import Literal, NamedTuple

from citygen.materials.drawings import TextureJob

Color = tuple[float, float, float]  # linear
MapKind = Literal[
    "albedo", "normal", "roughness", "emissive", "detail", "occlusion"
]  # the last lies on the second UV set

WHITE: Color = (1.0, 1.0, 1.0)
POSTFIXES = ("", "_level_1_blank", "_level_2_complex", "_level_2_blank", "_roof")
ROOF_WIDTH = 6.0


class Role(IntEnum):
    """An index into POSTFIXES."""

    LOWER = 0
    LOWER_BLANK = 1
    UPPER = 2
    UPPER_BLANK = 3
    ROOF = 4


class Image(NamedTuple):
    name: str  # in the build's textures folder
    path: Path
    identity: str  # changes when the picture does
    drawing: TextureJob | None = None  # makes the file, if it is built in
    data: bytes | None = None  # its bytes, if it has no file

    def read(self) -> bytes:
        return self.path.read_bytes() if self.data is None else self.data


@dataclass(frozen=True)
class Material:
    name: str
    maps: dict[MapKind, Image] = field(default_factory=dict)
    color: Color = WHITE
    roughness: float = 1.0
    metallic: float = 0.0
    width: float | None = None
    floors_per_texture: int | None = None
    tint: float = 0.0
    detail_width: float = 0.0
    cutout: float | None = None  # the albedo's alpha below which there is a hole
    double_sided: bool = False

    def __cache_key__(self) -> object:
        """Every field, with each image reduced to its name.

        A tile refers to images by name, so their pixels are not part of a tile's cache key.
        """
        return vars(self) | {"maps": {kind: image.name for kind, image in self.maps.items()}}


Family = tuple[Material, ...]  # one for each Role; it goes by the name of the first


def image_name(material: str, kind: MapKind, suffix: str) -> str:
    return f"{material}{'' if kind == 'albedo' else '_' + kind}{suffix}"
