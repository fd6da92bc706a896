"""Two small cities that every export and engine is held to."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import shapely
from helpers import POSTFIXES, box, build, frame, paint
from PIL import Image
from rulesets import RED, modelled, save_block

from citygen.export import request

CREDIT = "© The town of Bö"
LOW, HIGH = (100, 100, -2), (1110, 305, 10)  # east, north and up
WALL = "my wäll"
UPPER = f"{WALL}_level_2_complex"
MATERIALS = {WALL + postfix for postfix in POSTFIXES}


def town(floors=1, glow="yellow", **settings):
    """Two tiles. Each image is red over blue, and untinted."""
    Path("m").mkdir(exist_ok=True)
    for name in MATERIALS:
        Image.fromarray(np.uint8([[[255, 0, 0]] * 4] * 2 + [[[0, 0, 255]] * 4] * 2)).save(f"m/{name}.png")
    for kind, colour in {"normal": (128, 128, 255), "roughness": (0, 100, 200)}.items():
        paint(f"m/{UPPER}_{kind}.png", colour)
    paint("m/glow.png", glow)
    Path(f"m/{UPPER}.yaml").write_text("emissive_map: glow.png")
    Path(f"m/{WALL}.yaml").write_text("tint: 0")
    top = {"material_dirs": ["m"], "attribution": CREDIT} | settings.pop("top", {})
    source = frame([box(), box(x=1100, y=300)], floors=[3, floors])
    return build(source, top, "city", materials=[{"base": WALL}], **settings)


def fitted(**settings):
    """A turned house with a red roof, whose walls are stretched blocks but for one of red paint."""
    source = frame(shapely.affinity.rotate(box(), 30), floors=[3])
    roof = {"materials": [{"base": "sheet", "colours": ["#c02010"]}]}
    walls = {"variation": {"north": RED, "default": {"mesh": "block"}}}
    return modelled(walls, source, {"meshes": save_block()}, roof=roof, **settings)


def leafy(monkeypatch):
    """The town, read as if its roofs were leaves: seen from both sides, with a hole in the image's left half."""
    city, read = town(), request.read_scene
    Image.fromarray(np.uint8([[[0, 200, 0, 60]] * 2 + [[0, 200, 0, 200]] * 2] * 4)).save(
        city.path / f"textures/b/{WALL}_roof.png"
    )

    def read_leaves(*arguments):
        scene, leaf = read(*arguments), {"cutout": 0.5, "double_sided": True}
        return scene._replace(
            materials=[replace(one, **leaf) if "roof" in one.name else one for one in scene.materials]
        )

    monkeypatch.setattr(request, "read_scene", read_leaves)
    return city


def upright(points):
    """From x east, y up and z south."""
    return np.asarray(points)[..., [0, 2, 1]] * [1, -1, 1]


def linear(srgb):
    srgb = np.asarray(srgb, float)
    return np.where(srgb <= 0.04045, srgb / 12.92, ((srgb + 0.055) / 1.055) ** 2.4)


def assert_same_points(found, wanted, tolerance=1e-3):
    gaps = np.abs(np.reshape(found, (-1, 1, 3)) - np.reshape(wanted, (1, -1, 3))).max(axis=2)
    assert max(gaps.min(axis=0).max(), gaps.min(axis=1).max()) < tolerance
