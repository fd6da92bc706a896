"""Runways, taxiways and helipads with their markings, which follow ICAO's Annex 14."""

import re
from dataclasses import replace

import numpy as np
import shapely

from citygen.arrays import Floats, expand
from citygen.themes.ground import tags
from citygen.themes.ground.cover.areas import MAPPED, RUNWAYS, Areas
from citygen.themes.ground.cover.classes import Use
from citygen.themes.ground.cover.paint import (
    Points,
    Segments,
    as_coordinates,
    as_points,
    frames_of,
    painted,
    segments_of,
    strokes,
)
from citygen.themes.ground.finishes import Finish
from citygen.themes.ground.layout import Decals

WIDTHS = {"runway": 30.0, "stopway": 30.0, "taxiway": 18.0, "taxilane": 10.0}  # metres, where none is tagged
TRACK_WIDTH, WIDE_RUNWAY = 5.0, 45.0
SHORT, MEDIUM, LONG = 400.0, 1200.0, 1800.0  # metres from which a runway has thresholds, aiming points, and is wide
DASH, GAP, CLEAR_END = 30.0, 20.0, 84.0
PAVED = (Finish.COVER_ASPHALT, Finish.COVER_CONCRETE)
YELLOW = (1.0, 0.62, 0.05)
# Strokes between the points of a grid 3 wide and 3 high, numbered as on a calculator: 1 is at the bottom left.
GLYPHS = dict(
    zip(
        "0123456789LRC",
        "17931 28 796413 7931,46 746,93 974631 971364 792 17931,46 647931 713 17964,53 9713".split(),  # noqa: SIM905
        strict=True,
    )
)
GLYPH = 3 + 9j  # its width and height in metres


def line_widths(areas: Areas) -> Floats:
    """The width of each runway, taxiway or track that is mapped as a line."""
    features = areas.features
    usual = features.lookup("aeroway", WIDTHS, TRACK_WIDTH)
    usual[(areas.use == Use.RUNWAY) & (shapely.length(areas.shapes) >= LONG)] = WIDE_RUNWAY
    tagged = tags.metres(features, "width", 1, 120)
    return np.where(np.isnan(tagged), usual, tagged)


def airfield_markings(lines: Areas, widths: Floats) -> Decals:
    """The paint on the paved runways and taxiways among some lines."""
    is_paved = np.isin(lines.surfaces.finish, PAVED)
    taxiways = lines.take(is_paved & (lines.use == Use.TAXIWAY))
    owner, start, end = segments_of(taxiways.shapes)
    guides = Decals(strokes(start, end, 0.3), taxiways.surfaces.feature[owner], lowest=MAPPED, highest=RUNWAYS)
    is_runway = is_paved & (lines.features.words("aeroway") == "runway") & ~shapely.is_closed(lines.shapes)
    runways = _runways(lines.take(is_runway), widths[is_runway]) if is_runway.any() else Decals()
    return Decals.joined([replace(guides, tint=YELLOW), runways])


def runway_area_markings(polygons: Areas, lines: Areas) -> Decals:
    """The paint on rectangular runways that are mapped as polygons, unless a line runs along them too."""
    is_runway = (polygons.features.words("aeroway") == "runway") & np.isin(polygons.surfaces.finish, PAVED)
    if not is_runway.any():
        return Decals()
    runways = polygons.take(is_runway & (shapely.area(polygons.shapes) > 0))  # a runway is never cut
    centre, along, length, width = frames_of(runways.shapes)
    axes = shapely.linestrings(as_coordinates(centre[:, None] + np.outer(along * length, [-0.5, 0.5])))
    shared = shapely.length(shapely.intersection(runways.shapes[:, None], lines.shapes[lines.use == Use.RUNWAY]))
    has_line = (shared > 3 * width[:, None]).any(axis=1)
    is_marked = ~has_line & (shapely.area(runways.shapes) > 0.8 * length * width)
    return _runways(replace(runways, features=replace(runways.features, shapes=axes)).take(is_marked), width[is_marked])


def helipad_markings(areas: Areas) -> Decals:
    """An H in a ring."""
    if not (areas.use == Use.HELIPAD).any():
        return Decals()
    pads = areas.take((areas.use == Use.HELIPAD) & areas.is_whole)
    centre, along, _, width = frames_of(pads.shapes)
    ring = 0.38 * np.exp(2j * np.pi * np.arange(17) / 16)
    starts, ends = [*ring[:-1], -0.15 - 0.1j, -0.15 + 0.1j, -0.1j], [*ring[1:], 0.15 - 0.1j, 0.15 + 0.1j, 0.1j]
    start, end = ((centre[:, None] + np.outer(along * width, points)).ravel() for points in (starts, ends))
    owner = np.repeat(np.arange(len(pads)), len(starts))
    return painted(pads, Segments(owner, start, end), width[owner] / 30)


def _runways(runways: Areas, widths: Floats) -> Decals:
    first, last = (as_points(shapely.get_coordinates(shapely.get_point(runways.shapes, end))) for end in (0, -1))
    lengths = abs(last - first)
    along, everyone = (last - first) / lengths, np.arange(len(runways))
    marks = []
    for side in (0.5j, -0.5j):
        owner, start, end = segments_of(runways.shapes)
        shift = side * (widths[owner] - 1.5) * (end - start) / abs(end - start)
        marks.append(painted(runways, Segments(owner, start + shift, end + shift), 0.9))

    # A runway's two ends, each looking along it. Where two long ways join, neither has a threshold.
    owner, place, ahead = np.tile(everyone, 2), np.concatenate([first, last]), np.concatenate([along, -along])
    is_long = lengths[owner] >= SHORT
    is_threshold = is_long & (((abs(place[:, None] - place) < 1) & is_long).sum(axis=1) == 1)
    free = np.maximum(lengths - 2 * CLEAR_END * (lengths >= SHORT), 0)
    counts = ((free + GAP) // (DASH + GAP)).astype(np.int64)
    way, number = expand(np.zeros_like(counts), counts)
    metres = (lengths - counts * (DASH + GAP) + GAP)[way] / 2 + number * (DASH + GAP)
    start, end = (
        as_points(shapely.get_coordinates(shapely.line_interpolate_point(runways.shapes[way], metres + extra)))
        for extra in (0, DASH)
    )
    marks.append(painted(runways, Segments(way, start, end), 0.9))

    refs = runways.features.words("ref")
    for row, origin, forward in zip(owner[is_threshold], place[is_threshold], ahead[is_threshold], strict=True):
        start, end, width = _threshold(widths[row], lengths[row], _designation(refs[row], forward))
        lines = Segments(np.full(len(start), row), origin - 1j * forward * start, origin - 1j * forward * end)
        marks.append(painted(runways, lines, width))
    return Decals.joined(marks)


def _designation(ref: str, forward: complex) -> str:
    """The one of a runway's names, as in "09L/27R", that suits an aircraft heading this way; or ""."""
    heading = 90 - np.degrees(np.angle(forward))
    names = re.findall(r"(?<!\d)([0-9]{1,2})([LRC]?)(?!\d)", ref.upper())
    fitting = (digits + letter for digits, letter in names if abs((int(digits) * 10 - heading + 180) % 360 - 180) < 60)
    return next(fitting, "")


def _threshold(width: float, length: float, name: str) -> tuple[Points, Points, Floats]:
    """The starts, ends and widths of the marks at a runway's end, with x to the pilot's right and y ahead."""
    pairs = max(round(width / 7.5), 2)
    step = (width / 2 - 3) / pairs
    lines = [(side * step * (k + 0.75) + 6j, 30j, step / 2) for side in (-1, 1) for k in range(pairs)]
    if length >= MEDIUM:
        lines += [(side * width * 0.27 + 300j, 45j, width / 7.5) for side in (-1, 1)]
    digits = name.rstrip("LRC")
    letter = name[len(digits) :]
    places = [(5.5 * (k - (len(digits) - 1) / 2) + (63j if letter else 48j), one) for k, one in enumerate(digits)]
    for place, glyph in places + [(48j, letter)] * len(letter):
        for stroke in GLYPHS[glyph].split(","):
            rows, columns = np.divmod(np.array(list(stroke), int) - 1, 3)
            points = place + (columns - 1) * GLYPH.real / 2 + 0.5j * rows * GLYPH.imag
            overrun = 0.45 * np.diff(points) / abs(np.diff(points))  # which fills the corners
            lines += zip(points[:-1] - overrun, np.diff(points) + 2 * overrun, [0.9] * len(overrun), strict=True)
    start, span, widths = np.array(lines).T
    return start, start + span, widths.real
