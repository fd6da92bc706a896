"""Gives each feature of land cover its class, its material and its rank."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import shapely

from citygen.arrays import Bools, Floats, Ints, Shapes
from citygen.hashing import uniform
from citygen.themes.ground.cover.classes import CLASSES, SPORTS, SURFACES, CoverClass, Use
from citygen.themes.ground.finishes import Finish
from citygen.themes.ground.layout import KERB, Rank, RankedSurfaces
from citygen.themes.ground.site import Features

# Districts share the ranks up to COURTYARDS, and other areas those from MAPPED to TAXIWAYS.
COURTYARDS, MAPPED, TAXIWAYS, RUNWAYS = (Rank.COVER + step for step in (8, 10, 95, 96))
STREET_SIDE = Rank.SIDEWALK + 95  # bays along a street lie between its carriageway and its sidewalk
NEXT = 1e-6  # from an area's rank to the end of the range that holds it alone
WHOLE = 600.0  # metres across, from which a polygon may arrive cut
SCHOOL_YARD = 8000.0  # square metres, from which a school has lawns
LINEAR = (Use.RUNWAY, Use.TAXIWAY, Use.TRACK)  # they may be mapped as lines
UNKNOWN = CoverClass(Finish.COVER_LAWN, Use.PLANTED)
# Factors for one field or meadow, of which each takes one.
CROP_TINTS = np.array([(1, 1, 1), (1, 0.9, 0.8), (0.72, 0.92, 0.66), (0.84, 0.8, 0.76), (0.82, 1, 0.8), (1, 0.96, 0.7)])


@dataclass(frozen=True)
class Areas:
    """The features of land cover that are built, each with one surface."""

    features: Features
    use: Ints
    sport: np.ndarray  # the first that is tagged, or ""
    surfaces: RankedSurfaces  # those of lines are the lines themselves

    def __len__(self) -> int:
        return len(self.use)

    @property
    def shapes(self) -> Shapes:
        return self.features.shapes

    @property
    def is_whole(self) -> Bools:
        """Whether each is a polygon that every cell near it gets uncut."""
        bounds, whole_area = shapely.bounds(self.shapes), self.features.rows["area"].to_numpy()
        is_small, area = (bounds[:, 2:] - bounds[:, :2]).max(axis=1) < WHOLE, shapely.area(self.shapes)
        return is_small & (area > 0) & (abs(area - whole_area) <= 1e-5 * area)

    def take(self, rows: Ints | Bools) -> Self:
        return type(self)(self.features.take(rows), self.use[rows], self.sport[rows], self.surfaces.take(rows))


def classified(features: Features) -> Areas:
    """The areas that lie on the ground. The other features are reported, unless they are buildings."""
    features = _with_runway_outlines_filled(features.take(~features.has("building")))
    finish, use, tint = _classes(features)
    sport = np.array([word.partition(";")[0].strip() for word in features.words("sport").tolist()], str)
    area = features.rows["area"].to_numpy()

    is_yard = (use == Use.SCHOOL) & (area < SCHOOL_YARD)
    finish[is_yard] = Finish.COVER_PAVING
    use[use == Use.SCHOOL] = np.where(is_yard, Use.PLAIN, Use.DISTRICT)[use == Use.SCHOOL]
    is_pitch = np.isin(use, (Use.PITCH, Use.TRACK))
    _restyle(finish, tint, np.where(is_pitch, sport, ""), SPORTS)
    is_planted = (use == Use.PLANTED) & (features.words("leisure") != "playground")
    _restyle(finish, tint, np.where(is_planted | (use == Use.CROP), "", features.words("surface")), SURFACES)
    finish[is_pitch & (finish == Finish.COVER_LAWN)] = Finish.COVER_TURF
    picks = uniform(features.rows["shape"].to_numpy()[use == Use.CROP], 0) * len(CROP_TINTS)
    strength = np.where(finish[use == Use.CROP] == Finish.COVER_FIELD, 1, 0.45)[:, None]
    tint[use == Use.CROP] = CROP_TINTS[picks.astype(int)] ** strength

    is_low = np.isin(use, (Use.YARD, Use.PARKING, Use.BAY, Use.RUNWAY, Use.TAXIWAY))
    angle = np.nan_to_num(features.rows["angle"].to_numpy())
    rank, lift = _ranks(features, use, area), np.where(is_low, -KERB, 0)
    surfaces = RankedSurfaces(features.shapes, features.feature, finish, rank, lift, angle=angle, tint=tint)
    return Areas(features, use, sport, surfaces).take(_can_be_built(features, use))


def _with_runway_outlines_filled(features: Features) -> Features:
    """A runway is never a loop, so a closed line is its outline."""
    rows = np.flatnonzero((features.words("aeroway") == "runway") & (shapely.get_num_points(features.shapes) > 3))
    if not len(rows := rows[shapely.is_closed(features.shapes[rows])]):
        return features
    shapes, areas = features.shapes.copy(), features.rows["area"].to_numpy().copy()
    shapes[rows] = shapely.buffer(shapely.build_area(shapely.node(shapes[rows])), 0)
    areas[rows] = shapely.area(shapes[rows])
    return replace(features, shapes=shapes, rows=features.rows.drop_columns("area").append_column("area", [areas]))


def _classes(features: Features) -> tuple[Ints, Ints, Floats]:
    """Each one's finish, use and tint, by the first of its tags that has a class."""
    classes, which = [UNKNOWN], np.zeros(len(features), np.int64)
    for key, table in CLASSES.items():
        found = features.lookup(key, {word: len(classes) + row for row, word in enumerate(table)}, 0)
        which = np.where(which > 0, which, found)
        classes += table.values()
    features.report((which == 0) & (features.dimensions == 2), "defaulted", "unknown land cover is built as a lawn")
    finish, use, tint = (np.array(column)[which] for column in zip(*classes, strict=True))
    return finish, use, tint


def _restyle(finish: Ints, tint: Floats, words: np.ndarray, table: dict[str, CoverClass]) -> None:
    """Change the finish and tint of the rows whose word is in the table."""
    for word in table.keys() & set(words.tolist()):
        finish[words == word], _, tint[words == word] = table[word]


def _ranks(features: Features, use: Ints, area: Floats) -> Floats:
    """Smaller areas rank higher. A car park or a pitch counts as a tenth of its size, being more specific."""
    is_specific = np.isin(use, (Use.PARKING, Use.BAY, Use.PITCH, Use.TRACK, Use.HELIPAD))
    weighed = np.minimum(area, 1e15) * np.where(is_specific, 0.1, 1)
    smallness = 1 - np.log10(1 + weighed) / 16  # from 0 to 1
    at_street = (use == Use.PARKING) & features.has_any("parking", ("street_side", "lane", "layby"))
    return np.select(
        [use == Use.DISTRICT, use == Use.TAXIWAY, use == Use.RUNWAY, at_street],
        [Rank.COVER + 7 * smallness, TAXIWAYS, RUNWAYS, STREET_SIDE + smallness],
        MAPPED + 80 * smallness,
    )


def _can_be_built(features: Features, use: Ints) -> Bools:
    is_elsewhere = (
        features.has_any("parking", ("underground", "rooftop", "multi-storey"))
        | features.has_any("location", ("underground", "roof", "rooftop", "indoor"))
        | features.has("indoor")
        | np.isin(use, (Use.PARKING, Use.BAY)) & np.char.startswith(features.words("layer"), "-")
    )
    has_area = (features.dimensions == 2) | (features.dimensions == 1) & np.isin(use, LINEAR)
    features.report(has_area & is_elsewhere, "skipped", "land cover is underground, indoors or on a roof")
    features.report(~has_area, "skipped", "land cover is not a polygon")
    return has_area & ~is_elsewhere
