"""The doors of houses and flats."""

from citygen.facades.kit.builder import KitMesh, ShapeBuilder, arc
from citygen.facades.kit.finishes import BRASS, DOOR, GRANITE, TRIM
from citygen.facades.kit.joinery import REBATE, fielded, light, reveal, transom
from citygen.facades.kit.windows import arch, hood
from citygen.materials.builtin.rect import Rect

RISER = 0.14
FOOTING = -0.6  # steps reach down to meet sloping ground


def _leaves(shape: ShapeBuilder, box: Rect, z: float, count: int) -> None:
    for leaf in box.grid(count):
        lower, upper = leaf.rows(0.4, 0.6)
        fielded(shape, DOOR, lower, z, 0.12)
        light(shape, DOOR, upper, z, 0.12, "hall", box)
    for x in (box.centre - 0.06, box.centre + 0.06) if count == 2 else (box.right - 0.06,):
        shape.box(BRASS, box.upright(x, 0.025).foot(0.26).moved(0, 0.85), z, z + 0.05)


def entrance() -> ShapeBuilder:
    shape = ShapeBuilder(1.5, 3.2)
    scope, depth = shape.scope, 0.4
    shape.frame(TRIM, scope, [(0, 0.03, 0.9), (0, -depth, 0.5)], closed=False)
    spring = arch(shape, depth)
    _leaves(shape, scope.between(2 * RISER, spring), -depth, 2)
    shape.glass("hall", scope.down_to(spring), -depth - REBATE)
    shape.frame(DOOR, scope.down_to(spring), [(0, -depth, 0.6), (0, -depth - REBATE, 0.6)])
    transom(shape, DOOR, scope, spring, -depth - REBATE, -depth + 0.05, 0.11)
    for radius, width in ((0.75, 0.08), (0.24, 0.04)):
        shape.loft(DOOR, [arc(scope.centre, spring, radius - inset, -depth) for inset in (0, width)], [0.8, 1])
    for start, end in zip(*(arc(scope.centre, spring, r, -depth - 0.015, 4)[1:-1] for r in (0.22, 0.7)), strict=True):
        shape.rod(DOOR, start, end, 0.03)

    portal = scope.widened(0.28)
    for pilaster in portal.sides(0.28):
        shape.box(GRANITE, pilaster.widened(0.02).between(FOOTING, 0.6), 0, 0.18, "flrt")
        shape.box(TRIM, pilaster.between(0.6, 3.06), 0, 0.13, "flr")
        shape.box(TRIM, pilaster.widened(0.035).between(3.06, 3.2), 0, 0.17)
    shape.box(TRIM, portal.above(0.24), 0, 0.14, "flru")
    y = scope.top + 0.24
    profile = [(0, y, 0.6), (0.17, y, 0.65), (0.32, y + 0.09, 0.85), (0.32, y + 0.15, 1), (0, y + 0.18, 1)]
    shape.sweep(TRIM, profile, portal.left - 0.12, portal.right + 0.12)
    shape.box(GRANITE, scope.widened(0.34).between(FOOTING, RISER), 0, 0.5, "flrt")
    shape.box(GRANITE, scope.between(RISER, 2 * RISER), -depth, 0.17, "ft")
    return shape


def back_door() -> ShapeBuilder:
    shape = ShapeBuilder(1.15, 2.7)
    scope, depth = shape.scope, 0.2
    reveal(shape, TRIM, scope, depth, closed=False)
    shape.frame(TRIM, scope, [(0.12, 0, 0.7), (0.12, 0.04, 1), (0, 0.04, 1), (0, 0, 0.9)], closed=False)
    hood(shape, scope.grown(0.12))
    _leaves(shape, scope.between(RISER, 2.25), -depth, 1)
    light(shape, DOOR, scope.down_to(2.25), -depth, 0.06, "hall")
    shape.box(GRANITE, scope.widened(0.15).between(FOOTING, RISER), -depth, 0.3, "flrt")
    return shape


MESHES = {
    "entrance": KitMesh("Double door and fanlight between pilasters, up two steps", entrance),
    "back_door": KitMesh("Single door under a hood", back_door),
}
