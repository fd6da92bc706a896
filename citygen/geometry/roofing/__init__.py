"""Pitched roofs and parapets."""

from dataclasses import dataclass

import numpy as np

from citygen.arrays import Bools, Floats
from citygen.geometry.faces import Faces
from citygen.geometry.footprints import Footprints
from citygen.geometry.roofing.shapes import SHAPES, Pitch
from citygen.geometry.triangulation import fan_apexes

__all__ = ["SHAPES", "Pitch", "RoofPlan", "plan_roofs"]


@dataclass(frozen=True)
class RoofPlan:
    rise: Floats
    failed: Bools
    footprints: Footprints

    def faces(self, eaves: Floats) -> Faces:
        outlines = self.footprints
        building = outlines.feature_of_ring[outlines.ring_of_point]
        points = np.stack([outlines.x, outlines.y, 0 * outlines.x], axis=1)
        apexes = np.column_stack([outlines.centres, self.rise])[building]
        kept = ~self.failed[building]
        corners = np.stack([points, points[outlines.next_point], apexes], axis=1)[kept]
        normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
        normals /= np.linalg.norm(normals, axis=1, keepdims=True)
        uvs = (corners - corners[:, :1]).reshape(-1, 3)[:, :2]
        building = building[kept].repeat(3)
        triangles = np.arange(len(building)).reshape(-1, 3)
        return Faces(corners.reshape(-1, 3), normals.repeat(3, axis=0), uvs, building, 0 * building, triangles)


def plan_roofs(footprints: Footprints, pitch: Pitch) -> RoofPlan:
    """A pyramid over each footprint that a fan covers."""
    failed = np.zeros(len(footprints), bool)
    failed[footprints.feature_of_polygon[fan_apexes(footprints) < 0]] = True
    rise = np.where(np.isnan(pitch.rise), np.fmin(np.sqrt(footprints.areas) / 3, pitch.most), pitch.rise)
    return RoofPlan(rise, failed, footprints)
