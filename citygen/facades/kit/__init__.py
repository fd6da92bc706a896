"""The built-in meshes and their materials.

Each module models one kind of thing with `builder`, in the `finishes`, and lists its `DESIGNS`.
"""

from citygen.facades.kit import entrances, mouldings, offices, rooftop, shopfronts, warehouses, windows
from citygen.facades.kit.finishes import COLOURS, materials
from citygen.facades.model import Model
from citygen.materials.material import Material

__all__ = ["COLOURS", "MODELS", "materials", "model"]

_DESIGNS = {
    name: design
    for module in (windows, entrances, mouldings, shopfronts, offices, warehouses, rooftop)
    for name, design in module.DESIGNS.items()
}
MODELS: dict[str, str] = {name: design.description for name, design in _DESIGNS.items()}  # a description of each


def model(name: str, materials: dict[str, Material]) -> Model:
    return _DESIGNS[name].make().model(name, materials)
