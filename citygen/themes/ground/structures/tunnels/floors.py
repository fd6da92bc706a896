"""Gives the surfaces in tunnels their own finishes, so that nothing takes them for the ground."""

from dataclasses import replace

import numpy as np

from citygen.themes.ground.finishes import Finish
from citygen.themes.ground.layout import Layout

# Metres by which each level of tunnels is sunk, so that it does not flicker where it overlaps the next at a portal.
SINK, MOST_SINK = 0.008, 0.03
_BY_PREFIX = {"ROAD": Finish.TUNNEL_ROAD, "RAIL": Finish.TUNNEL_BED}
_IN_TUNNEL = np.array([_BY_PREFIX.get(finish.name.split("_")[0], Finish.TUNNEL_PATH) for finish in Finish])


def with_tunnel_finishes(layout: Layout) -> Layout:
    """The layout, with a TUNNEL_ finish for each surface of negative rank."""
    surfaces = layout.surfaces
    if not (is_below := surfaces.rank < 0).any():
        return layout
    surfaces = replace(
        surfaces,
        finish=np.where(is_below, _IN_TUNNEL[surfaces.finish], surfaces.finish),
        side=np.where(is_below, Finish.TUNNEL_PATH, surfaces.side),
        lift=surfaces.lift + np.clip(surfaces.rank_levels * SINK, -MOST_SINK, 0),
    )
    return Layout(surfaces, layout.decals)
