"""Which materials a building's walls and roof wear, and their colours."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from citygen.arrays import Bools, Bytes, Floats, Hashes, Ints
from citygen.config.colours import read_colour
from citygen.config.entries import MaterialEntry
from citygen.geometry.roofing import SHAPES
from citygen.hashing import uniform
from citygen.materials.material import Role
from citygen.materials.palette import Palette
from citygen.materials.pictures import to_linear
from citygen.sources.values import Categories, read_words
from citygen.themes.buildings.massing import entries as salts
from citygen.themes.buildings.massing.attributes import AttributeResolver
from citygen.themes.buildings.massing.entries import first_match, in_category, in_range, pick

SHADE_SHARE = 0.6  # of a tint; the rest shifts the colour between warm and cool
LINEAR = np.rint(to_linear(np.arange(256)) * 255).astype(np.uint8)
NO_COLOUR = -1  # otherwise a colour is 0xRRGGBB, in sRGB


class MaterialAssignment(NamedTuple):
    """Every array is (buildings, ...)."""

    family: Ints  # into the palette's families
    roof: Ints  # into its materials
    wall_colour: Bytes  # (buildings, 4) linear
    roof_colour: Bytes
    has_wall_colour: Bools
    has_roof_colour: Bools  # otherwise the roof's detail may take the colour's place


class Traits(NamedTuple):
    """What entries match on. A part has its outline's seed, floors and area, so that a group picks alike."""

    categories: Categories
    floors: Floats
    areas: Floats
    roof_shape: Ints
    seeds: Hashes


def assign_materials(facts: AttributeResolver, traits: Traits, palette: Palette) -> MaterialAssignment:
    family, colour = _choose_walls(facts, traits, palette)
    own_roofs = np.array([palette.roof_indices[base] for base in palette.bases])
    roof, roof_colour = _choose_roofs(facts, traits, palette, own_roofs[family])

    numbers = {base: number for number, base in enumerate(palette.bases)}
    pale = np.array([numbers.get(palette.pale.get(base, base), number) for base, number in numbers.items()])
    family = np.where(colour == NO_COLOUR, family, pale[family])
    pale, albedo = np.arange(len(palette.materials)), np.ones(len(palette.materials))
    for base, index in palette.roof_indices.items():
        pale[index], albedo[index] = (
            palette.roof_indices.get(palette.pale.get(base, base), index),
            palette.albedo.get(base, 1),
        )
    roof = np.where(roof_colour == NO_COLOUR, roof, pale[roof])

    strengths = np.array([material.tint for material in palette.materials])
    walls = _coloured(tints(traits.seeds, strengths[family * len(Role)]), colour, albedo[own_roofs[family]])
    roofs = _coloured(tints(traits.seeds, strengths[roof]), roof_colour, albedo[roof])
    return MaterialAssignment(family, roof, walls, roofs, colour != NO_COLOUR, roof_colour != NO_COLOUR)


def choose_entries(
    facts: AttributeResolver, categories: Categories, floors: Floats
) -> tuple[Ints, list[MaterialEntry]]:
    """Each building's material entry, and the entries that this counts in."""
    settings = facts.settings
    default = next((entry for entry in settings._entries if entry.default), settings._entries[0])
    entries = [entry for entry in settings._entries if entry._has_condition]
    made_of = Categories(facts.inherited(facts.text(None, settings.material_tag)))
    matches = [
        in_category(categories, entry.category) & in_range(floors, entry.floors) & in_category(made_of, entry.material)
        for entry in entries
    ]
    return first_match(matches, len(facts)), [*entries, default]


def choose_rulesets(facts: AttributeResolver, categories: Categories, floors: Floats, names: list[str]) -> Ints:
    """Each building's index into `names`, or -1. A part whose entry names no ruleset has its outline's."""
    if not names:
        return np.full(len(facts), -1)
    numbers = {name: number for number, name in enumerate(names)}
    chosen, entries = choose_entries(facts, categories, floors)
    own = np.array([numbers.get(entry._front or "", -1) for entry in entries])[chosen]
    is_named = np.array([bool(entry._front) for entry in entries])[chosen]
    return facts.setting("_front", np.where(is_named, own, own[facts.root]), lambda name: numbers.get(name, -1))


def _choose_walls(facts: AttributeResolver, traits: Traits, palette: Palette) -> tuple[Ints, Ints]:
    settings, (chosen, entries) = facts.settings, choose_entries(facts, traits.categories, traits.floors)
    family = pick(chosen, [list(map(palette.bases.index, entry.base)) for entry in entries], traits.seeds, salts.BASE)
    colour = pick(chosen, [_codes(entry.colours) for entry in entries], traits.seeds, salts.COLOUR)
    return facts.setting("base", family, palette.bases.index), _tagged_colour(facts, "", settings.colour_tag, colour)


def _choose_roofs(facts: AttributeResolver, traits: Traits, palette: Palette, own: Ints) -> tuple[Ints, Ints]:
    """A roof that matches no entry is the one of its walls' family."""
    roof, index_of = facts.settings.roof, palette.roof_indices.__getitem__
    made_of = Categories(facts.inherited(facts.text(None, roof.material_tag)))
    matches = [
        in_category(traits.categories, entry.category)
        & in_range(traits.areas, entry.footprint)
        & in_category(made_of, entry.material)
        & np.isin(traits.roof_shape, list(map(SHAPES.index, entry.shape or SHAPES)))
        for entry in roof.materials
    ]
    chosen = first_match(matches, len(facts))
    listed = pick(
        chosen, [*(list(map(index_of, entry.base)) for entry in roof.materials), [-1]], traits.seeds, salts.ROOF_BASE
    )
    colour = pick(
        chosen, [*(_codes(entry.colours) for entry in roof.materials), [NO_COLOUR]], traits.seeds, salts.ROOF_COLOUR
    )
    material = facts.setting("roof_base", np.where(listed < 0, own, listed), index_of)
    return material, _tagged_colour(facts, "roof_", roof.colour_tag, colour)


def _tagged_colour(facts: AttributeResolver, prefix: str, names: list[str], otherwise: Ints) -> Ints:
    """A base that is chosen by an override shows its own colour, unless the override has one too."""
    words = {word.casefold(): code for word, code in facts.settings.colour_names.items()}
    colour = facts.number(f"{prefix}colour", [], partial(read_words, meaning=_code))
    facts.fill(colour, names, partial(read_words, meaning=lambda text: _code(words.get(text.casefold()) or text)))
    colour[facts.is_overridden(f"{prefix}base") & ~facts.is_overridden(f"{prefix}colour")] = NO_COLOUR
    colour = np.where(np.isnan(colour), colour[facts.root], colour)
    return np.where(np.isnan(colour), otherwise, colour).astype(np.int64)


def _code(text: str) -> int | None:
    return int.from_bytes(colour) if (colour := read_colour(text)) else None


def _codes(colours: Sequence[str]) -> list[int]:
    return [_code(colour) or 0 for colour in colours] or [NO_COLOUR]


def _coloured(colours: Bytes, codes: Ints, albedo: Floats) -> Bytes:
    """With what turns a surface of this albedo into each colour, where there is one."""
    given = np.flatnonzero(codes != NO_COLOUR)
    wanted = to_linear(codes[given, None] >> np.array([16, 8, 0]) & 255) / albedo[given, None]
    colours[given, :3] = np.rint(255 * wanted / np.maximum(1, wanted.max(axis=1, keepdims=True)))
    return colours


def tints(seeds: Hashes, strength: Floats) -> Bytes:
    """(buildings, 4) Linear colours, each channel at most `strength` below white."""
    shade, warmth = uniform(seeds, salts.SHADE), 2 * uniform(seeds, salts.WARMTH) - 1
    cast = np.stack([np.maximum(-warmth, 0), np.abs(warmth) / 2, np.maximum(warmth, 0)], axis=1)
    colors = np.full((len(seeds), 4), 255, np.uint8)
    colors[:, :3] = np.rint(255 * (1 - strength[:, None] * (SHADE_SHARE * shade[:, None] + (1 - SHADE_SHARE) * cast)))
    return colors


def sample_detail(pixels: Bytes, width: float, places: Floats) -> Bytes:
    """(buildings, 3) The linear colour at each place of an image that repeats over the map, north up."""
    rows, columns = pixels.shape[:2]
    column, row = (np.floor(axis / width * columns).astype(np.int64) for axis in places.T)
    return LINEAR[pixels[(-1 - row) % rows, column % columns]]
