"""Scopes: rectangles that rules divide and fill, and the planes that they lie in."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from citygen.arrays import Bools, Floats, Hashes, Ints, picked, stacked
from citygen.facades.model import Model
from citygen.facades.occlusion import Occluders
from citygen.facades.schema import Mesh, Quad
from citygen.geometry.covers import Volumes
from citygen.hashing import mix

MOST_SCOPES = 100_000  # that dividing may make of one building
SLACK = 1e-4  # metres by which a length may miss a limit
NO_EDGE = -1


class Frames(NamedTuple):
    """Planes, in east, north and up. Every array is (frames, ...)."""

    building: Ints
    origin: Floats  # (frames, 3). On a wall its height is 0, so a scope's z is its height in the city.
    right: Floats  # (frames, 3)
    up: Floats  # (frames, 3)
    width: Floats  # of the whole wall
    height: Floats
    edge: Ints  # the outline's edge, for a wall itself; else NO_EDGE
    names: Ints  # (frames, kinds of name) into the vocabulary, the weightiest first; 0 for none
    seed: Hashes


class Scopes(NamedTuple):
    """Every array is (scopes,)."""

    frame: Ints
    x: Floats
    z: Floats
    width: Floats
    height: Floats
    left_turn: Floats  # radians that the outline turns outward at its left edge; NaN where that is no corner
    right_turn: Floats
    seed: Hashes

    def take(self, scopes: Ints | Bools) -> "Scopes":
        return Scopes(*picked(self, np.flatnonzero(scopes) if scopes.dtype == bool else scopes))

    def extent(self, axis: str) -> Floats:
        return self.width if axis == "x" else self.height

    def slices(self, axis: str, parent: Ints, start: Floats, end: Floats, number: Ints | int) -> "Scopes":
        """Pieces of the parents, from `start` to `end` along an axis. `number` tells those of one parent apart."""
        whole = self.take(parent)
        whole = whole._replace(seed=mix(whole.seed + np.asarray(number, np.uint64), axis == "x"))
        if axis == "z":
            return whole._replace(z=whole.z + start, height=end - start)
        return whole._replace(
            x=whole.x + start,
            width=end - start,
            left_turn=np.where(start < SLACK, whole.left_turn, np.nan),
            right_turn=np.where(end > whole.width - SLACK, whole.right_turn, np.nan),
        )

    @classmethod
    def join(cls, tables: "list[Scopes]") -> "Scopes":
        return tables[0] if len(tables) == 1 else cls(*stacked(*tables))


class Filled(NamedTuple):
    """Scopes, and what fills them."""

    scopes: Scopes
    rule: Quad | Mesh
    model: Model | None = None


class Measures(NamedTuple):
    """What rules know of each building. Every array is (buildings,), and heights are the city's."""

    floor: Floats  # an upper floor's height, as built
    ground_floor: Floats  # with the pedestal
    level: Floats
    bottom: Floats  # of its walls
    eave: Floats
    group_top: Floats
    seed: Hashes  # its group's
    floors: Ints
    is_flat: Bools  # its roof


class Rounding(NamedTuple):
    """Corners that a rule has drawn, or left room for. Every array is (corners,)."""

    edge: Ints  # that starts at the corner
    bottom: Floats
    top: Floats
    size: Floats
    turn: Floats
    steps: Ints  # the faces that cut it off; 0 if it stays square


@dataclass
class Plot:
    """All that the rules of one run share."""

    frames: Frames
    measures: Measures
    occluders: Occluders
    volumes: Volumes  # these buildings, and then their neighbours
    crs: str
    vocabulary: list[str]
    spent: Floats  # (buildings,) scopes so far
    pivots: Floats | None = None  # (buildings, 3), once the frames are relative to them
    corners: list[Rounding] = field(default_factory=list)
    gaps: list[Rounding] = field(default_factory=list)

    def buildings_of(self, scopes: Scopes) -> Ints:
        return self.frames.building[scopes.frame]

    def length(self, length: float | str, scopes: Scopes) -> Floats:
        if isinstance(length, str):
            return getattr(self.measures, length)[self.buildings_of(scopes)]
        return np.full(len(scopes.frame), length)

    def afford(self, scopes: Scopes, counts: Floats) -> Ints:
        """The counts, but 0 for each building that has gone over its limit."""
        building = self.buildings_of(scopes)
        self.spent += np.bincount(building, counts, len(self.spent))
        return np.where(self.spent[building] > MOST_SCOPES, 0, counts).astype(np.int64)

    def seeds(self, per: str, scopes: Scopes, salt: int) -> Hashes:
        """Equal for the scopes that share a pick."""
        if per == "scope":
            return mix(scopes.seed, salt)
        seeds = (
            self.frames.seed[scopes.frame]
            if per in ("wall", "column")
            else self.measures.seed[self.buildings_of(scopes)]
        )
        places = {"row": scopes.z - self.measures.level[self.buildings_of(scopes)], "column": scopes.x}.get(
            per, 0 * scopes.x
        )
        return mix(seeds + np.floor(places * 10 + 0.37).astype(np.int64).view(np.uint64), salt)

    def turns(self, scopes: Scopes) -> tuple[Floats, Floats]:
        """At the left and right edges. Where a neighbour stands at a corner, the street front just carries on."""
        left, right = self.occluders.at_ends(
            self.frames.edge[scopes.frame], scopes.x, scopes.z, scopes.width, scopes.height
        )
        return np.where(left, np.nan, scopes.left_turn), np.where(right, np.nan, scopes.right_turn)

    def states(self, scopes: Scopes) -> Ints:
        """CLEAR, PARTIAL or BLOCKED."""
        frames, frame = self.frames, scopes.frame
        states = self.occluders.on_walls(frames.edge[frame], scopes.x, scopes.z, scopes.width, scopes.height)
        if len(lids := np.flatnonzero(frames.up[:, 2][frame] == 0)):
            building, corners = frames.building[frame[lids]], self.corners_of(scopes.take(lids), 0.02)
            corners += 0 if self.pivots is None else self.pivots[building, None]
            states[lids] = self.occluders.on_lids(building, corners)
        return states

    def corners_of(self, scopes: Scopes, inset: float = 0.0) -> Floats:
        """(scopes, 4, 3) Anticlockwise from the bottom left."""
        origin, right, up = (axis[scopes.frame][:, None] for axis in self.frames[1:4])
        x = scopes.x[:, None] + inset + (scopes.width[:, None] - 2 * inset) * [0, 1, 1, 0]
        z = scopes.z[:, None] + inset + (scopes.height[:, None] - 2 * inset) * [0, 0, 1, 1]
        return origin + right * x[..., None] + up * z[..., None]

    def new_walls(self, scopes: Scopes, start: Floats, heading: Floats, width: Floats) -> Scopes:
        """Each scope, stood on a wall of its own from `start` (scopes, 3). `heading` turns it from its present one."""
        like = Frames(*picked(self.frames, scopes.frame))
        first = len(self.frames.building)
        added = like._replace(
            origin=start, right=turned(like.right, heading), width=width, edge=np.full(len(width), NO_EDGE)
        )
        self.frames = Frames(*stacked(self.frames, added))
        return scopes._replace(frame=first + np.arange(len(width)), x=0 * width, width=width)


def turned(ways: Floats, angles: Floats) -> Floats:
    """(n, 3) Level directions, turned anticlockwise."""
    cosine, sine, (x, y, _) = np.cos(angles), np.sin(angles), ways.T
    return np.stack([x * cosine - y * sine, x * sine + y * cosine, 0 * x], axis=1)
