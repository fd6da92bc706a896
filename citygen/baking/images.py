"""Baked texels as a material's images."""

import io
from pathlib import Path
from typing import Any

import numpy as np
import PIL.Image

from citygen.arrays import Bytes, Floats, Singles
from citygen.baking.atlas import Atlas
from citygen.baking.thumbnails import METALNESS, ROUGHNESS, WINDOW
from citygen.materials.images import to_srgb
from citygen.materials.material import Image, MapKind, Material

GLASS_ALPHA = 64  # walls have 255. Godot and Unreal paint over the colour where alpha is near 0.
LEVELS = 1024  # of linear light, in the table that turns it to sRGB
STEP = 3  # between the sRGB values that are used: the eye misses it at a distance, and the file is smaller
MASK_STEPS = 8
ENCODINGS: dict[str, dict[str, Any]] = {
    ".png": {"format": "PNG", "compress_level": 3},
    ".jpg": {"format": "JPEG", "quality": 85, "subsampling": 0},
}


def baked_material(name: str, texels: Singles, atlas: Atlas, light: Floats, lighting: Atlas) -> Material:
    """A material of three maps: colour with the window mask in alpha, roughness and metalness, and occlusion."""
    shades = (np.rint(to_srgb(np.linspace(0, 1, LEVELS)) / STEP) * STEP).astype(np.uint8)
    colour, surface = np.empty((len(texels), 4), np.uint8), np.full((len(texels), 3), 255, np.uint8)
    for channel in range(ROUGHNESS):
        colour[:, channel] = shades.take((texels[:, channel] * (LEVELS - 1) + 0.5).astype(np.int16), mode="clip")
    colour[:, 3] = _bytes(1 - np.rint(texels[:, WINDOW] * MASK_STEPS) / MASK_STEPS * (1 - GLASS_ALPHA / 255))
    surface[:, 1], surface[:, 2] = _bytes(texels[:, ROUGHNESS]), _bytes(texels[:, METALNESS])
    sources = atlas.sources()
    maps: dict[MapKind, Image] = {
        "albedo": _image(f"{name}.png", colour.take(sources, axis=0)),
        "roughness": _image(f"{name}_roughness.jpg", surface.take(sources, axis=0), shrink=2),
        "occlusion": _image(f"{name}_occlusion.png", _bytes(light).take(lighting.sources())),
    }
    return Material(name, maps, metallic=1.0)


def _bytes(fractions: np.ndarray) -> Bytes:
    return (fractions.clip(0, 1) * 255 + 0.5).astype(np.uint8)


def _image(name: str, pixels: Bytes, shrink: int = 1) -> Image:
    PIL.Image.fromarray(pixels).reduce(shrink).save(file := io.BytesIO(), **ENCODINGS[Path(name).suffix])
    return Image(name, Path(), name, data=file.getvalue())
