"""The terrain and trees of one build, as the survey comes to know them."""

import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import shapely

from citygen.arrays import Bools, Floats
from citygen.config.models import Config
from citygen.errors import InputError, plural
from citygen.partition.spread import STRAY
from citygen.pipeline.extents import Extents
from citygen.pipeline.scenery.ground import Ground
from citygen.pipeline.scenery.mapped import Mapped, read_mapped
from citygen.pipeline.scenery.orders import Buildings, ground_orders, tree_orders
from citygen.pipeline.scenery.recipe import Scenery
from citygen.pipeline.tasks import Order
from citygen.sources.areas import Area
from citygen.sources.crs import DEGREES, Projection, true_crs
from citygen.sources.elevation import Dem
from citygen.themes.terrain.surface import TerrainSurface, open_surface

MARGIN = 200.0  # metres of terrain round the data
NOWHERE = DEGREES, 3.0, 45.15  # where generated land lies if nothing places it: the middle of a UTM zone


@dataclass
class Landscape:
    config: Config
    areas: tuple[Area | None, Area | None]
    mapped: Mapped = field(default_factory=Mapped)
    relief: TerrainSurface | None = None

    @classmethod
    def read(cls, source: Any, config: Config, areas: tuple[Area | None, Area | None], scratch: Path) -> "Landscape":
        return cls(config, areas, read_mapped(source, config, scratch) if config.trees else Mapped())

    def place(self, fixed: str | None) -> tuple[str, tuple[float, float]]:
        """The CRS and the middle of a build that has no buildings."""
        area, terrain = self.areas[0], self.config.terrain
        middle = area and area.to_crs(DEGREES).shape.centroid
        heart = (area.crs, middle.x, middle.y) if area and middle else self.mapped.median_lonlat
        if not heart and not (terrain and terrain._is_generated):
            advice = "Set `area`, or give the terrain a `preset`" if terrain else "Give it something to plant"
            raise InputError(
                "\n".join(
                    [*self.mapped.warnings, f"{self.config._document.name}: nothing says where to build. {advice}."]
                )
            )
        if fixed and not heart and not self.config.origin and self.config.crs:
            raise InputError(
                f"{self.config._document.where('crs')}: generated land needs an `origin` in this CRS. Add one."
            )
        source, longitude, latitude = heart or NOWHERE
        crs = fixed or true_crs(source, longitude, latitude)
        return crs, Projection(DEGREES, crs).point(longitude, latitude)

    def ground_for_buildings(self, dem: Dem | None, origin: tuple[float, float]) -> TerrainSurface | Dem | None:
        """The meshed surface, where there is one that is not flat."""
        if not (settings := self.config.terrain):
            return dem
        self.relief = open_surface(
            settings, dem, origin, self.config._document.where("terrain"), self.config.textures.size
        )
        return self.relief if dem or settings._is_generated else None

    def survey(
        self, dem: Dem | None, buildings: list[Order], spills: list[Path], crs: str, origin: tuple[float, float]
    ) -> tuple[list[Scenery], list[Order]]:
        config, recipes, orders = self.config, list[Scenery](), list[Order]()
        shared: dict[str, Any] = {
            "collision": config.collision,
            "crs": crs,
            "origin": origin,
            "embed": config.textures.embed,
        }
        extents = Extents.of(spills).take([order.key for order in buildings])
        wanted, unwanted = (area and area.to_crs(crs).shape for area in self.areas)
        planting = None
        if config.trees:
            from citygen.pipeline.scenery.planting import Planting

            planting = Planting.of(config, self.mapped, crs, wanted, unwanted)
            self._check_strays(
                planting.points["id"].filter(_are_strays(planting.boxes, origin)[: len(planting.points)])
            )
        if relief := self.relief:
            boxes = np.vstack([extents.boxes, planting.boxes if planting else np.empty((0, 4))])
            cells = relief.cells(_covering(np.array([wanted.bounds]) if wanted else boxes, origin))
            ground = Ground(
                materials=relief.materials,
                keys=relief.settings.model_dump(mode="json") | {"levels": bool(dem or relief.settings._is_generated)},
                split_length=relief.settings.split_length,
                relief=relief,
                copyright=config.attribution or "",
                **shared,
            )
            self._check_cover(relief, extents.boxes, origin)
            recipes, orders = [ground], ground_orders(ground, cells, Buildings(buildings, extents))
            land = shapely.box(*relief.bounds(min(cells))[:2], *np.subtract(relief.bounds(max(cells))[2:], 1e-3))
            planting = planting and planting.with_forest(self.mapped, land - unwanted if unwanted else land)
        if planting:
            credit = "; ".join(filter(None, [config.attribution, self.mapped.credit]))
            woods = planting.recipe(self.mapped, self.relief or dem, copyright=credit, **shared)
            recipes, orders = [*recipes, woods], orders + tree_orders(woods, planting, Buildings(buildings, extents))
        return recipes, orders

    def _check_strays(self, ids: pa.ChunkedArray) -> None:
        """A register of trees often has 0, 0 for a place that is not known."""
        if len(ids):
            self.mapped.warnings.append(
                f"trees: found {plural(len(ids), 'tree')} over {STRAY / 1000:,.0f} km from the origin, such as "
                f"{ids[0]}. Check their coordinates, or set `area`."
            )

    def _check_cover(self, relief: TerrainSurface, boxes: Floats, origin: tuple[float, float]) -> None:
        reach = np.nanmax(np.abs(boxes - np.tile(origin, 2)), initial=0)
        if relief.settings._is_generated and reach > relief.settings.size / 2:
            self.mapped.warnings.append(
                f"{relief.where}: the land is centred on the origin, and may not reach all the buildings. "
                f"Set its size to {math.ceil(reach / 50) * 100} or more, or move `origin`."
            )


def _are_strays(boxes: Floats, origin: tuple[float, float]) -> Bools:
    return ~(np.abs(boxes - np.tile(origin, 2)).max(axis=1) < STRAY)


def _covering(boxes: Floats, origin: tuple[float, float]) -> tuple[float, float, float, float]:
    """The box round all but strays, with a margin."""
    boxes = boxes[~_are_strays(boxes, origin)]
    boxes = boxes if len(boxes) else np.tile(origin, (1, 2))
    (west, south), (east, north) = boxes[:, :2].min(axis=0) - MARGIN, boxes[:, 2:].max(axis=0) + MARGIN
    return west, south, east, north
