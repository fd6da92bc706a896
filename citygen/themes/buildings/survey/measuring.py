"""From the samples on some footprints to a table of their roofs."""

import numpy as np
import pyarrow as pa
import shapely

from citygen.arrays import Bools, Floats, Ints, Shapes, equal_pairs, run_starts, starts_of, take_rows
from citygen.geometry.footprints import Footprints
from citygen.geometry.outlines import cleaned
from citygen.sources.elevation import HeightSource
from citygen.themes.buildings.survey.columns import COLUMNS, PART
from citygen.themes.buildings.survey.facets import SampleFacets, find_facets, quantiles
from citygen.themes.buildings.survey.fitting import fit_roofs
from citygen.themes.buildings.survey.levels import divide, find_levels
from citygen.themes.buildings.survey.sampling import ROOF, UNKNOWN, FootprintSamples, pitches_of

FEWEST, FEWEST_FOR_SHAPE = 4, 12  # samples that give a height, and that give a roof's shape
SPARSEST = 0.25  # the share of the samples that a footprint should have, at its source's spacing or SPARSE_SPACING
SPARSE_SPACING = 1.5  # metres
LOWEST_ROOF = 1.5  # metres above the ground
BURIED = 3.0  # metres below the ground, from which the two cannot have one datum
MIN_COVER = 0.25  # the share of a footprint's samples that must lie on a roof
MIN_FACETS = 0.15  # the share of unclassified samples that must lie on facets, unless a roof fits them well
POOR_FIT = 0.5  # the misfit from which a roof is none of the forms
FAULTS = (
    "the lidar has too few points on it",
    "the ground under it is not known, so the lidar gives no height",
    "the lidar lies below the ground here. Check that both have the same datum and unit",
    "the lidar shows nothing standing on it",
    "the lidar shows only trees or clutter on it",
)


def measure(footprints: Footprints, samples: FootprintSamples, ground: HeightSource, spacing: float) -> pa.Table:
    """A row of COLUMNS for each footprint."""
    count, areas, owner = len(footprints), footprints.areas, samples.owner
    totals = np.bincount(owner, minlength=count)
    floor = ground.heights(samples.x, samples.y)
    floor = np.where(
        np.isnan(floor), ground.levels(footprints).mean[owner], floor
    )  # as where a DEM has holes for houses
    is_classified = np.bincount(owner, samples.kind == ROOF, count) >= MIN_COVER * totals
    is_roof = (samples.kind <= np.where(is_classified, ROOF, UNKNOWN)[owner]) & (samples.z >= floor + LOWEST_ROOF)
    points, base = np.bincount(owner[is_roof], minlength=count), quantiles(floor, owner, count, 0.5)
    expected = areas / np.maximum(pitches_of(areas), max(spacing, SPARSE_SPACING)) ** 2
    faults = [
        totals < np.maximum(FEWEST, SPARSEST * expected),
        np.isnan(base),
        quantiles(samples.z - floor, owner, count, 0.5) < -BURIED,
        points < np.maximum(FEWEST - 1, MIN_COVER * totals),
    ]
    samples = samples.take(is_roof & ~np.any(faults, axis=0)[owner])
    sample_areas = areas / np.maximum(totals, 1)
    facets = find_facets(samples, sample_areas)
    parts, divided = divide(footprints, samples, find_levels(samples, facets.facet, sample_areas, areas), sample_areas)
    roofs, building, misfit = _fit_pieces(footprints, parts, divided, samples, facets)

    order = np.lexsort([-np.rint(roofs["top"].to_numpy() * 10), building])
    roofs, building, misfit = roofs.take(order), building[order], misfit[order]
    highest = np.full(count, -1)
    highest[np.unique(building)] = run_starts(building)[:-1]
    is_clutter = np.bincount(samples.owner, facets.facet >= 0, count) < MIN_FACETS * totals
    is_clutter &= ~is_classified & (np.append(misfit, 1)[highest] > POOR_FIT) & (points >= FEWEST_FOR_SHAPE)
    faults += [is_clutter | (highest < 0)]
    fault = np.select(faults, range(len(faults)), -1)
    is_part = roofs["wkb"].is_valid().to_numpy(zero_copy_only=False) & (fault[building] < 0)
    main = roofs.take(pa.array(highest, mask=fault >= 0))
    columns = {
        **{f"lidar:{name}": main[name] for name in ("top", "eave", "shape", "direction")},
        "lidar:points": np.where(fault == 0, totals, points),
        "lidar:ground": pa.array(base.round(3), mask=fault >= 0),
        "lidar:fault": pa.array(FAULTS).take(pa.array(fault, mask=fault < 0)),
        "lidar:parts": pa.ListArray.from_arrays(
            starts_of(np.bincount(building[is_part], minlength=count)), roofs.filter(is_part).to_struct_array()
        ),
    }
    return pa.table(columns).select(COLUMNS.names).cast(COLUMNS)


def _fit_pieces(
    footprints: Footprints, parts: Shapes, divided: Ints, samples: FootprintSamples, facets: SampleFacets
) -> tuple[pa.RecordBatch, Ints, Floats]:
    """A row of PART for each part, and one with no `wkb` for each whole footprint; their footprints; their misfits."""
    outlines = cleaned(parts)
    part, sample = _samples_in(parts, divided, samples)
    is_lacking = (np.bincount(part, minlength=len(parts)) < FEWEST - 1) | (outlines.polygon_counts != 1)
    is_kept = ~np.isin(divided, divided[is_lacking])
    part, sample, divided = starts_of(is_kept)[part[is_kept[part]]], sample[is_kept[part]], divided[is_kept]

    # A whole footprint of several polygons has the roof of the one with the most samples.
    polygon, own = _samples_in(
        footprints.take_polygons(np.arange(len(footprints.feature_of_polygon))).to_shapely(),
        footprints.feature_of_polygon,
        samples,
    )
    feature, sizes = footprints.feature_of_polygon, np.bincount(polygon, minlength=len(footprints.feature_of_polygon))
    whole = np.lexsort([-sizes, feature])[footprints.feature_starts[:-1]]
    whole = whole[(sizes[whole] > 0) & ~np.isin(feature[whole], divided)]
    is_used: Bools = np.isin(polygon, whole)
    piece = np.append(part, len(divided) + np.searchsorted(whole, polygon[is_used]))
    sample, pieces = np.append(sample, own[is_used]), outlines.take(np.flatnonzero(is_kept))
    pieces, building = pieces.joined(footprints.take_polygons(whole)), np.append(divided, feature[whole])
    if not len(building):
        return pa.RecordBatch.from_pylist([], pa.schema(PART)), building, np.empty(0)

    samples, facets = samples.take(sample)._replace(owner=piece), SampleFacets(*take_rows(facets, sample))
    roofs, points = fit_roofs(pieces, samples, facets), np.bincount(piece)
    has_no_shape = points < FEWEST_FOR_SHAPE
    top = np.where(has_no_shape, quantiles(samples.z, piece, len(points), 0.7), roofs.top)
    columns = {
        "wkb": pa.array([*shapely.to_wkb(parts[is_kept]), *[None] * len(whole)], pa.binary()),
        "points": points,
        "top": top.round(3),
        "eave": pa.array(roofs.eave.round(3), mask=has_no_shape),
        "shape": pa.array(roofs.shape, mask=has_no_shape),
        "direction": pa.array(roofs.direction, mask=has_no_shape | np.isnan(roofs.direction)),
    }
    return pa.record_batch(columns).cast(pa.schema(PART)), building, roofs.misfit


def _samples_in(shapes: Shapes, owners: Ints, samples: FootprintSamples) -> tuple[Ints, Ints]:
    """Pairs of a shape and a sample of its owner that lies in it."""
    shape, sample = equal_pairs(samples.owner, owners)
    shapely.prepare(shapes)
    is_inside = shapely.contains_xy(shapes[shape], samples.x[sample], samples.y[sample])
    return shape[is_inside], sample[is_inside]
