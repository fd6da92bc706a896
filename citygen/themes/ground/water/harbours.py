"""Finds the coast, and its quays, which a coarse raster shows too high."""

from dataclasses import replace

import numpy as np
import shapely

from citygen.arrays import Shapes
from citygen.partition.spill import each_spill
from citygen.sources.elevation import Dem
from citygen.sources.tag_pairs import TagPairs
from citygen.themes.ground.grading.profiles import COARSE
from citygen.themes.ground.water.banks import HARBOURS
from citygen.themes.ground.water.kinds import COAST
from citygen.themes.planning import PlanContext
from citygen.themes.terrain.surface.heightfield import Heightfield
from citygen.themes.terrain.surface.model import TerrainSurface
from citygen.themes.terrain.surface.rasters import spacing_of
from citygen.themes.terrain.surface.waterfront import STEP, Waterfront

SIGNS = "man_made=pier", "leisure=marina", f"landuse={'|'.join(HARBOURS)}"
NEAR_SIGN = 60.0  # metres from one of those, within which the coast is a quay
QUAY_HEIGHT = 2.0  # metres over the sea


def with_low_quays(context: PlanContext, query: str, terrain: TerrainSurface) -> TerrainSurface:
    """The terrain, lowered round the harbours on the sea if it comes from a coarse raster."""
    field, sea = terrain.surface, terrain.sea_level
    if not isinstance(field, Heightfield) or not isinstance(field.source, Dem) or sea is None:
        return terrain
    if spacing_of(field.source) <= COARSE:
        return terrain
    coasts, signs = list[Shapes](), list[Shapes]()
    for rows in each_spill(context.partitions[query].spills):
        tags = TagPairs.from_lists(rows["tag_keys"], rows["tag_values"])
        for found, is_wanted in (coasts, tags.have(COAST)), (signs, tags.have(*SIGNS)):
            found.append(shapely.from_wkb(rows["wkb"].filter(is_wanted).to_numpy(zero_copy_only=False)))
    lines = np.concatenate([np.empty(0, object), *coasts])
    if not len(xy := np.unique(shapely.get_coordinates(shapely.segmentize(lines, STEP)), axis=0)):
        return terrain
    near = shapely.STRtree(np.concatenate(signs)).query(shapely.points(xy), "dwithin", NEAR_SIGN)[0]
    waterfront = Waterfront(xy, np.bincount(near, minlength=len(xy)) > 0, sea + QUAY_HEIGHT)
    return replace(terrain, surface=replace(field, waterfront=waterfront))
