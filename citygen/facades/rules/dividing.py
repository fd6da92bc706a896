"""Rules that divide a scope along an axis. Their pieces cover it exactly."""

from collections.abc import Iterator

import numpy as np

from citygen.arrays import Floats, expand
from citygen.facades.schema import Alternate, Fixed, Repeat, Split, TopBottom
from citygen.facades.scopes import EPSILON, RuleContext, Scopes

Outputs = Iterator[tuple[str, Scopes]]
REACHES = 0.05  # metres from the group's top or bottom


def repeat(rule: Repeat, scopes: Scopes, context: RuleContext, salt: int) -> Outputs:
    """The fewest equal pieces that are no larger than `rule.max`."""
    extent = scopes.extent(rule.axis)
    counts = context.count_scopes(scopes, np.maximum(1, np.ceil((extent - EPSILON) / context.length(rule.max, scopes))))
    parent, number = expand(np.zeros_like(counts), counts)
    size = extent[parent] / counts[parent]
    yield "each", scopes.slices(rule.axis, parent, number * size, (number + 1) * size, number)


def split(rule: Split, scopes: Scopes, context: RuleContext, salt: int) -> Outputs:
    """Fixed pieces get their room in order, and expanding pieces share the rest."""
    room, sizes = scopes.extent(rule.axis), []
    for piece in rule.pieces:
        wanted = context.length(piece.size or 0.0, scopes)
        sizes.append(np.where(wanted <= room + EPSILON, np.minimum(wanted, room), 0))
        room = room - sizes[-1]
    shares = sum(piece.expand or 0 for piece in rule.pieces)
    sizes = [
        room * piece.expand / shares if piece.expand else size for piece, size in zip(rule.pieces, sizes, strict=True)
    ]
    yield from _in_turn(rule.axis, scopes, context, {f"pieces.{number}": size for number, size in enumerate(sizes)})


def top_bottom(rule: TopBottom, scopes: Scopes, context: RuleContext, salt: int) -> Outputs:
    """A bottom strip, a middle and a top strip. In a scope too low for both strips, the bottom one comes first."""
    building, measures = context.buildings_of(scopes), context.measures
    at_bottom = scopes.z < measures.level[building] + REACHES
    at_top = scopes.z + scopes.height > measures.group_top[building] - REACHES

    def strip(fixed: Fixed | None, applies: np.ndarray, room: Floats) -> Floats:
        return np.minimum(context.length(fixed.size, scopes), room) * applies if fixed and fixed.then else 0 * room

    lower = {
        "bottom": strip(rule.bottom, at_bottom, scopes.height),
        "not_bottom": strip(rule.not_bottom, ~at_bottom, scopes.height),
    }
    room = scopes.height - lower["bottom"] - lower["not_bottom"]
    upper = {"top": strip(rule.top, at_top, room), "not_top": strip(rule.not_top, ~at_top, room)}
    yield from _in_turn("z", scopes, context, lower | {"mid": room - upper["top"] - upper["not_top"]} | upper)


def alternate(rule: Alternate, scopes: Scopes, context: RuleContext, salt: int) -> Outputs:
    """The fewest pieces A B A ... with B no larger than its max, or one pair fewer if the As would leave B no room."""
    extent, a, most = scopes.extent(rule.axis), context.length(rule.a.size, scopes), context.length(rule.b.max, scopes)
    extra = -1 if rule.invert else 1  # the As, less the Bs
    if rule.equal:
        pieces = 2 * np.maximum(0, np.ceil(((extent - EPSILON) / most - 1) / 2)) + 1
        bs, a = (pieces - extra) / 2, extent / pieces
    else:
        bs = np.maximum(np.ceil((extent - EPSILON - extra * a) / (a + most)), rule.invert)
        bs -= (extent - (bs + extra) * a < EPSILON) & (bs > rule.invert)
        a = np.where(bs == 0, extent, a)
    b = (extent - (bs + extra) * a) / np.maximum(bs, 1)
    counts = context.count_scopes(scopes, 2 * bs + extra)
    parent, number = expand(np.zeros_like(counts), counts)
    first, second = (b, a) if rule.invert else (a, b)
    is_second = number % 2 == 1
    start = number // 2 * (a + b)[parent] + is_second * first[parent]
    end = start + np.where(is_second, second[parent], first[parent])
    for name, own in (("a", np.flatnonzero(is_second == rule.invert)), ("b", np.flatnonzero(is_second != rule.invert))):
        yield name, scopes.slices(rule.axis, parent[own], start[own], end[own], number[own])


def _in_turn(axis: str, scopes: Scopes, context: RuleContext, sizes: dict[str, Floats]) -> Outputs:
    """Cuts consecutive slices, with `sizes` (scopes,) for each output. Empty slices are dropped."""
    start = np.zeros(len(scopes.frame))
    is_afforded = context.count_scopes(scopes, start + len(sizes)) > 0
    for number, (name, size) in enumerate(sizes.items()):
        parent = np.flatnonzero((size > EPSILON) & is_afforded)
        yield name, scopes.slices(axis, parent, start[parent], (start + size)[parent], number)
        start = start + size
