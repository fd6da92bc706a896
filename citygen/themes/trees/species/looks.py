"""A species' materials, drawn or from the user's images."""

import io
import re
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image as Pillow

from citygen.arrays import Bytes
from citygen.config.document import Document, missing_file
from citygen.digests import digest_code, digest_file, digest_values
from citygen.errors import InputError
from citygen.materials import pictures
from citygen.materials.drawings import cached_image
from citygen.materials.material import WHITE, Image, MapKind, Material, image_name
from citygen.themes.trees.species.barks import BARKS, draw_bark
from citygen.themes.trees.species.schema import Look, srgb
from citygen.themes.trees.species.sprays import draw_clump, draw_spray

BARK_COLOURS, LEAF_COLOURS = ["#38312a", "#9c9282"], ["#3b5228", "#7b9450"]
DARK_SHARE = 0.5  # of a pattern's only colour
CLUMP_CUTOUT = 0.35


def _drawn(name: str, kind: MapKind, suffix: str, recipe: object, draw: Callable[[], Any]) -> Image:
    identity = digest_values(recipe, kind, digest_code("themes/trees/species"), digest_code("materials/builtin"))
    return cached_image(image_name(name, kind, suffix), identity, draw)


def _users(name: str, kind: MapKind, path: Path, where: str) -> Image:
    if not path.is_file():
        raise InputError(f"{where}: {path}: {missing_file(path)}")
    try:
        pictures.read_pixels(path, 1)
        return Image(image_name(name, kind, pictures.true_suffix(path)), path, digest_file(path))
    except InputError as error:
        raise InputError(f"{where}: {error}") from None


def _pattern(name: str, pattern: str, colours: list[str]) -> dict[MapKind, Image]:
    ends = srgb(colours or (BARK_COLOURS if pattern in BARKS else LEAF_COLOURS))
    dark, light = ends[0] * (DARK_SHARE if len(ends) == 1 else 1), ends[-1]
    recipe = pattern, ends.tolist()
    if pattern not in BARKS:
        return {"albedo": _drawn(name, "albedo", ".png", recipe, lambda: draw_spray(pattern, dark, light))}
    maps = cache(lambda: draw_bark(pattern, dark, light))
    return {
        "albedo": _drawn(name, "albedo", ".jpg", recipe, lambda: maps()["albedo"]),
        "normal": _drawn(name, "normal", ".jpg", recipe, lambda: maps()["normal"]),
    }


def files_of(look: Look) -> dict[MapKind, Path]:
    stated: dict[MapKind, Path | None] = {"albedo": look.albedo_map, "normal": look.normal_map}
    return {kind: path for kind, path in stated.items() if path}


def describe(look: Look) -> str:
    """A digest of how it looks, wherever its files lie."""
    contents = {kind: path.is_file() and digest_file(path) for kind, path in files_of(look).items()}
    return digest_values(look.model_dump(exclude={"albedo_map", "normal_map"}), contents)


def file_safe(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]+", "_", name)[:40]


def make_material(name: str, look: Look, place: Document, on_leaves: bool) -> Material:
    maps = _pattern(name, look.pattern, look.colours) if look.pattern and not look.albedo_map else {}
    maps |= {kind: _users(name, kind, path, place.where(f"{kind}_map")) for kind, path in files_of(look).items()}
    color = WHITE
    if "albedo" not in maps:
        red, green, blue = pictures.to_linear(srgb(look.colours)[-1]).round(5).tolist()
        color = red, green, blue
    cutout = look.cutout if on_leaves and "albedo" in maps else None
    return Material(name, maps, color, look.roughness, cutout=cutout, double_sided=on_leaves)


def clump_material(leaves: Material, is_card: bool) -> Material:
    """What stands for many such leaves in the low-detail form."""
    name, albedo = f"{leaves.name}_low", leaves.maps.get("albedo")

    def draw() -> Bytes:
        if albedo and is_card:
            with Pillow.open(io.BytesIO(albedo.read())) as image:
                return draw_clump(image)
        colour = pictures.to_srgb(pictures.mean_color(albedo.path)) if albedo else np.full(3, 255.0)
        return draw_clump(Pillow.fromarray(draw_spray("heart", 0.85 * colour, colour)))

    image = _drawn(name, "albedo", ".png", (albedo and albedo.identity, is_card), draw)
    return replace(leaves, name=name, maps={"albedo": image}, cutout=CLUMP_CUTOUT, double_sided=True)
