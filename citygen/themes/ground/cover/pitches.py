"""The lines of pitches, the infields of baseball grounds, and the lanes of running tracks."""

import numpy as np
import shapely

from citygen.arrays import expand
from citygen.themes.ground.cover.areas import NEXT, Areas
from citygen.themes.ground.cover.classes import Use
from citygen.themes.ground.cover.paint import Segments, as_coordinates, frames_of, outlines_of, painted, strokes
from citygen.themes.ground.cover.sports import OTHER, SPORTS, Sport
from citygen.themes.ground.finishes import Finish
from citygen.themes.ground.layout import Decals, Layout, RankedSurfaces

EDGE = 0.3  # metres between a polygon's outline and the lines in it
RECTANGULAR = 0.85  # the share of the rectangle around it that a pitch fills, if it is to get lines
SMALLEST = 6.0  # metres across a pitch with lines
LANE, LANES = 1.22, 8
BASE_PATH = 27.43  # metres between baseball's bases
MARKED = (Finish.COVER_TURF, Finish.COVER_COURT, Finish.COVER_ASPHALT)
DIAMONDS = ("baseball", "softball")


def pitches(areas: Areas) -> list[Layout]:
    """What lies on pitches and tracks."""
    is_marked = np.isin(areas.use, (Use.PITCH, Use.TRACK)) & np.isin(areas.surfaces.finish, MARKED)
    if not is_marked.any() or not len(areas := areas.take(is_marked & areas.is_whole)):
        return []
    is_track = np.isin(areas.sport, ("athletics", "running")) | (areas.use == Use.TRACK) & (areas.sport == "")
    is_diamond = np.isin(areas.sport, DIAMONDS)
    courts = areas.take(~is_track & ~is_diamond & (areas.use == Use.PITCH))
    lines = [_lines(courts.take(courts.sport == name), SPORTS.get(name, OTHER)) for name in np.unique(courts.sport)]
    others = [lay(areas.take(rows)) for lay, rows in ((_tracks, is_track), (_diamonds, is_diamond)) if rows.any()]
    return [Layout(decals=Decals.joined(lines)), *others]


def _lines(areas: Areas, sport: Sport) -> Decals:
    """One sport's lines on each of its pitches, or on each of the courts that fit in one."""
    centre, along, length, width = frames_of(areas.shapes)
    has_lines = (shapely.area(areas.shapes) > RECTANGULAR * length * width) & (width >= SMALLEST)
    columns = rows = np.ones(len(areas), np.int64)
    if sport.plot:  # the courts lie across the polygon if more of them fit that way
        long, wide = sport.plot.real, sport.plot.imag
        turned = np.maximum(width // long, width >= sport.length) * (length // wide)
        turns = turned > np.maximum(length // long, 1) * np.maximum(width // wide, 1)
        along, length, width = np.where(turns, 1j * along, along), *np.where(turns, (width, length), (length, width))
        columns, rows = np.maximum([length // long, width // wide], 1).astype(np.int64)
    owner, number = expand(np.zeros_like(rows), columns * rows * has_lines)
    row, column = np.divmod(number, columns[owner])
    plot_length, plot_width = (length / columns)[owner], (width / rows)[owner]
    middle = (column + 0.5) * plot_length + 1j * (row + 0.5) * plot_width - (length + 1j * width)[owner] / 2

    length, width = np.minimum(plot_length - 2 * EDGE, sport.length), np.minimum(plot_width - 2 * EDGE, sport.width)
    scale = np.minimum(length / sport.length, width / sport.width)
    if sport.plot:
        length, width = scale * sport.length, scale * sport.width
    points = (  # (courts, segments, 2)
        np.multiply.outer(length / 2, sport.anchors.real)
        + np.multiply.outer(0.5j * width, sport.anchors.imag)
        + np.multiply.outer(scale, sport.offsets)
    )
    points = centre[owner, None, None] + along[owner, None, None] * (middle[:, None, None] + points)
    return painted(areas, Segments(np.repeat(owner, len(sport.anchors)), *points.reshape(-1, 2).T), sport.line)


def _tracks(areas: Areas) -> Layout:
    """Lanes that follow a convex outline, and turf inside them where the polygon has no hole."""
    outer = shapely.polygons(shapely.get_exterior_ring(areas.shapes))
    if not len(areas := areas.take(shapely.area(outer) > 0.95 * shapely.area(shapely.convex_hull(outer)))):
        return Layout()
    filled = shapely.simplify(shapely.convex_hull(areas.shapes), 0.1)
    insets = shapely.buffer(filled[:, None], -EDGE - LANE * np.arange(LANES + 1), join_style="mitre")
    line, start, end = outlines_of(insets.ravel())
    lanes = painted(areas, Segments(line // (LANES + 1), start, end), 0.07)
    infields = shapely.buffer(filled, -2 * EDGE - LANE * LANES, join_style="mitre")
    is_solid = shapely.area(areas.shapes) > 0.9 * shapely.area(filled)
    own = areas.surfaces
    turf = RankedSurfaces(infields, own.feature, Finish.COVER_TURF, own.rank + 2 * NEXT, angle=own.angle)
    return Layout(turf.take(is_solid & (shapely.area(infields) > 500)), lanes)


def _diamonds(areas: Areas) -> Layout:
    """An infield and foul lines. Home plate is at the right angle with the longest sides, if there is one."""
    hulls = shapely.orient_polygons(shapely.simplify(shapely.convex_hull(areas.shapes), 2.5))
    owner, start, end = outlines_of(hulls)
    index = np.arange(len(owner))
    first, last = np.searchsorted(owner, owner), np.searchsorted(owner, owner, "right") - 1
    ahead = end - start
    # A backstop may cut the corner off, so the sides on either hand of a short one are tried as well.
    before = np.where(index == first, last, index - 1)
    before = np.where(abs(ahead[before]) < 0.45 * abs(ahead), before[before], before)
    back = -ahead[before]
    opening = np.angle(back / ahead)
    score = np.where(abs(opening - np.pi / 2) < 0.35, np.minimum(abs(ahead), abs(back)), 0)
    order = np.lexsort((-score, owner))
    best = order[np.searchsorted(owner, np.unique(owner))]
    best = best[score[best] > 12]
    owner, ahead, back = owner[best], ahead[best], back[best]
    corner = start[best] - ahead * ((start[best] - end[before[best]]) / back).imag / (ahead / back).imag

    first_base = np.exp(1j * (np.angle(ahead) + (opening[best] - np.pi / 2) / 2))
    side = np.sqrt(shapely.area(areas.shapes[owner]))
    path = np.minimum(np.where(side < 45, 0.55 * side, np.maximum(0.3 * side, 18.3)), BASE_PATH)
    home, to_first = corner + first_base * (1 + 1j) * 0.16 * path, first_base * path
    arc = 0.47 * (1 + 1j) + 1.05 * np.exp(1j * np.linspace(-0.55, np.pi / 2 + 0.55, 9))  # 95 ft from the mound
    earth, grass = np.array([-0.1 - 0.1j, *arc]), np.array([0.07 + 0.07j, 0.93 + 0.07j, 0.93 + 0.93j, 0.07 + 0.93j])
    own, surfaces = areas.surfaces.take(owner), []
    for step, (points, finish) in enumerate([(earth, Finish.COVER_EARTH), (grass, Finish.COVER_TURF)], 1):
        shapes = shapely.polygons(as_coordinates(home[:, None] + np.outer(to_first, points)))
        shapes = shapely.buffer(shapely.intersection(shapes, own.shapes), 0)
        surfaces.append(RankedSurfaces(shapes, own.feature, finish, own.rank + step * NEXT / 4, angle=own.angle))
    ends = home[:, None] + np.outer(to_first, [4, 4j])
    rank = np.repeat(own.rank, 2)
    fouls = strokes(np.repeat(home, 2), ends.ravel(), 0.1)
    return Layout(
        RankedSurfaces.joined(surfaces), Decals(fouls, np.repeat(own.feature, 2), lowest=rank, highest=rank + NEXT)
    )
