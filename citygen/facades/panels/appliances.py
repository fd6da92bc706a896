"""The built-in meshes that hang on panels: an air conditioner, a satellite dish and its bracket."""

import math

from citygen.facades.kit.builder import Point3, ShapeBuilder
from citygen.facades.kit.finishes import IRON, ZINC
from citygen.facades.panels.surfaces import WHITE
from citygen.materials.builtin.rect import Rect

DISH_REACH = 0.45  # metres from the wall to the point that a dish turns about
DISH_RADIUS = 0.3
SIDES = 12


def conditioner() -> ShapeBuilder:
    """An air conditioner, with its origin at the middle of its back."""
    shape, case, front = ShapeBuilder(0.76, 0.56), Rect(-0.38, -0.23, 0.38, 0.28), 0.34
    shape.box(WHITE, case, 0, front)
    shape.face(ZINC, _ring(0.21, front + 0.006, -0.1, 0.025), 0.2)
    shape.face(ZINC, _ring(0.06, front + 0.012, -0.1, 0.025))
    shape.rect(ZINC, Rect(0.2, 0.12, 0.32, 0.18), front + 0.006)
    for foot in case.widened(-0.08).below(0.05).sides(0.04):
        shape.box(IRON, foot, 0, front + 0.04, "flru")
    return shape


def dish() -> ShapeBuilder:
    """A satellite dish that points along z, with its origin at its pivot."""
    shape = ShapeBuilder(2 * DISH_RADIUS, 2 * DISH_RADIUS)
    hub, rim = (0.0, 0.0, 0.03), _ring(DISH_RADIUS, 0.11)
    for at in range(SIDES):
        shape.face(WHITE, [hub, rim[at - 1], rim[at]], [0.7, 1, 1])
        shape.face(WHITE, [hub, rim[at], rim[at - 1]], [0.45, 0.75, 0.75])
    shape.box(ZINC, Rect(-0.05, -0.05, 0.05, 0.05), -0.04, 0.04, "lrtub", 0.6)
    shape.rod(IRON, (0, -0.28, 0.1), (0, -0.05, 0.42), 0.03)
    shape.box(ZINC, Rect(-0.03, -0.06, 0.03, 0.02), 0.37, 0.47, "flrtub", 0.5)
    return shape


def bracket() -> ShapeBuilder:
    """The arm from its origin on the wall out to a dish's pivot."""
    shape = ShapeBuilder(0.1, 0.56)
    shape.box(ZINC, Rect(-0.05, -0.28, 0.05, 0.06), 0, 0.015, shade=0.6)
    shape.rod(IRON, (0, 0, 0), (0, 0, DISH_REACH), 0.045)
    shape.rod(IRON, (0, -0.24, 0.01), (0, 0, 0.7 * DISH_REACH), 0.03)
    return shape


def _ring(radius: float, z: float, x: float = 0, y: float = 0) -> list[Point3]:
    angles = [math.tau * step / SIDES for step in range(SIDES)]
    return [(x + radius * math.cos(angle), y + radius * math.sin(angle), z) for angle in angles]
