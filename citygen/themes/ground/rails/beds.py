"""The surfaces of railways: beds, the paving of level crossings, and platforms."""

import numpy as np
import shapely

from citygen.arrays import Ints, Shapes
from citygen.themes.ground import tags
from citygen.themes.ground.finishes import Finish
from citygen.themes.ground.layout import KERB, NO_FEATURE, Rank, RankedSurfaces
from citygen.themes.ground.rails.tracks import STANDARD, Bed, TrackPieces
from citygen.themes.ground.site import Features, Site
from citygen.themes.ground.streets import Network, are_driven

PLATFORM, PAVED = Rank.RAIL + 50, Rank.RAIL + 60  # ballast ranks under both
BEDS = np.array(  # by Bed: finish, rank, lift, and metres beside a rail of standard gauge
    [
        (Finish.RAIL_BALLAST, Rank.RAIL + 1, 0.0, 1.5),
        (Finish.ROAD_ASPHALT, PAVED + 10, -KERB, 1.0),
        (Finish.PATH_ASPHALT, Rank.SQUARE - 1, 0.0, 1.0),
        (Finish.COVER_LAWN, Rank.PATH - 1, 0.0, 1.0),
    ]
)
WIDEST_GAPS = {Bed.BALLAST: 4.0, Bed.STREET: 1.6}  # metres of land between two beds that are filled
WALKED = ("footway", "path", "cycleway", "pedestrian", "bridleway")
CROSSING_PATH = 3.0  # metres: the width of a path over a track, and of a street's two sidewalks together
PLATFORM_WIDTH, PLATFORM_HEIGHT = 3.0, 0.55
CLEARANCE = 0.7  # metres from a rail to the nearest that a platform may come
PLATFORM_FINISHES = {one: Finish[f"PATH_{one.upper()}"] for one in tags.MATERIALS.values()}


def beds(site: Site, network: Network, runs: TrackPieces, feature: Ints) -> RankedSurfaces:
    """A bed for each run of track, with the narrow gaps between them filled, and paved where streets cross."""
    finish, rank, lift, shoulder = BEDS[runs.bed].T
    half = runs.gauge / 2 + shoulder * np.sqrt(runs.gauge * 1000 / STANDARD)
    shapes = np.empty(len(runs), object)
    for rows, cap in ((runs.rank_offset <= 0, "square"), (runs.rank_offset > 0, "flat")):  # or a deck would hide rails
        shapes[rows] = shapely.buffer(runs.line[rows], half[rows], cap_style=cap, join_style="mitre", mitre_limit=2)
    side = np.where(runs.bed == Bed.BALLAST, Finish.WALL_CONCRETE, Finish.PATH_KERB)
    laid = RankedSurfaces(shapes, feature, finish, rank + runs.rank_offset, lift, side=side)
    parts, is_ballast = [laid], runs.bed == Bed.BALLAST
    for bed, rank_offset in np.unique([runs.bed, runs.rank_offset], axis=1).T.tolist():
        if bed in WIDEST_GAPS:
            rows = np.flatnonzero((runs.bed == bed) & (runs.rank_offset == rank_offset))
            beside = (network.stretches.rank_offset == rank_offset) & ~network.stretches.is_alley & (bed == Bed.STREET)
            gaps, first = _gaps(shapes[rows], network.stretches.shape[beside], WIDEST_GAPS[bed]), rows[0]
            parts.append(
                RankedSurfaces(gaps, NO_FEATURE, finish[first], laid.rank[first] - 1, lift[first], side=side[first])
            )
    return RankedSurfaces.joined(
        [*parts, _level_crossings(site, network, runs.take(is_ballast), laid.take(is_ballast))]
    )


def _gaps(beds: Shapes, carriageways: Shapes, widest: float) -> Shapes:
    """Polygons that cover the narrow gaps between beds, and between a bed and a carriageway. They overlap the beds."""

    def grown(shapes: Shapes, by: float) -> Shapes:
        return shapely.buffer(shapes, by, join_style="mitre", mitre_limit=2)

    beside = carriageways[np.unique(shapely.STRtree(carriageways).query(beds, "dwithin", widest)[1])]
    if len(beds) + len(beside) < 2:
        return beds[:0]
    closed = grown(shapely.union_all(grown(np.append(beds, beside), widest / 2)), -widest / 2 - 0.1)
    if len(beside):
        closed = shapely.intersection(closed, shapely.union_all(grown(beds, widest)))
    parts = shapely.get_parts(closed)
    return parts[shapely.area(parts) > 0]


def _level_crossings(site: Site, network: Network, runs: TrackPieces, ballast: RankedSurfaces) -> RankedSurfaces:
    """Paving in place of the ballast, for each path and each street's sidewalks that cross a track."""
    if not len(runs):
        return RankedSurfaces()
    roads, widths = site.roads, np.full(len(site.roads), CROSSING_PATH)
    widths[network.stretches.way] += network.stretches.width * ~network.stretches.is_alley
    is_way = (roads.dimensions == 1) & (roads.has_any("highway", WALKED) | are_driven(roads))
    run, way = shapely.STRtree(roads.shapes).query(runs.line, "intersects")
    is_level = (is_way & ~tags.are_left_out(roads))[way] & (runs.rank_offset[run] == tags.rank_offsets(roads)[way])
    run, way = run[is_level], way[is_level]
    strips = shapely.buffer(roads.shapes[way], widths[way] / 2, cap_style="square", join_style="mitre", mitre_limit=2)
    wide = shapely.buffer(runs.line[run], 3.0, cap_style="square", join_style="mitre", mitre_limit=2)
    parts, pair = shapely.get_parts(shapely.intersection(strips, wide), return_index=True)
    is_crossing = (shapely.area(parts) > 0) & shapely.intersects(parts, runs.line[run[pair]])
    run = run[pair[is_crossing]]
    return RankedSurfaces(parts[is_crossing], ballast.feature[run], Finish.PATH_CONCRETE, PAVED + runs.rank_offset[run])


def platforms(features: Features, pieces: TrackPieces) -> RankedSurfaces:
    """Platforms from polygons and lines, kept clear of the rails. Those for trains are raised."""
    if not len(features):
        return RankedSurfaces()
    shapes, is_line, rank_offset = features.shapes.copy(), features.dimensions == 1, tags.rank_offsets(features)
    widths = np.nan_to_num(tags.widths(features.take(is_line), 0.5, 30), nan=PLATFORM_WIDTH)
    is_long = np.where(is_line, shapely.length(shapes) > 90, features.rows["area"].to_numpy() > 400)
    is_raised = features.has("train") | features.has("subway") | is_long & ~features.has("tram")
    shapes[is_line] = shapely.buffer(shapes[is_line], widths / 2, cap_style="flat", join_style="mitre", mitre_limit=2)
    platform, piece = shapely.STRtree(pieces.line).query(shapes, "dwithin", 2.5)
    half = pieces.gauge[piece] / 2 + CLEARANCE
    is_close = shapely.dwithin(shapes[platform], pieces.line[piece], half)
    is_close &= rank_offset[platform] == pieces.rank_offset[piece]
    if is_close.any():
        cut, which = np.unique(platform[is_close], return_inverse=True)
        clear = shapely.buffer(pieces.line[piece[is_close]], half[is_close], quad_segs=1)
        united = shapely.buffer(shapely.geometrycollections(clear, indices=which), 0)
        shapes[cut] = shapely.difference(shapes[cut], united)
    finish = tags.finishes(features, PLATFORM_FINISHES, Finish.PATH_CONCRETE)
    rank = np.where(is_raised, PLATFORM, PAVED + 20) + rank_offset
    angle = np.nan_to_num(features.rows["angle"].to_numpy())
    return RankedSurfaces(shapes, features.feature, finish, rank, is_raised * PLATFORM_HEIGHT, angle=angle)
