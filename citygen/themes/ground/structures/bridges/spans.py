"""The centre lines of the bridges on one level, and what lies round them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import shapely
from scipy.spatial import KDTree

from citygen.arrays import Bools, Floats, Ints, expand, stacked
from citygen.themes.ground import tags
from citygen.themes.ground.grading.profiles import DECK
from citygen.themes.ground.layout import RankedSurfaces
from citygen.themes.ground.lines import Lines
from citygen.themes.ground.meshing.levels import LevelMesh
from citygen.themes.ground.site import Site
from citygen.themes.ground.streets import are_driven
from citygen.themes.ground.water.shores import WATERS

FOOT_DECK = 0.4  # metres: the thickness of a footbridge
FULL_DECK, TAPER = 14.0, 6.0  # metres from a street or track within which a deck is DECK thick, and over which it thins
LOW_DECK = 0.3  # of its height over water, which is the most that a deck is thick, down to FOOT_DECK
SAMPLE = 2.0  # metres between the points that stand for a centre line
FAST = ("motorway", "motorway_link", "trunk", "trunk_link")


class Samples(NamedTuple):
    """Points along centre lines."""

    xy: Floats
    line: Ints
    directions: Floats
    tree: KDTree


@dataclass(frozen=True)
class Spans:
    """One level of bridges in a cell."""

    deck: LevelMesh
    ground: LevelMesh
    others: list[LevelMesh]  # the ground and the other levels of bridges
    surfaces: RankedSurfaces
    site: Site
    lines: Lines
    is_heavy: Bools  # (lines,) a street or a track, not a footway
    is_walled: Bools  # (lines,) a motorway or a railway, which has concrete parapets and no railings

    @classmethod
    def of(
        cls, deck: LevelMesh, ground: LevelMesh, decks: list[LevelMesh], surfaces: RankedSurfaces, site: Site
    ) -> "Spans":
        roads, rails = (
            one.take((tags.levels(one) == deck.level) & (one.dimensions == 1)) for one in (site.roads, site.rails)
        )
        shapes, is_heavy, is_walled = stacked(
            (roads.shapes, are_driven(roads), roads.has_any("highway", FAST)),
            (rails.shapes, ~rails.has_any("railway", ["platform"]), rails.has_any("railway", ["rail"])),
        )
        others = [ground, *(one for one in decks if one is not deck)]
        return cls(deck, ground, others, surfaces, site, Lines.of(shapes), is_heavy, is_walled)

    @cached_property
    def samples(self) -> Samples:
        counts = np.ceil(self.lines.lengths / SAMPLE).astype(np.int64)
        line, number = expand(np.zeros_like(counts), counts)
        along = (number + 0.5) * self.lines.lengths[line] / counts[line]
        xy = self.lines.points_at(line, along)
        return Samples(xy, line, self.lines.tangents_at(line, along), KDTree(xy))

    @cached_property
    def _heavy_tree(self) -> KDTree:
        return KDTree(self.samples.xy[self.is_heavy[self.samples.line]])

    def to_heavy(self, xy: Floats) -> Floats:
        """Metres from points (..., 2) to the nearest street or track of this level; infinite if it is far."""
        return self._heavy_tree.query(xy, distance_upper_bound=FULL_DECK + TAPER)[0]

    @cached_property
    def _water(self) -> LevelMesh:
        mesh = self.ground.mesh
        return replace(self.ground, mesh=mesh.only(np.isin(self.surfaces.finish[mesh.triangle_owner], WATERS)))

    def thickness(self, xyz: Floats) -> Floats:
        """Metres from the top of the kerbs to the underside, at points (..., 3) of the deck."""
        full = np.interp(self.to_heavy(xyz[..., :2]), [FULL_DECK, FULL_DECK + TAPER], [DECK, FOOT_DECK])
        water = self._water.heights_at(self.within_cell(xyz[..., :2].reshape(-1, 2))).reshape(full.shape)
        return np.fmin(full, np.maximum(LOW_DECK * (xyz[..., 2] - water), FOOT_DECK))

    def nearest(self, xy: Floats) -> tuple[Floats, Bools]:
        """The direction of the centre line nearest to each point, and whether that line `is_walled`."""
        _, sample = self.samples.tree.query(xy, distance_upper_bound=FULL_DECK + TAPER)
        directions = np.vstack([self.samples.directions, [0, 0]])
        return directions[sample], np.append(self.is_walled[self.samples.line], False)[sample]

    def within_cell(self, xy: Floats) -> Floats:
        return np.clip(xy, self.site.box[:2] + 0.002, self.site.box[2:] - 0.002)

    def touch(self, shapes: np.ndarray, rows: Bools) -> Bools:
        """Whether each shape meets any of some surfaces."""
        found = shapely.STRtree(self.surfaces.shapes[rows]).query(shapes, "intersects")[0]
        return np.bincount(found, minlength=len(shapes)) > 0
