"""Fits a roof to the samples on each polygon.

Every form is fitted by least squares that give less and less weight to far samples, such as those of a chimney. It may
slide a little, since footprints are seldom exactly where the roof is. The form that most samples lie on wins.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from citygen.arrays import Floats, Ints, starts_of
from citygen.geometry.footprints import Footprints
from citygen.geometry.roofing import SHAPES
from citygen.geometry.roofing.ridges import is_one_wing, oriented_boxes
from citygen.themes.buildings.massing.surveys import LEVEL_ROOF
from citygen.themes.buildings.survey.facets import SampleFacets
from citygen.themes.buildings.survey.forms import RARE, SIMPLE, WINGED, RoofForm, relief_of_wings
from citygen.themes.buildings.survey.sampling import FootprintSamples

SAMPLES = 192  # of each polygon that are used
OFF_FACET = 0.2  # the weight of a sample that lies on no facet
CLOSE, NEAR = 0.3, 1.2  # metres from a roof within which a sample lies on it, and within which it still counts a little
REACHES = (2.5, 1.8, 1.2, 0.8, 0.6)  # metres beyond which a sample has no weight, round by round
SLIDE = 1.3  # metres that a roof may lie from its footprint, on each axis
GOOD_FIT = 0.08  # the misfit under which no rare form is tried
# What is added to a poor misfit, as a share of it. A roof with a hip at only one end then gets gables, which meet the
# next house of a terrace, and a curve is not taken for the average of several slopes.
DOUBTS = {"hipped": 0.4, "half-hipped": 0.4, "pyramidal": 0.4, "round": 2, "dome": 2, "cone": 2}
GENTLEST = 0.035  # rise over run: a roof under 2 degrees is flat
NUDGE = 0.01  # metres, for gradients

Surface = Callable[[Floats], Floats]  # from slides (polygons, 2) to heights and gradients (3, polygons, SAMPLES)


class FittedRoofs(NamedTuple):
    """Every array but `misses` is (polygons,)."""

    misfit: Floats  # from 0, if all samples lie on the roof, to about 1
    shape: Ints  # into SHAPES
    top: Floats  # a level
    eave: Floats  # a level
    direction: Floats  # downslope, in radians clockwise from grid north; NaN where the footprint decides it
    misses: Floats  # (samples,) metres above the roof; NaN for a sample that is not used


class _Patches(NamedTuple):
    """The samples of some polygons, as rows of SAMPLES, and what else a fit starts from, as columns."""

    u: Floats  # metres from the middle of the polygon's box, towards a longer side
    v: Floats  # and to the left of that
    z: Floats
    weight: Floats  # adding up to 1; 0 for padding
    half_width: Floats
    half_length: Floats
    bearing: Floats  # of u
    slope: Floats  # the usual rise over run
    close: Floats  # CLOSE, or more for noisy samples
    gap: Floats  # metres between samples

    def take(self, rows: Ints) -> "_Patches":
        return _Patches(*(column[rows] for column in self))


def fit_roofs(polygons: Footprints, samples: FootprintSamples, facets: SampleFacets) -> FittedRoofs:
    """The roof of each polygon. Every polygon needs a sample."""
    count, origins = len(polygons), polygons.centres
    outlines = polygons.moved(*(np.array([polygons.x, polygons.y]) - origins.T[:, polygons.polygon_of_point]))
    boxes = oriented_boxes(outlines, np.full(count, np.nan), np.zeros(count, bool))
    sizes = np.bincount(samples.owner, minlength=count)[:, None]
    chosen = starts_of(sizes[:, 0])[:-1, None] + np.arange(SAMPLES) % sizes  # the samples come shuffled
    x, y, is_on = samples.x[chosen] - origins[:, :1], samples.y[chosen] - origins[:, 1:], facets.facet >= 0
    weight = np.where(is_on[chosen], 1, OFF_FACET) * (np.arange(SAMPLES) < sizes)
    weight /= weight.sum(axis=1, keepdims=True)
    (east, north), middle, half = (
        one[..., None] for one in (boxes.down, boxes.high + boxes.low, boxes.high - boxes.low)
    )
    patches = _Patches(
        *(x * east + y * north - middle[0] / 2, y * east - x * north - middle[1] / 2, samples.z[chosen], weight),
        *(half[0] / 2, half[1] / 2, np.arctan2(east, north), _medians(facets.slope[chosen], weight)),
        np.maximum(CLOSE, 3.5 * facets.noise[chosen[:, :1]]),
        np.sqrt(polygons.areas[:, None] / np.minimum(sizes, SAMPLES)),
    )
    level = _medians(patches.z, weight)
    near = weight * (np.abs(patches.z - level) < patches.close)
    level = (near * patches.z).sum(axis=1) / near.sum(axis=1)
    flat = np.full(count, SHAPES.index("flat"))
    best = FittedRoofs(
        _misfit(patches.z - level[:, None], patches),
        flat,
        level,
        level.copy(),
        np.full(count, np.nan),
        patches.z - level[:, None],
    )

    def attempt(rows: Ints, surface: Surface, shape: str, handicap: float, direction: Floats | float) -> None:
        misfit, top, eave, misses = _fit(patches.take(rows), surface)
        misfit += DOUBTS.get(shape, 0) * np.clip(misfit - 2 * GOOD_FIT, 0, 1)
        wins = misfit + handicap < best.misfit[rows]
        found = misfit + handicap, SHAPES.index(shape), top, eave, direction, misses
        for column, values in zip(best, found, strict=True):
            column[rows[wins]] = values[wins] if isinstance(values, np.ndarray) else values

    has_wings = ~is_one_wing(outlines, boxes)
    for forms in (SIMPLE, RARE):
        is_open = best.misfit > (GOOD_FIT if forms is RARE else min(form.handicap for form in forms))
        for form, turn in _turned(forms):
            if len(rows := np.flatnonzero(is_open & (form.suits_wings | ~has_wings))):
                direction = (patches.bearing[rows, 0] - turn * np.pi / 2) % (2 * np.pi) if form.suits_wings else np.nan
                attempt(rows, partial(_on_box, patches.take(rows), form, turn), form.shape, form.handicap, direction)
        if forms is SIMPLE and len(rows := np.flatnonzero(is_open & has_wings)):
            for shape, handicap in WINGED.items():
                relief = relief_of_wings(outlines.take(rows), shape, x[rows], y[rows])
                attempt(rows, partial(_slid, relief), shape, handicap, np.nan)
    misses = np.full(len(samples.z), np.nan)
    misses[chosen] = best.misses
    return best._replace(misses=misses)


def _turned(forms: tuple[RoofForm, ...]) -> Iterator[tuple[RoofForm, int]]:
    return ((form, turn) for form in forms for turn in form.turns)


def _on_box(patches: _Patches, form: RoofForm, turn: int, slide: Floats) -> Floats:
    """A `Surface` for a form that is turned anticlockwise by so many quarters."""
    u, v, width, length = patches.u, patches.v, patches.half_width, patches.half_length
    for _ in range(turn):
        u, v, width, length = v, -u, length, width
    down, along = (u - slide[:, :1]) / width, (v - slide[:, 1:]) / length
    steps = (0, 0), (NUDGE / width, 0), (0, NUDGE / length)
    here, *beside = (form.relief(down + one, along + other, length / width) for one, other in steps)
    return np.array([here, *((one - here) / NUDGE for one in beside)])


def _slid(relief: Floats, slide: Floats) -> Floats:
    """A `Surface` on which each sample stays on its own facet."""
    return np.array([relief[0] - relief[1] * slide[:, :1] - relief[2] * slide[:, 1:], relief[1], relief[2]])


def _fit(patches: _Patches, surface: Surface) -> tuple[Floats, Floats, Floats, Floats]:
    """Each polygon's misfit, top, eaves and misses for one form. The misfit is infinite if it comes out flat."""
    z, slide = patches.z, np.zeros((len(patches.z), 2))
    relief, most = surface(slide), np.minimum(SLIDE, patches.half_width / 2)
    steepness = np.maximum((np.hypot(relief[1], relief[2]) * patches.weight).sum(axis=1, keepdims=True), 1e-6)
    rise = patches.slope / steepness
    eave = _medians(z - rise * relief[0], patches.weight)
    damping = np.diag([1e-6, 1e-6, 1e-4, 1e-4])  # a slide that nothing shows, as along a ridge, stays 0
    for reach in REACHES:
        misses = z - eave - rise * relief[0]
        weight = patches.weight * np.maximum(1 - (misses / np.maximum(reach, 2 * patches.close)) ** 2, 0) ** 2
        terms = np.stack([np.ones_like(z), relief[0], -rise * relief[1], -rise * relief[2]], axis=1)
        weighted = terms * weight[:, None]
        step = np.linalg.solve(weighted @ terms.transpose(0, 2, 1) + damping, weighted @ misses[..., None])[..., 0]
        eave, rise, slide = eave + step[:, :1], rise + step[:, 1:2], np.clip(slide + step[:, 2:], -most, most)
        relief = surface(slide)
    roof = eave + rise * relief[0]
    # A ridge lies no higher over the samples than their spacing allows: steep sides may end in a flat top.
    top = np.minimum(eave + rise, np.minimum(z, roof).max(axis=1, keepdims=True) + rise * steepness * patches.gap)
    is_pitched = (top - eave >= LEVEL_ROOF) & (rise * steepness >= GENTLEST)
    return np.where(is_pitched[:, 0], _misfit(z - roof, patches), np.inf), top[:, 0], eave[:, 0], z - roof


def _misfit(misses: Floats, patches: _Patches) -> Floats:
    shares = np.minimum((misses / patches.close) ** 2, 1) + np.minimum((misses / NEAR) ** 2, 1)
    return np.asarray((shares * patches.weight).sum(axis=1) / 2)


def _medians(values: Floats, weight: Floats) -> Floats:
    """(polygons, 1) The weighted median of each row."""
    order = np.argsort(values, axis=1, kind="stable")
    middle = (np.take_along_axis(weight, order, 1).cumsum(axis=1) < 0.5).sum(axis=1, keepdims=True)
    return np.take_along_axis(values, np.take_along_axis(order, middle, 1), 1)
