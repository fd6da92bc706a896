"""Where some buildings go, and what lies round them besides buildings."""

from typing import NamedTuple

import numpy as np

from citygen.arrays import Floats, Ints


class Places(NamedTuple):
    """Every array is (buildings, ...)."""

    tile: Ints
    feature: Ints
    pivot: Floats  # (buildings, 2)


class OverlayFeatures(NamedTuple):
    """In the build's CRS."""

    streets: list[bytes]  # as WKB
    street_names: list[str]
    points: list[tuple[bool, Floats]]  # for each layer of attachments: whether they are solid, and where (n, 2)

    @classmethod
    def join(cls, sets: "list[OverlayFeatures]") -> "OverlayFeatures":
        """Each street and point once."""
        streets = sorted({pair for one in sets for pair in zip(one.streets, one.street_names, strict=True)})
        layers = zip(*(one.points for one in sets), strict=True)
        points = [(layer[0][0], np.unique(np.concatenate([xy for _, xy in layer]), axis=0)) for layer in layers]
        return cls([line for line, _ in streets], [name for _, name in streets], points)


NO_OVERLAYS = OverlayFeatures([], [], [])
