"""All that an object's cells are made from, besides their own rows."""

from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import mapbox_earcut
import pyproj
import shapely

from citygen.config.models import Object
from citygen.digests import digest_code, digest_values
from citygen.export.glb import Wardrobe
from citygen.materials.material import Family, Image, Material
from citygen.sources.crs import Projection

# These decide which rows reach a cell, which the rows themselves then show.
SELECTING = {"name", "enabled", "source", "vector_tag"}


@dataclass(frozen=True)
class Recipe:
    settings: Object
    tags: list[str]  # stored in its tables
    families: list[Family]
    crs: str
    projections: list[Projection]  # from each source's CRS; a row of the spill says which it needs
    origin: tuple[float, float]
    embed: bool
    copyright: str
    files: dict[str, Path] = field(default_factory=dict)  # where workers find `images_in_tiles`

    @property
    def name(self) -> str:
        return self.settings.name

    @cached_property
    def materials(self) -> list[Material]:
        return [material for family in self.families for material in family]

    @property
    def images_in_tiles(self) -> list[Image]:
        """The images whose pixels end up in tiles."""
        return [image for material in self.materials for kind, image in material.maps.items() if self._in_tiles(kind)]

    def images_in_folder(self, bases: set[str]) -> list[Image]:
        """The images that `textures/` must hold for tiles that wear these bases."""
        worn = [material for family in self.families if family[0].name in bases for material in family]
        return [
            image for material in worn for kind, image in material.maps.items() if kind == "detail" or not self.embed
        ]

    @cached_property
    def wardrobe(self) -> Wardrobe:
        return Wardrobe(self.materials, f"../textures/{self.name}", self.files if self.embed else None, self.copyright)

    @cached_property
    def description(self) -> dict[str, Any]:
        """Everything here that can change a file, in words that can explain a rebuild."""
        return {
            **self.settings.model_dump(mode="json", exclude=SELECTING),
            "stored tags": self.tags,
            "crs": self.crs,
            "origin": list(self.origin),
            "textures.embed": self.embed,
            "attribution": self.copyright,
            "generator": generator(),
            **{f"material {family[0].name}": self._digest(family) for family in self.families},
        }

    @cached_property
    def fingerprint(self) -> str:
        return digest_values(self.name, self.description)

    def _in_tiles(self, kind: str) -> bool:
        return self.embed or kind == "detail"

    def _digest(self, family: Family) -> str:
        def maps(material: Material) -> dict[str, object]:
            return {
                kind: (image.name, self._in_tiles(kind) and image.identity) for kind, image in material.maps.items()
            }

        return digest_values([vars(material) | {"maps": maps(material)} for material in family])


@cache
def generator() -> str:
    """The digest of citygen, and of the libraries whose results end up in tiles."""
    return digest_values(digest_code(), shapely.geos_version, pyproj.proj_version_str, mapbox_earcut.__version__)
