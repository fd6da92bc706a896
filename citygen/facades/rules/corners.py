"""Rules for where two walls meet. A scope owns the corner at its left edge."""

import numpy as np

from citygen.arrays import Floats, Ints, expand
from citygen.facades.rules.dividing import Outputs
from citygen.facades.schema import Corner, EdgeMesh
from citygen.facades.scopes import EPSILON, CutCorners, RuleContext, Scopes, rotated

MAX_WALL_SHARE = 0.45  # the share that one corner may take
ARC_STEP = np.radians(15)


def edge_mesh(rule: EdgeMesh, scopes: Scopes, context: RuleContext, salt: int) -> Outputs:
    """Yields "edge", a new scope across each left corner, and "main", the wall less `pull_in` at its corners."""
    left, right = context.turns(scopes)
    is_left, is_right = (np.abs(turn) >= np.radians(rule.flat) - 1e-9 for turn in (left, right))
    pull = np.minimum(rule.pull_in, scopes.width / 2)
    start, end = pull * is_left, scopes.width - pull * is_right
    rest = np.flatnonzero(end - start > EPSILON)
    yield "main", scopes.slices("x", rest, start[rest], end[rest], 0)

    own, turn = scopes.take(is_left), left[is_left]
    middle, direction = _left_ends(own, context)
    width, none = np.full(len(turn), rule.size), np.full(len(turn), np.nan)
    edges = context.new_walls(own, middle - rotated(direction, -turn / 2) * rule.size / 2, -turn / 2, width)
    yield "edge", edges._replace(left_turn=none, right_turn=none)


def corner(rule: Corner, scopes: Scopes, context: RuleContext, salt: int) -> Outputs:
    """Yields "main" and each corner's scopes, and records the corners and the room left for them in the context."""
    outlines, edge = context.occluders.outlines, context.frames.edge[scopes.frame]
    left, right = (np.where(edge < 0, np.nan, turn) for turn in context.turns(scopes))
    lengths, before, after = outlines.edge_lengths, outlines.previous_point[edge], outlines.next_point[edge]
    kind, size, steps = _nearest(rule, left, np.minimum(lengths[edge], lengths[before]), scopes.width)
    next_kind, gap, gap_steps = _nearest(rule, right, np.minimum(lengths[edge], lengths[after]), scopes.width)
    if rule.gap is not None:
        wraps = np.array([angle.shape == "square" for angle in rule.angles])[next_kind] & (gap > 0)
        gap = np.where(wraps, np.minimum(rule.gap, MAX_WALL_SHARE * scopes.width), gap)
    top = scopes.z + scopes.height
    context.corners.append(CutCorners(edge, scopes.z, top, size, left, steps).take(size > 0))
    context.gaps.append(CutCorners(after, scopes.z, top, gap, right, gap_steps).take(gap > 0))

    main = scopes.slices("x", np.arange(len(size)), size, scopes.width - gap, 0)
    left_turn = np.where(steps > 0, left / np.maximum(2 * steps, 1), main.left_turn)
    right_turn = np.where(gap_steps > 0, right / np.maximum(2 * gap_steps, 1), main.right_turn)
    yield "main", main._replace(left_turn=left_turn, right_turn=right_turn)
    for number, angle in enumerate(rule.angles):
        own = np.flatnonzero((kind == number) & (size > 0))
        on_this_wall = scopes.slices("x", own, 0 * size[own], size[own], 1)
        if angle.shape in ("bevel", "round"):
            yield f"angles.{number}", _across(on_this_wall, left[own], steps[own], context)
            continue
        yield f"angles.{number}", on_this_wall
        if angle.shape == "fold":
            point, direction = _left_ends(on_this_wall, context)
            start = point - rotated(direction, -left[own]) * size[own, None]
            other = context.new_walls(on_this_wall, start, -left[own], size[own])
            yield f"angles.{number}", other._replace(left_turn=other.right_turn, right_turn=left[own])


def arcs(size: Floats, turn: Floats, steps: Ints) -> tuple[Ints, Floats, Floats, Floats]:
    """The faces that cut corners off: each face's corner, start (faces, 2), heading in radians and width.

    The origin is the corner, and x runs along the wall that starts there.
    """
    corner, step = expand(np.zeros_like(steps), steps)
    turn, size, steps = np.where(np.abs(turn) < 1e-6, 1e-6, turn)[corner], size[corner], steps[corner]
    radius, heading = size / np.tan(turn / 2), turn * (step / steps - 1)  # the radius has the turn's sign
    start = np.stack([size + radius * np.sin(heading), radius * (1 - np.cos(heading))], axis=1)
    return corner, start, heading + turn / (2 * steps), 2 * radius * np.sin(turn / (2 * steps))


def _across(scopes: Scopes, turn: Floats, steps: Ints, context: RuleContext) -> Scopes:
    """Replaces each corner's scope with `steps` faces of a bevel or an arc, each in a new frame."""
    corner, start, heading, width = arcs(scopes.width, turn, steps)
    faces, bend = scopes.take(corner), (turn / steps)[corner]
    point, direction = _left_ends(faces, context)
    origin = point + direction * start[:, :1] + rotated(direction, 0 * bend + np.pi / 2) * start[:, 1:]
    faces = context.new_walls(faces, origin, heading, width)
    is_first = np.diff(corner, prepend=-1) > 0
    is_last = np.roll(is_first, -1)
    return faces._replace(left_turn=np.where(is_first, bend / 2, bend), right_turn=np.where(is_last, bend / 2, bend))


def _nearest(rule: Corner, turn: Floats, shortest: Floats, width: Floats) -> tuple[Ints, Floats, Ints]:
    """For each corner: the index of the nearest of `rule.angles`, its size, and how many faces cut it off."""
    angles = np.radians([angle.angle for angle in rule.angles])
    kind = np.argmin(np.abs(np.nan_to_num(turn)[:, None] - angles).round(9), axis=1)
    wanted = np.array([angle.size for angle in rule.angles])[kind]
    size = np.minimum(wanted, MAX_WALL_SHARE * np.minimum(shortest, width))
    size = np.where(np.isnan(turn) | (size < 0.01), 0, size)
    shapes = np.array([angle.shape for angle in rule.angles])[kind]
    arc_steps = np.maximum(1, np.ceil(np.abs(np.nan_to_num(turn)) / ARC_STEP - 1e-6))
    steps = np.select([shapes == "bevel", shapes == "round"], [1, arc_steps], 0)
    return kind, size, (steps * (size > 0)).astype(np.int64)


def _left_ends(scopes: Scopes, context: RuleContext) -> tuple[Floats, Floats]:
    """The position (scopes, 3) of each scope's left edge at height 0, and the direction (scopes, 3) of its wall."""
    direction = context.frames.right[scopes.frame]
    return context.frames.origin[scopes.frame] + direction * scopes.x[:, None], direction
