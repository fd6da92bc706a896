"""Fits a roof to each footprint and to each of its parts, and keeps the parts only where they fit better."""

import numpy as np
import pyarrow as pa
import shapely

from citygen.arrays import Floats, Ints, Shapes, equal_pairs, starts_of, take_rows
from citygen.geometry.footprints import Footprints
from citygen.geometry.outlines import cleaned
from citygen.themes.buildings.survey.columns import PART
from citygen.themes.buildings.survey.facets import SampleFacets, quantiles
from citygen.themes.buildings.survey.fitting import fit_roofs
from citygen.themes.buildings.survey.sampling import FootprintSamples

FEWEST_IN_PART, FEWEST_FOR_SHAPE = 3, 12  # samples
ROUGH_TOP = 0.7  # the share of its samples that lie under the top of a roof that has too few for a shape
ASTRAY = 0.6  # metres from a roof, beyond which a sample does not lie on it
WORTH_DIVIDING = 0.3  # the share of some part's facets that must be astray from one roof over the whole footprint


def fit_pieces(
    footprints: Footprints, parts: Shapes, divided: Ints, samples: FootprintSamples, facets: SampleFacets
) -> tuple[pa.RecordBatch, Ints, Floats]:
    """A row of PART for each part, and one with no `wkb` for each whole footprint; their footprints; their misfits.

    `divided` is the footprint of each part. A whole footprint of several polygons has the roof of its fullest.
    """
    feature = footprints.feature_of_polygon
    pieces = footprints.take_polygons(np.arange(len(feature))).joined(cleaned(parts))
    building, is_part = np.append(feature, divided), np.arange(len(pieces)) >= len(feature)
    piece, sample = _samples_in(pieces.to_shapely(), building, samples)
    points = np.bincount(piece, minlength=len(pieces))
    is_lacking = is_part & ((points < FEWEST_IN_PART) | (pieces.polygon_counts != 1))
    is_fitted = is_part & ~np.isin(building, building[is_lacking])
    fullest = np.lexsort([-points[~is_part], feature])[footprints.feature_starts[:-1]]
    is_fitted[fullest] = points[fullest] > 0
    if not is_fitted.any():
        return pa.RecordBatch.from_pylist([], pa.schema(PART)), building[:0], np.empty(0)

    wkb = pa.array([*[None] * len(feature), *shapely.to_wkb(parts)], pa.binary()).filter(is_fitted)
    piece, sample = starts_of(is_fitted)[piece[is_fitted[piece]]], sample[is_fitted[piece]]
    building, is_part, points = take_rows([building, is_part, points], is_fitted)
    is_on = facets.facet >= 0
    samples, facets = samples.take(sample)._replace(owner=piece), SampleFacets(*take_rows(facets, sample))
    roofs = fit_roofs(pieces.take(np.flatnonzero(is_fitted)), samples, facets)
    has_no_shape = points < FEWEST_FOR_SHAPE
    columns = {
        "wkb": wkb,
        "points": points,
        "top": np.where(has_no_shape, quantiles(samples.z, piece, len(points), ROUGH_TOP), roofs.top).round(3),
        "eave": pa.array(roofs.eave.round(3), mask=has_no_shape),
        "shape": pa.array(roofs.shape, mask=has_no_shape),
        "direction": pa.array(roofs.direction, mask=has_no_shape | np.isnan(roofs.direction)),
    }
    # A hip whose top a tree hides looks like a level of its own, but lies on the roof of the whole footprint.
    misses = np.full(len(is_on), np.nan)
    misses[sample[~is_part[piece]]] = roofs.misses[~is_part[piece]]
    is_counted = is_on[sample] & ~(np.isnan(misses[sample]) & (footprints.polygon_counts == 1)[building[piece]])
    astray, counted = (np.bincount(piece, one) for one in (is_counted & ~(np.abs(misses[sample]) < ASTRAY), is_counted))
    is_divided = np.bincount(building, is_part & (astray >= WORTH_DIVIDING * counted), len(footprints)) > 0
    is_kept = is_part == is_divided[building]
    return pa.record_batch(columns).cast(pa.schema(PART)).filter(is_kept), building[is_kept], roofs.misfit[is_kept]


def _samples_in(shapes: Shapes, owners: Ints, samples: FootprintSamples) -> tuple[Ints, Ints]:
    """Pairs of a shape and a sample of its owner that lies in it."""
    shape, sample = equal_pairs(samples.owner, owners)
    shapely.prepare(shapes)
    is_inside = shapely.contains_xy(shapes[shape], samples.x[sample], samples.y[sample])
    return shape[is_inside], sample[is_inside]
