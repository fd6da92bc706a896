"""All that an object's cells are made from, besides their own rows."""

from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import mapbox_earcut
import pyproj
import shapely

from citygen.config.objects import Object
from citygen.dataset.glb import MaterialSet
from citygen.dataset.manifest import Table
from citygen.digests import digest_code, digest_values
from citygen.facades.catalogue import Catalogue
from citygen.materials.material import Family, Image, Material
from citygen.materials.palette import Palette
from citygen.sources.crs import Projection
from citygen.sources.elevation import HeightSource

# These decide which rows reach a cell, which the rows themselves then show.
SELECTING = {"name", "enabled", "source", "vector_tag"}
RULESET = "ruleset "
SHAPING = ("roof_", "min_", "canopy", "parapet")  # how those keys of an override start


@dataclass(frozen=True)
class Recipe:
    settings: Object
    tags: list[str]  # stored in its tables
    optional_tags: list[str]  # of those, the ones that a table leaves out unless it has a value
    catalogue: Catalogue
    dem: HeightSource | None
    overriding: list[str]  # the keys that any override sets
    crs: str
    projections: list[Projection]  # from each source's CRS; a row of the spill says which it needs
    origin: tuple[float, float]
    embed: bool
    copyright: str
    files: dict[str, Path] = field(default_factory=dict)  # where workers find `images_in_tiles`

    @property
    def name(self) -> str:
        return self.settings.name

    @property
    def kind(self) -> str:
        return "buildings"

    @property
    def split_length(self) -> float | None:
        return self.settings.split_length

    @property
    def palette(self) -> Palette:
        return self.catalogue.palette

    @property
    def is_modelled(self) -> bool:
        return bool(self.catalogue.facades or self.catalogue.placed)

    def has_same_rulesets(self, table: Table) -> bool:
        """Whether the rulesets that a cell was built with are as they were."""
        return set(table.rulesets) <= {facade.digest for facade in self.catalogue.facades.values()}

    @property
    def is_shaped(self) -> bool:
        """Whether its tables tell of parts, roofs and guesses."""
        return not self.settings._is_plain or any(key.startswith(SHAPING) for key in self.overriding)

    @property
    def has_levels(self) -> bool:
        return bool(self.dem or self.settings.ground_tag or self.settings.ground == "z" or "ground" in self.overriding)

    @property
    def images_in_tiles(self) -> list[Image]:
        """The images whose pixels end up in tiles."""
        return [
            image
            for material in self.palette.materials
            for kind, image in material.maps.items()
            if self._in_tiles(kind)
        ]

    def images_in_folder(self, bases: set[str]) -> list[Image]:
        """The images that `textures/` must hold for tiles that wear these bases."""
        worn = self.palette.named(bases)
        return [
            image for material in worn for kind, image in material.maps.items() if kind == "detail" or not self.embed
        ]

    @cached_property
    def material_set(self) -> MaterialSet:
        return MaterialSet(
            self.palette.materials, f"../textures/{self.name}", self.files if self.embed else None, self.copyright
        )

    @cached_property
    def description(self) -> dict[str, Any]:
        """Everything here that can change a file, in words that can explain a rebuild."""
        settings, facades = self.settings.model_dump(mode="json", exclude=SELECTING), self.catalogue.facades.values()
        for entry in settings["materials"]:
            entry |= {key: Path(entry[key]).name for key in ("ruleset", "panels") if entry[key]}
        return {
            **settings,
            **{f"{RULESET}{facade.name}": facade.digest for facade in facades},
            "rulesets' parapets": [facade.settings.parapet for facade in facades],
            "panels' heights": digest_values([design.heights for design in self.catalogue.designs.values()]),
            "attachments": digest_values(self.catalogue.placed_digest, self._digest(tuple(self.catalogue.others))),
            "stored tags": self.tags,
            "shaped": self.is_shaped,
            "levels": self.has_levels,
            "crs": self.crs,
            "origin": list(self.origin),
            "textures.embed": self.embed,
            "attribution": self.copyright,
            "generator": generator(),
            **{f"material {family[0].name}": self._digest(family) for family in self.palette.families},
            **{f"material {roof.name}": self._digest((roof,)) for roof in self.palette.roofs},
        }

    @cached_property
    def fingerprint(self) -> str:
        """Without the rulesets, on which only the cells that use them depend."""
        return digest_values(
            self.name, {key: value for key, value in self.description.items() if not key.startswith(RULESET)}
        )

    def _in_tiles(self, kind: str) -> bool:
        return self.embed or kind == "detail" or (bool(self.settings.lod) and kind in ("albedo", "roughness"))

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
