"""From a build's flat grid to the ellipsoid.

A tileset has one frame, which touches the ellipsoid at the city's origin. Like the build's, its axes are glTF's:
east, up and south. Every point is projected by itself, as the grid's north and scale vary and the ground curves away.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from citygen.arrays import Floats
from citygen.errors import InputError
from citygen.export.tileset.geoid import Geoid
from citygen.geometry.rotations import unit
from citygen.sources.crs import DEGREES, Projection

RADIUS, FLATTENING = 6_378_137.0, 1 / 298.257223563  # WGS 84
ECCENTRICITY_SQUARED = FLATTENING * (2 - FLATTENING)
Z_UP = np.array([[1.0, 0, 0], [0, 0, -1], [0, 1, 0]])  # how a client turns glTF content


class Globe(NamedTuple):
    """The map from a build's coordinates into the tileset's frame."""

    crs: str
    origin: tuple[float, float]
    longitude: float
    latitude: float
    geoid: Geoid

    @property
    def transform(self) -> Floats:
        """(4, 4) From the frame, turned z-up, to Earth-centred coordinates."""
        axes, centre = _frame(self.longitude, self.latitude)
        return np.vstack([np.column_stack([axes @ Z_UP.T, centre]), [0, 0, 0, 1]])

    def place(self, points: Floats) -> Floats:
        """(n, 3) in the build -> (n, 3) in the frame"""
        east, north = self.origin[0] + points[:, 0], self.origin[1] - points[:, 2]
        longitude, latitude = Projection(self.crs, DEGREES).apply(east, north)
        if not np.isfinite(longitude + latitude).all():
            raise InputError(f"part of the city lies outside {self.crs}. Set another crs, and build again.")
        axes, centre = _frame(self.longitude, self.latitude)
        return (_earth_centred(longitude, latitude, points[:, 1] + self.geoid.at(longitude, latitude)) - centre) @ axes

    def steps(self, points: Floats) -> Floats:
        """(n, 3, 3) At each point, as columns: where a metre along each of the build's axes leads in the frame."""
        level = self._replace(geoid=Geoid())
        here = level.place(points)
        steps = np.stack([level.place(points + step) - here for step in np.eye(3)], axis=2)
        if (np.linalg.det(steps) <= 0).any():
            raise InputError(f"{self.crs} shows the city mirrored. Set another crs, and build again.")
        return steps


@lru_cache(maxsize=1)
def _frame(longitude: float, latitude: float) -> tuple[Floats, Floats]:
    """The frame's axes as columns (3, 3) and its centre (3,), in Earth-centred coordinates."""
    centre, above = _earth_centred(np.full(2, longitude), np.full(2, latitude), np.array([0, RADIUS]))
    east, up = np.array([-np.sin(np.radians(longitude)), np.cos(np.radians(longitude)), 0]), unit(above - centre)
    return np.column_stack([east, up, np.cross(east, up)]), centre


def rotations_of(axes: Floats) -> Floats:
    """(n, 3, 3) The rotations that keep each matrix's y axis, and come nearest to its x axis."""
    up = unit(axes[..., 1])
    south = unit(np.cross(axes[..., 0], up))
    return np.stack([np.cross(up, south), up, south], axis=2)


def _earth_centred(longitude: Floats, latitude: Floats, height: Floats) -> Floats:
    longitude, latitude = np.radians(longitude), np.radians(latitude)
    sine = np.sin(latitude)
    normal = RADIUS / np.sqrt(1 - ECCENTRICITY_SQUARED * sine * sine)  # its length, from the surface to the polar axis
    across, along = (normal + height) * np.cos(latitude), (normal * (1 - ECCENTRICITY_SQUARED) + height) * sine
    return np.stack([across * np.cos(longitude), across * np.sin(longitude), along], axis=1)
