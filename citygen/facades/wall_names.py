"""Names for walls, such as "front", "party" or "north", by which a `variation` rule routes scopes."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import shapely

from citygen.arrays import Bools, Floats, Ints, Shapes, first_in_groups, reduce_groups
from citygen.config.buildings import WALL_NAMES
from citygen.geometry.footprints import Footprints

COMPASS = ["north", "east", "south", "west"]
WORDS = ["", *WALL_NAMES[1:]]  # the start of every vocabulary of wall names
STREET_REACH = 30.0  # metres within which a wall faces a street
MIN_FRONT = 4.0  # metres; a shorter wall is the front only for want of a longer


class StreetLines(NamedTuple):
    """The streets near some buildings: a LineString and a name for each."""

    lines: Shapes
    names: list[str]


def compass_points(east: Floats, north: Floats) -> Ints:
    """The index into COMPASS of the point nearest to each direction, by grid north."""
    return np.floor(np.arctan2(east, north) / (np.pi / 2) + 0.5 + 1e-9).astype(np.int64) % 4


def name_walls(
    outlines: Footprints, is_party: Bools, streets: StreetLines | None, renamed: Mapping[int, Mapping[str, str]]
) -> tuple[Ints, list[str]]:
    """Each wall's names (edges, 7) as indices into a vocabulary, and that vocabulary. Index 0 is no name.

    The columns, by priority: an override's name, party, courtyard, front, a street's name, street, a compass point.
    `renamed` holds the overrides by building: {3: {"north": "shop"}} adds "shop" to building 3's north walls.
    """
    words = {word: number for number, word in enumerate(WORDS)}
    lengths, starts = outlines.edge_lengths, outlines.feature_point_starts
    outward = np.stack([outlines.edges[1], -outlines.edges[0]], axis=1) / lengths[:, None]
    is_courtyard = outlines.is_hole[outlines.ring_of_point]
    is_open = ~is_party & ~is_courtyard
    distance, street = np.full(len(lengths), np.inf), np.zeros(len(lengths), np.int64)
    if streets and len(streets.lines):
        wall, line, metres = _nearest_streets(outlines, outward, np.flatnonzero(is_open), streets)
        codes = np.array([words.setdefault(name.casefold(), len(words)) for name in streets.names])
        distance[wall], street[wall] = metres, codes[line]

    # The front is the open wall nearest a street, or else the longest.
    score = np.where(np.isfinite(distance), 1e6 - distance - 1e3 * (lengths < MIN_FRONT), lengths).round(2) * is_open
    best = first_in_groups(score == np.repeat(reduce_groups(np.maximum, score, starts), np.diff(starts)), starts)
    is_front = np.isin(np.arange(len(lengths)), best[np.diff(starts) > 0]) & is_open
    flags = [0 * street, is_party * 1, is_courtyard * 2, is_front * 3, street, np.isfinite(distance) * 4]
    names = np.stack([*flags, WORDS.index("north") + compass_points(*outward.T)], axis=1)
    for building, table in renamed.items():
        own = names[starts[building] : starts[building + 1]]
        for old, new in reversed([(old.casefold(), new.casefold()) for old, new in table.items()]):
            has_old = (own[:, 1:] == words.get(old, -1)).any(axis=1) | (old == "default")
            own[has_old, 0] = words.setdefault(new, len(words))
    return names, list(words)


def _nearest_streets(
    outlines: Footprints, outward: Floats, walls: Ints, streets: StreetLines
) -> tuple[Ints, Ints, Floats]:
    """The `walls` that face a street within STREET_REACH, the index of the nearest street, and its distance."""
    middles = (np.stack([outlines.x, outlines.y], axis=1) + np.stack(outlines.edges, axis=1) / 2)[walls]
    rays = shapely.linestrings(np.stack([middles, middles + STREET_REACH * outward[walls]], axis=1))
    ray, line = shapely.STRtree(streets.lines).query(rays, "intersects")
    hits = shapely.intersection(rays[ray], streets.lines[line])
    metres = shapely.distance(shapely.points(middles[ray]), hits).round(3)
    order = np.lexsort([np.array(streets.names)[line], metres, ray])
    nearest = order[np.unique(ray[order], return_index=True)[1]]
    return walls[ray[nearest]], line[nearest], metres[nearest]
