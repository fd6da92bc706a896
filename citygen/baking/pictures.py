"""Materials as small arrays of all that is baked, and those blurred to the size of a texel."""

from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path

import numpy as np

from citygen.arrays import Floats, Ints, Singles, starts_of
from citygen.materials.material import POSTFIXES, Material, Role
from citygen.materials.pictures import read_pixels, to_linear

SIDE = 48  # of a picture. A texture of 6 m keeps 12 cm, which is finer than a texel.
ROUGHNESS, METALNESS, WINDOW, COVER, DEPTH = range(3, 8)  # channels, after linear red, green and blue
CHANNELS = 8
GLASS, MATT = 0.2, 0.4  # roughnesses between which a window ends
BLURS = np.array([1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256, 384, 512, 1024])  # in a picture's pixels
FINE = 4  # pixels that a map is read at for each of its picture's, since blending is right only in linear light
SAMPLES = 4  # of a blurred picture, to the width of its blur


def picture_of(material: Material, files: Mapping[str, Path]) -> Singles:
    """(SIDE, SIDE, CHANNELS)"""
    images = material.maps.get("albedo"), material.maps.get("roughness")
    albedo, rough = (image and (files[image.name], image.identity) for image in images)
    is_roof = material.name.endswith(POSTFIXES[Role.ROOF])
    return _picture(albedo, rough, (*material.color, material.roughness, material.metallic), is_roof)


@lru_cache(maxsize=512)
def _picture(
    albedo: tuple[Path, str] | None, rough: tuple[Path, str] | None, factors: tuple[float, ...], is_roof: bool
) -> Singles:
    picture = np.ones((SIDE * FINE, SIDE * FINE, CHANNELS), np.float32)
    if albedo:
        picture[..., :ROUGHNESS] = to_linear(np.arange(256))[read_pixels(albedo[0], SIDE * FINE)]
    if rough:
        picture[..., ROUGHNESS:WINDOW] = read_pixels(rough[0], SIDE * FINE)[..., 1:] / 255
    picture[..., :WINDOW] *= factors
    picture[..., WINDOW] = 0 if is_roof else ((MATT - picture[..., ROUGHNESS]) / (MATT - GLASS)).clip(0, 1)
    return picture.reshape(SIDE, FINE, SIDE, FINE, CHANNELS).mean(axis=(1, 3))


def blur_for(shares: Floats) -> Ints:
    """The nearest of BLURS to a texel that is these shares of a picture."""
    return BLURS[np.searchsorted(np.sqrt(BLURS[1:] * BLURS[:-1]), shares * SIDE)]


class Blurred:
    """Each of some marks' picture under its own blur. A repeating picture spans 0 to 1. Any other is clear outside,
    and 0 to 1 spans it and half its blur on each side.
    """

    def __init__(self, pictures: list[Singles], picture: Ints, blurs: Ints, *, repeats: bool) -> None:
        """`blurs` is (marks, 2), across and down."""
        blurs = np.minimum(blurs, SIDE) if repeats else blurs
        kinds, kind = np.unique(np.column_stack([picture, blurs]), axis=0, return_inverse=True)
        tables = [_blur(_blur(pictures[one], down, 0, repeats), across, 1, repeats) for one, across, down in kinds]
        shapes = np.array([table.shape[1::-1] for table in tables], np.int64).reshape(-1, 2)
        self.texels = np.concatenate(
            [np.empty((0, CHANNELS), np.float32), *(one.reshape(-1, CHANNELS) for one in tables)]
        )
        self.sizes = shapes[kind.ravel()]  # (marks, 2)
        self.firsts = starts_of(shapes.prod(axis=1))[kind.ravel()]


def _blur(picture: Singles, width: int, axis: int, repeats: bool) -> Singles:
    """The mean over `width` pixels, at places that are just close enough to show it."""
    span = SIDE if repeats else SIDE + width
    count = 1 if repeats and width == SIDE else min(span, -(-SAMPLES * span // width))
    start = np.rint((np.arange(count) + 0.5) * span / count - (width / 2 if repeats else width)).astype(np.int64)
    sums = np.zeros((SIDE + 1, *np.delete(picture.shape, axis)), np.float32)
    np.cumsum(picture.swapaxes(0, axis), axis=0, out=sums[1:])

    def before(place: Ints) -> Singles:
        if repeats:
            return sums[place % SIDE] + sums[SIDE] * (place // SIDE).astype(np.float32)[:, None, None]
        return sums[place.clip(0, SIDE)]

    return ((before(start + width) - before(start)) / np.float32(width)).swapaxes(0, axis)
