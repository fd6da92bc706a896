"""The terrain as it is cut and filled to meet the ways, for buildings and trees to stand on."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from citygen.arrays import Bools, Floats, Ints, widened
from citygen.digests import digest_values, field_values
from citygen.geometry.footprints import Footprints
from citygen.partition.cells import cell_boxes, cell_keys, cells_at
from citygen.partition.extents import Extents
from citygen.sources.elevation import GroundLevels
from citygen.themes.buildings.massing.slopes.pads import Pads, Tunnels
from citygen.themes.ground.grading.blocks import ProfileBlocks, grade_ways
from citygen.themes.ground.grading.field import REACH, Grading
from citygen.themes.ground.grading.frontage import nearest_streets, outline_samples, tunnels_of, weighted_medians
from citygen.themes.ground.grading.profiles import SEGMENT, Profiles
from citygen.themes.ground.reading.query import GroundQuery
from citygen.themes.planning import PlanContext
from citygen.themes.terrain.extent import extent_of
from citygen.themes.terrain.surface.model import TerrainSurface

SQUARE = 250.0  # metres. Points are graded square by square, so that a height does not depend on the other points.
SHOWS_PADS = 2.5  # metres. Terrain with no greater spacing shows how the land really meets buildings.


@dataclass(frozen=True)
class GradedSurface(TerrainSurface):
    """A terrain whose `heights`, `levels` and `digests` heed the profiles of streets and rails."""

    blocks: ProfileBlocks
    pads: Pads = field(default_factory=Pads)  # which only `with_pads` sets

    @classmethod
    def of(cls, context: PlanContext, query: GroundQuery, terrain: TerrainSurface) -> "GradedSurface":
        lattice = terrain.surface.lattice
        placed = {layer.partition for layer in context.layers if layer.places_city}
        spills = [spill for name in sorted(placed) for spill in context.partitions[name].spills]
        land = lattice.box(lattice.land) if lattice.land else extent_of(context, Extents.of(spills).boxes)
        relief = terrain if terrain.surface.source else None
        blocks = grade_ways(context, query.name, query.split_length, relief, np.array(land))
        return cls(**field_values(terrain), blocks=blocks)

    @property
    def natural(self) -> TerrainSurface:
        own = "blocks", "pads"
        return TerrainSurface(**{name: value for name, value in field_values(self).items() if name not in own})

    @property
    def has_relief(self) -> bool:
        return self.surface.source is not None

    @property
    def takes_pads(self) -> bool:
        return self.surface.lattice.step > SHOWS_PADS

    def with_pads(self, pads: Pads) -> "GradedSurface":
        return replace(self, pads=pads)

    def are_on_coast(self, footprints: Footprints) -> Bools:
        return self.waterfront.meets(footprints.bounds) if self.waterfront else np.zeros(len(footprints), bool)

    def tunnels(self, box: Floats) -> Tunnels:
        return tunnels_of(self.profiles(widened(box, REACH / 2)))

    def street_levels(self, footprints: Footprints) -> Floats:
        """The height of the street that each footprint faces, or NaN."""
        feature, xy, lengths = outline_samples(footprints)
        heights, weights = np.zeros((2, len(xy)))
        for rows, profiles in self._by_square(xy, np.arange(len(xy))):
            heights[rows], weights[rows] = nearest_streets(profiles, xy[rows])
        return weighted_medians(feature, heights, weights * lengths, len(footprints))

    def profiles(self, box: Floats) -> Profiles:
        """The segments that meet the box, and a few beside it."""
        return self.blocks.near(widened(box, SEGMENT / 2))

    def heights(self, x: Floats, y: Floats) -> Floats:
        natural = super().heights(x, y)
        xy, heights = np.stack(np.broadcast_arrays(x, y), axis=-1).reshape(-1, 2), natural.flatten()
        for rows, profiles in self._by_square(xy, np.flatnonzero(np.isfinite(heights))):
            grading = Grading(profiles, self.pads)
            if self.surface.source is None:
                rows = rows[grading.are_near(xy[rows], grading.are_raised & ~grading.are_buried, REACH)]
            heights[rows] = grading.land(xy[rows], heights[rows], np.ones(len(rows), bool))
        return heights.reshape(natural.shape)

    def levels(self, footprints: Footprints) -> GroundLevels:
        """A footprint round which the terrain is unchanged keeps its exact levels."""
        natural, count = super().levels(footprints), len(footprints)
        if not count:
            return natural
        feature, xy, lengths = outline_samples(footprints)
        heights = self.heights(*xy.T)
        is_changed = np.bincount(feature, abs(heights - super().heights(*xy.T)) > 1e-3, count) > 0
        lowest, highest = np.full((2, count), np.nan)
        np.fmin.at(lowest, feature, heights)
        np.fmax.at(highest, feature, heights)
        lengths = lengths * np.isfinite(heights)
        length, area = (np.bincount(feature, part, count) for part in (lengths, lengths * np.nan_to_num(heights)))
        mean = np.clip(area / np.where(length > 0, length, 1), lowest, highest)
        graded = (
            lowest,
            highest,
            mean,
            np.where(natural.peak > natural.highest, np.fmax(highest, natural.peak), highest),
        )
        levels = np.where(is_changed, graded, natural[:4])
        return natural._replace(**dict(zip(natural._fields, levels, strict=False)))

    def digests(self, boxes: Floats) -> list[str]:
        graded = self.blocks.digests(widened(np.reshape(boxes, (-1, 4)), REACH + SEGMENT))
        return list(map(digest_values, super().digests(boxes), graded))

    def _by_square(self, xy: Floats, rows: Ints) -> Iterator[tuple[Ints, Profiles]]:
        """These rows of the points in groups, each with the profiles that reach it."""
        squares = cell_keys(cells_at(xy[rows], SQUARE))
        for key in np.unique(squares):
            yield rows[squares == key], self.profiles(widened(cell_boxes(key, SQUARE), REACH))
