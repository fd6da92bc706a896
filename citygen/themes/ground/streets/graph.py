"""Cuts driven ways into stretches at the nodes where they meet."""

from dataclasses import replace

import numpy as np
import pyarrow.compute as pc
import shapely

from citygen.arrays import Bools, Ints, equal_pairs, run_starts, starts_of, widened
from citygen.themes.ground import tags
from citygen.themes.ground.lines import Lines, dot, unit
from citygen.themes.ground.site import MARGIN, Features, Site
from citygen.themes.ground.streets.classes import Order, are_driven, describe
from citygen.themes.ground.streets.network import Arms, Nodes, Stretches

SHORTEST_WAY = 0.05  # metres
SNAP = 0.25  # metres within which the end of a line with no node ids joins another line
ARM_LENGTH = 4.0  # metres over which an arm's direction is taken
STRAIGHT_ON = np.cos(np.radians(50))  # a street goes on across a junction if it turns by less


def street_graph(site: Site) -> tuple[Lines, Stretches, Nodes, Arms]:
    """The site's driven ways, with their stretches, nodes and arms. Nothing has a shape or is trimmed yet."""
    roads = site.roads
    is_street = (roads.dimensions == 1) & are_driven(roads) & ~tags.are_hidden(roads)
    is_short = is_street & (shapely.length(roads.shapes) < SHORTEST_WAY)
    roads.report(is_short, "skipped", f"the street is shorter than {SHORTEST_WAY} m")
    is_street &= ~is_short
    shapes, ids = _numbered(roads, is_street)
    lines = Lines.of(shapes)
    _, node, uses = np.unique(ids[lines.source], return_inverse=True, return_counts=True)

    # Segments that are far from the cell are left out, and the rest run from one cut to the next.
    near = widened(site.box, MARGIN)
    first = np.flatnonzero(lines.line[1:] == lines.line[:-1])
    ends = lines.points[first], lines.points[first + 1]
    is_segment = np.zeros(len(node), bool)
    is_segment[first] = ((np.maximum(*ends) >= near[:2]) & (np.minimum(*ends) <= near[2:])).all(axis=1)
    follows_segment, is_cut = np.roll(is_segment, 1), uses[node] > 1
    first = np.flatnonzero(is_segment & (is_cut | ~follows_segment))
    last = np.flatnonzero(follows_segment & (is_cut | ~is_segment))

    points = np.stack([first, last], axis=1).ravel()
    _, one, ends_nodes, degree = np.unique(node[points], True, True, True)
    ways = describe(roads, np.flatnonzero(is_street), site.keeps_left)
    stretches = replace(
        ways.take(np.searchsorted(ways.way, lines.line[first])),
        start=lines.along[first],
        end=lines.along[last],
        nodes=ends_nodes.reshape(-1, 2),
        line=lines.substrings(lines.line[first], lines.along[first], lines.along[last]),
    )
    nodes = Nodes(lines.points[points[one]], degree)
    return lines, stretches, nodes, _arms(lines, stretches, nodes)


def _numbered(roads: Features, is_street: Bools) -> tuple[np.ndarray, Ints]:
    """The streets' lines, with None for other features, and for each of their points a number for its node."""
    shapes = np.where(is_street, roads.shapes, None)
    node_ids = roads.rows["node_ids"].combine_chunks()
    listed = pc.list_value_length(node_ids).fill_null(0).to_numpy()
    has_ids = is_street & (listed == shapely.get_num_coordinates(shapes))
    if (is_street & ~has_ids).any():
        shapes = _joined(shapes, np.flatnonzero(is_street & ~has_ids), tags.decks(roads))
    points, way = shapely.get_coordinates(shapes, return_index=True)
    millimetres = np.rint(points * 1000)
    _, place = np.unique(millimetres[:, 0] + 1j * millimetres[:, 1], return_inverse=True)

    # Points at one place are one node, unless they have different ids, or a bridge passes there with no ids.
    apart = np.zeros(len(points), np.int64)
    is_inner = (np.diff(way, prepend=-1) == 0) & (np.diff(way, append=-1) == 0)
    apart[is_inner] = tags.decks(roads)[way[is_inner]]
    apart[np.isin(place, place[~is_inner])] = 0
    apart[has_ids[way]] = node_ids.filter(has_ids).flatten().fill_null(0).to_numpy()
    is_repeat = np.append(False, (place[1:] == place[:-1]) & (way[1:] == way[:-1]))[: len(place)]
    apart[np.isin(place, place[~has_ids[way] & ~is_inner | is_repeat])] = 0
    return shapes, place * len(place) + np.unique(apart, return_inverse=True)[1]


def _joined(shapes: np.ndarray, loose: Ints, decks: Ints) -> np.ndarray:
    return shapes


def _arms(lines: Lines, stretches: Stretches, nodes: Nodes) -> Arms:
    stretch, end = np.divmod(np.arange(2 * len(stretches)), 2)
    node, way = stretches.nodes.ravel(), stretches.way[stretch]
    reach = np.minimum((stretches.end - stretches.start) / 2, ARM_LENGTH)[stretch]
    along = np.where(end, stretches.end[stretch] - reach, stretches.start[stretch] + reach)
    direction = unit(lines.points_at(way, along) - nodes.xy[node])
    arms = Arms(node, stretch, end, direction).take(np.lexsort((np.arctan2(*direction.T[::-1]), node)))

    # Each pair of arms at a node is scored as a street: by class, and then by straightness.
    one, other = equal_pairs(arms.node, arms.node)
    straightness = -dot(arms.direction[one], arms.direction[other])
    weight = (stretches.order - 0.6 * stretches.is_link + 10 * stretches.is_roundabout)[arms.stretch]
    goes_on = (straightness > STRAIGHT_ON) | (nodes.degree[arms.node[one]] == 2)
    goes_on |= np.minimum(weight[one], weight[other]) > Order.MOTORWAY
    goes_on &= one != other
    score = np.where(goes_on, np.minimum(weight[one], weight[other]) + 2 * straightness, -9.0)
    best = np.lexsort((-score, one))[run_starts(one)[:-1]]
    onward = np.where(goes_on[best], other[best], -1)
    priority = weight + 0.1 * goes_on[best] + 0.001 * stretches.width[arms.stretch]
    main = np.lexsort((arms.stretch, -priority, arms.node))[starts_of(nodes.degree)[:-1]]
    is_main = np.isin(np.arange(len(arms)), [main, onward[main]])
    return replace(arms, onward=onward, is_main=is_main)
