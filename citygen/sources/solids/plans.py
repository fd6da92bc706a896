"""The footprint of a solid: the ground that it stands on, without its eaves and with its courtyards open."""

from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import shapely

from citygen.arrays import Bools, Floats, Ints, Shapes, count_groups, expand, ranges, reduce_groups, starts_of
from citygen.geometry.footprints import Footprints
from citygen.sources.solids.faces import SolidFaces
from citygen.sources.solids.units import DEGREE, AxisUnits

GRID = 0.001  # metres, to which faces are snapped before they are joined
STEEP, THIN = 0.1, 0.25  # a wall's plan is under this share of its area, and under this many metres wide
LEAST_WALL, LEAST_HOLE = 0.25, 0.1  # square metres
FEWEST_FACES = 3
LEAST_HEIGHT = 0.1  # metres
NEAR_BASE = 1.0  # metres above the lowest point, within which a ground face starts
WIDEST_EAVE = 3.0  # metres
LEAST_GROUND = 0.2  # the share of the outline from above that ground faces must cover, to be believed
STACKED = 1.5  # faces whose plans add up to this many times their outline lie above one another
FARTHEST = 1e12  # beyond this, GEOS cannot snap


class Plans(NamedTuple):
    """What some features' faces come to. Every array is (features,)."""

    footprints: Shapes  # in the faces' own coordinates; empty where they cover no ground
    is_solid: Bools  # false for a surface, such as a draped footprint
    has_walls: Bools


def find_plans(
    faces: SolidFaces, units: AxisUnits, is_ground: Bools | None = None, wanted: Bools | None = None
) -> Plans:
    """Each feature's footprint, and whether it is a solid.

    `is_ground` (rings,) marks the faces that the file itself calls ground. With `wanted` (features,), a feature that
    is neither wanted nor a solid gets no footprint.
    """
    feature = faces.feature_of_ring[faces.ring_of_point]
    is_real = (np.abs(faces.points) < FARTHEST).all(axis=1)
    points = np.where((np.bincount(feature, ~is_real, len(faces)) > 0)[feature, None], 0, faces.points)
    origins = reduce_groups(np.minimum, points, faces.ring_starts[faces.feature_starts])  # (features, 3)
    scales = np.tile([units.horizontal, units.horizontal, units.vertical], (len(faces), 1))
    if units.horizontal > DEGREE / 2:
        scales[:, 0] *= np.maximum(np.abs(np.cos(np.radians(origins[:, 1]))), 0.01)
    view = _PlanView(replace(faces, points=(points - origins[feature]) * scales[feature]))

    is_solid, footprints = view.has_walls.copy(), np.full(len(faces), shapely.Polygon())
    is_tall = (view.faces.levels[1] >= LEAST_HEIGHT) & (np.diff(faces.feature_starts) >= FEWEST_FACES)
    for row in np.flatnonzero(~is_solid & (is_tall | (True if wanted is None else wanted))).tolist():
        footprints[row] = view.joined(row)
        is_solid[row] = is_tall[row] and view.covered[row] > STACKED * footprints[row].area > 0
    for row in np.flatnonzero(is_solid).tolist():
        footprints[row] = view.footprint(row, is_ground)

    footprints = _without_gaps(footprints)
    xy, owner = shapely.get_coordinates(footprints, return_index=True)
    footprints = shapely.set_coordinates(footprints, xy / scales[owner, :2] + origins[owner, :2])
    return Plans(footprints, is_solid, view.has_walls)


class _PlanView:
    """Faces in metres from each feature's lowest corner, as seen from above. Masks are (rings,)."""

    def __init__(self, faces: SolidFaces) -> None:
        self.faces, feature = faces, faces.feature_of_ring
        areas, plan_areas = np.linalg.norm(faces.area_vectors, axis=1), np.abs(faces.area_vectors[:, 2])
        (low, high), half = faces.ring_levels, faces.levels[1][feature] / 2
        xy, starts = faces.points[:, :2], faces.ring_starts
        lengths = np.hypot(*(reduce_groups(np.maximum, xy, starts) - reduce_groups(np.minimum, xy, starts)).T)
        self.is_steep = plan_areas <= np.minimum(STEEP * areas, THIN * lengths)
        self.is_cover = ~self.is_steep  # a roof, a floor or the ground
        self.is_wall = self.is_steep & (areas >= LEAST_WALL)
        self.has_walls = count_groups(self.is_wall, faces.feature_starts) >= 2
        self.is_low_wall = self.is_steep & (low <= half)
        self.is_low = ~self.is_steep & (high <= half)
        self.is_at_base = self.is_low & (low <= NEAR_BASE)
        self.is_hole = faces.is_hole & ~(self._is_own_face() & self.has_walls[feature])
        self.is_hole[faces.feature_starts[:-1][np.diff(faces.feature_starts) > 0]] = False
        self.covered = np.bincount(
            feature, plan_areas * np.select([self.is_steep, self.is_hole], [0, -1], 1), len(faces)
        )  # (features,)

    def _is_own_face(self) -> Bools:
        """Whether a ring leaves the levels of its outer ring. A Shapefile makes holes of a solid's faces."""
        (low, high), rings = self.faces.ring_levels, np.arange(len(self.is_steep))
        outer = np.maximum.accumulate(np.where(self.faces.is_hole, 0, rings))
        return (low < low[outer] - NEAR_BASE) | (high > high[outer] + NEAR_BASE) | self.is_steep[outer]

    @cached_property
    def _polygons(self) -> Shapes:
        """(rings,) The valid plan of each face that is not steep, at its outer ring; None elsewhere."""
        faces, polygons = self.faces, np.full(len(self.is_steep), None)
        outer = np.maximum.accumulate(np.where(self.is_hole, 0, np.arange(len(polygons))))
        rings = np.flatnonzero(~self.is_steep & ~self.is_steep[outer])
        owner, points = expand(faces.ring_starts[rings], np.diff(faces.ring_starts)[rings])
        shapely.polygons(
            shapely.linearrings(faces.points[points, :2], indices=owner), indices=outer[rings], out=polygons
        )
        invalid = np.flatnonzero(~shapely.is_valid(polygons) & ~shapely.is_missing(polygons))
        polygons[invalid] = shapely.make_valid(polygons[invalid], method="structure", keep_collapsed=False)
        for stray in np.flatnonzero(faces.is_hole & ~self.is_hole & ~self.is_steep):  # a hole in another face?
            others = np.arange(*faces.feature_starts[faces.feature_of_ring[stray] + np.arange(2)])
            others = others[np.abs(faces.ring_levels[0][others] - faces.ring_levels[0][stray]) < LEAST_HEIGHT]
            if len(around := others[shapely.contains_properly(polygons[others], polygons[stray])]):
                polygons[around], polygons[stray] = polygons[around] - polygons[stray], None
        return polygons

    def _rings(self, row: int, mask: Bools) -> Ints:
        first, end = self.faces.feature_starts[row : row + 2]
        return first + np.flatnonzero(mask[first:end] & ~self.is_hole[first:end])

    def joined(self, row: int, mask: Bools | None = None) -> shapely.Geometry:
        """The ground that some of a feature's faces cover, or all of them."""
        polygons = self._polygons[self._rings(row, self.is_cover if mask is None else mask)]
        if len(polygons) == 1 and polygons[0]:
            return polygons[0]
        return shapely.union_all(polygons, grid_size=GRID)

    def footprint(self, row: int, is_ground: Bools | None) -> shapely.Geometry:
        """A solid's named ground faces; else its lowest faces; else what its walls enclose; else its outline."""
        if is_ground is not None and (ground := self.joined(row, is_ground)).area:
            return ground
        ground = self.joined(row, self.is_at_base)
        if len(self._rings(row, self.is_low)) > len(self._rings(row, self.is_at_base)) > 0:  # the ground may step
            ground = _with_wide_rest(ground, self.joined(row, self.is_low))
        if ground.area > 0.3 * self.covered[row]:  # a closed solid covers its outline twice
            return ground
        outline = self.joined(row)
        enclosed = self._enclosed(row, outline)
        if enclosed.area >= max(outline.area / 2, ground.area):
            return _with_wide_rest(enclosed, outline)
        return ground if ground.area >= LEAST_GROUND * outline.area else outline

    def _enclosed(self, row: int, roofs: shapely.Geometry) -> shapely.Geometry:
        """The ground between a feature's lower walls. Where it has `roofs`, a courtyard is what lies under none."""
        faces, walls = self.faces, self._rings(row, self.is_low_wall)
        sizes = np.diff(faces.ring_starts)[walls]
        xy, normal = (
            faces.points[ranges(faces.ring_starts[walls], sizes), :2],
            faces.area_vectors[walls].repeat(sizes, 0),
        )
        order = np.lexsort([xy[:, 0] * normal[:, 1] - xy[:, 1] * normal[:, 0], np.arange(len(walls)).repeat(sizes)])
        starts = starts_of(sizes)
        ends: Floats = xy[order[np.stack([starts[:-1], starts[1:] - 1], axis=1)]]  # (walls, 2, 2)
        lines = shapely.union_all(shapely.linestrings(ends), grid_size=GRID)
        if roofs.is_empty:
            return shapely.build_area(lines)
        cells = shapely.get_parts(shapely.polygonize([lines]))
        is_roofed = shapely.area(shapely.intersection(cells, roofs.buffer(0))) > 0.9 * shapely.area(cells)
        return shapely.union_all(cells[is_roofed], grid_size=GRID)


def _with_wide_rest(core: shapely.Geometry, more: shapely.Geometry) -> shapely.Geometry:
    """`core`, with the pieces of `more` that are wider than eaves."""
    rest = more.buffer(0) - core.buffer(0)
    wide = rest.buffer(-WIDEST_EAVE / 2, join_style="mitre").buffer(WIDEST_EAVE / 2 + 2 * GRID, join_style="mitre")
    return core if wide.is_empty else shapely.union_all([core, wide & more.buffer(0)], grid_size=GRID)


def _without_gaps(shapes: Shapes) -> Shapes:
    """A multipolygon for each shape, without the small holes that are left where faces do not quite meet."""
    footprints = Footprints.from_shapely(shapes)
    return footprints.keep_rings(~(footprints.is_hole & (np.abs(footprints.ring_areas) < LEAST_HOLE))).to_shapely()
