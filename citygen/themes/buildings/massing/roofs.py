"""Which roof each building gets, and how high it rises."""

import re
from functools import partial
from typing import NamedTuple

import numpy as np

from citygen.arrays import Bools, Floats, Hashes, Ints, picked
from citygen.geometry.footprints import Footprints
from citygen.geometry.roofing import SHAPES, Pitch, RoofPlan, plan_roofs
from citygen.sources.crs import true_north
from citygen.sources.values import Categories, read_bearings, read_heights, read_numbers, read_words
from citygen.themes.buildings.massing.attributes import AttributeResolver
from citygen.themes.buildings.massing.entries import ROOF_SHAPE, first_match, in_category, in_range, pick
from citygen.themes.buildings.massing.heights import LOWEST_FLOOR, Storeys, TaggedHeights

FLAT = SHAPES.index("flat")
POINTED = [SHAPES.index(name) for name in ("pyramidal", "dome", "onion", "cone")]
OTHER_NAMES = {
    **dict.fromkeys(["gable", "pitched", "crosspitched", "cross-gabled"], "gabled"),
    **dict.fromkeys(["hip", "side-hipped", "hipped-and-gabled"], "hipped"),
    **dict.fromkeys(["halfhipped", "side-half-hipped"], "half-hipped"),
    **dict.fromkeys(["shed", "lean-to", "monopitch"], "skillion"),
    **dict.fromkeys(["double-saltbox", "quadruple-saltbox"], "mansard"),
    **dict.fromkeys(["arched", "barrel"], "round"),
    **{"pyramid": "pyramidal", "conical": "cone", "spherical": "dome"},
}
# Caps on a roof of unknown height. A hall's roof is shallower than a house's.
HIGHEST_GUESSED, HIGHEST_SLOPED = 4.5, 8.0
LEAST_WALLED = 40.0  # square metres; a smaller flat roof has no parapet
LEAST_RISE = 0.01
LEAST_PITCHED = 1.5  # a lower roof height may be a parapet's
WITHOUT_ATTIC = 15.0  # degrees


class Shapes(NamedTuple):
    """Every array is (buildings,)."""

    shape: Ints  # into SHAPES
    angle: Floats  # that comes with a guess or the settings; NaN for none
    is_guessed: Bools
    parapet: Floats


class Roofs(NamedTuple):
    shape: Ints  # (buildings,) as built
    rise: Floats  # (buildings,) over the top of the walls; a flat roof's is its parapet
    planned: Ints  # the buildings of `plan`. The others' roofs are bare and flat.
    plan: RoofPlan | None
    pitch: Pitch | None = None  # (buildings,) what the plan was made from


def choose_shapes(
    facts: AttributeResolver,
    categories: Categories,
    areas: Floats,
    seeds: Hashes,
    storeys: Storeys,
    stated: TaggedHeights,
    plain: Bools,
) -> Shapes:
    """Buildings that are `plain` stay flat unless their tags give a shape."""
    roof = facts.settings.roof
    tagged = facts.number("roof_shape", roof.shape_tag, partial(read_words, meaning=_shape_named))
    floors = np.where(np.isnan(stated.floors), storeys.floors_in(stated.stature), stated.floors)
    matches = [
        in_category(categories, guess.category)
        & in_range(areas, guess.footprint)
        & in_range(floors, guess.floors)
        & in_range(stated.height, guess.height)
        for guess in roof.guesses
    ]
    entry = first_match(matches, len(seeds))
    options = [list(map(SHAPES.index, shapes)) for shapes in (*(guess.shape for guess in roof.guesses), [roof.shape])]
    angles = np.array([*(guess.angle or roof.angle for guess in roof.guesses), roof.angle], float)
    guessed, is_guessed = np.where(plain, FLAT, pick(entry, options, seeds, ROOF_SHAPE)), np.isnan(tagged)
    angle = angles[np.where(is_guessed, entry, -1)]
    if roof.guesses:  # a guess keeps to what the other tags say
        rise = read_heights(facts.text(None, roof.height_tag), least=0).values
        attics, slope = (
            read_numbers(facts.text(None, names), 0, 90).values for names in (roof.floor_number_tag, roof.angle_tag)
        )
        guessed[(guessed == FLAT) & ~plain & ((rise >= LEAST_PITCHED) | (slope > 0))] = SHAPES.index("hipped")
        guessed[rise < LEAST_RISE] = FLAT
        angle[is_guessed & (attics == 0)] = WITHOUT_ATTIC
    return Shapes(
        np.where(is_guessed, guessed, tagged).astype(np.int64), angle, is_guessed, np.full(len(angle), roof.parapet)
    )


def find_parapets(
    facts: AttributeResolver,
    outlines: Footprints,
    shapes: Shapes,
    storeys: Storeys,
    stated: TaggedHeights,
    plain: Bools,
) -> Floats:
    """Their heights, or 0. A `plain` building has none, which would leave a gap under a part that stands on it."""
    parapet = facts.setting("parapet", shapes.parapet)
    is_walled = (shapes.shape == FLAT) & (outlines.polygon_counts > 0) & (parapet >= LEAST_RISE)
    if is_walled.any():
        has_room = np.nan_to_num(stated.height - parapet, nan=np.inf) >= stated.bottom + storeys.lower
        is_walled &= has_room & ((~plain & (outlines.areas >= LEAST_WALLED)) | facts.is_overridden("parapet"))
    return np.where(is_walled, parapet, 0.0)


def raise_roofs(
    facts: AttributeResolver,
    outlines: Footprints,
    shapes: Shapes,
    storeys: Storeys,
    stated: TaggedHeights,
    plain: Bools,
    crs: str,
) -> Roofs:
    shape = np.where(outlines.polygon_counts > 0, shapes.shape, FLAT)
    parapet = find_parapets(facts, outlines, shapes, storeys, stated, plain)
    is_walled = parapet > 0
    planned = np.flatnonzero(((shape != FLAT) | is_walled) & (outlines.polygon_counts > 0))
    rise = np.zeros(len(shape))
    if not len(planned):
        return Roofs(shape, rise, planned, None)

    pitch = _read_pitch(facts, outlines, shapes, storeys, stated, crs)
    pitch = pitch._replace(rise=np.where(is_walled, parapet, pitch.rise))
    plan = plan_roofs(outlines.take(planned), Pitch(*picked(pitch, planned)))
    rise[planned] = np.where(plan.failed, 0, plan.rise)
    failed = np.isin(np.arange(len(shape)), planned[plan.failed])
    for number in np.unique(shape[failed & (shape != FLAT)]):
        facts.note(failed & (shape == number), "defaulted", f"a {SHAPES[number]} roof cannot be made, so it is flat")
    shape[failed] = FLAT
    return Roofs(shape, rise, planned, plan, pitch)


def _read_pitch(
    facts: AttributeResolver, outlines: Footprints, shapes: Shapes, storeys: Storeys, stated: TaggedHeights, crs: str
) -> Pitch:
    settings, roof = facts.settings, facts.settings.roof
    rise = facts.number("roof_height", roof.height_tag, partial(read_heights, unit=settings.height_unit, least=0))
    rise[rise < LEAST_RISE] = np.nan
    angle = facts.number("roof_angle", roof.angle_tag, partial(read_numbers, least=1, most=85))
    attics = facts.fill(np.full(len(rise), np.nan), roof.floor_number_tag, partial(read_numbers, least=0, most=50))
    rise = np.where(np.isnan(rise) & np.isnan(angle) & (attics >= LEAST_RISE), attics * storeys.upper, rise)
    rise[facts.is_overridden("roof_angle") & ~facts.is_overridden("roof_height")] = np.nan

    span = stated.height - stated.bottom  # NaN where the roof may rise as it likes
    facts.note((shapes.shape != FLAT) & (rise > span + LEAST_RISE), "repaired", "the roof is lowered to fit the height")
    lowest_eave = storeys.lower + LOWEST_FLOOR * storeys.upper * (stated.floors - 1)
    lowest_eave = np.fmax(lowest_eave, stated.bottom + np.minimum(storeys.upper, span / 2))
    most = np.maximum(stated.height - lowest_eave, np.minimum(span / 4, 1.0))
    cap = np.select([np.isin(shapes.shape, POINTED), shapes.is_guessed], [np.inf, HIGHEST_GUESSED], HIGHEST_SLOPED)

    direction = np.radians(facts.number("roof_direction", roof.direction_tag, read_bearings))
    aimed = np.flatnonzero(~np.isnan(direction) & (outlines.polygon_counts > 0))
    direction[aimed] += true_north(crs, *outlines.centres[aimed].T)
    is_across = partial(read_words, meaning=lambda text: {"along": 0, "across": 1}.get(text.lower()))
    return Pitch(
        shape=shapes.shape,
        rise=np.where(rise > span, span, rise),
        angle=np.where(np.isnan(angle) & ~np.isin(shapes.shape, POINTED), shapes.angle, angle),
        most=np.where(
            np.isnan(angle),
            np.fmin(most, cap),
            np.fmin(np.where(np.isnan(stated.floors) & facts.is_part, span, most), np.inf),
        ),
        direction=direction,
        across=facts.number("roof_orientation", roof.orientation_tag, is_across) == 1,
    )


def _shape_named(text: str) -> int | None:
    name = re.sub(r"[\s_]+", "-", text.lower())
    name = OTHER_NAMES.get(name, name)
    return SHAPES.index(name) if name in SHAPES else None
