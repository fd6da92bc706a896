"""Rules for where two walls meet. A scope owns the corner at its left edge."""

import numpy as np

from citygen.arrays import Floats, Ints, expand, picked
from citygen.facades.rules.dividing import Outputs
from citygen.facades.schema import Corner, EdgeMesh
from citygen.facades.scopes import SLACK, Plot, Rounding, Scopes, turned

MOST_OF_A_WALL = 0.45  # the share that one corner may take
ARC_STEP = np.radians(15)


def edge_mesh(rule: EdgeMesh, scopes: Scopes, plot: Plot, salt: int) -> Outputs:
    left, right = plot.turns(scopes)
    is_left, is_right = (np.abs(turn) >= np.radians(rule.flat) - 1e-9 for turn in (left, right))
    pull = np.minimum(rule.pull_in, scopes.width / 2)
    start, end = pull * is_left, scopes.width - pull * is_right
    rest = np.flatnonzero(end - start > SLACK)
    yield "main", scopes.slices("x", rest, start[rest], end[rest], 0)

    own, turn = scopes.take(is_left), left[is_left]
    middle, way = _left_ends(own, plot)
    width, none = np.full(len(turn), rule.size), np.full(len(turn), np.nan)
    edges = plot.new_walls(own, middle - turned(way, -turn / 2) * rule.size / 2, -turn / 2, width)
    yield "edge", edges._replace(left_turn=none, right_turn=none)


def corner(rule: Corner, scopes: Scopes, plot: Plot, salt: int) -> Outputs:
    outlines, edge = plot.occluders.outlines, plot.frames.edge[scopes.frame]
    left, right = (np.where(edge < 0, np.nan, turn) for turn in plot.turns(scopes))
    lengths, before, after = outlines.edge_lengths, outlines.previous_point[edge], outlines.next_point[edge]
    kind, size, steps = _nearest(rule, left, np.minimum(lengths[edge], lengths[before]), scopes.width)
    next_kind, gap, gap_steps = _nearest(rule, right, np.minimum(lengths[edge], lengths[after]), scopes.width)
    if rule.gap is not None:
        wraps = np.array([angle.shape == "square" for angle in rule.angles])[next_kind] & (gap > 0)
        gap = np.where(wraps, np.minimum(rule.gap, MOST_OF_A_WALL * scopes.width), gap)
    top = scopes.z + scopes.height
    for listed, drawn in (
        (plot.corners, (edge, scopes.z, top, size, left, steps)),
        (plot.gaps, (after, scopes.z, top, gap, right, gap_steps)),
    ):
        listed.append(Rounding(*picked(drawn, drawn[3] > 0)))

    main = scopes.slices("x", np.arange(len(size)), size, scopes.width - gap, 0)
    yield (
        "main",
        main._replace(
            left_turn=np.where(steps > 0, left / np.maximum(2 * steps, 1), main.left_turn),
            right_turn=np.where(gap_steps > 0, right / np.maximum(2 * gap_steps, 1), main.right_turn),
        ),
    )
    for number, angle in enumerate(rule.angles):
        own = np.flatnonzero((kind == number) & (size > 0))
        on_this_wall = scopes.slices("x", own, 0 * size[own], size[own], 1)
        if angle.shape in ("bevel", "round"):
            yield f"angles.{number}", _across(on_this_wall, left[own], steps[own], plot)
            continue
        yield f"angles.{number}", on_this_wall
        if angle.shape == "fold":
            point, way = _left_ends(on_this_wall, plot)
            other = plot.new_walls(
                on_this_wall, point - turned(way, -left[own]) * size[own, None], -left[own], size[own]
            )
            yield f"angles.{number}", other._replace(left_turn=other.right_turn, right_turn=left[own])


def arcs(size: Floats, turn: Floats, steps: Ints) -> tuple[Ints, Floats, Floats, Floats]:
    """The faces that cut corners off: each one's corner, its start (faces, 2), its heading and its width.

    All are as seen from the corner, with the wall that starts there running along x.
    """
    corner, step = expand(np.zeros_like(steps), steps)
    turn, size, steps = np.where(np.abs(turn) < 1e-6, 1e-6, turn)[corner], size[corner], steps[corner]
    radius, heading = size / np.tan(turn / 2), turn * (step / steps - 1)  # the radius has the turn's sign
    start = np.stack([size + radius * np.sin(heading), radius * (1 - np.cos(heading))], axis=1)
    return corner, start, heading + turn / (2 * steps), 2 * radius * np.sin(turn / (2 * steps))


def _across(scopes: Scopes, turn: Floats, steps: Ints, plot: Plot) -> Scopes:
    corner, start, heading, width = arcs(scopes.width, turn, steps)
    faces, bend = scopes.take(corner), (turn / steps)[corner]
    point, way = _left_ends(faces, plot)
    faces = plot.new_walls(
        faces, point + way * start[:, :1] + turned(way, 0 * bend + np.pi / 2) * start[:, 1:], heading, width
    )
    is_first = np.diff(corner, prepend=-1) > 0
    return faces._replace(
        left_turn=np.where(is_first, bend / 2, bend), right_turn=np.where(np.roll(is_first, -1), bend / 2, bend)
    )


def _nearest(rule: Corner, turn: Floats, shortest: Floats, width: Floats) -> tuple[Ints, Floats, Ints]:
    """Each corner's output, its size, and the faces that cut it off."""
    angles = np.radians([angle.angle for angle in rule.angles])
    kind = np.argmin(np.abs(np.nan_to_num(turn)[:, None] - angles).round(9), axis=1)
    size = np.minimum(
        np.array([angle.size for angle in rule.angles])[kind], MOST_OF_A_WALL * np.minimum(shortest, width)
    )
    size = np.where(np.isnan(turn) | (size < 0.01), 0, size)
    shapes = np.array([angle.shape for angle in rule.angles])[kind]
    steps = np.select(
        [shapes == "bevel", shapes == "round"],
        [1, np.maximum(1, np.ceil(np.abs(np.nan_to_num(turn)) / ARC_STEP - 1e-6))],
        0,
    )
    return kind, size, (steps * (size > 0)).astype(np.int64)


def _left_ends(scopes: Scopes, plot: Plot) -> tuple[Floats, Floats]:
    """(scopes, 3) Where each left edge stands, and the way that its wall runs."""
    way = plot.frames.right[scopes.frame]
    return plot.frames.origin[scopes.frame] + way * scopes.x[:, None], way
