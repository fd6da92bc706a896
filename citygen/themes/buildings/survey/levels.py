"""Divides the footprints whose roofs lie at clearly different levels into pieces with clean outlines."""

import numpy as np
import shapely

from citygen.arrays import Floats, Ints, Shapes, run_starts
from citygen.geometry.footprints import Footprints
from citygen.themes.buildings.survey.cutting import cut_by_level
from citygen.themes.buildings.survey.facets import SampleFacets, quantiles
from citygen.themes.buildings.survey.sampling import FootprintSamples

STEP = 2.0  # metres between the tops of two levels
MOST_LEVELS = 8
# A part covers so many square metres, or more: a share of its footprint, up to a limit.
SMALLEST_PART, SMALLEST_SHARE, ALWAYS_A_PART = 6.0, 0.02, 40.0
NARROWEST = 1.6  # metres; the strip of a neighbour's roof under a misplaced footprint is narrower
SEAM = 0.005  # metres: half the widest gap that is closed between two pieces


def smallest_parts(areas: Floats) -> Floats:
    return np.clip(SMALLEST_SHARE * areas, SMALLEST_PART, ALWAYS_A_PART)


def find_levels(samples: FootprintSamples, facets: SampleFacets, sample_areas: Floats, areas: Floats) -> Ints:
    """Each sample's level, from 0 for the highest of its footprint, or -1.

    A level is the facets whose tops lie within STEP of each other. So both slopes of a gabled roof are one level.
    """
    facet = facets.facet
    on = np.flatnonzero(facet >= 0)
    _, first, own, sizes = np.unique(facet[on], return_index=True, return_inverse=True, return_counts=True)
    owner, tops = samples.owner[on[first]], quantiles(samples.z[on], own, len(first), 0.95)
    is_large = sizes * sample_areas[owner] >= smallest_parts(areas)[owner] / 2
    is_large &= facets.is_clear[on[first]]
    level = np.full(len(first), -1)
    for number in range(MOST_LEVELS):
        highest = np.full(len(areas), -np.inf)
        np.maximum.at(highest, owner[is_large & (level < 0)], tops[is_large & (level < 0)])
        level[(level < 0) & (np.abs(tops - highest[owner]) < STEP)] = number
    levels = np.full(len(facet), -1)
    levels[on] = level[own]
    return levels


def divide(footprints: Footprints, samples: FootprintSamples, level: Ints, sample_areas: Floats) -> tuple[Shapes, Ints]:
    """The polygons of the footprints that have several levels, and the footprint of each, in ascending order."""
    several = np.unique(samples.owner[level > 0])
    chosen = (level >= 0) & np.isin(samples.owner, several)
    samples = samples.take(chosen)._replace(owner=np.searchsorted(several, samples.owner[chosen]))
    if not len(several):
        return np.empty(0, object), several
    pieces, owner, levels = cut_by_level(footprints.take(several), samples, level[chosen], sample_areas[several])
    regions, owner = _merged(pieces, owner * MOST_LEVELS + levels)
    parts, owner = _without_scraps(regions, owner // MOST_LEVELS, smallest_parts(footprints.areas[several]))
    covered = np.bincount(owner, shapely.area(parts), len(several)) / footprints.areas[several]
    is_divided = ((np.bincount(owner, minlength=len(several)) > 1) & (np.abs(covered - 1) < 0.01))[owner]
    return parts[is_divided], several[owner[is_divided]]


def _polygons(shapes: Shapes) -> tuple[Shapes, Ints]:
    """The polygons that some shapes consist of, and the shape of each."""
    polygons, shape = shapely.get_parts(shapes, return_index=True)
    has_area = shapely.area(polygons) > SEAM**2
    return polygons[has_area], shape[has_area]


def _merged(pieces: Shapes, keys: Ints) -> tuple[Shapes, Ints]:
    """The polygons that the pieces of each key make together, and the key of each, in ascending order."""
    order = np.argsort(keys, kind="stable")
    names, group = np.unique(keys[order], return_inverse=True)
    grown = shapely.buffer(shapely.geometrycollections(pieces[order], indices=group), SEAM, join_style="mitre")
    polygons, group = _polygons(shapely.simplify(shapely.buffer(grown, -SEAM, join_style="mitre"), SEAM / 5))
    return polygons, names[group]


def _without_scraps(regions: Shapes, owner: Ints, smallest: Floats) -> tuple[Shapes, Ints]:
    """The regions, with whatever is small or narrow given to the region that it borders most."""
    cores = shapely.buffer(regions, -NARROWEST / 2, join_style="mitre")
    wide = shapely.intersection(shapely.buffer(cores, NARROWEST / 2 + SEAM, join_style="mitre"), regions)
    pieces, source = _polygons(np.concatenate([wide, shapely.difference(regions, wide)]))
    owner = owner[source % len(regions)]
    is_kept = (source < len(regions)) & (shapely.area(pieces) >= smallest[owner])
    scraps, target = np.flatnonzero(~is_kept), np.where(is_kept, np.arange(len(pieces)), -1)
    grown = shapely.buffer(pieces[scraps], 4 * SEAM, join_style="mitre")
    scrap, other = shapely.STRtree(pieces).query(grown, "intersects")
    scrap, other = np.array([scrap, other])[:, owner[scraps[scrap]] == owner[other]]
    order = np.lexsort([other, -shapely.area(shapely.intersection(grown[scrap], pieces[other])), scrap])
    scrap, other = scraps[scrap[order]], other[order]
    while len(pairs := np.flatnonzero((target[scrap] < 0) & (target[other] >= 0))):
        pairs = pairs[run_starts(scrap[pairs])[:-1]]
        target[scrap[pairs]] = target[other[pairs]]
    if not is_kept.any():
        return pieces[:0], owner[:0]
    parts, kept = _merged(pieces[target >= 0], target[target >= 0])
    return parts, owner[kept]
