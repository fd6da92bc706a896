"""The built-in meshes and their materials."""

from collections.abc import Callable
from pathlib import Path

from citygen.facades.model import Model
from citygen.materials.material import Material

MODELS: dict[str, str] = {}  # a description of each, by name
COLOURS: dict[str, str] = {}  # each colour parameter's value where a ruleset gives it none


def materials(texture_size: int, lit_windows: bool, cache: Path) -> dict[str, Material]:
    """By name. Each name starts with "kit_"."""
    return {"kit_paint": Material("kit_paint", roughness=0.6)}


def model(name: str, materials: dict[str, Material]) -> Model:
    builders: dict[str, Callable[[], Model]] = {}
    return builders[name]()
