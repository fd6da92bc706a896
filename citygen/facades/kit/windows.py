"""The windows of houses and flats. A window's scope is its opening, and its trim overlaps the wall round that."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise

from citygen.facades.kit.builder import KitMesh, Point3, ShapeBuilder, arc
from citygen.facades.kit.finishes import FRAME, IRON, TRIM
from citygen.facades.kit.joinery import REBATE, bars, light, mullion, reveal, sill, transom
from citygen.materials.builtin.rect import Rect

WIDTH, HEIGHT = 1.15, 1.7
DEPTH = 0.17  # from the wall's face to the frame's
SURROUND = 0.14
ROOMS = {"": "drapes", "_curtains": "curtains", "_blind": "blind", "_nets": "nets", "_plant": "plant"}


def architrave(shape: ShapeBuilder) -> None:
    profile = [(SURROUND, 0, 0.7), (SURROUND, 0.06, 1), (0.09, 0.06, 1), (0.075, 0.03, 0.8), (0, 0.03, 1)]
    shape.frame(TRIM, shape.scope, [*profile, (0, -DEPTH, 0.55)], closed=False)


def brackets(shape: ShapeBuilder, box: Rect, width: float, out: float) -> None:
    """A bracket at each end of a box, as tall as the box, that stands `out` metres from the wall."""
    for side in box.sides(width):
        profile = [(0, box.bottom, 0.7), (0.4 * out, box.bottom, 0.9), (out, box.top, 0.75), (0, box.top, 0.7)]
        shape.sweep(TRIM, profile, side.left, side.right)


def hood(shape: ShapeBuilder, box: Rect) -> None:
    """A small cornice on top of a box."""
    y = box.top
    profile = [(0, y, 0.6), (0.07, y, 0.7), (0.16, y + 0.07, 0.85), (0.16, y + 0.11, 1), (0, y + 0.13, 1)]
    shape.sweep(TRIM, profile, box.left - 0.08, box.right + 0.08)


def pediment(shape: ShapeBuilder, box: Rect, rise: float = 0.34, out: float = 0.17) -> None:
    """A low gable on top of a box."""
    box = box.widened(0.1)

    def triangle(inset: float, z: float) -> list[Point3]:
        aside, y = inset * box.width / rise, box.top + inset
        left = (box.left + aside, y, z)
        return [left, (box.right - aside, y, z), (box.centre, box.top + rise - 1.1 * inset, z), left]

    shape.loft(TRIM, [triangle(0, 0), triangle(0, out), triangle(0.055, out), triangle(0.06, 0.04)], [0.8, 1, 1, 0.6])
    shape.face(TRIM, triangle(0.06, 0.04)[:3], 0.8)


def cross(shape: ShapeBuilder, view: str, columns: int = 2) -> None:
    """Casements under a fixed light."""
    lower, upper = shape.scope.rows(0.72, 0.28)
    for casement in lower.grid(columns):
        light(shape, FRAME, casement, -DEPTH, 0.05, view, shape.scope)
    light(shape, FRAME, upper, -DEPTH, 0.05, view, shape.scope)


def sashes(shape: ShapeBuilder, view: str) -> None:
    """Six panes over six."""
    pane = light(shape, FRAME, shape.scope, -DEPTH, 0.075, view)
    transom(shape, FRAME, pane, (pane.bottom + pane.top) / 2, -DEPTH - REBATE, -DEPTH, 0.055)
    bars(shape, FRAME, pane, -DEPTH - 0.015, (3, 4))


def _surround(width: float) -> ShapeBuilder:
    """An opening with an architrave, and a sill on brackets."""
    shape = ShapeBuilder(width, HEIGHT)
    architrave(shape)
    sill(shape, TRIM, shape.scope, DEPTH, SURROUND + 0.04)
    brackets(shape, shape.scope.widened(0.12).below(0.16).moved(0, -0.085), 0.11, 0.08)
    return shape


def casement(view: str, width: float = WIDTH, columns: int = 2) -> ShapeBuilder:
    shape = _surround(width)
    cross(shape, view, columns)
    return shape


def sash(view: str) -> ShapeBuilder:
    shape = _surround(WIDTH)
    keystone(shape, shape.scope.centre, HEIGHT - 0.02, 0.2)
    sashes(shape, view)
    return shape


def crown(add: Callable[[ShapeBuilder, Rect], None]) -> ShapeBuilder:
    shape = ShapeBuilder(WIDTH, HEIGHT)
    add(shape, shape.scope.grown(SURROUND))
    return shape


def keystone(shape: ShapeBuilder, x: float, bottom: float, height: float) -> None:
    def outline(z: float) -> list[Point3]:
        first, top = (x - 0.06, bottom, z), bottom + height
        return [first, (x + 0.06, bottom, z), (x + 0.1, top, z), (x - 0.1, top, z), first]

    shape.loft(TRIM, [outline(0), outline(0.1)], [0.7, 1])
    shape.face(TRIM, outline(0.1)[:4])


def plain(view: str) -> ShapeBuilder:
    shape = ShapeBuilder(WIDTH, HEIGHT)
    reveal(shape, TRIM, shape.scope, DEPTH, closed=False)
    sill(shape, TRIM, shape.scope, DEPTH, 0.05, out=0.07)
    cross(shape, view)
    return shape


def arch(shape: ShapeBuilder, depth: float) -> float:
    """Turns the scope's head into a round arch with spandrels, and returns the height that it springs from."""
    scope, z = shape.scope, 0.03
    radius = scope.width / 2
    spring = scope.top - radius - 0.04
    curve = arc(scope.centre, spring, radius, z)
    shape.face(TRIM, [(scope.right, scope.top, z), (scope.centre, scope.top, z), *curve[4::-1]], 0.9)
    shape.face(TRIM, [(scope.left, scope.top, z), *curve[:3:-1], (scope.centre, scope.top, z)], 0.9)
    shape.loft(TRIM, [curve, arc(scope.centre, spring, radius, -depth)], [0.95, 0.55])
    keystone(shape, scope.centre, scope.top - 0.07, 0.24)
    return spring


def arched(view: str) -> ShapeBuilder:
    shape = ShapeBuilder(WIDTH, 1.95)
    scope = shape.scope
    architrave(shape)
    sill(shape, TRIM, scope, DEPTH, SURROUND + 0.04)
    spring = arch(shape, DEPTH)
    pane = light(shape, FRAME, scope, -DEPTH, 0.06, view)
    rim = [arc(scope.centre, spring, WIDTH / 2 - inset, -DEPTH + 0.004) for inset in (0, 0.06)]
    shape.loft(FRAME, rim, [0.8, 1])
    transom(shape, FRAME, pane, spring, -DEPTH - REBATE, -DEPTH + 0.015)
    mullion(shape, FRAME, pane.between(pane.bottom, spring), pane.centre, -DEPTH - REBATE, -DEPTH)
    return shape


def balcony() -> ShapeBuilder:
    shape = ShapeBuilder(1.5, 2.4)
    scope, out = shape.scope, 0.8
    architrave(shape)
    cross(shape, "curtains")
    slab = scope.widened(0.35)
    profile = [(0, -0.16, 0.6), (out - 0.07, -0.16, 0.8), (out, -0.08, 0.9), (out, 0.01, 1), (0, 0.01, 0.85)]
    shape.sweep(TRIM, profile, slab.left, slab.right)
    shape.sweep(TRIM, [(0, 0.01, 0.85), (-DEPTH, 0.01, 0.6)], scope.left, scope.right, caps=False)
    brackets(shape, slab.widened(-0.05).between(-0.48, -0.16), 0.13, 0.55)
    left, right, front = slab.left + 0.05, slab.right - 0.05, out - 0.06
    corner_points = [(left, 0), (left, front), (right, front), (right, 0)]
    for ((x0, z0), (x1, z1)), count in zip(pairwise(corner_points), (5, 15, 5), strict=True):
        for y, thickness in ((0.1, 0.03), (0.84, 0.025), (1.0, 0.055)):
            shape.rod(IRON, (x0, y, z0), (x1, y, z1), thickness)
        for step in range(count):
            x, z = x0 + (x1 - x0) * step / count, z0 + (z1 - z0) * step / count
            shape.rod(IRON, (x, 0.01, z), (x, 1.0, z), 0.022 if step else 0.04)
    return shape


def _in_each_room(name: str, description: str, make: Callable[[str], ShapeBuilder]) -> dict[str, KitMesh]:
    return {
        name + postfix: KitMesh(f"{description}, with {postfix[1:] or 'drapes'}", partial(make, view))
        for postfix, view in ROOMS.items()
    }


MESHES = (
    _in_each_room("casement", "Casement window in a moulded surround", casement)
    | _in_each_room("sash", "Sash window with a keystone", sash)
    | _in_each_room("arched", "Round-headed window", arched)
    | _in_each_room("plain", "Window with only a sill", plain)
    | {
        "stair_window": KitMesh("Wide window of three casements", partial(casement, "stairs", 1.5, 3)),
        "pediment": KitMesh("Pediment, to lay over a casement or a sash", partial(crown, pediment)),
        "hood": KitMesh("Small cornice, to lay over a casement or a sash", partial(crown, hood)),
        "balcony": KitMesh("French window on an iron-railed balcony", balcony),
    }
)
