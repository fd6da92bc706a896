"""The carriageways' surfaces."""

import numpy as np

from citygen.themes.ground.layout import KERB, Layout, Rank, Surfaces
from citygen.themes.ground.site import Site
from citygen.themes.ground.streets.network import Network


def carriageways(site: Site, network: Network) -> Layout:
    of = network.stretches.take(np.append(np.arange(len(network.stretches)), network.junctions.stretch))
    shapes = np.append(network.stretches.shape, network.junctions.shape)
    rank = Rank.ROAD + of.order + of.rank_offset
    return Layout(Surfaces(shapes, site.roads.feature[of.way], of.finish, rank, -KERB, axis=of.line, start=of.start))
