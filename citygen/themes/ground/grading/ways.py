"""The streets, tracks and footways that may get a profile, with what their class asks of it."""

from dataclasses import dataclass, fields
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
import shapely

from citygen.arrays import Bools, Floats, Ints, ranges, starts_of
from citygen.hashing import mix
from citygen.themes.ground import tags
from citygen.themes.ground.grading.profiles import Traffic
from citygen.themes.ground.layout import Columns, Flag, Integer, Real
from citygen.themes.ground.lines import Lines
from citygen.themes.ground.paths import walkways
from citygen.themes.ground.rails.tracks import GAUGES
from citygen.themes.ground.site import Features
from citygen.themes.ground.streets.classes import Order, are_driven, describe


class Standard(NamedTuple):
    """How a class of way is graded."""

    grade: float  # the steepest, unless the hill is steeper
    smoothing: float  # metres. Bumps of about six times this length and less are evened out.
    weight: float  # where two ways cannot both keep to the terrain, the lighter gives way


STREETS = {
    Order.TRACK: Standard(0.18, 7, 0.3),
    Order.SERVICE: Standard(0.15, 8, 0.4),
    Order.LIVING: Standard(0.12, 9, 0.7),
    Order.RESIDENTIAL: Standard(0.10, 11, 1.0),
    Order.TERTIARY: Standard(0.08, 13, 1.3),
    Order.SECONDARY: Standard(0.08, 14, 1.6),
    Order.PRIMARY: Standard(0.07, 16, 2.0),
    Order.TRUNK: Standard(0.06, 19, 2.5),
    Order.MOTORWAY: Standard(0.05, 22, 3.0),
}
SLIP_ROAD, RAILWAY, TRAMWAY = Standard(0.07, 14, 1.0), Standard(0.025, 30, 2.0), Standard(0.07, 14, 0.5)
TRACKS = {"tram": TRAMWAY, "light_rail": TRAMWAY, "miniature": TRAMWAY, "funicular": Standard(1.0, 14, 0.5)}
FOOTWAY, STEPS = Standard(0.14, 4, 0.03), Standard(0.7, 1, 0.03)
HALF_BED, HALF_TRAMWAY = 2.0, 1.3  # metres


@dataclass(frozen=True)
class WayClasses(Columns):
    """A row for each way."""

    contents: Integer = ()  # a hash of its id and shape
    way: Integer = 0
    level: Integer = 0
    traffic: Integer = Traffic.ROAD
    half: Real = 0.0
    grade: Real = 0.0  # and the rest of its Standard
    smoothing: Real = 0.0
    weight: Real = 0.0
    is_paired: Flag = False  # a one-way street or a track, which shares its height with another beside it
    is_sunk: Flag = False  # it lies in a cutting, so it dips under a bridge sooner than lift it


class Ways(NamedTuple):
    """Ways with their points."""

    classes: WayClasses
    starts: Ints  # way i has points[starts[i]:starts[i + 1]]
    points: Floats  # (points, 2)
    nodes: Ints  # (points,) equal where ways are joined

    @classmethod
    def of(cls, roads: Features, rails: Features) -> Self:
        roads, rails = (one.take((shapely.length(one.shapes) > 0.01) & (one.dimensions == 1)) for one in (roads, rails))
        roads, rails = (one.take(~tags.are_left_out(one)) for one in (roads, rails))
        is_driven = are_driven(roads)
        is_metro = rails.has_any("railway", ["subway"]) & (_are_below(rails, "layer") | _are_below(rails, "level"))
        parts = [
            _streets(roads.take(is_driven)),
            _footways(roads.take(~is_driven & roads.has_any("highway", walkways.CLASSES))),
            _tracks(rails.take(rails.has_any("railway", GAUGES) & ~is_metro)),
        ]
        return cls.from_table(pa.concat_tables(parts))

    @classmethod
    def from_table(cls, table: pa.Table) -> Self:
        """A way that the table has several times is kept once, and the ways are in an order of their own."""
        table = table.take(np.unique(table["contents"].to_numpy(), return_index=True)[1])
        classes = WayClasses(*(table[one.name].to_numpy() for one in fields(WayClasses)))
        x, y, nodes = (table[name].combine_chunks() for name in ("x", "y", "nodes"))
        points = np.stack([x.flatten().to_numpy(), y.flatten().to_numpy()], axis=1)
        return cls(classes, starts_of(x.value_lengths().to_numpy()), points, nodes.flatten().to_numpy())

    def table(self) -> pa.Table:
        columns = {one.name: getattr(self.classes, one.name) for one in fields(WayClasses)}
        lists = {"x": self.points[:, 0], "y": self.points[:, 1], "nodes": self.nodes}
        return pa.table(
            columns | {name: pa.LargeListArray.from_arrays(self.starts, one) for name, one in lists.items()}
        )

    def take(self, rows: Ints | Bools) -> "Ways":
        counts = np.diff(self.starts)[rows]
        points = ranges(self.starts[:-1][rows], counts)
        return Ways(self.classes.take(rows), starts_of(counts), self.points[points], self.nodes[points])

    @property
    def boxes(self) -> Floats:
        """(ways, 4)"""
        return np.hstack([side.reduceat(self.points, self.starts[:-1]) for side in (np.minimum, np.maximum)])

    def meeting(self, box: Floats) -> Bools:
        boxes = self.boxes
        return np.all((boxes[:, :2] <= box[2:]) & (boxes[:, 2:] >= box[:2]), axis=1)


def _streets(roads: Features) -> pa.Table:
    streets = describe(roads, np.arange(len(roads)), False)
    standards = np.array([STREETS[order] for order in Order])[streets.order]
    standards[streets.is_link] = SLIP_ROAD
    return _table(roads, Traffic.ROAD, streets.width / 2, standards, streets.is_oneway & ~streets.is_alley)


def _footways(paths: Features) -> pa.Table:
    usual = paths.lookup("highway", {name: one.width for name, one in walkways.CLASSES.items()}, 2.0)
    width = tags.widths(paths, *walkways.WIDTH_RANGE)
    standards = paths.lookup("highway", {"steps": STEPS}, FOOTWAY)
    return _table(paths, Traffic.FOOT, np.where(np.isnan(width), usual, width) / 2, standards, False)


def _tracks(rails: Features) -> pa.Table:
    half = np.where(rails.has_any("railway", TRACKS), HALF_TRAMWAY, HALF_BED)
    return _table(rails, Traffic.RAIL, half, rails.lookup("railway", TRACKS, RAILWAY), True)


def _are_below(features: Features, tag: str) -> Bools:
    return np.char.startswith(features.words(tag), "-")


def _table(features: Features, traffic: Traffic, half: Floats, standards: Floats, is_paired: Bools | bool) -> pa.Table:
    way, level = features.ways, tags.levels(features)
    contents = mix(way.view(np.uint64) + features.rows["shape"].to_numpy()).view(np.int64)
    is_sunk, (grade, smoothing, weight) = _are_below(features, "layer"), standards.T
    classes = WayClasses(contents, way, level, traffic, half, grade, smoothing, weight, is_paired, is_sunk)
    lines = Lines.of(features.shapes)

    # With no ids, ways are joined at equal coordinates; a bridge or tunnel is joined to other levels only at its ends.
    east, north = np.rint(lines.points * 1000).astype(np.int64).view(np.uint64).T
    levels = level[lines.line]
    levels[lines.starts[:-1]] = levels[lines.starts[1:] - 1] = 0
    nodes = mix(mix(mix(east) + north) + levels.view(np.uint64)).view(np.int64)
    ids = features.rows["node_ids"].combine_chunks()
    has_ids = ids.is_valid().to_numpy(zero_copy_only=False)
    known = np.zeros(shapely.get_num_points(features.shapes).sum(), np.int64)
    known[np.repeat(has_ids, shapely.get_num_points(features.shapes))] = ids.flatten().to_numpy()
    known = mix(mix(mix(east) + north) + known[lines.source].view(np.uint64), 1).view(np.int64)
    return Ways(classes, lines.starts, lines.points, np.where(has_ids[lines.line], known, nodes)).table()
