"""Which family of materials a building wears, and its own colours."""

import numpy as np

from citygen.arrays import Bytes, Floats, Hashes, Ints
from citygen.config.models import Object
from citygen.hashing import uniform
from citygen.massing.entries import in_category, in_range, pick
from citygen.materials.pictures import to_linear
from citygen.sources.values import Categories

PICK, SHADE, WARMTH = 1, 2, 3  # salts, so that one id gives independent numbers
SHADE_SHARE = 0.6  # of a tint; the rest shifts the colour between warm and cool
LINEAR = np.rint(to_linear(np.arange(256)) * 255).astype(np.uint8)


def choose_families(categories: Categories, floors: Ints, seeds: Hashes, settings: Object) -> Ints:
    """Each building's index into the object's bases."""
    default = next((entry for entry in settings._entries if entry.default), settings._entries[0])
    entries = [entry for entry in settings._entries if entry.category or entry.floors]
    matches = [in_category(categories, entry.category) & in_range(floors, entry.floors) for entry in entries]
    bases = settings._bases
    options = [[bases.index(base) for base in entry.base] for entry in (*entries, default)]
    return pick([*matches, np.ones(len(seeds), bool)], options, seeds, PICK)


def tints(seeds: Hashes, strength: Floats) -> Bytes:
    """(buildings, 4) Linear colours, each channel at most `strength` below white."""
    shade, warmth = uniform(seeds, SHADE), 2 * uniform(seeds, WARMTH) - 1
    cast = np.stack([np.maximum(-warmth, 0), np.abs(warmth) / 2, np.maximum(warmth, 0)], axis=1)
    colors = np.full((len(seeds), 4), 255, np.uint8)
    colors[:, :3] = np.rint(255 * (1 - strength[:, None] * (SHADE_SHARE * shade[:, None] + (1 - SHADE_SHARE) * cast)))
    return colors


def sample_detail(pixels: Bytes, width: float, places: Floats) -> Bytes:
    """(buildings, 3) The linear colour at each place of an image that repeats over the map, north up."""
    rows, columns = pixels.shape[:2]
    column, row = (np.floor(axis / width * columns).astype(np.int64) for axis in places.T)
    return LINEAR[pixels[(-1 - row) % rows, column % columns]]
