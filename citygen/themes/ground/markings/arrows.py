"""Turn arrows, from `turn:lanes`."""

import numpy as np

from citygen.arrays import Floats, Ints, expand, starts_of
from citygen.themes.ground.lines import sort_keys
from citygen.themes.ground.markings.lanes import NARROWEST_LANE
from citygen.themes.ground.markings.paint import PaintQuads, placed
from citygen.themes.ground.markings.streets import PaintedStreets

THROUGH, LEFT, RIGHT = 1, 2, 4  # an arrow is a sum of these
TURNS = {
    **{"": 0, "none": 0, "through": THROUGH},
    **{kind + "left": LEFT for kind in ("", "slight_", "sharp_", "merge_to_")},
    **{kind + "right": RIGHT for kind in ("", "slight_", "sharp_", "merge_to_")},
}
LENGTH = 5.0
SETBACKS = np.array([2.0, 24.0])  # metres from where the lanes end to the tips of each row of arrows

_BRANCH = np.array(
    [[(2.0, 0.1), (2.7, 0.1), (3.3, 0.45), (2.6, 0.45)], [(1.9, 0.45), (3.9, 0.45), (3.4, 0.9), (3.4, 0.9)]]
)
QUADS = np.array(  # in metres ahead and to the left
    [
        [(0.0, -0.1), (2.7, -0.1), (2.7, 0.1), (0.0, 0.1)],
        [(2.7, -0.1), (3.3, -0.1), (3.3, 0.1), (2.7, 0.1)],
        [(3.3, -0.35), (LENGTH, 0.0), (LENGTH, 0.0), (3.3, 0.35)],
        *_BRANCH,
        *_BRANCH * [1, -1],
    ]
)
PARTS = np.array([THROUGH | LEFT | RIGHT, THROUGH, THROUGH, LEFT, LEFT, RIGHT, RIGHT])  # the arrows that have each


def arrow_paint(streets: PaintedStreets, free: Floats) -> tuple[PaintQuads, Ints]:
    """The quads of arrows, and the arrow of each. They lie before junctions, and before the tagged lanes end."""
    of = streets.stretches
    firsts, turns = _turns(streets)
    is_tagged = firsts >= 0
    if not is_tagged.any():
        return PaintQuads(), np.zeros(0, np.int64)
    is_tip = (streets.ends == 0) | (streets.ends == streets.network.lines.lengths[of.way, None])
    goes_on = np.append(is_tagged.any(axis=1), False)[streets.onward]
    stretch, heading = np.nonzero(is_tagged & (streets.at_junction | is_tip & ~goes_on))
    stretch, heading, setback = np.repeat(stretch, 2), np.repeat(heading, 2), np.resize(SETBACKS, 2 * len(stretch))
    along = free[stretch, heading] - (setback + LENGTH / 2) * (2 * heading - 1)

    # The place may be on an earlier stretch of the way, if only driveways lie between.
    found = np.searchsorted(sort_keys(of.way, of.start), sort_keys(of.way[stretch], along), "right") - 1
    junctions = np.cumsum(streets.at_junction[:, 0])
    least, most = (free + LENGTH / 2 * (free != streets.ends) * [1, -1])[found].T
    fits = (of.way[found] == of.way[stretch]) & (junctions[found] == junctions[stretch]) & streets.is_open[found]
    fits &= (along >= np.maximum(least, 0)) & (along <= most)
    stretch, heading, along = found[fits], heading[fits], along[fits]

    counts = of.lanes[stretch, 1 - heading]
    row, lane = expand(np.zeros(len(stretch), np.int64), counts)
    left, right = streets.approach(stretch, along, heading)
    width = ((left - right) / counts)[row]
    kinds = turns[firsts[stretch, heading][row] + lane] * (width >= NARROWEST_LANE)
    arrow, part = np.nonzero(kinds[:, None] & PARTS)
    middles = np.stack([np.full(len(row), -LENGTH / 2), left[row] - (lane + 0.5) * width], axis=1)
    xy, direction = streets.frames(stretch, along, heading)
    corners = placed(QUADS[part] + middles[arrow, None], xy[row[arrow]], direction[row[arrow]])
    return PaintQuads(corners, stretch[row[arrow]]), arrow


def _turns(streets: PaintedStreets) -> tuple[Ints, Ints]:
    """The arrows of lanes from left to right, after (stretches, 2) where each heading's begin, or -1 if it has none."""
    of, roads = streets.stretches, streets.site.roads
    lanes, names = of.lanes[:, ::-1], ("turn:lanes:backward", "turn:lanes:forward")
    words = np.stack([streets.words(name) for name in names], axis=1)
    is_plain = (words == "") & of.is_oneway[:, None] & (lanes == lanes.max(axis=1, keepdims=True))
    words = np.where(is_plain, streets.words("turn:lanes")[:, None], words)
    distinct, which = np.unique(np.append(words, ""), return_inverse=True)
    which = which[:-1].reshape(-1, 2)
    known = TURNS | {"reverse": RIGHT if streets.site.keeps_left else LEFT}
    lists = [[_arrow(lane, known) for lane in word.split("|")] for word in distinct.tolist()]
    counts, is_known = np.array([len(one) for one in lists]), np.array([min(one) >= 0 for one in lists])
    is_given = (words != "") & (streets.is_painted & (streets.words("lane_markings") != "no"))[:, None]
    is_usable = is_known[which] & (counts[which] == lanes)
    is_bad = is_given & ~is_usable
    for name, rows in zip(
        ("turn:lanes", *names), ((is_bad & is_plain).any(axis=1), *(is_bad & ~is_plain).T), strict=True
    ):
        roads.report(np.unique(of.way[rows]), "defaulted", f"{name} does not name a known turn for each lane", name)
    return np.where(is_given & is_usable, starts_of(counts)[which], -1), np.concatenate(lists)


def _arrow(lane: str, known: dict[str, int]) -> int:
    """The arrow for one lane's turns, such as "left;through", or -1."""
    parts = {known.get(turn.strip(), -1) for turn in lane.split(";")}
    return -1 if -1 in parts else sum(parts)
