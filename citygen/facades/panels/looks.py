"""The built-in meshes of a panel file: a panel for each `look`, the roof's edge, and the things on walls."""

from citygen.facades.kit.builder import ShapeBuilder
from citygen.facades.model import Model
from citygen.facades.panels import appliances, balconies, openings
from citygen.facades.panels.schema import PanelLayout
from citygen.facades.panels.surfaces import PANEL, SLAB, inside_seams, room_of, seamed
from citygen.materials.material import Material

Kit = dict[str, Material]

# The looks' colour parameters, and their defaults.
COLOURS = {"panel": "#d8d4c8", "basement": "#7a7872", "balcony": "#8fa59a", "door": "#5a3a2c"}
FILLER = {"material": PANEL.material, "colour": "panel"}  # a quad rule, for filler, the attic and hidden panels
BASEMENT = {"material": PANEL.material, "colour": "basement"}
ROOF_THICKNESS = 0.2

_THINGS = {"conditioner": appliances.conditioner, "dish": appliances.dish, "bracket": appliances.bracket}


def panel(layout: PanelLayout, basement: float, kit: Kit) -> Model:
    """The mesh for a layout's look, at the layout's size. An entrance's steps go down by `basement` metres."""
    shape, look = ShapeBuilder(layout.width, layout.height), layout._look
    opening = inside_seams(shape.scope, layout.window) if layout.window else None
    if look == "blank" or not opening:
        seamed(shape)
    elif look == "entrance":
        openings.entrance(shape, opening, basement)
    elif look == "stairwell":
        openings.stairwell(shape, opening)
    else:
        make = {"window": openings.window, "balcony": balconies.balcony, "loggia": balconies.loggia}[look]
        make(shape, opening, room_of(layout.id))
    return shape.model(f"panel_{layout.id}", kit)


def roof_edge(overhang: float, kit: Kit) -> Model:
    """The roof slab's edge. It is mitred, and stands on the top of the walls at its own height."""
    shape, inside, top = ShapeBuilder(1.0, ROOF_THICKNESS), -0.25, ROOF_THICKNESS
    profile = [(inside, 0, 0.4), (overhang, 0, 0.8), (overhang, top - 0.04, 0.9), (inside, top, 0.45)]
    shape.sweep(SLAB, profile, 0, 1)
    shape.sweep(SLAB, [profile[-1], profile[0]], 0, 1, caps=False)
    return shape.model("roof_edge", kit)


def thing(name: str, kit: Kit) -> Model:
    """The "conditioner", "dish" or "bracket". Its size is the room that it needs on the wall."""
    return _THINGS[name]().model(name, kit)
