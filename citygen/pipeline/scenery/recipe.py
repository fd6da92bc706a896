"""What terrain and trees share as objects of a build."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import pyarrow as pa

from citygen.arrays import Floats
from citygen.dataset.glb import MaterialSet
from citygen.dataset.manifest import Table
from citygen.digests import digest_values
from citygen.geometry.footprints import Footprints
from citygen.materials.material import Image, Material
from citygen.pipeline.construction import BuiltCell
from citygen.pipeline.recipe import generator
from citygen.pipeline.tasks import Order

SPECIES_KEY = "species "  # starts the key of each one's digest


@dataclass(frozen=True, kw_only=True)
class Scenery:
    """As much of a `Recipe` as a build's stages need."""

    name: ClassVar[str]
    materials: list[Material]
    keys: dict[str, Any]  # its settings
    split_length: float
    collision: str | None
    crs: str
    origin: tuple[float, float]
    embed: bool
    copyright: str
    files: dict[str, Path] = field(default_factory=dict)

    @property
    def kind(self) -> str:
        return self.name

    def build(self, order: Order, buildings: Footprints) -> BuiltCell:
        raise NotImplementedError

    def has_same_rulesets(self, table: Table) -> bool:
        return True

    @property
    def images_in_tiles(self) -> list[Image]:
        return [image for material in self.materials for image in material.maps.values()] * self.embed

    def images_in_folder(self, bases: set[str]) -> list[Image]:
        worn = (material for material in self.materials if material.name in bases and not self.embed)
        return list({image.name: image for material in worn for image in material.maps.values()}.values())

    @cached_property
    def material_set(self) -> MaterialSet:
        return MaterialSet(
            self.materials, f"../textures/{self.name}", self.files if self.embed else None, self.copyright
        )

    @cached_property
    def description(self) -> dict[str, Any]:
        placement = {"crs": self.crs, "origin": list(self.origin), "textures.embed": self.embed}
        rest = {"collision": self.collision, "attribution": self.copyright, "generator": generator()}
        return {"kind": self.name, **self.keys, **placement, **rest}

    @cached_property
    def fingerprint(self) -> str:
        """Without the species, on which only the cells that use them depend."""
        shared = {key: value for key, value in self.description.items() if not key.startswith(SPECIES_KEY)}
        return digest_values(shared, [image.identity for image in self.images_in_tiles])

    def box(self, cell: tuple[int, int]) -> Floats:
        return np.array([*cell, cell[0] + 1, cell[1] + 1], float) * self.split_length

    def translation(self, box: Floats) -> list[float]:
        east, north = (box[:2] + box[2:]) / 2 - self.origin
        return [float(east) + 0.0, 0.0, 0.0 - float(north)]


def rectangles(boxes: Floats) -> Footprints:
    """From (n, 4) west, south, east and north."""
    each = np.arange(len(boxes) + 1)
    return Footprints(boxes[:, [0, 2, 2, 0]].ravel(), boxes[:, [1, 1, 3, 3]].ravel(), 4 * each, each, each)


def blank_columns(count: int) -> dict[str, pa.Array]:
    """Those of a table that mean something only for buildings."""
    return {"floors": pa.nulls(count, pa.int32()), "category": pa.nulls(count, pa.string())}
