"""The ground of one build, and the questions that a build asks of it."""

import math
from dataclasses import dataclass
from importlib.util import find_spec
from itertools import product

import numpy as np

from citygen.arrays import Floats
from citygen.config.terrain import Terrain
from citygen.digests import digest_values
from citygen.errors import InputError, missing_extra
from citygen.geometry.footprints import Footprints
from citygen.landscape.terrain.heightfield import HALO, Facets, Heightfield
from citygen.landscape.terrain.landforms import Landform
from citygen.landscape.terrain.lattice import Box, Cell, Lattice, Window
from citygen.landscape.terrain.levels import levels_on
from citygen.landscape.terrain.meshing import dressed
from citygen.landscape.terrain.rasters import as_geotiff, spacing_of
from citygen.landscape.terrain.textures import terrain_materials
from citygen.materials.material import Material
from citygen.sources.elevation import Dem, Levels
from citygen.storage.nodes import Primitive

MOST_PER_CELL = 2048  # squares along a tile's side; such a tile is 250 MB
MOST_POINTS = 50_000_000  # about 3 GB of tiles
MOST_CELLS = 100_000
SQUARES_ACROSS = 500  # of generated land, unless `spacing` is set
FLAT_SPACING = 50.0


@dataclass(frozen=True)
class Relief:
    """Holds no heights: each call works out what it needs. Coordinates are in the build's CRS."""

    settings: Terrain
    surface: Heightfield
    origin: tuple[float, float]
    sea_level: float | None
    materials: list[Material]
    where: str

    @property
    def is_volume(self) -> bool:
        return self.settings.mode == "volume"

    def cells(self, box: Box | None = None) -> list[Cell]:
        """All those of generated land; else those that meet the box."""
        lattice = self.surface.lattice
        columns, rows = lattice.cell_ranges(box)
        if (count := len(columns) * len(rows)) > MOST_CELLS:
            raise InputError(f"{self.where}: {count:,} cells are over the limit of {MOST_CELLS:,}. Raise split_length.")
        if (points := lattice.land.count if lattice.land else count * lattice.per_cell**2) > MOST_POINTS:
            raise InputError(
                f"{self.where}: {points:,} points are over the limit of {MOST_POINTS:,}. Set spacing to "
                f"{math.ceil(lattice.step * math.sqrt(points / MOST_POINTS) * 1.05)} or more, or build less."
            )
        return list(product(columns, rows))

    def bounds(self, cell: Cell) -> Box:
        """The cell, less what lies beyond generated land."""
        return self.surface.lattice.box(self.surface.lattice.window(cell))

    def tile(self, cell: Cell) -> list[Primitive]:
        """Relative to the centre of the whole cell."""
        if self.surface.lattice.window(cell).is_empty:
            return []
        return dressed(self.surface, cell, self.settings, self.origin, self.sea_level)

    def heights(self, x: Floats, y: Floats) -> Floats:
        """Of the topmost triangles; NaN where there is no ground."""
        return self._facets(x, y).heights

    def slopes(self, x: Floats, y: Floats) -> Floats:
        """In degrees."""
        _, east, north = self._facets(x, y)
        return np.degrees(np.arctan(np.hypot(east, north)))

    def footing(self, x: Floats, y: Floats) -> tuple[Floats, Floats, Floats]:
        """Where things at these points stand."""
        return x, y, self.heights(x, y)

    def levels(self, footprints: Footprints) -> Levels:
        return levels_on(self.surface.facets, self.surface.lattice.step, footprints)

    def digests(self, boxes: Floats) -> list[str]:
        """For each box, a digest of all that `tile`, `heights` and `levels` could read within it."""
        boxes, lattice = np.reshape(boxes, (-1, 4)), self.surface.lattice
        own = digest_values(self.settings.model_dump(exclude={"preset"}), lattice, self.origin, self.sea_level)
        if isinstance(dem := self.surface.source, Dem):
            low, high = np.floor(boxes[:, :2] / lattice.step) - HALO, np.ceil(boxes[:, 2:] / lattice.step) + HALO
            return [digest_values(own, part) for part in dem.digests(np.hstack([low, high]) * lattice.step)]
        west, south, east, north = lattice.box(lattice.land) if lattice.land else np.array([-1, -1, 1, 1]) * np.inf
        meets = (boxes[:, :2] <= (east, north)).all(axis=1) & (boxes[:, 2:] >= (west, south)).all(axis=1)
        return np.where(meets, own, digest_values()).tolist()

    def geotiff(self, crs: str) -> bytes:
        """A generated heightfield as an elevation model."""
        lattice = self.surface.lattice
        if self.is_volume or not lattice.land:
            raise InputError(f"{self.where}: only a generated heightfield can be saved as a GeoTIFF.")
        return as_geotiff(self.surface.at(*lattice.land.points()), lattice.land, lattice, crs)

    def _facets(self, x: Floats, y: Floats) -> Facets:
        x, y = np.broadcast_arrays(np.asarray(x, np.float64), np.asarray(y, np.float64))
        found, known = np.full((3, *x.shape), np.nan), np.isfinite(x + y)
        found[:, known] = self.surface.facets(x[known], y[known])
        return Facets(*np.where(np.isfinite(found[0]), found, np.nan))


def open_relief(settings: Terrain, dem: Dem | None, origin: tuple[float, float], where: str) -> Relief:
    """Generated land if the settings ask for it; else the elevation model's; else flat ground with no water."""
    if settings._is_generated and not all(map(find_spec, ["pyfastnoiselite", "skimage"])):
        raise missing_extra(f"{where}: generated land", "terrain")
    origin, length = (float(origin[0]), float(origin[1])), settings.split_length
    source = Landform(settings, origin) if settings._is_generated else dem
    usual = settings.size / SQUARES_ACROSS if settings._is_generated else spacing_of(dem) if dem else FLAT_SPACING
    lattice = Lattice(length, max(round(length / (settings.spacing or usual)), 1))
    if settings._is_generated:
        squares = max(round(settings.size / lattice.step), 1)
        west, south = (round(centre / lattice.step - squares / 2) for centre in origin)
        lattice = lattice._replace(land=Window(west, south, west + squares, south + squares))
    elif not settings.spacing:
        lattice = Lattice(length, min(lattice.per_cell, MOST_PER_CELL))
    if (side := min(lattice.per_cell, squares) if lattice.land else lattice.per_cell) > MOST_PER_CELL:
        raise InputError(
            f"{where}: a tile would be {side:,} squares across, over the limit of {MOST_PER_CELL:,}. "
            "Raise spacing, or lower split_length."
        )
    sea_level = settings.sea_level if source else None
    relief = Relief(settings, Heightfield(lattice, source), origin, sea_level, terrain_materials(), where)
    relief.cells()  # refuses oversized land now
    return relief
