"""Finds the coast's quays, which a coarse raster shows too high."""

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
from citygen.themes.terrain.surface.waterfront import Waterfront

SIGNS = "man_made=pier", "leisure=marina", f"landuse={'|'.join(HARBOURS)}"
NEAR_SIGN, STEP = 60.0, 8.0  # metres from one of those, within which the coast is a quay; and between its points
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
    if not coasts:
        return terrain
    lines, tree = np.concatenate(coasts), shapely.STRtree(np.concatenate(signs))
    lines = lines[np.unique(tree.query(lines, "dwithin", NEAR_SIGN)[0])]
    xy = np.unique(shapely.get_coordinates(shapely.segmentize(lines, STEP)), axis=0)
    xy = xy[np.unique(tree.query(shapely.points(xy), "dwithin", NEAR_SIGN)[0])]
    return (
        replace(terrain, surface=replace(field, waterfront=Waterfront(xy, sea + QUAY_HEIGHT))) if len(xy) else terrain
    )
