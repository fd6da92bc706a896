"""Footways, cycleways, steps, pedestrian streets, piers and squares, as they are mapped."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import shapely

from citygen.arrays import Bools, Floats, Ints, Shapes
from citygen.themes.ground import streets, tags
from citygen.themes.ground.finishes import Finish
from citygen.themes.ground.layout import Surfaces
from citygen.themes.ground.paths import ranks
from citygen.themes.ground.paths.rays import Targets
from citygen.themes.ground.site import Features


class PathClass(NamedTuple):
    """What a `highway` value means where other tags say nothing."""

    width: float
    finish: int
    priority: int  # the higher is built where two overlap


CLASSES = {
    "bridleway": PathClass(2.0, Finish.PATH_EARTH, 0),
    "path": PathClass(1.5, Finish.PATH_GRAVEL, 0),
    "construction": PathClass(2.0, Finish.PATH_EARTH, 0),
    "footway": PathClass(2.0, Finish.PATH_PAVING, 10),
    "sidewalk": PathClass(2.0, Finish.PATH_PAVING, 10),
    "traffic_island": PathClass(2.0, Finish.PATH_PAVING, 10),
    "cycleway": PathClass(2.5, Finish.PATH_ASPHALT, 20),
    "pedestrian": PathClass(6.0, Finish.PATH_PAVING, 30),
    "platform": PathClass(2.5, Finish.PATH_CONCRETE, 40),
    "pier": PathClass(2.5, Finish.PATH_WOOD, 40),
    "steps": PathClass(2.0, Finish.PATH_STEPS, 50),
}
FINISHES = {name: Finish[f"PATH_{name.upper()}"] for name in set(tags.MATERIALS.values())}
UNPAVED = (Finish.PATH_GRAVEL, Finish.PATH_EARTH)
WIDTH_RANGE = 0.3, 60.0
TAGS = ("highway", "area:highway", "place", "man_made", "footway", "cycleway", "path", "bicycle")


@dataclass(frozen=True)
class Walkways:
    """The lines that are walked or cycled on, above the ground."""

    features: Features
    kind: np.ndarray  # a key of CLASSES
    width: Floats
    finish: Ints
    rank_offset: Ints

    @classmethod
    def of(cls, roads: Features) -> "Walkways":
        kind = _kinds(roads)
        is_chosen = (roads.dimensions == 1) & (kind != "") & ~tags.are_hidden(roads)
        features, kind = roads.take(is_chosen), kind[is_chosen]
        usual, finish, _ = _class_values(kind)
        width = tags.widths(features, *WIDTH_RANGE)
        width = np.where(np.isnan(width), usual, width)
        return cls(features, kind, width, _finishes(features, kind, finish), tags.rank_offsets(features))

    @cached_property
    def targets(self) -> Targets:
        return Targets(self.features.shapes)

    @cached_property
    def shapes(self) -> Shapes:
        """Ends are rounded so that ways join at any angle, but for those that would jut over what they meet."""
        is_cut_square = np.isin(self.kind, ["steps", "pier", "platform"]) | (self.rank_offset > 0)
        shapes = np.empty(len(self.width), object)
        for cap, rows in (("flat", is_cut_square), ("round", ~is_cut_square)):
            lines, half = self.features.shapes[rows], self.width[rows] / 2
            shapes[rows] = shapely.buffer(lines, half, quad_segs=2, cap_style=cap, join_style="mitre", mitre_limit=1.5)
        return shapes

    def are(self, role: str) -> Bools:
        """Whether each is tagged as a "sidewalk" or a "crossing"."""
        return np.any([self.features.words(key) == role for key in ("footway", "cycleway", "path")], axis=0)

    def surfaces(self) -> Surfaces:
        # The stub of a crossing gives way to the sidewalk that it starts from.
        priority = np.where(self.are("crossing"), 0, _class_values(self.kind)[2] + 1)
        rank = ranks.PATH + priority + 5 * ~np.isin(self.finish, UNPAVED) + self.rank_offset
        return Surfaces(self.shapes, self.features.feature, self.finish, rank, axis=self.features.shapes)


def squares(roads: Features) -> Surfaces:
    """The polygons that are walked on. The smaller of two is built."""
    kind = _kinds(roads)
    is_chosen = (roads.dimensions == 2) & (kind != "") & ~tags.are_hidden(roads)
    features, kind = roads.take(is_chosen), kind[is_chosen]
    area, angle = (features.rows[name].to_numpy() for name in ("area", "angle"))
    rank = ranks.SQUARE + 40 / (1 + np.sqrt(area) / 20)
    # `place=square` often takes in the streets and gardens round about, so it paves only what nothing else claims.
    is_outline = ~features.has("highway") & ~features.has("area:highway") & (kind == "pedestrian")
    rank = np.where(is_outline, ranks.FRONTAGE + 0.5, rank)
    finish = _finishes(features, kind, _class_values(kind)[1])
    return Surfaces(features.shapes, features.feature, finish, rank + tags.rank_offsets(features), angle=angle)


def _kinds(roads: Features) -> np.ndarray:
    """Each feature's key in CLASSES, or "" if it has none."""
    highway, area = roads.words("highway"), roads.words("area:highway")
    kind = np.where(roads.words("man_made") == "pier", "pier", "")
    kind = np.where((roads.words("place") == "square") & (roads.dimensions == 2), "pedestrian", kind)
    for word, tag in ((area, "area:highway"), (highway, "highway")):
        kind = np.where(streets.are_driven(roads, tag), "", np.where(np.isin(word, list(CLASSES)), word, kind))
    return kind


def _class_values(kind: np.ndarray) -> Floats:
    """The fields of each one's PathClass. (fields, features)"""
    names = sorted(CLASSES)
    return np.array([CLASSES[name] for name in names], float)[np.searchsorted(names, kind)].T


def _finishes(features: Features, kind: np.ndarray, usual: Floats) -> Ints:
    is_cycled = (kind == "path") & (features.words("bicycle") == "designated")
    usual = np.where((kind == "path") & features.has("bridge"), Finish.PATH_WOOD, usual)
    usual = np.where((kind == "pier") & (features.dimensions == 2), Finish.PATH_CONCRETE, usual)
    finish = tags.finishes(features, FINISHES, np.where(is_cycled, Finish.PATH_ASPHALT, usual).astype(np.int64))
    return np.where((kind == "steps") & ~np.isin(finish, [*UNPAVED, Finish.PATH_WOOD]), Finish.PATH_STEPS, finish)
