"""Makes a site's street network."""

from dataclasses import replace

import numpy as np
import shapely

from citygen.themes.ground.site import Site
from citygen.themes.ground.streets.graph import street_graph
from citygen.themes.ground.streets.network import Junctions, Network, Sections


def street_network(site: Site) -> Network:
    lines, stretches, nodes, arms = street_graph(site)
    stretch, along = lines.vertices(stretches.way, stretches.start, stretches.end)
    half = np.zeros(len(nodes))
    np.maximum.at(half, arms.node, stretches.width[arms.stretch] / 2)
    trims = ((half + 3) * (nodes.degree > 2))[stretches.nodes]
    shape = shapely.buffer(stretches.line, stretches.width / 2, cap_style="flat", join_style="mitre")
    stretches = replace(
        stretches, shape=shape, trims=trims, is_inner=trims.sum(axis=1) > stretches.end - stretches.start
    )
    node, first = np.unique(arms.node[arms.is_main], return_index=True)
    junctions = Junctions(node, arms.stretch[arms.is_main][first], shapely.buffer(shapely.points(nodes.xy), half, 3))
    sections = Sections(stretch, along, stretches.width[stretch, None] / 2)
    return Network(lines, stretches, sections, nodes, arms, junctions)
