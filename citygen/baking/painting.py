"""Patches painted from marks and decals, as one flat array of texels: patch by patch, and row by row."""

from typing import NamedTuple

import numpy as np

from citygen.arrays import Floats, Ints, Singles, picked, starts_of
from citygen.baking.pictures import CHANNELS, COVER, DEPTH, ROUGHNESS, SIDE, Blurred, blur_for
from citygen.baking.raster import Fragments, slopes
from citygen.geometry.quads import QUAD

SQUARE = np.array([[0.0, 0], [1, 0], [1, 1], [0, 1]])[QUAD].reshape(2, 3, 2)
FAR = -1e9
FLUSH = 0.01  # metres by which a decal may lie behind a mark, and still show
TEXELS_AT_ONCE = 100_000  # which keeps the arrays in the cache


class Marks(NamedTuple):
    """Opaque, textured triangles. Places are shares of their patch, from its top left."""

    patch: Ints
    corners: Floats  # (marks, 3, 2)
    depths: Floats  # (marks, 3) metres towards the eye
    uvs: Singles  # (marks, 3, 2)
    picture: Ints
    tint: Singles  # (marks, 3)


class Decals(NamedTuple):
    """Pictures of meshes, which may be clear in places."""

    patch: Ints
    origin: Floats  # (decals, 2) of the picture's top left
    sides: Floats  # (decals, 2, 2) from there to its top right, and to its bottom left
    depths: Floats  # (decals, 2) of the nearest point, and the mean
    picture: Ints


def paint(marks: Marks, sizes: Ints, pictures: list[Singles], softness: Floats) -> Singles:
    """(texels, CHANNELS) The nearest mark on each texel. Marks are sorted by patch.

    `sizes` is (patches, 2), and `softness` (patches,) is the width in texels over which textures are averaged.
    """
    starts, size = starts_of(sizes.prod(axis=1)), sizes[marks.patch]
    texels = np.zeros((starts[-1], CHANNELS), np.float32)
    corners, uvs = marks.corners * size[:, None], marks.uvs - np.floor(marks.uvs.min(axis=1, keepdims=True))
    steps = np.stack([np.hypot(*slopes(corners, uvs[..., axis])) for axis in (0, 1)], axis=1)
    blurred = Blurred(pictures, marks.picture, blur_for(steps * softness[marks.patch, None]), repeats=True)
    tints = np.ones((len(corners), CHANNELS), np.float32)
    tints[:, :ROUGHNESS] = marks.tint
    nearest = np.full(len(texels), FAR, np.float32)
    for some in _batches(marks.patch, starts):
        fragments = Fragments(corners[some], size[some])
        texel, depth = fragments.texels(starts[marks.patch[some]]), fragments.between(marks.depths[some])
        np.maximum.at(nearest, texel, depth)
        shown = np.flatnonzero(depth == nearest.take(texel))
        width, height = (fragments.each(side) for side in blurred.sizes[some].T)
        u, v = (fragments.between(axis) for axis in uvs[some].transpose(2, 0, 1))
        u, v = u - np.floor(u), v - np.floor(v)
        place = fragments.each(blurred.firsts[some]) + _step(v, height) * width + _step(u, width)
        mark = fragments.each(np.arange(some.start, some.stop)).take(shown)
        _put(texels, texel.take(shown), blurred.texels.take(place.take(shown), axis=0) * tints.take(mark, axis=0))
    texels[:, DEPTH] = nearest
    return texels


def lay_decals(texels: Singles, decals: Decals, sizes: Ints, pictures: list[Singles]) -> None:
    """Over what `paint` made, each texel taking the mean of its share of each picture."""
    decals = Decals(*picked(decals, np.lexsort([decals.depths[:, 1], decals.patch]).repeat(2)))  # once for each half
    starts, size = starts_of(sizes.prod(axis=1)), sizes[decals.patch]
    sides, uvs = decals.sides * size[:, None], np.tile(SQUARE, (len(size) // 2, 1, 1))
    blurs = blur_for(1 / np.maximum(np.hypot(sides[..., 0], sides[..., 1]), 1e-9))
    grown = uvs + (uvs - 0.5) * blurs[:, None] / SIDE
    corners = (decals.origin * size)[:, None] + (grown[..., None] * sides[:, None]).sum(axis=2)
    blurred = Blurred(pictures, decals.picture, blurs, repeats=False)
    behind = texels[:, DEPTH] - FLUSH
    for some in _batches(decals.patch, starts):
        fragments = Fragments(corners[some], size[some])
        texel = fragments.texels(starts[decals.patch[some]])
        width, height = (fragments.each(side) for side in blurred.sizes[some].T)
        u, v = (fragments.between(axis) for axis in uvs[some].transpose(2, 0, 1))
        place = fragments.each(blurred.firsts[some]) + _step(v, height) * width + _step(u, width)
        shown = np.flatnonzero(fragments.each(decals.depths[some, 0]) >= behind.take(texel))
        _lay_over(texels, texel.take(shown), blurred.texels, place.take(shown))


def _lay_over(texels: Singles, texel: Ints, source: Singles, place: Ints) -> None:
    """In order. Each turn lays the first that is left on every texel."""
    texel = texel - (base := texel.min(initial=len(texels)))
    texels, first = texels[base:], np.empty(texel.max(initial=0) + 1, np.int64)
    while len(texel):
        order = np.arange(len(texel))
        first[texel[::-1]] = order[::-1]
        is_due = first.take(texel) == order
        due, left = np.flatnonzero(is_due), np.flatnonzero(~is_due)
        where, colours = texel.take(due), source.take(place.take(due), axis=0)
        _put(texels, where, colours + texels.take(where, axis=0) * (1 - colours[:, COVER, None]))
        texel, place = texel.take(left), place.take(left)


def _put(texels: Singles, where: Ints, values: Singles) -> None:
    """As whole rows, which is several times as fast as assigning to a table."""
    row = f"V{texels.itemsize * CHANNELS}"
    texels.view(row).ravel()[where] = values.view(row).ravel()


def _step(shares: Singles, counts: Ints) -> Ints:
    return np.minimum((shares * counts).astype(np.int64), counts - 1).clip(0)


def _batches(patch: Ints, starts: Ints) -> list[slice]:
    """Of marks, each of whole patches."""
    firsts = np.flatnonzero(np.diff(starts[patch] // TEXELS_AT_ONCE, prepend=-1)).tolist()
    return list(map(slice, firsts, [*firsts[1:], len(patch)]))
