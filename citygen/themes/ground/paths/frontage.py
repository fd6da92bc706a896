"""Paving from a street to the house fronts."""

import numpy as np

from citygen.arrays import Floats
from citygen.themes.ground.layout import RankedSurfaces
from citygen.themes.ground.paths import ranks
from citygen.themes.ground.paths.density import Coverage
from citygen.themes.ground.paths.outline import Outline, rings_of
from citygen.themes.ground.paths.rays import Rays, Targets
from citygen.themes.ground.paths.walkways import Walkways
from citygen.themes.ground.site import Site

FARTHEST = 12.0  # metres from a kerb within which anything is looked for
# The farthest front that paving reaches, by `Coverage.blocks`. Suburbs keep their front gardens.
COVERAGES, REACHES = (0.07, 0.15), (3.5, FARTHEST)
# Paving ends under the houses, at few depths so as to have few corners.
DEPTHS = np.array([0.0, 4.5, 8.5, FARTHEST + 1])


class Fronts:
    """The buildings of a site, as seen from its streets."""

    def __init__(self, site: Site) -> None:
        self.coverage = Coverage(site)
        self._walls = Targets(*self.coverage.walls)

    def distances(self, rays: Rays) -> Floats:
        """Metres along each ray to a wall, or infinity."""
        return self._walls.hits(rays).nearest(len(rays.starts))[0]

    def depths(self, outline: Outline, distances: Floats) -> Floats:
        """How far the paving goes from each piece: 0 where no front is in reach."""
        reach = np.interp(self.coverage.blocks(outline.middles), COVERAGES, REACHES)
        depths = DEPTHS[np.searchsorted(DEPTHS, np.where(distances <= reach, distances + 0.5, 0))]
        return np.where(reach < FARTHEST, outline.closed(depths), outline.spread(depths))


def pedestrian_frontages(site: Site, walkways: Walkways, fronts: Fronts) -> RankedSurfaces:
    """Widens pedestrian streets to their houses, in the street's own paving."""
    rows = np.flatnonzero((walkways.kind == "pedestrian") & (walkways.rank_offset == 0))
    if not len(rows):
        return RankedSurfaces()
    rings, street = rings_of(walkways.shapes[rows])
    outline = Outline.of(rings, site.box)
    row = rows[street[outline.ring]]
    bands = outline.bands(fronts.depths(outline, fronts.distances(outline.rays(FARTHEST))))
    row, features = row[bands.first], walkways.features
    return RankedSurfaces(
        bands.shapes, features.feature[row], walkways.finish[row], ranks.FRONTAGE + 0.2, axis=features.shapes[row]
    )
