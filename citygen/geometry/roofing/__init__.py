"""Pitched roofs and parapets.

Most shapes are a `Sheet` of heights, laid out by one ridge or by the straight skeleton and then raised to a profile.
Each polygon is worked relative to its own first point, and no result depends on the other buildings.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from citygen.arrays import Bools, Floats, Ints, reduce_groups
from citygen.geometry.faces import Faces
from citygen.geometry.footprints import Footprints
from citygen.geometry.roofing.layouts import lay_out
from citygen.geometry.roofing.parapets import parapet_faces
from citygen.geometry.roofing.peaks import centres_of, turned
from citygen.geometry.roofing.plane import at, points_of, polygon_of_point
from citygen.geometry.roofing.shapes import BULB, PROFILES, SHAPES, Pitch, Profile
from citygen.geometry.roofing.sheet import Sheet
from citygen.geometry.roofing.skins import Skin, sheet_skin, turned_skin
from citygen.geometry.roofing.slopes import Slopes, raised, slope_faces

__all__ = ["SHAPES", "Pitch", "RoofPlan", "plan_roofs"]

TURNED = {"dome": PROFILES["dome"], "cone": PROFILES["cone"], "onion": BULB}  # these have no eaves
ANGLES = (0.5, 89.0)  # degrees; any other is brought within these


class _Group(NamedTuple):
    """Polygons whose roofs are made in one way."""

    shape: str
    polygons: Ints
    profile: Profile | None = None  # None for parapets
    sheet: Sheet | None = None  # None for parapets and for roofs turned about a centre


@dataclass(frozen=True)
class RoofPlan:
    rise: Floats  # (buildings,) the highest point, above the wall top
    failed: Bools  # (buildings,) these get no faces
    _outlines: Footprints  # each polygon as a feature, relative to its origin
    _origins: Floats  # (2, polygons)
    _building: Ints  # (polygons,)
    _runs: Floats  # (polygons,) in plan, from the eaves to the top
    _rises: Floats  # (polygons,)
    _groups: list[_Group]

    def faces(self, eaves: Floats) -> Faces:
        """The roofs, overhanging by `eaves` (buildings,) metres. Heights are above the wall top."""
        pieces: list[Faces] = []
        for group in self._groups:
            polygons, made = self._faces_of(group, eaves)
            pieces += [piece._replace(building=polygons[piece.building]) for piece in made]
        faces = Faces.join(pieces)
        for axis, origins in enumerate(self._origins):
            faces.positions[:, axis] += origins[faces.building]
        return faces._replace(building=self._building[faces.building])

    def skins(self) -> Iterator[Skin]:
        """The pitched roofs without eaves, over the planned footprints' polygons. Heights are above the wall top."""
        for group in self._groups:
            if group.profile is None:
                continue
            is_built = ~self.failed[self._building[group.polygons]]
            polygons = group.polygons[is_built] if group.sheet is None else group.polygons
            outlines = self._outlines.take_polygons(polygons)
            if group.sheet is None:
                skin = turned_skin(outlines, group.profile, self._rises[polygons])
            else:
                skin = sheet_skin(outlines, self._raised(group.sheet, group.profile, polygons, is_built).sheet)
            polygon = polygons[skin.polygon]
            yield skin._replace(xy=skin.xy + at(self._origins, polygon), polygon=polygon)

    def _raised(self, sheet: Sheet, profile: Profile, polygons: Ints, is_built: Bools) -> Slopes:
        runs, rises = (np.where(is_built, sizes[polygons], 1) for sizes in (self._runs, self._rises))
        return raised(sheet.only(is_built), profile, runs, rises)

    def _faces_of(self, group: _Group, eaves: Floats) -> tuple[Ints, list[Faces]]:
        """Faces, and the polygons that their `building` counts."""
        polygons = group.polygons
        is_built = ~self.failed[self._building[polygons]]
        if group.sheet is None or group.profile is None:
            polygons = polygons[is_built]
            outlines, rises = self._outlines.take_polygons(polygons), self._rises[polygons]
            if group.profile is None:
                return polygons, parapet_faces(outlines, rises)
            return polygons, [turned(outlines, group.profile, rises)]
        slopes = self._raised(group.sheet, group.profile, polygons, is_built)
        return polygons, slope_faces(slopes, eaves[self._building[polygons]] * (group.shape not in TURNED))


def plan_roofs(footprints: Footprints, pitch: Pitch) -> RoofPlan:
    """Lay out a roof on each footprint, which must be valid, tidy and canonical."""
    building = footprints.feature_of_polygon
    points = points_of(footprints)
    origins = at(points, footprints.polygon_point_starts[:-1])
    x, y = points - at(origins, polygon_of_point(footprints))
    outlines = Footprints(x, y, footprints.ring_starts, footprints.polygon_starts, np.arange(len(building) + 1))

    groups: list[_Group] = []
    runs = np.ones(len(building))
    for index in np.unique(pitch.shape[building]):
        shape, polygons = SHAPES[index], np.flatnonzero(pitch.shape[building] == index)
        if shape == "flat":
            groups.append(_Group(shape, polygons))
            continue
        if shape in TURNED:
            centres = centres_of(outlines.take_polygons(polygons))
            runs[polygons] = centres.run
            groups.append(_Group(shape, polygons[centres.is_clear], TURNED[shape]))
            polygons = polygons[~centres.is_clear]
        direction, across = pitch.direction[building[polygons]], pitch.across[building[polygons]]
        sheet = lay_out(outlines.take_polygons(polygons), shape, direction, across)
        runs[polygons] = sheet.tops(len(polygons))
        groups.append(_Group(shape, polygons, PROFILES[shape], sheet))

    steepness = np.tan(np.radians(pitch.angle.clip(*ANGLES)))[building]
    for group in groups:
        own = group.profile.steepness if group.profile else 1
        steepness[group.polygons] = np.nan_to_num(steepness[group.polygons], nan=own)
    natural = runs * steepness  # (polygons,)
    highest = reduce_groups(np.maximum, natural, footprints.feature_starts)
    rise = np.where(np.isnan(pitch.rise), np.fmin(highest, pitch.most), pitch.rise)
    failed = ~((reduce_groups(np.minimum, runs, footprints.feature_starts) > 0) & (rise > 0) & np.isfinite(rise))
    # A building's polygons share one slope, so the widest reaches the full rise.
    rises = rise[building] * np.divide(natural, highest[building], out=np.ones_like(natural), where=natural > 0)
    return RoofPlan(rise, failed, outlines, origins, building, runs, rises, groups)
