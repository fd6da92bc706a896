"""Makes a site's street network."""

from dataclasses import replace

import numpy as np

from citygen.arrays import Shapes
from citygen.themes.ground.lines import polygons_of
from citygen.themes.ground.site import Site
from citygen.themes.ground.streets.gaps import patches
from citygen.themes.ground.streets.graph import street_graph
from citygen.themes.ground.streets.junctions import street_junctions
from citygen.themes.ground.streets.network import Junctions, Network, Sections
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
    network = Network(lines, stretches, sections, nodes, arms, junctions)
    network = replace(network, junctions=divided_junctions(network))
    network = replace(network, junctions=shortened_forks(network))
    return replace(network, junctions=Junctions.joined([network.junctions, patches(network, tight, site.box)]))


def _outlines(sections: Sections) -> Shapes:
    """Each stretch's carriageway: out along its right kerb, and back along its left."""
    stretch = np.concatenate([sections.stretch, sections.stretch[::-1]])
    points = np.concatenate([sections.kerbs[:, 1], sections.kerbs[::-1, 0]])
    order = np.argsort(stretch, kind="stable")
    return polygons_of(points[order], stretch[order])
