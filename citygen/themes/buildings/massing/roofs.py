"""Which roof each building gets, and how high it rises."""

import re
from functools import partial
from typing import NamedTuple

import numpy as np

from citygen.arrays import Bools, Floats, Hashes, Ints, take_rows
from citygen.dataset.origins import EVERYONE
from citygen.geometry.footprints import Footprints
from citygen.geometry.roofing import SHAPES, RoofPlan, RoofSpec, plan_roofs
from citygen.sources.crs import true_north
from citygen.sources.values import CategoryColumn, read_bearings, read_heights, read_numbers, read_words
from citygen.themes.buildings.massing.attributes import AttributeResolver
from citygen.themes.buildings.massing.heights import LOWEST_FLOOR, TaggedHeights
from citygen.themes.buildings.massing.matching import (
    ROOF_SHAPE,
    entry_origins,
    first_match,
    in_category,
    in_range,
    pick,
)
from citygen.themes.buildings.massing.surveys import measured

FLAT, SAWTOOTH = SHAPES.index("flat"), SHAPES.index("sawtooth")
POINTED = [SHAPES.index(name) for name in ("pyramidal", "dome", "onion", "cone")]
OTHER_NAMES = {
    **dict.fromkeys(["gable", "pitched", "crosspitched", "cross-gabled"], "gabled"),
    **dict.fromkeys(["hip", "side-hipped", "hipped-and-gabled"], "hipped"),
    **dict.fromkeys(["halfhipped", "side-half-hipped"], "half-hipped"),
    **dict.fromkeys(["shed", "lean-to", "monopitch"], "skillion"),
    **dict.fromkeys(["double-saltbox", "quadruple-saltbox"], "mansard"),
    **dict.fromkeys(["arched", "barrel"], "round"),
    **{"pyramid": "pyramidal", "conical": "cone", "spherical": "dome", "saw-tooth": "sawtooth"},
}
# Metres that a roof of unknown height may rise, if its shape is guessed or tagged.
HIGHEST_GUESSED, HIGHEST_SLOPED = 4.5, 8.0
MIN_PARAPET_AREA = 40.0  # square metres; a smaller flat roof has no parapet
MIN_RISE = 0.01  # metres
LOWEST_MEASURED_EAVES = 1.0  # metres of wall that stay under a measured roof
MIN_PITCHED_RISE = 1.5  # metres; a lower roof height may be a parapet's
WITHOUT_ATTIC = 15.0  # degrees, for a guessed roof that is tagged with no floors in it

STAYS_FLAT = (
    "rule:no pitch is guessed for canopies, parts and their outlines, panels, or raised or low-floored buildings"
)


class RoofChoices(NamedTuple):
    """The roof that is wanted for each building, before it is planned. Every array is (buildings,)."""

    shape: Ints  # into SHAPES
    angle: Floats  # degrees, from a guess or the settings; NaN for none
    is_guessed: Bools
    parapet: Floats  # metres, if the roof turns out to have one


class Roofs(NamedTuple):
    """Each building's roof, and the plan that the faces of pitched roofs and parapets come from."""

    shape: Ints  # (buildings,) as built
    rise: Floats  # (buildings,) over the top of the walls; a flat roof's is its parapet
    planned: Ints  # the buildings of `plan`. The others' roofs are bare and flat.
    plan: RoofPlan | None
    pitch: RoofSpec | None = None  # (buildings,) what the plan was made from


def choose_shapes(
    attributes: AttributeResolver,
    categories: CategoryColumn,
    areas: Floats,
    seeds: Hashes,
    tagged: TaggedHeights,
    stays_flat: Bools,
) -> RoofChoices:
    """Each roof's shape: from an override, a tag or lidar, else a guess, which is flat where `stays_flat` is set."""
    roof = attributes.settings.roof
    named = attributes.number("roof_shape", roof.shape_tag, partial(read_words, meaning=_shape_named))
    seen = measured(attributes.derived, "shape")
    attributes.origins.record("roof_shape", np.isnan(named) & ~np.isnan(seen), "lidar")
    named, floors = np.where(np.isnan(named), seen, named), tagged.floor_counts
    matches = [
        in_category(categories, guess.category)
        & in_range(areas, guess.footprint)
        & in_range(floors, guess.floors)
        & in_range(tagged.height, guess.height)
        for guess in roof.guesses
    ]
    entry = first_match(matches, len(seeds))
    options = [list(map(SHAPES.index, shapes)) for shapes in (*(guess.shape for guess in roof.guesses), [roof.shape])]
    angles = np.array([*(guess.angle or roof.angle for guess in roof.guesses), roof.angle], float)
    guessed, is_guessed = np.where(stays_flat, FLAT, pick(entry, options, seeds, ROOF_SHAPE)), np.isnan(named)
    angle = angles[np.where(is_guessed, entry, -1)]
    origins, listed, picked = attributes.origins, entry_origins("roof.guesses", roof.guesses), guessed.copy()
    origins.record_choice("roof_shape", is_guessed, [*listed, "key:roof.shape"], entry)
    origins.record("roof_shape", is_guessed & stays_flat & (bool(roof.guesses) or roof.shape != "flat"), STAYS_FLAT)
    unset = "key:roof.angle" if roof.angle else ""
    slopes = [origin if guess.angle else unset for origin, guess in zip(listed, roof.guesses, strict=True)]
    origins.record_choice("usual_angle", EVERYONE, [*slopes, unset], np.where(is_guessed, entry, -1))
    if roof.guesses:  # a guess keeps to what the other tags say
        rise = read_heights(attributes.text(None, roof.height_tag), least=0).values
        rise = np.where(np.isnan(tagged.rise), rise, tagged.rise)
        attics = read_numbers(attributes.text(None, roof.floor_number_tag), 0, 90).values
        slope = read_numbers(attributes.text(None, roof.angle_tag), 0, 90).values
        guessed[(guessed == FLAT) & ~stays_flat & ((rise >= MIN_PITCHED_RISE) | (slope > 0))] = SHAPES.index("hipped")
        guessed[rise < MIN_RISE] = FLAT
        angle[is_guessed & (attics == 0)] = WITHOUT_ATTIC
        origins.record(
            "roof_shape", is_guessed & (guessed != picked), "rule:a guess that suits the roof's given height or angle"
        )
        origins.record("usual_angle", is_guessed & (attics == 0), "rule:a low pitch, since it is tagged with no floors")
    shape = np.where(is_guessed, guessed, named).astype(np.int64)
    # A parapet would put either the deck or the top of a measured roof off its level.
    return RoofChoices(shape, angle, is_guessed, np.where(tagged.is_measured, 0.0, roof.parapet))


def find_parapets(
    attributes: AttributeResolver, outlines: Footprints, shapes: RoofChoices, tagged: TaggedHeights, is_plain: Bools
) -> Floats:
    """The height of each flat roof's parapet, or 0.

    Where `is_plain` is set, only an override gives a parapet, since it would leave a gap under a part on that roof.
    """
    parapet = attributes.setting("parapet", shapes.parapet)
    has_parapet = (shapes.shape == FLAT) & (outlines.polygon_counts > 0) & (parapet >= MIN_RISE)
    if has_parapet.any():
        has_room = np.nan_to_num(tagged.height - parapet, nan=np.inf) >= tagged.bottom + tagged.storeys.lower
        is_usual = ~is_plain & (outlines.areas >= MIN_PARAPET_AREA)
        has_parapet &= has_room & (is_usual | attributes.is_overridden("parapet"))
    return np.where(has_parapet, parapet, 0.0)


def plan_building_roofs(
    attributes: AttributeResolver,
    outlines: Footprints,
    shapes: RoofChoices,
    tagged: TaggedHeights,
    is_plain: Bools,
    crs: str,
) -> Roofs:
    """Plans the pitched roofs and the parapets. A roof that cannot be made becomes flat, and is listed as a problem."""
    shape = np.where(outlines.polygon_counts > 0, shapes.shape, FLAT)
    parapet = find_parapets(attributes, outlines, shapes, tagged, is_plain)
    has_parapet = parapet > 0
    planned = np.flatnonzero((shape != FLAT) | has_parapet)
    rise = np.zeros(len(shape))
    origins = attributes.origins
    origins.record("roof_shape", outlines.polygon_counts == 0, "rule:its parts replace it, so it has no roof")
    if not len(planned):
        return Roofs(shape, rise, planned, None)

    pitch = _read_pitch(attributes, outlines, shapes, tagged, crs)
    pitch = pitch._replace(rise=np.where(has_parapet, parapet, pitch.rise))
    plan = plan_roofs(outlines.take(planned), RoofSpec(*take_rows(pitch, planned)))
    rise[planned] = np.where(plan.failed, 0, plan.rise)
    failed = np.isin(np.arange(len(shape)), planned[plan.failed])
    for number in np.unique(shape[failed & (shape != FLAT)]):
        reason = f"a {SHAPES[number]} roof cannot be made, so it is flat"
        attributes.note(failed & (shape == number), "defaulted", reason)
    origins.record("roof_shape", failed & (shape != FLAT), "rule:the roof that was chosen cannot be made")
    origins.note(
        "roof_height", np.isnan(pitch.rise) & (rise == pitch.most), "limited, so that the roof suits the walls"
    )
    shape[failed] = FLAT
    for name in ("roof_height", "roof_direction"):
        origins.record(name, shape == FLAT, "")
    origins.copy("roof_height", has_parapet & ~failed, "parapet")
    origins.note("roof_height", has_parapet & ~failed, "the height of its parapet")
    return Roofs(shape, rise, planned, plan, pitch)


def _read_pitch(
    attributes: AttributeResolver, outlines: Footprints, shapes: RoofChoices, tagged: TaggedHeights, crs: str
) -> RoofSpec:
    """Each roof's rise, angle and direction from its override and tags, limited so that the walls keep their floors."""
    settings, roof, storeys = attributes.settings, attributes.settings.roof, tagged.storeys
    rise = attributes.number("roof_height", roof.height_tag, partial(read_heights, unit=settings.height_unit, least=0))
    rise = np.where(np.isnan(tagged.rise) | attributes.is_overridden("roof_height"), rise, tagged.rise)
    origins = attributes.origins
    origins.copy("roof_height", ~np.isnan(tagged.rise) & ~attributes.is_overridden("roof_height"), "rise")
    rise[rise < MIN_RISE] = np.nan
    angle = attributes.number("roof_angle", roof.angle_tag, partial(read_numbers, least=1, most=85))
    span, seen = tagged.height - tagged.bottom, measured(attributes.derived, "rise")  # a span of NaN sets no limit
    is_seen = np.isnan(rise) & np.isnan(angle) & (seen >= MIN_RISE)
    rise = np.where(is_seen, np.fmin(seen, span - np.minimum(LOWEST_MEASURED_EAVES, span / 2)), rise)
    origins.record("roof_height", is_seen, "lidar")
    read_attics = partial(read_numbers, least=0, most=50)
    attics = attributes.fill(np.full(len(rise), np.nan), roof.floor_number_tag, read_attics, "attics")
    is_attics = np.isnan(rise) & np.isnan(angle) & (attics >= MIN_RISE)
    rise = np.where(is_attics, attics * storeys.upper, rise)
    origins.copy("roof_height", is_attics, "attics")
    rise[attributes.is_overridden("roof_angle") & ~attributes.is_overridden("roof_height")] = np.nan
    is_usual = np.isnan(angle) & ~np.isin(shapes.shape, POINTED)
    origins.copy("roof_angle", is_usual, "usual_angle")
    origins.copy("roof_height", np.isnan(rise), "roof_angle")
    angle_used = np.where(is_usual, shapes.angle, angle)
    origins.note("roof_height", np.isnan(rise), "from that slope and the footprint's width")
    origins.record("roof_height", np.isnan(rise) & np.isnan(angle_used), "rule:the usual proportions of that shape")

    is_too_high = (shapes.shape != FLAT) & (rise > span + MIN_RISE)
    attributes.note(is_too_high, "repaired", "the roof is lowered to fit the height")
    lowest_eave = storeys.lower + LOWEST_FLOOR * storeys.upper * (tagged.floors - 1)
    lowest_eave = np.fmax(lowest_eave, tagged.bottom + np.minimum(storeys.upper, span / 2))
    most = np.maximum(tagged.height - lowest_eave, np.minimum(span / 4, 1.0))
    most = np.where(~np.isnan(angle) & np.isnan(tagged.floors) & attributes.is_part, span, most)
    cap = np.select([np.isin(shapes.shape, POINTED), shapes.is_guessed], [np.inf, HIGHEST_GUESSED], HIGHEST_SLOPED)

    direction = np.radians(attributes.number("roof_direction", roof.direction_tag, read_bearings))
    aimed = np.flatnonzero(~np.isnan(direction) & (outlines.polygon_counts > 0))
    direction[aimed] += true_north(crs, *outlines.centres[aimed].T)
    is_across = partial(read_words, meaning=lambda text: {"along": 0, "across": 1}.get(text.lower()))
    across = attributes.number("roof_orientation", roof.orientation_tag, is_across)
    origins.copy("roof_direction", np.isnan(direction), "roof_orientation")
    origins.record("roof_direction", np.isnan(direction) & np.isnan(across), "rule:it follows the footprint")
    seen = measured(attributes.derived, "direction")
    is_seen = np.isnan(direction) & np.isnan(across) & ~np.isnan(seen)
    direction = np.where(is_seen, seen, direction)
    origins.record("roof_direction", is_seen, "lidar")
    origins.note("roof_height", is_too_high, "lowered to fit the building's height")
    return RoofSpec(
        shape=shapes.shape,
        rise=np.where(rise > span, span, rise),
        angle=angle_used,
        most=np.fmin(most, np.where(np.isnan(angle), cap, np.inf)),
        direction=direction,
        across=across == 1,
        tooth_width=np.where(shapes.shape == SAWTOOTH, rise / np.tan(np.radians(angle)), np.nan),
    )


def _shape_named(text: str) -> int | None:
    name = re.sub(r"[\s_]+", "-", text.lower())
    name = OTHER_NAMES.get(name, name)
    return SHAPES.index(name) if name in SHAPES else None
