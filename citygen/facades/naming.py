"""The names that a `variation` knows a wall by."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import shapely

from citygen.arrays import Bools, Floats, Ints, Shapes, first_in_groups, reduce_groups
from citygen.config.shaping import WALL_NAMES
from citygen.geometry.footprints import Footprints

COMPASS = ["north", "east", "south", "west"]
WORDS = ["", *WALL_NAMES[1:]]
STREET_REACH = 30.0  # metres
LEAST_FRONT = 4.0  # metres; a shorter wall is the front only for want of a longer


class Streets(NamedTuple):
    lines: Shapes
    names: list[str]


def compass_points(east: Floats, north: Floats) -> Ints:
    """Into COMPASS, on the grid."""
    return np.floor(np.arctan2(east, north) / (np.pi / 2) + 0.5 + 1e-9).astype(np.int64) % 4


def name_walls(
    outlines: Footprints, is_party: Bools, streets: Streets | None, renamed: Mapping[int, Mapping[str, str]]
) -> tuple[Ints, list[str]]:
    """(edges, 7) Each wall's names, the weightiest first, and the words that they count in.

    `renamed` has, by building, a name for the walls that have another.
    """
    words, lengths, starts = (
        {word: number for number, word in enumerate(WORDS)},
        outlines.edge_lengths,
        outlines.feature_point_starts,
    )
    outward = np.stack([outlines.edges[1], -outlines.edges[0]], axis=1) / lengths[:, None]
    is_courtyard = outlines.is_hole[outlines.ring_of_point]
    is_open = ~is_party & ~is_courtyard
    distance, street = np.full(len(lengths), np.inf), np.zeros(len(lengths), np.int64)
    if streets and len(streets.lines):
        wall, line, metres = _nearest_streets(outlines, outward, np.flatnonzero(is_open), streets)
        codes = np.array([words.setdefault(name.casefold(), len(words)) for name in streets.names])
        distance[wall], street[wall] = metres, codes[line]

    # The front is the open wall nearest a street, or else the longest.
    worth = np.where(np.isfinite(distance), 1e6 - distance - 1e3 * (lengths < LEAST_FRONT), lengths).round(2) * is_open
    best = first_in_groups(worth == np.repeat(reduce_groups(np.maximum, worth, starts), np.diff(starts)), starts)
    is_front = np.isin(np.arange(len(lengths)), best[np.diff(starts) > 0]) & is_open
    flags = [0 * street, is_party * 1, is_courtyard * 2, is_front * 3, street, np.isfinite(distance) * 4]
    names = np.stack([*flags, WORDS.index("north") + compass_points(*outward.T)], axis=1)
    for building, table in renamed.items():
        own = names[starts[building] : starts[building + 1]]
        for old, new in reversed([(old.casefold(), new.casefold()) for old, new in table.items()]):
            own[(own[:, 1:] == words.get(old, -1)).any(axis=1) | (old == "default"), 0] = words.setdefault(
                new, len(words)
            )
    return names, list(words)


def _nearest_streets(outlines: Footprints, outward: Floats, walls: Ints, streets: Streets) -> tuple[Ints, Ints, Floats]:
    """Those of the walls that have a street straight before them, the nearest one, and how far it is."""
    middles = (np.stack([outlines.x, outlines.y], axis=1) + np.stack(outlines.edges, axis=1) / 2)[walls]
    rays = shapely.linestrings(np.stack([middles, middles + STREET_REACH * outward[walls]], axis=1))
    ray, line = shapely.STRtree(streets.lines).query(rays, "intersects")
    metres = shapely.distance(shapely.points(middles[ray]), shapely.intersection(rays[ray], streets.lines[line])).round(
        3
    )
    order = np.lexsort([np.array(streets.names)[line], metres, ray])
    nearest = order[np.unique(ray[order], return_index=True)[1]]
    return walls[ray[nearest]], line[nearest], metres[nearest]
