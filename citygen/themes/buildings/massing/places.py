"""Where buildings go in their tiles, and the streets and attachment points near them."""

from typing import NamedTuple

import numpy as np

from citygen.arrays import Floats, Ints


class Places(NamedTuple):
    """Each building's place in the output. Every array is (buildings, ...)."""

    tile: Ints  # among the tiles that are built together
    feature: Ints  # the building's number within its tile
    pivot: Floats  # (buildings, 2) the point that the tile's vertices are relative to


class OverlayFeatures(NamedTuple):
    """The features of the street and attachment layers near some buildings, in the build's CRS."""

    streets: list[bytes]  # as WKB
    street_names: list[str]
    points: list[tuple[bool, Floats]]  # for each layer of attachments: whether they are solid, and where (n, 2)

    @classmethod
    def join(cls, sets: "list[OverlayFeatures]") -> "OverlayFeatures":
        """The union of several sets, with each street and point once."""
        streets = sorted({pair for one in sets for pair in zip(one.streets, one.street_names, strict=True)})
        layers = zip(*(one.points for one in sets), strict=True)
        points = [(layer[0][0], np.unique(np.concatenate([xy for _, xy in layer]), axis=0)) for layer in layers]
        return cls([line for line, _ in streets], [name for _, name in streets], points)


NO_OVERLAYS = OverlayFeatures([], [], [])
