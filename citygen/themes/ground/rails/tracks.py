"""The tracks near a cell, in short pieces, each with its gauge and the kind of bed that it lies on."""

from dataclasses import dataclass, replace
from enum import IntEnum

import numpy as np
import shapely

from citygen.arrays import Floats, Ints, expand, widened
from citygen.themes.ground import tags
from citygen.themes.ground.layout import Columns, Geometry, Integer, Real
from citygen.themes.ground.lines import Lines
from citygen.themes.ground.site import Features, Site
from citygen.themes.ground.streets import Network

STANDARD = 1435.0
GAUGES = {  # millimetres, where no tag gives them
    **dict.fromkeys(["rail", "light_rail", "tram", "subway", "preserved", "disused"], STANDARD),
    **{"narrow_gauge": 1000.0, "funicular": 1000.0, "miniature": 381.0},
}
GAUGE_WORDS = {"standard": STANDARD, "narrow": 1000.0, "broad": 1600.0}
GAUGE_RANGE = 80, 3500
PIECE = 16.0  # metres of track that have one bed, counted from the way's start
REACH = 55.0  # metres round the cell in which pieces are made
IN_TOWN = 20.0  # a tram this near to a carriageway or building is paved
BESIDE_STREET = 5.0  # and one this near to a carriageway stays at its level, even beside a square


class Bed(IntEnum):
    """What a track lies in."""

    BALLAST = 0
    STREET = 1
    SQUARE = 2
    GRASS = 3


@dataclass(frozen=True)
class TrackPieces(Columns):
    """Lengths of track, in order of way and then of distance."""

    way: Integer = ()  # a row of the tracks
    start: Real = 0.0  # metres along the way
    end: Real = 0.0
    gauge: Real = 0.0  # metres between the rails
    rank_offset: Integer = 0
    bed: Integer = Bed.BALLAST
    line: Geometry = None

    def runs(self, lines: Lines) -> "TrackPieces":
        """With consecutive pieces that have one bed joined."""
        goes_on = (np.diff(self.way) == 0) & (np.diff(self.bed) == 0) & (self.start[1:] == self.end[:-1])
        runs, end = self.take(np.append(True, ~goes_on)), self.end[np.append(~goes_on, True)]
        return replace(runs, end=end, line=lines.substrings(runs.way, runs.start, end))


def track_pieces(site: Site, network: Network, tracks: Features, lines: Lines) -> TrackPieces:
    """The pieces of `tracks`, which `lines` has the points of."""
    gauges = _gauges(tracks)
    way, number = expand(np.zeros(len(tracks), np.int64), np.ceil(lines.lengths / PIECE).astype(np.int64))
    start, end = number * PIECE, np.minimum((number + 1) * PIECE, lines.lengths[way])
    middle, near = lines.points_at(way, (start + end) / 2), widened(site.box, REACH)
    is_near = ((middle >= near[:2]) & (middle <= near[2:])).all(axis=1)
    pieces = TrackPieces(way, start, end, gauges[way], tags.rank_offsets(tracks)[way]).take(is_near)
    pieces = replace(pieces, line=lines.substrings(pieces.way, pieces.start, pieces.end))
    return replace(pieces, bed=_beds(site, network, tracks, pieces))


def _gauges(tracks: Features) -> Floats:
    millimetres = tracks.lookup("gauge", GAUGE_WORDS, np.nan)
    is_number = np.isnan(millimetres)
    millimetres[is_number] = tags.numbers(tracks.take(is_number), "gauge", *GAUGE_RANGE)
    return np.where(np.isnan(millimetres), tracks.lookup("railway", GAUGES, STANDARD), millimetres) / 1000


def _beds(site: Site, network: Network, tracks: Features, pieces: TrackPieces) -> Ints:
    surface = tracks.lookup("surface", tags.MATERIALS, "")
    is_paved = (tracks.has("embedded") | np.isin(surface, ["asphalt", "concrete", "setts", "paving"]))[pieces.way]
    is_tram = tracks.has_any("railway", ["tram", "light_rail"]) & (tracks.words("embedded") != "no")
    is_tram = is_tram[pieces.way] | is_paved
    beds, rows = np.where(is_paved, Bed.STREET, Bed.BALLAST), np.flatnonzero(is_tram)
    if len(rows):
        streets, roads, middles = network.stretches, site.roads, shapely.centroid(pieces.line[rows])
        carriageways = shapely.STRtree(np.where(streets.is_alley, None, streets.shape))
        is_square = (roads.words("highway") == "pedestrian") & ~tags.are_hidden(roads)
        surroundings = [  # the first that a piece's middle is near enough to decides
            (carriageways, streets.rank_offset, BESIDE_STREET, Bed.STREET),
            (shapely.STRtree(roads.shapes[is_square]), tags.rank_offsets(roads)[is_square], 4.0, Bed.SQUARE),
            (carriageways, streets.rank_offset, IN_TOWN, Bed.STREET),
            (site.building_tree, np.zeros(len(site.buildings)), IN_TOWN, Bed.STREET),
        ]
        for tree, rank_offsets, distance, bed in surroundings:
            piece, other = tree.query(middles, "dwithin", distance)
            piece = piece[pieces.rank_offset[rows[piece]] == rank_offsets[other]]
            beds[rows[piece]] = bed
            rows, middles = np.delete(rows, piece), np.delete(middles, piece)
    return np.where((tracks.words("surface") == "grass")[pieces.way], Bed.GRASS, beds)
