"""What the drawing code is given and what it returns. Lengths are metres."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

FloatArray = NDArray[np.floating]  # float32 throughout
Pixels = NDArray[np.uint8]

FOUNDATION = 2.0  # depth of the lower band under the ground line
ROOF_WIDTH = 6.0
DETAIL_WIDTH = 256.0
DETAIL_SIZE = 256  # pixels
PALE_ALBEDO = 0.75  # linear. Any lighter, and mortar, trim and the crests of tiles would have no room above it.


@dataclass(frozen=True)
class StoreyHeights:
    """The heights that a facade is drawn to."""

    pedestal: float = 1.0
    ground_floor: float = 3.0
    floor: float = 3.0
    floors_per_texture: int = 1


class Maps(NamedTuple):
    """The images of one material, each (size, size, 3) with row 0 at the top."""

    albedo: Pixels
    """sRGB."""
    normal: Pixels
    """Tangent space, with +X to the right and +Y up in the image."""
    roughness: Pixels
    """Packed as in glTF: 255, roughness, metalness."""
    emissive: Pixels | None
    """Lit windows on black, in sRGB. None for blank walls and roofs."""
