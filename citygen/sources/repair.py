"""Making every footprint valid, or saying why it cannot be built."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import shapely

from citygen.arrays import Bools, Ints, count_groups, reduce_groups
from citygen.geometry.footprints import Footprints
from citygen.geometry.outlines import NEGLIGIBLE, tidy
from citygen.geometry.triangulation import fan_apexes
from citygen.problems import Problems
from citygen.sources.crs import Projection, project_each
from citygen.sources.wkb import MULTIPOLYGON, POLYGON, TYPE_NAMES, geometry_types, read_wkb

LEAST_AREA = 0.01  # square metres; a smaller ring is a digitising slip
FARTHEST = 1e8  # metres; no grid on Earth has larger coordinates
WIDEST = 50_000.0  # metres; a footprint beyond this has a misplaced point
FIRST_CURVE = TYPE_NAMES.index("CircularString")


def load_footprints(wkb: pa.Array, projections: Sequence[Projection], which: Ints, problems: Problems) -> Footprints:
    """Valid, tidy footprints in the build's CRS. A feature that cannot be built has no polygon."""
    footprints = read_wkb(wkb)
    _list_non_polygons(wkb, np.flatnonzero(_polygon_counts(footprints) == 0), problems)
    footprints = project_each(footprints, projections, which)
    footprints = _without_strays(footprints, problems)
    had_polygons = _polygon_counts(footprints) > 0

    footprints = footprints.keep_points(_is_new_point(footprints))
    footprints, thin = _without_rings(footprints, footprints.ring_sizes < 3)
    footprints, invalid, faults = _make_valid(footprints)
    footprints = tidy(footprints)
    footprints, small = _without_rings(footprints, _has_no_area(footprints))

    built = _polygon_counts(footprints) > 0
    fixed = built[invalid]
    reasons = pc.binary_join_element_wise("invalid outline", pc.utf8_lower(faults.field("kind")), ": ")
    problems.add(invalid[fixed], "repaired", reasons.filter(fixed), faults.field("place").filter(fixed))
    trimmed = np.setdiff1d(np.union1d(thin, small), invalid)
    problems.add(trimmed[built[trimmed]], "repaired", "left out a ring with no area")
    problems.add(np.flatnonzero(had_polygons & ~built), "skipped", "the outline encloses no area")
    return footprints


def is_plainly_valid(footprints: Footprints) -> Bools:
    """(features,) Those that need no closer look."""
    fans = count_groups(fan_apexes(footprints) >= 0, footprints.feature_starts)
    return (fans == 1) & (_polygon_counts(footprints) == 1)


def _polygon_counts(footprints: Footprints) -> Ints:
    return np.diff(footprints.feature_starts)


def _list_non_polygons(wkb: pa.Array, rows: Ints, problems: Problems) -> None:
    if not len(rows):
        return
    wkb = wkb.take(rows)
    types = geometry_types(wkb)
    absent = wkb.is_null().to_numpy(zero_copy_only=False)
    reasons = np.select(
        [absent, np.isin(types, [0, POLYGON, MULTIPOLYGON]), types >= FIRST_CURVE],
        ["no geometry", "empty or unreadable geometry", "curved geometry; convert it to straight edges"],
        "not a polygon",
    )
    problems.add(rows, "skipped", pa.array(reasons), pa.array(np.array(TYPE_NAMES)[types], mask=absent))


def _without_strays(footprints: Footprints, problems: Problems) -> Footprints:
    present, bounds = _polygon_counts(footprints) > 0, footprints.bounds
    lost = present & ~(np.abs(bounds) < FARTHEST).all(axis=1)
    problems.add(np.flatnonzero(lost), "skipped", "coordinates that cannot be in the source's CRS")
    with np.errstate(invalid="ignore"):
        huge = ~lost & (np.maximum(bounds[:, 2] - bounds[:, 0], bounds[:, 3] - bounds[:, 1]) > WIDEST)
    problems.add(np.flatnonzero(huge), "skipped", f"over {WIDEST / 1000:.0f} km across")
    return _without_rings(footprints, (lost | huge)[footprints.feature_of_polygon[footprints.polygon_of_ring]])[0]


def _is_new_point(footprints: Footprints) -> Bools:
    dx, dy = footprints.edges
    is_new = (dx != 0) | (dy != 0)
    is_new[footprints.ring_starts[:-1]] |= count_groups(is_new, footprints.ring_starts) == 0
    return is_new


def _has_no_area(footprints: Footprints) -> Bools:
    """(rings,) Specks, and slivers no wider than the outline may move."""
    perimeters = reduce_groups(np.add, footprints.edge_lengths, footprints.ring_starts)
    return np.abs(footprints.ring_areas) < np.maximum(LEAST_AREA, NEGLIGIBLE * perimeters / 2)


def _without_rings(footprints: Footprints, unwanted: Bools) -> tuple[Footprints, Ints]:
    """The footprints without these rings, and the features that lost one."""
    losers = footprints.feature_of_polygon[footprints.polygon_of_ring[unwanted]]
    return footprints.keep_rings(~unwanted), losers


def _make_valid(footprints: Footprints) -> tuple[Footprints, Ints, pa.StructArray]:
    """Valid footprints, the features that needed repair, and the `kind` and `place` of their fault."""
    doubtful = np.flatnonzero(~is_plainly_valid(footprints) & (_polygon_counts(footprints) > 0))
    shapes = footprints.take(doubtful).to_shapely()
    is_invalid = ~shapely.is_valid(shapes)
    invalid, shapes = doubtful[is_invalid], shapely.normalize(shapes[is_invalid])
    reasons = pa.array(shapely.is_valid_reason(shapes), pa.string())
    faults = pc.extract_regex(reasons, r"(?P<kind>[^[]*)\[?(?P<place>[^]]*)")
    if len(invalid):
        repaired = shapely.make_valid(shapes, method="structure", keep_collapsed=False)
        footprints = footprints.replace_features(invalid, Footprints.from_shapely(repaired))
    return footprints, invalid, faults
