"""Makes a site's street network."""

from dataclasses import replace

import numpy as np
import shapely

from citygen.arrays import Shapes
from citygen.themes.ground.lines import polygons_of
from citygen.themes.ground.site import Site
from citygen.themes.ground.streets.gaps import patches
from citygen.themes.ground.streets.graph import street_graph
from citygen.themes.ground.streets.junctions import street_junctions
from citygen.themes.ground.streets.network import Junctions, Network, Sections, Stretches
from citygen.themes.ground.streets.portals import divided_junctions, shortened_forks
from citygen.themes.ground.streets.sections import cross_sections

SHORTEST_FREE = 6.0  # metres. Junctions with less street between them are one.


def street_network(site: Site) -> Network:
    """The driven streets of a site, with their widths and junctions."""
    lines, stretches, nodes, arms = street_graph(site)
    if not len(stretches):
        return Network(lines, stretches, Sections(), nodes, arms, Junctions())
    sections, is_joined = cross_sections(site, lines, stretches, arms)
    junctions, trims, tight = street_junctions(site, stretches, sections, nodes, arms, is_joined)
    lengths = stretches.end - stretches.start

    # A junction reaches on through a stretch that is shorter than its trim, into the street beyond.
    beyond = trims[arms.stretch, 1 - arms.end] - lengths[arms.stretch]
    passes = (beyond > 0) & (arms.onward >= 0)
    onward = arms.onward[passes]
    np.maximum.at(trims, (arms.stretch[onward], arms.end[onward]), beyond[passes])
    is_inner = lengths - trims.sum(axis=1) <= SHORTEST_FREE * (trims > 0).all(axis=1)
    stretches = replace(stretches, shape=_outlines(sections), trims=trims, is_inner=is_inner)
    junctions = replace(junctions, shape=_off_streets_below(junctions, stretches))
    network = Network(lines, stretches, sections, nodes, arms, junctions)
    network = replace(network, junctions=divided_junctions(network))
    network = replace(network, junctions=shortened_forks(network))
    return replace(network, junctions=Junctions.joined([network.junctions, patches(network, tight, site.box)]))


def _off_streets_below(junctions: Junctions, stretches: Stretches) -> Shapes:
    """The junctions' shapes. One that reaches out under a bridge leaves the street that the bridge crosses."""
    bridges, shapes = np.flatnonzero(stretches.rank_offset > 0), junctions.shape.copy()
    if not len(bridges):
        return shapes
    bridge, below = shapely.STRtree(stretches.line).query(stretches.line[bridges], "crosses")
    pair, junction = shapely.STRtree(shapes).query(stretches.line[bridges[bridge]], "intersects")
    below = below[pair]
    covers = (stretches.rank_offset[below] == 0) & (stretches.rank_offset[junctions.stretch[junction]] == 0)
    covers &= (stretches.nodes[below] != junctions.node[junction, None]).all(axis=1)
    covers &= shapely.intersects(shapes[junction], stretches.shape[below])
    if covers.any():
        junction, below = np.unique([junction[covers], below[covers]], axis=1)
        cut, which = np.unique(junction, return_inverse=True)
        streets = shapely.buffer(shapely.geometrycollections(stretches.shape[below], indices=which), -0.02)
        shapes[cut] = shapely.difference(shapes[cut], streets)
    return shapes


def _outlines(sections: Sections) -> Shapes:
    """Each stretch's carriageway: out along its right kerb, and back along its left."""
    stretch = np.concatenate([sections.stretch, sections.stretch[::-1]])
    points = np.concatenate([sections.kerbs[:, 1], sections.kerbs[::-1, 0]])
    order = np.argsort(stretch, kind="stable")
    return polygons_of(points[order], stretch[order])
