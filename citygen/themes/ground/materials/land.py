"""Drawings of soil, plants and water. Each tiles both ways, and has no blotch large enough to show that it repeats."""

import numpy as np

from citygen.materials.builtin.canvas import mix, ramp
from citygen.materials.builtin.noise import Noise, seeded
from citygen.materials.images import linear_colour
from citygen.themes.ground.materials.pavements import metres, warmed
from citygen.themes.terrain.surface.textures import TextureDetail

LAWN = "#69794b"
FIELD_ROWS, VINE_ROWS = 32, 8  # to one texture
GRAVES = (12, 6)  # along u and v


def _over(under: np.ndarray, colour: str, tone: np.ndarray, share: np.ndarray) -> np.ndarray:
    """(size, size, 3) A colour, brightened by `tone`, laid over an image where `share` is 1."""
    return mix(under, tone[..., None] * linear_colour(colour), share[..., None])


def _dried(light: np.ndarray, dryness: np.ndarray) -> np.ndarray:
    """(size, size, 3) Factors that turn green to straw where `dryness` is positive."""
    return light[..., None] * (1 + dryness[..., None] * np.array([0.16, 0.04, 0.1], np.float32))


def earth(noise: Noise) -> TextureDetail:
    clods, pebbles = noise.field(0.25, 0.04), ramp(noise.field(0.05, 0.035), 2.0, 2.5)
    light = 1 + 0.05 * noise.mottle + 0.05 * clods + 0.14 * noise.grain + 0.45 * pebbles
    return warmed(light, 0.02 * clods - 0.12 * pebbles), 0.003 * clods + 0.008 * pebbles


def lawn(noise: Noise) -> TextureDetail:
    tufts, blades = noise.field(0.2, 0.05), noise.field(0.03, 0.012)
    light = 1 + 0.05 * noise.field(1.1, 0.3) + 0.08 * tufts + 0.17 * blades + 0.16 * noise.grain
    return _dried(light, 0.7 * noise.mottle + 0.6 * noise.speckle), 0.004 * tufts + 0.002 * blades


def meadow(noise: Noise) -> TextureDetail:
    tussocks, stalks = noise.field(0.5, 0.1), np.maximum(*(noise.field(0.04, 0.025, way) for way in ((1, 4), (4, 1))))
    light = 1 + 0.04 * noise.field(1.5, 0.3) + 0.1 * tussocks + 0.25 * (stalks - 0.5) + 0.2 * noise.grain
    flowers = ramp(noise.field(0.06, 0.05) + 0.3 * noise.mottle, 2.7, 3.1)
    light = _dried(light, 0.7 * noise.field(0.9, 0.1) + 0.7 * noise.speckle)
    return light * (1 + flowers[..., None] * np.array([1.2, 0.9, 1.5])), 0.012 * tussocks + 0.004 * stalks


def turf(noise: Noise) -> TextureDetail:
    """Two mown stripes, across u."""
    stripes = np.clip(np.sin(metres(noise)[0] * (2 * np.pi / noise.width)) * 20, -1, 1)
    return 1 + 0.09 * stripes + 0.07 * noise.speckle + 0.2 * noise.grain + 0.015 * noise.mottle, 0.001 * noise.speckle


def garden(noise: Noise) -> TextureDetail:
    """A lawn with low plants and a few flowers."""
    (grass, bump), leaves = lawn(noise), noise.field(0.1, 0.04)
    plants = ramp(noise.field(0.9, 0.3) + 0.3 * leaves, 0.9, 1.5)
    light = _over(grass * linear_colour(LAWN), "#51653f", 1 + 0.3 * leaves, plants)
    flowers = plants * ramp(noise.field(0.07, 0.05), 1.9, 2.3)
    return _over(light, "#b9a08f", 1 + 0.2 * leaves, flowers), bump + plants * (0.03 + 0.006 * leaves)


def wood_floor(noise: Noise) -> TextureDetail:
    """Fallen leaves, with moss and herbs."""
    leaves, herbs = noise.field(0.08, 0.04), noise.field(0.12, 0.04)
    litter = warmed(1 + 0.24 * leaves + 0.2 * noise.grain, 0.04 * noise.speckle) * linear_colour("#5f583f")
    green = ramp(noise.field(0.9, 0.15) + 0.5 * herbs, -0.9, 0.9)
    return _over(litter, "#4f603a", 1 + 0.25 * herbs + 0.2 * noise.grain, green), 0.004 * leaves + 0.015 * green


def scrub(noise: Noise) -> TextureDetail:
    """Bushes in dry grass."""
    leaves, tufts = noise.field(0.2, 0.08), noise.field(0.4, 0.08)
    height = noise.field(1.8, 0.3) + 0.45 * leaves
    grass = _dried(1 + 0.12 * tufts + 0.3 * noise.grain, 0.6 * noise.mottle) * linear_colour("#767b52")
    grass *= 1 - 0.15 * ramp(height, -0.8, 0.1)[..., None]
    light = _over(grass, "#586740", 0.85 + 0.25 * leaves + 0.1 * height, ramp(height, -0.5, 0.5))
    return light, 0.08 * np.maximum(height, 0) + 0.006 * tufts


def field(noise: Noise) -> TextureDetail:
    """Rows of a crop along u, and one pair of wheel tracks."""
    _, v = metres(noise)
    plants, strips = noise.field(0.2, 0.08), noise.field(1.0, 0.3, stretch=(16, 1))
    rows = np.cos(v * (2 * np.pi * FIELD_ROWS / noise.width)) + 0.5 * plants
    tracks = 1 - ramp(abs(abs(v - noise.width / 2) - 1.125) + 0.04 * plants, 0.12, 0.3)
    light = (1 + 0.12 * rows + 0.045 * strips + 0.03 * noise.mottle + 0.25 * noise.grain) * (1 - 0.38 * tracks)
    return warmed(light, 0.12 * tracks - 0.03 * rows), 0.018 * rows * (1 - tracks)


def vineyard(noise: Noise) -> TextureDetail:
    """Rows of vines along u, with bare soil beside them and grass between."""
    pitch, leaves, tufts = noise.width / VINE_ROWS, noise.field(0.2, 0.08), noise.field(0.5, 0.1)
    away = abs(metres(noise)[1] % pitch - pitch / 2) + 0.05 * noise.field(0.9, 0.3) + 0.03 * leaves
    soil = (1 + 0.08 * tufts + 0.3 * noise.grain)[..., None] * linear_colour("#85765c")
    light = _over(soil, "#6e7848", 1 + 0.1 * tufts + 0.3 * noise.grain, ramp(away + 0.08 * tufts, 0.55, 0.9))
    light *= 0.55 + 0.45 * ramp(away, 0.3, 0.55)[..., None]
    light = _over(light, "#465f2e", 1.15 + 0.25 * leaves - away, 1 - ramp(away, 0.3, 0.38))
    return light, 0.12 * (1 - ramp(away, 0.1, 0.4))


def cemetery(noise: Noise) -> TextureDetail:
    """Grave slabs in rows along u, in grass."""
    grass, bump = lawn(noise)
    (column, along), (row, across) = (
        np.divmod(axis, noise.width / count) for axis, count in zip(metres(noise), GRAVES, strict=True)
    )
    tone, length, shift, chance = seeded("graves").random((4, *GRAVES))[:, column.astype(int), row.astype(int)]
    inside = np.minimum(0.42 - abs(along - 0.65 - 0.3 * shift), np.minimum(across - 0.5, 2.0 + 0.5 * length - across))
    inside = np.where(chance < 0.8, inside, -1)
    grass = grass * linear_colour(LAWN) * (1 - 0.4 * ramp(inside, -0.12, 0))[..., None]
    stone = (0.3 + 0.9 * tone) * (1 + 0.08 * noise.mottle) * np.where(across < 0.75, 0.6, 1)
    light = _over(grass, "#94918a", stone, ramp(inside, -0.02, 0.02))
    planted = ramp(np.minimum(inside - 0.1, across - 0.85), 0, 0.04) * (chance < 0.4)
    return _over(light, "#4f5238", 1 + 0.4 * noise.speckle, planted), bump + 0.05 * ramp(inside, -0.02, 0.02)


def water(noise: Noise) -> TextureDetail:
    """Ripples whose crests lie across u."""
    waves, ripples = noise.field(1.3, 0.5, stretch=(1, 2.2)), noise.field(0.45, 0.25, stretch=(1, 1.6))
    return 1 + 0.03 * waves + 0.025 * ripples, 0.011 * waves + 0.003 * ripples
