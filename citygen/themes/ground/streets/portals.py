"""The carriageway where streets enter tunnels, or fork onto bridges."""

from dataclasses import replace

import numpy as np
import shapely

from citygen.arrays import Shapes, equal_pairs
from citygen.themes.ground.layout import KERB, Rank, RankedSurfaces
from citygen.themes.ground.site import Features
from citygen.themes.ground.streets.network import Junctions, Network

FORECOURT = 2.0  # metres beyond the streets on the ground, up to which their junction lies in the open
LAP = 0.1  # metres by which its two parts overlap
LEAST_PARTS = 2.0, 60.0  # square metres, in a tunnel and on a bridge
LONGEST_FORK = 12.0  # metres from its node
APRON = 14.0  # metres of a bridge that lie on the ground before a portal


def divided_junctions(network: Network) -> Junctions:
    """The junctions, with those that reach far into a tunnel or onto a bridge divided between the two levels."""
    stretches, arms, junctions = network.stretches, network.arms, network.junctions
    levels, (tunnel, bridge) = stretches.rank_offset[arms.stretch], np.full((2, len(network.nodes)), -1)
    np.maximum.at(tunnel, arms.node[levels < 0], arms.stretch[levels < 0])
    np.maximum.at(bridge, arms.node[levels > 0], arms.stretch[levels > 0])
    beyond, is_outside = np.where(tunnel >= 0, tunnel, bridge), (levels == 0) | (levels > 0) & (tunnel[arms.node] >= 0)
    is_portal = (beyond[junctions.node] >= 0) & (stretches.rank_offset[junctions.stretch] == 0)
    if not len(rows := np.flatnonzero(is_portal & shapely.is_missing(junctions.island))):
        return junctions
    junction, arm = equal_pairs(arms.node[is_outside], junctions.node[rows])
    outside = shapely.geometrycollections(stretches.shape[arms.stretch[is_outside][arm]], indices=junction)
    front, cut = (
        shapely.buffer(outside, by, join_style="mitre", mitre_limit=1.5) for by in (FORECOURT, FORECOURT - LAP)
    )
    within = shapely.buffer(shapely.difference(junctions.shape[rows], cut), 0)
    is_divided = shapely.area(within) > np.where(tunnel[junctions.node[rows]] >= 0, *LEAST_PARTS)
    rows, shapes = rows[is_divided], junctions.shape.copy()
    shapes[rows] = shapely.buffer(shapely.intersection(shapes[rows], front[is_divided]), 0)
    inner = Junctions(junctions.node[rows], beyond[junctions.node[rows]], within[is_divided])
    return Junctions.joined([replace(junctions, shape=shapes), inner])


def shortened_forks(network: Network) -> Junctions:
    """The junctions, with those between tunnels of different `layer` kept near their nodes.

    The arms of such a fork may part in height long before they part in plan.
    """
    stretches, arms, junctions = network.stretches, network.arms, network.junctions
    levels, own = stretches.rank_offset[arms.stretch], stretches.rank_offset[junctions.stretch]
    rows = np.flatnonzero(own < 0)
    junction, arm = equal_pairs(arms.node, junctions.node[rows])
    rows = rows[np.unique(junction[(levels[arm] < 0) & (levels[arm] != own[rows[junction]])])]
    if not len(rows):
        return junctions
    near = shapely.buffer(shapely.points(network.nodes.xy[junctions.node[rows]]), LONGEST_FORK, quad_segs=2)
    shapes = junctions.shape.copy()
    shapes[rows] = shapely.buffer(shapely.intersection(shapes[rows], near), 0)
    return replace(junctions, shape=shapes).take((own >= 0) | ~shapely.is_empty(shapes))


def shapes_up_to_portals(network: Network) -> Shapes:
    """Each stretch's carriageway. One in a tunnel ends at the edge of a junction on the ground, not at its node."""
    stretches, junctions = network.stretches, network.junctions
    tunnels = np.flatnonzero(stretches.rank_offset < 0)
    if not len(tunnels):
        return stretches.shape
    junctions = junctions.take((stretches.rank_offset[junctions.stretch] == 0) & ~junctions.is_patch)
    junctions, shapes = junctions.take(np.argsort(junctions.node, kind="stable")), stretches.shape.copy()
    end, junction = equal_pairs(junctions.node, stretches.nodes[tunnels].ravel())
    if len(end):
        cut, which = np.unique(tunnels[end // 2], return_inverse=True)
        outside = shapely.buffer(shapely.geometrycollections(junctions.shape[junction], indices=which), 0)
        outside = shapely.buffer(outside, -LAP, join_style="mitre")
        shapes[cut] = shapely.buffer(shapely.difference(shapes[cut], outside), 0)
    return shapes


def aprons(roads: Features, network: Network) -> RankedSurfaces:
    """Where a tunnel leads straight onto a bridge, the bridge's first metres on the ground, which give it a portal."""
    stretches, arms = network.stretches, network.arms
    levels = stretches.rank_offset[arms.stretch]
    arms = arms.take((levels > 0) & np.isin(arms.node, arms.node[levels < 0]))
    if not len(arms):
        return RankedSurfaces()
    first, bridges = stretches.take(arms.stretch), np.flatnonzero(stretches.rank_offset > 0)
    arm, other = shapely.STRtree(stretches.line[bridges]).query(first.line, "intersects")
    goes_on = (stretches.nodes[bridges[other], :, None] == first.nodes[arm, None]).any(axis=(1, 2))
    of, node = stretches.take(bridges[other[goes_on]]), arms.node[arm[goes_on]]
    near = shapely.buffer(shapely.points(network.nodes.xy[node]), APRON, quad_segs=2)
    shapes = shapely.buffer(shapely.intersection(of.shape, near), 0)
    return RankedSurfaces(shapes, roads.feature[of.way], of.finish, Rank.ROAD, -KERB, axis=of.line, start=of.start)
