"""Which family of materials a building wears, and its own colours."""

import numpy as np
import pyarrow as pa

from citygen.arrays import Bytes, Floats, Hashes, Ints
from citygen.config.models import Object, Range
from citygen.hashing import uniform
from citygen.materials.pictures import to_linear
from citygen.sources.values import Categories

PICK, SHADE, WARMTH = 1, 2, 3  # salts, so that one id gives independent numbers
SHADE_SHARE = 0.6  # of a tint; the rest shifts the colour between warm and cool
LINEAR = np.rint(to_linear(np.arange(256)) * 255).astype(np.uint8)


def choose_families(category: pa.Array, seeds: Hashes, settings: Object) -> Ints:
    """Each building's index into the object's bases."""
    entries, categories = settings._entries, Categories(category)
    chosen = np.full(len(seeds), next((index for index, entry in enumerate(entries) if entry.default), 0))
    for index, entry in reversed(list(enumerate(entries))):  # so that the first match is written last
        if names := [name for name in entry.category if isinstance(name, str)]:
            chosen[categories.are_any_of(names)] = index
        for span in (span for span in entry.category if isinstance(span, Range)):
            chosen[categories.are_between(span.min, span.max)] = index

    bases, counts = settings._bases, np.array([len(entry.base) for entry in entries])
    options = np.array([bases.index(base) for entry in entries for base in entry.base])
    pick = (uniform(seeds, PICK) * counts[chosen]).astype(np.int64)
    return options[(np.cumsum(counts) - counts)[chosen] + pick]


def tints(seeds: Hashes, strength: Floats) -> Bytes:
    """(buildings, 4) Linear colours, each channel at most `strength` below white."""
    shade, warmth = uniform(seeds, SHADE), 2 * uniform(seeds, WARMTH) - 1
    cast = np.stack([np.maximum(-warmth, 0), np.abs(warmth) / 2, np.maximum(warmth, 0)], axis=1)
    colors = np.full((len(seeds), 4), 255, np.uint8)
    colors[:, :3] = np.rint(
        255 * (1 - strength[:, None] * (SHADE_SHARE * shade[:, None] + (1 - SHADE_SHARE) * cast))
    )
    return colors


def sample_detail(pixels: Bytes, width: float, places: Floats) -> Bytes:
    """(buildings, 3) The linear colour at each place of an image that repeats over the map, north up."""
    rows, columns = pixels.shape[:2]
    column, row = (np.floor(axis / width * columns).astype(np.int64) for axis in places.T)
    return LINEAR[pixels[(-1 - row) % rows, column % columns]]
