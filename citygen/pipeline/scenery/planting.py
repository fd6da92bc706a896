"""All that is to be planted, in the build's CRS: single trees, those of rows among them, and woods."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import shapely

from citygen.arrays import Floats, Shapes
from citygen.config.models import Config
from citygen.config.planting import Growth, Trees
from citygen.errors import InputError
from citygen.pipeline.scenery.mapped import MIXED_WOOD, Mapped
from citygen.pipeline.scenery.recipe import SPECIES_KEY
from citygen.pipeline.scenery.woods import Woods
from citygen.sources.elevation import Dem
from citygen.themes.terrain.surface import TerrainSurface
from citygen.themes.trees.instancing import TreeInstancer
from citygen.themes.trees.sites import along
from citygen.themes.trees.species import load_species
from citygen.themes.trees.stands import MAPPED, Planter, are_near, places

MOST_TREES, MOST_IN_CELL, MOST_CELLS = 20_000_000, 1_000_000, 200_000
SMALL_WOOD = 3  # square spacings. A lattice could miss a smaller polygon, which gets one tree in its middle.


@dataclass(frozen=True)
class Planting:
    settings: Trees
    where: str
    points: pa.Table  # MAPPED, with x and y
    woods: pa.Table  # MAPPED
    shapes: Shapes  # of the woods

    @classmethod
    def of(cls, config: Config, mapped: Mapped, crs: str, wanted: Any, unwanted: Any) -> "Planting":
        """`wanted` and `unwanted` are the shapes of the config's areas, or None."""
        settings, where = config.trees, config._document.where("trees")
        assert settings
        rows, shapes = mapped.projected(crs, config.exclude.ids)
        spacing = np.array([one.spacing for one in settings._sources])[rows["growth"].to_numpy()]
        kind = shapely.get_dimensions(shapes)
        kind[(kind == 2) & (shapely.area(shapes) < SMALL_WOOD * spacing**2)] = 0
        single, lines, woods = (np.flatnonzero(kind == dimensions) for dimensions in range(3))
        _refuse_too_many(where, (shapely.length(shapes[lines]) / spacing[lines]).sum())

        alone = _placed(rows.take(single), shapely.get_coordinates(shapely.point_on_surface(shapes[single])))
        xy, line, step = along(shapes[lines], spacing[lines])
        lined = _placed(rows.take(lines[line]), xy)
        lined = lined.set_column(0, "id", pc.binary_join_element_wise(lined["id"], pa.array(step).cast("string"), "/"))
        points = pa.concat_tables([alone, lined.filter(~are_near(lined, alone, spacing[lines[line]] / 2))])
        shapes = shapes[woods]
        if wanted:
            points, shapes = points.filter(shapely.intersects_xy(wanted, *places(points))), shapes & wanted
        if unwanted:
            points, shapes = points.filter(~shapely.intersects_xy(unwanted, *places(points))), shapes - unwanted
        is_left = shapely.area(shapes) > 0
        return cls(settings, where, points.combine_chunks(), rows.take(woods[is_left]), shapes[is_left])

    @cached_property
    def boxes(self) -> Floats:
        """(features, 4) The points', and then the woods'."""
        return np.vstack([np.stack(places(self.points) * 2, axis=1), shapely.bounds(self.shapes)])

    def with_forest(self, mapped: Mapped, land: shapely.Geometry) -> "Planting":
        """The forest is one more wood, as large as the land."""
        if not (forest := self.settings.forest) or land.is_empty:
            return self
        row = {
            "id": "forest",
            "growth": len(self.settings._sources),
            "choice": mapped.choice(forest.species or MIXED_WOOD),
        }
        rows = pa.Table.from_pylist([row | {"height": np.nan, "is_surveyed": False, "is_in_wood": True}], MAPPED)
        return replace(self, woods=pa.concat_tables([self.woods, rows]), shapes=np.append(self.shapes, land))

    def recipe(self, mapped: Mapped, ground: TerrainSurface | Dem | None, **shared: Any) -> Woods:
        settings, forest = self.settings, self.settings.forest
        growths: list[Growth] = [*settings._sources, *([forest] if forest else [])]
        self._check_size(np.array([one.spacing for one in growths])[self.woods["growth"].to_numpy()])
        used = {choice for table in (self.points, self.woods) for choice in table["choice"].unique().to_pylist()}
        names = sorted({name for choice in used for name in mapped.choices[choice]})
        species = [load_species(name, self.where) for name in names]
        if len({one.name for one in species}) < len(species):
            raise InputError(f"{self.where}: two species have one name, among {', '.join(names)}. Rename one's file.")
        choices = [[names.index(name) for name in one] if at in used else [0] for at, one in enumerate(mapped.choices)]
        natural = ground.settings.rock_height if isinstance(ground, TerrainSurface) else np.inf
        keys = settings.model_dump(mode="json", exclude={"sources": True, "species_names": True, "forest": {"species"}})
        keys |= {f"{SPECIES_KEY}{one.name}": one.digest for one in species}
        return Woods(
            materials=[material for one in species for material in one.materials],
            keys=keys | {"sources": [[one.spacing, one.height] for one in settings._sources]},
            split_length=settings.split_length,
            settings=settings,
            planter=Planter(growths, settings.seed),
            nursery=TreeInstancer(species, choices, growths, settings.variants, settings.seed),
            ground=ground,
            tree_line=forest.highest if forest and forest.highest is not None else natural,
            **shared,
        )

    def _check_size(self, spacing: Floats) -> None:
        """`spacing` is each wood's."""
        length = self.settings.split_length
        _refuse_too_many(self.where, (shapely.area(self.shapes) / spacing**2).sum())
        if ((length / spacing) ** 2 > MOST_IN_CELL).any():
            raise InputError(f"{self.where}: a cell would hold over {MOST_IN_CELL:,} trees. Shorten split_length.")
        if shapely.area(shapely.envelope(self.shapes)).sum() / length**2 > MOST_CELLS:
            raise InputError(f"{self.where}: makes over {MOST_CELLS:,} cells. Raise split_length, or build an `area`.")


def _placed(rows: pa.Table, xy: Floats) -> pa.Table:
    return rows.append_column("x", pa.array(xy[:, 0])).append_column("y", pa.array(xy[:, 1]))


def _refuse_too_many(where: str, count: float) -> None:
    if count > MOST_TREES:
        raise InputError(
            f"{where}: has room for {count / 1e6:,.0f} million trees, and the limit is {MOST_TREES // 10**6} million. "
            "Use a wider `spacing`, or build an `area`."
        )
