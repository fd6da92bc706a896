"""The heights along streets, rails and footbridges."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Annotated, Any

import numpy as np

from citygen.arrays import Floats, Ints
from citygen.themes.ground.layout import Columns, Integer, Real

SEGMENT = 6.0  # metres: the longest
COARSE = 6.0  # metres between the points of terrain that is too coarse to show terraces and quays
HEADROOM = 4.8  # metres over a carriageway or a track, to a deck's underside or a tunnel's roof
DECK = 1.0  # metres from the top of a bridge to its underside, and of land over a tunnel's roof
FOOT_HEADROOM = 2.8  # metres over a footway


class Traffic(IntEnum):
    """What a way carries."""

    ROAD = 0
    RAIL = 1
    FOOT = 2


def clearances(traffic: Ints) -> Floats:
    """Metres from the surface of ways with this Traffic up to that of a bridge, or of the land over a tunnel."""
    return np.where(traffic == Traffic.FOOT, FOOT_HEADROOM, HEADROOM) + DECK


@dataclass(frozen=True)
class Profiles(Columns):
    """Straight pieces of centre lines, at most SEGMENT long, in an order that does not depend on who asks.

    Every street and railway has them. A footway has them on bridges, in tunnels and on the ramps to those, and lies on
    the land elsewhere. On flat ground, ways may be left out where all within MARGIN lies at 0.
    """

    ends: Annotated[Any, np.float64, 2, 2] = ()
    heights: Annotated[Any, np.float64, 2] = 0.0  # of the kerb's top at each end; a surface adds its `lift`
    way: Integer = 0  # `hash_text` of its feature's id, as int64
    half: Real = 0.0  # metres from the centre line to the edge of the carriageway, bed or path
    level: Integer = 0  # 0 on the ground, a bridge's layer from 1 up, or a tunnel's from -1 down
    traffic: Integer = Traffic.ROAD
