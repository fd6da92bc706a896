"""The skeleton: trunks and branches as lines with a radius, and the sites on them where children grow."""

from typing import NamedTuple

import numpy as np

from citygen.arrays import Floats, Ints, expand, stacked
from citygen.materials.builtin.noise import seeded
from citygen.themes.trees.species.schema import Branches, Spawned, Trunk
from citygen.themes.trees.species.vectors import ASKEW, UP, norm, square_to, swung, unit

GOLDEN_ANGLE = np.radians(137.5)
FOOT_CROWDING = 1.5  # a flared trunk's rings crowd towards its foot by this power
FLARE_HEIGHT = 1.2  # in radii of the trunk
THINNEST = 0.002  # metres


class Dice(NamedTuple):
    """A component's random numbers. Each purpose has its own, so that a change to one key redraws no other."""

    names: tuple[str, ...]

    def on(self, parent: str) -> "Dice":
        return Dice((*self.names, parent))

    def roll(self, purpose: str, ends: list[float] | list[int], *shape: int) -> Floats:
        return seeded(*self.names, purpose).uniform(ends[0], ends[1], shape)

    def ball(self, purpose: str, *shape: int) -> Floats:
        """(*shape, 3) Points within 1 of the origin."""
        directions = unit(seeded(*self.names, purpose).normal(size=(*shape, 3)))
        return directions * np.cbrt(self.roll(f"{purpose} reach", [0, 1], *shape, 1))


class Stems(NamedTuple):
    points: Floats  # (stems, rings, 3)
    radii: Floats  # (stems, rings)
    along: Floats  # (rings,) from 0 at the foot to 1 at the tip

    @property
    def steps(self) -> Floats:
        """(stems, rings - 1) The length of each segment."""
        return norm(np.diff(self.points, axis=1))[..., 0]

    def at(self, stem: Ints, along: Floats) -> tuple[Floats, Floats, Floats]:
        """The point, the direction and the radius."""
        ring = np.interp(along, self.along, np.arange(len(self.along)))
        below = np.minimum(ring.astype(np.intp), len(self.along) - 2)
        share = ring - below
        start, end = self.points[stem, below], self.points[stem, below + 1]
        radii = self.radii[stem, below] * (1 - share) + self.radii[stem, below + 1] * share
        return start + (end - start) * share[:, None], unit(end - start), radii


class Sites(NamedTuple):
    """Where branches or leaves start. Every array is (sites, ...)."""

    points: Floats
    directions: Floats
    radii: Floats  # of the parent there
    profile: Floats  # the factor of length that goes with its place in the span
    vigour: Floats  # the factor that goes with its parent's length


def evenly(values: list[float] | Floats, along: Floats) -> Floats:
    """Between values that are spread evenly from 0 to 1."""
    return np.interp(along, np.linspace(0, 1, len(values)), values)


def sites_on(parents: Stems, keys: Spawned, dice: Dice) -> Sites:
    lengths = parents.steps.sum(axis=1)
    vigour = 1 + keys.follow * (lengths / lengths.max(initial=THINNEST) - 1)
    drawn = np.floor(dice.roll("count", [keys.count[0], keys.count[1] + 1], len(lengths)))
    counts = np.ceil(drawn * vigour).astype(np.int64)
    stem, rank = expand(0 * counts, counts)
    if keys.placement == "along":  # the last one is at the end of the span
        share = (rank + 1 - dice.roll("share", [0, 0.7], len(stem)) * (rank + 1 < counts[stem])) / counts[stem]
        phase = dice.roll("phase", [0, 2 * np.pi], len(lengths))
        around = phase[stem] + rank * GOLDEN_ANGLE + dice.roll("around", [-0.3, 0.3], len(stem))
    else:
        share, around = dice.roll("share", [0, 1], len(stem)), dice.roll("around", [0, 2 * np.pi], len(stem))
    points, axes, radii = parents.at(stem, evenly(keys.span, share))
    side = square_to(axes, ASKEW * [1, 0, 1])
    angles = np.radians(dice.roll("angle", keys.angle, len(stem)) - keys.closing * share)
    directions = swung(axes, swung(side, np.cross(axes, side), around), angles)
    return Sites(points, directions, radii, evenly(keys.profile, share), vigour[stem])


def joined(stems: list[Stems]) -> Stems:
    """Those that one component grew on each of its parents."""
    points, radii = stacked(*(one[:2] for one in stems))
    return Stems(points, radii, stems[0].along)


def grow_trunks(keys: Trunk, parents: Stems | None, dice: Dice) -> Stems:
    """One on each parent, or one on the ground."""
    feet = np.zeros((1, 3))
    if parents is not None:
        feet = parents.at(np.arange(len(parents.points)), dice.roll("at", keys.at, len(parents.points)))[0]
    strays = dice.ball("wander", len(feet), len(keys.path)) * [keys.wander, 0, keys.wander]
    strays[:, 0] = 0
    along = np.linspace(0, 1, keys.segments + 1) ** (FOOT_CROWDING if keys.flare > 1 else 1)
    x, y, z = np.moveaxis(_spline(np.array(keys.path), strays, along), -1, 0)
    turn = np.radians(dice.roll("turn", keys.turn, len(feet), 1))
    points = np.stack([x * np.cos(turn) + z * np.sin(turn), y, z * np.cos(turn) - x * np.sin(turn)], axis=-1)
    from_foot = norm(points - points[:, :1])[..., 0]
    flare = 1 + (keys.flare - 1) * np.exp(-from_foot / (FLARE_HEIGHT * keys.radius[0]))
    return Stems(points + feet[:, None], evenly(keys.radius, along) * flare, along)


def _spline(path: Floats, strays: Floats, along: Floats) -> Floats:
    """(stems, rings, 3) Catmull and Rom's curve through the path's points, each reached at its share of the way."""
    knots = np.append(0, np.cumsum(norm(np.diff(path, axis=0))))
    knots, points = knots / knots[-1], path + strays
    slopes = np.gradient(points, knots, axis=1)
    piece = np.clip(np.searchsorted(knots, along, "right") - 1, 0, len(knots) - 2)
    width = np.diff(knots)[piece, None]
    share = (along - knots[piece])[:, None] / width
    ease = share**2 * (3 - 2 * share)
    curve = (slopes[:, piece] * (1 - share) - slopes[:, piece + 1] * share) * share * (1 - share) * width
    return points[:, piece] * (1 - ease) + points[:, piece + 1] * ease + curve


def grow_branches(keys: Branches, parents: Stems, dice: Dice) -> Stems:
    sites = sites_on(parents, keys, dice)
    count = len(sites.points)
    step = dice.roll("length", keys.length, count) * sites.profile * sites.vigour / keys.segments
    bend = np.radians(dice.roll("bend", keys.bend, count)) / max(keys.segments - 1, 1)
    kinks = dice.ball("wander", count, keys.segments)
    points, heading = [sites.points], unit(sites.directions * [1, 1 - keys.level, 1])
    for segment in range(keys.segments):
        points.append(points[-1] + heading * step[:, None])
        from_up = np.arccos(heading[:, 1].clip(-1, 1))
        heading = swung(heading, square_to(heading, UP), bend.clip(from_up - np.pi, from_up))
        heading = swung(heading, square_to(heading, kinks[:, segment]), np.radians(np.full(count, keys.wander)))
    along = np.linspace(0, 1, keys.segments + 1)
    foot = sites.radii[:, None] * dice.roll("thickness", keys.thickness, count, 1)
    radii = foot * (1 - dice.roll("taper", keys.taper, count, 1) * along)
    return Stems(np.stack(points, axis=1), np.maximum(radii, THINNEST), along)
