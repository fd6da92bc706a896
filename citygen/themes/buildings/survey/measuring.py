"""From the samples on some footprints to a table of their roofs."""

import numpy as np
import pyarrow as pa

from citygen.arrays import run_starts, starts_of
from citygen.geometry.footprints import Footprints
from citygen.sources.elevation import HeightSource
from citygen.themes.buildings.survey.columns import COLUMNS
from citygen.themes.buildings.survey.facets import find_facets, quantiles
from citygen.themes.buildings.survey.levels import divide, find_levels
from citygen.themes.buildings.survey.pieces import FEWEST_FOR_SHAPE, fit_pieces
from citygen.themes.buildings.survey.sampling import ROOF, UNKNOWN, FootprintSamples, pitches_of

FEWEST = 4  # samples on a footprint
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
    if np.isnan(floor).any():  # some DEMs have a hole under each house
        floor = np.where(np.isnan(floor), ground.levels(footprints).mean[owner], floor)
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
    parts, divided = divide(footprints, samples, find_levels(samples, facets, sample_areas, areas), sample_areas)
    roofs, building, misfit = fit_pieces(footprints, parts, divided, samples, facets)

    order = np.lexsort([-np.rint(roofs["top"].to_numpy() * 10), building])
    roofs, building, misfit = roofs.take(order), building[order], misfit[order]
    highest = np.full(count, -1)
    highest[np.unique(building)] = run_starts(building)[:-1]
    is_clutter = np.bincount(samples.owner, facets.facet >= 0, count) < MIN_FACETS * totals
    is_clutter &= (np.append(misfit, 1)[highest] > POOR_FIT) | (points < totals / 2)
    is_clutter &= ~is_classified & (points >= FEWEST_FOR_SHAPE)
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
