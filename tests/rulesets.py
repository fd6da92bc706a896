"""Building with a ruleset that a test writes, and reading back what it made."""

from pathlib import Path

import numpy as np
import trimesh
import yaml
from helpers import box, build, faces, frame

COLOURS = {
    "red": (255, 0, 0),
    "green": (0, 255, 0),
    "blue": (0, 0, 255),
    "yellow": (255, 255, 0),
    "cyan": (0, 255, 255),
}
RED, GREEN, BLUE, YELLOW, CYAN = (
    {"quad": {"material": "kit_paint", "colour": "#{:02x}{:02x}{:02x}".format(*rgb)}} for rgb in COLOURS.values()
)


def save_block(name="block", width=1.0, height=1.0, depth=0.2):
    """A white box, from the origin."""
    block = trimesh.creation.box(bounds=[[0, 0, 0], [width, height, depth]])
    block.unmerge_vertices()
    block.visual = trimesh.visual.TextureVisuals(material=trimesh.visual.material.PBRMaterial(name="skin"))
    block.export(f"{name}.glb")
    return {name: f"{name}.glb"}


def modelled(walls, source=None, ruleset=None, top=None, **settings):
    """By default 10 by 5 m and 10 m high, with its south-west corner at 100, 100."""
    Path("r.yaml").write_text(yaml.safe_dump({"walls": walls} | (ruleset or {})))
    source = frame(box(), floors=[3]) if source is None else source
    return build(source, top, **{"materials": [{"ruleset": "r.yaml"}]} | settings)


def painted(city, colour):
    found = faces(city)["kit_paint"]
    return found[(found.colors[:, 0, :3] == COLOURS[colour]).all(axis=1)]


def fronts(city, y=100):
    """The painted quads of the south wall, from the bottom left: colour, left, right, bottom and top."""
    found = []
    for colour in COLOURS:
        wall = painted(city, colour).facing(0, -1)
        for points in wall[np.isclose(wall.points[:, 0, 1], y, atol=1e-3)].points.reshape(-1, 6, 3) - [100, 0, 0]:
            found.append(
                (colour, *(round(float(pick(points[:, axis])), 3) for axis in (0, 2) for pick in (np.min, np.max)))
            )
    return sorted(found, key=lambda quad: (quad[3], quad[1]))


def across(city):
    return [quad[:3] for quad in fronts(city)]


def upward(city):
    return [(quad[0], *quad[3:]) for quad in fronts(city)]


def meshed(city, name="block"):
    [found] = [one for material, one in faces(city).items() if material.startswith(name)]
    return found
