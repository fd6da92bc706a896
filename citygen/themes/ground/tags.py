"""The tags that streets, paths and rails have in common: surface, width, and whether they are on the ground."""

from collections.abc import Mapping
from functools import lru_cache

import numpy as np
import pyarrow as pa

from citygen.arrays import Bools, Floats, Ints
from citygen.sources.values import read_heights, read_numbers
from citygen.themes.ground.layout import Rank
from citygen.themes.ground.site import Features

TAGS: tuple[str, ...] = ("surface", "width", "est_width", "bridge", "tunnel", "layer", "indoor", "location")
TAGS += ("highway", "railway", "service")
OPEN_TUNNELS = ("building_passage", "covered", "avalanche_protector")  # values of `tunnel` that stay on the ground

_SURFACES = {
    "asphalt": "asphalt paved chipseal tarmac tartan rubber acrylic",
    "concrete": "concrete concrete:plates concrete:lanes cement metal metal_grid",
    "setts": "sett setts cobblestone unhewn_cobblestone cobblestone:flattened stone",
    "paving": "paving paving_stones paving_stones:lanes brick bricks tiles grass_paver",
    "gravel": "gravel fine_gravel compacted pebblestone unpaved shells rock",
    "earth": "earth dirt ground mud sand grass clay soil woodchips",
    "wood": "wood boardwalk",
}
MATERIALS = {value: material for material, values in _SURFACES.items() for value in values.split()}


def finishes(features: Features, table: Mapping[str, int], default: Ints | int) -> Ints:
    """The finish for each `surface` tag. `table` has one for each material, such as "setts", that may be used."""
    found = features.lookup("surface", {value: table[one] for value, one in MATERIALS.items() if one in table}, -1)
    features.report((found < 0) & features.has("surface"), "defaulted", "unknown surface", "surface")
    return np.where(found < 0, default, found)


def metres(features: Features, tag: str, least: float, most: float) -> Floats:
    """A tag such as "7.5" or "24 ft" in metres, with NaN where it is missing. Unusable values are listed."""
    values, unusable = _read(features, tag, True, least, most)
    features.report(unusable, "defaulted", f"{tag} is not a length from {least:g} to {most:g} m", tag)
    return values


def numbers(features: Features, tag: str, least: float, most: float) -> Floats:
    """A tag's numbers, with NaN where it is missing. Unusable values are listed."""
    values, unusable = _read(features, tag, False, least, most)
    features.report(unusable, "defaulted", f"{tag} is not a number from {least:g} to {most:g}", tag)
    return values


def _read(features: Features, tag: str, is_length: bool, least: float, most: float) -> tuple[Floats, Bools]:
    """Each feature's value, and whether it has one that cannot be used."""
    distinct, which = features.encoded(tag)
    values, unusable = zip(*(_read_word(word, is_length, least, most) for word in distinct), strict=True)
    return np.take(values, which), np.take(unusable, which)


@lru_cache(4096)
def _read_word(word: str, is_length: bool, least: float, most: float) -> tuple[float, bool]:
    text = pa.array([word or None], pa.string())
    values, _, unusable = read_heights(text, "m", least, most) if is_length else read_numbers(text, least, most)
    return float(values[0]), bool(unusable[0])


def widths(features: Features, least: float, most: float) -> Floats:
    """Metres from `width`, else from `est_width`, else NaN."""
    tagged = metres(features, "width", least, most)
    return np.where(np.isnan(tagged), metres(features, "est_width", least, most), tagged)


def are_hidden(features: Features) -> Bools:
    """Whether each is in a tunnel, indoors or underground. A passage through a building is not."""
    in_tunnel = features.has("tunnel") & ~features.has_any("tunnel", OPEN_TUNNELS)
    return in_tunnel | features.has("indoor") | features.has_any("location", ["underground", "indoor"])


def decks(features: Features) -> Ints:
    """0 for what lies on the ground, and for a bridge its `layer`, from 1 to 9."""
    return features.has("bridge") * features.lookup("layer", {str(layer): layer for layer in range(1, 10)}, 1)


def levels(features: Features) -> Ints:
    """0 on the ground, a bridge's `layer` from 1 to 9, and a tunnel's from -1 to -9.

    Metros, corridors, stairs, platforms and the ways of car parks are no tunnels: see `are_left_out`.
    """
    is_tunnel = are_hidden(features)
    if is_tunnel.any():
        is_way = features.has("highway") & ~features.has_any("highway", ["steps", "corridor", "elevator", "platform"])
        is_way &= ~features.has_any("service", ["parking_aisle", "driveway"])
        is_way |= features.has_any("railway", ["rail", "light_rail", "tram", "narrow_gauge", "preserved"])
        is_tunnel &= is_way & (features.dimensions == 1) & ~features.has("indoor")
        is_tunnel &= ~features.has_any("location", ["indoor"])
    depths = features.lookup("layer", {str(layer): layer for layer in range(-9, 0)}, -1)
    return np.where(is_tunnel, depths, decks(features))


def are_left_out(features: Features) -> Bools:
    """Whether each is indoors or underground, and is not built as a tunnel."""
    return are_hidden(features) & (levels(features) >= 0)


def rank_offsets(features: Features) -> Ints:
    """What to add to the ranks of each one's surfaces and decals."""
    return levels(features) * int(Rank.BRIDGE)
