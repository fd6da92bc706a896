"""The skeleton: trunks and branches as lines with a radius, and the sites on them where children grow."""

from typing import NamedTuple

import numpy as np

from citygen.arrays import Floats, Ints, expand, stacked
from citygen.materials.builtin.noise import seeded
from citygen.themes.trees.species.schema import Branches, Spawned, Trunk
from citygen.themes.trees.species.vectors import OBLIQUE, UP, norm, perpendicular, rotated, unit

GOLDEN_ANGLE = np.radians(137.5)
FOOT_CROWDING = 1.5  # a flared trunk's rings crowd towards its foot by this power
FLARE_HEIGHT = 1.2  # in radii of the trunk
THINNEST = 0.002  # metres


class RandomSource(NamedTuple):
    """A component's random numbers. Each purpose has its own, so that a change to one key redraws no other."""

    names: tuple[str, ...]

    def for_parent(self, parent: str) -> "RandomSource":
        """Independent numbers for what grows on one parent."""
        return RandomSource((*self.names, parent))

    def uniform(self, purpose: str, ends: list[float] | list[int], *shape: int) -> Floats:
        """An array of `shape`, with values between the two `ends`."""
        return seeded(*self.names, purpose).uniform(ends[0], ends[1], shape)

    def in_ball(self, purpose: str, *shape: int) -> Floats:
        """(*shape, 3) Points within 1 of the origin."""
        directions = unit(seeded(*self.names, purpose).normal(size=(*shape, 3)))
        return directions * np.cbrt(self.uniform(f"{purpose} reach", [0, 1], *shape, 1))


class Stems(NamedTuple):
    """The centre lines of one component's trunks or branches, in metres."""

    points: Floats  # (stems, rings, 3)
    radii: Floats  # (stems, rings)
    along: Floats  # (rings,) from 0 at the foot to 1 at the tip

    @property
    def steps(self) -> Floats:
        """(stems, rings - 1) The length of each segment."""
        return norm(np.diff(self.points, axis=1))[..., 0]

    def at(self, stem: Ints, along: Floats) -> tuple[Floats, Floats, Floats]:
        """The point, the direction and the radius of each `stem`, at a share of the way `along` it."""
        ring = np.interp(along, self.along, np.arange(len(self.along)))
        below = np.minimum(ring.astype(np.intp), len(self.along) - 2)
        share = ring - below
        start, end = self.points[stem, below], self.points[stem, below + 1]
        radii = self.radii[stem, below] * (1 - share) + self.radii[stem, below + 1] * share
        return start + (end - start) * share[:, None], unit(end - start), radii


class SpawnSites(NamedTuple):
    """Where branches or leaves start. Every array is (sites, ...)."""

    points: Floats
    directions: Floats
    radii: Floats  # of the parent there
    profile: Floats  # the factor of length that goes with its place in the span
    vigour: Floats  # the factor that goes with its parent's length


def interpolate(values: list[float] | Floats, along: Floats) -> Floats:
    """The value at each share `along`, where `values` are spread evenly from 0 to 1."""
    return np.interp(along, np.linspace(0, 1, len(values)), values)


def sites_on(parents: Stems, settings: Spawned, random: RandomSource) -> SpawnSites:
    """Where a component's branches or leaves start on the parent stems."""
    lengths = parents.steps.sum(axis=1)
    vigour = 1 + settings.follow * (lengths / lengths.max(initial=THINNEST) - 1)
    drawn = np.floor(random.uniform("count", [settings.count[0], settings.count[1] + 1], len(lengths)))
    counts = np.ceil(drawn * vigour).astype(np.int64)
    stem, rank = expand(0 * counts, counts)
    if settings.placement == "along":  # the last one is at the end of the span
        share = (rank + 1 - random.uniform("share", [0, 0.7], len(stem)) * (rank + 1 < counts[stem])) / counts[stem]
        phase = random.uniform("phase", [0, 2 * np.pi], len(lengths))
        around = phase[stem] + rank * GOLDEN_ANGLE + random.uniform("around", [-0.3, 0.3], len(stem))
    else:
        share, around = random.uniform("share", [0, 1], len(stem)), random.uniform("around", [0, 2 * np.pi], len(stem))
    points, axes, radii = parents.at(stem, interpolate(settings.span, share))
    side = perpendicular(axes, OBLIQUE * [1, 0, 1])
    angles = np.radians(random.uniform("angle", settings.angle, len(stem)) - settings.closing * share)
    directions = rotated(axes, rotated(side, np.cross(axes, side), around), angles)
    return SpawnSites(points, directions, radii, interpolate(settings.profile, share), vigour[stem])


def joined(stems: list[Stems]) -> Stems:
    """The stems that one component grew on each of its parents, as one set."""
    points, radii = stacked(*(one[:2] for one in stems))
    return Stems(points, radii, stems[0].along)


def grow_trunks(settings: Trunk, parents: Stems | None, random: RandomSource) -> Stems:
    """One trunk on each parent stem, or a single trunk on the ground."""
    feet = np.zeros((1, 3))
    if parents is not None:
        feet = parents.at(np.arange(len(parents.points)), random.uniform("at", settings.at, len(parents.points)))[0]
    strays = random.in_ball("wander", len(feet), len(settings.path)) * [settings.wander, 0, settings.wander]
    strays[:, 0] = 0
    along = np.linspace(0, 1, settings.segments + 1) ** (FOOT_CROWDING if settings.flare > 1 else 1)
    x, y, z = np.moveaxis(_spline(np.array(settings.path), strays, along), -1, 0)
    turn = np.radians(random.uniform("turn", settings.turn, len(feet), 1))
    points = np.stack([x * np.cos(turn) + z * np.sin(turn), y, z * np.cos(turn) - x * np.sin(turn)], axis=-1)
    from_foot = norm(points - points[:, :1])[..., 0]
    flare = 1 + (settings.flare - 1) * np.exp(-from_foot / (FLARE_HEIGHT * settings.radius[0]))
    return Stems(points + feet[:, None], interpolate(settings.radius, along) * flare, along)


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


def grow_branches(settings: Branches, parents: Stems, random: RandomSource) -> Stems:
    """Branches on the parent stems, each bent and kinked segment by segment."""
    sites = sites_on(parents, settings, random)
    count = len(sites.points)
    step = random.uniform("length", settings.length, count) * sites.profile * sites.vigour / settings.segments
    bend = np.radians(random.uniform("bend", settings.bend, count)) / max(settings.segments - 1, 1)
    kinks, wander = random.in_ball("wander", count, settings.segments), np.radians(np.full(count, settings.wander))
    points, heading = [sites.points], unit(sites.directions * [1, 1 - settings.level, 1])
    for segment in range(settings.segments):
        points.append(points[-1] + heading * step[:, None])
        from_up = np.arccos(heading[:, 1].clip(-1, 1))
        heading = rotated(heading, perpendicular(heading, UP), bend.clip(from_up - np.pi, from_up))
        heading = rotated(heading, perpendicular(heading, kinks[:, segment]), wander)
    along = np.linspace(0, 1, settings.segments + 1)
    foot = sites.radii[:, None] * random.uniform("thickness", settings.thickness, count, 1)
    radii = foot * (1 - random.uniform("taper", settings.taper, count, 1) * along)
    return Stems(np.stack(points, axis=1), np.maximum(radii, THINNEST), along)
