"""Choosing how each shape is laid out on each footprint."""

import numpy as np

from citygen.arrays import Bools, Floats
from citygen.geometry.footprints import Footprints
from citygen.geometry.roofing.gables import with_gables
from citygen.geometry.roofing.hips import hips
from citygen.geometry.roofing.peaks import centres_of, pyramids
from citygen.geometry.roofing.plane import at, dot, left_of, polygon_of_point
from citygen.geometry.roofing.ridges import Boxes, boxes_round, has_courtyard, is_one_wing, ridged
from citygen.geometry.roofing.shapes import SALTBOX_SHIFT
from citygen.geometry.roofing.sheet import Sheet, join

WITH_RIDGE = ("gabled", "half-hipped", "saltbox", "gambrel", "round", "skillion")
# A footprint with no wing to put a gable on takes one ridge if it fills this share of its box, and else stays hipped.
COMPACT = 0.55
AREA_TOLERANCE = 1e-4  # a share of the footprint


def lay_out(outlines: Footprints, shape: str, direction: Floats, across: Bools) -> Sheet:
    """The sheet of each polygon that can have one. `direction` and `across` are (polygons,)."""
    if shape in WITH_RIDGE:
        sheet = _with_ridges(outlines, shape, direction, across)
    elif shape == "pyramidal":
        is_clear = centres_of(outlines).is_clear
        clear, others = np.flatnonzero(is_clear), np.flatnonzero(~is_clear)
        pointed, hipped = pyramids(outlines.take_polygons(clear)), hips(outlines.take_polygons(others)).sheet
        sheet = join([pointed.of(clear), hipped.of(others)])
    else:
        sheet = hips(outlines).sheet
    is_covered = np.abs(sheet.areas(len(outlines)) - outlines.areas) < AREA_TOLERANCE * outlines.areas
    return sheet.only(is_covered & (sheet.tops(len(outlines)) > 0))


def _with_ridges(outlines: Footprints, shape: str, direction: Floats, across: Bools) -> Sheet:
    """A ridge along each wing, or else one across the whole footprint."""
    boxes = boxes_round(outlines, direction, across)
    is_plain = is_one_wing(outlines, boxes) | ~np.isnan(direction) | across | (shape == "skillion")
    sheets = []
    if not is_plain.all():
        winged = np.flatnonzero(~is_plain)
        sheet, has_gable = _along_wings(outlines.take_polygons(winged), at(boxes.down, winged), shape)
        is_compact = (outlines.areas > COMPACT * boxes.areas) & ~has_courtyard(outlines, boxes)
        is_plain[winged] = (sheet.tops(len(winged)) == 0) | (is_compact[winged] & ~has_gable)
        sheets.append(sheet.of(winged).only(~is_plain))
    plain = np.flatnonzero(is_plain)
    sheet = ridged(outlines.take_polygons(plain), Boxes(*(at(column, plain) for column in boxes)), shape)
    return join([*sheets, sheet.of(plain)])


def _along_wings(outlines: Footprints, down: Floats, shape: str) -> tuple[Sheet, Bools]:
    """The sheet, and which polygons have a gable."""
    hipped, polygon = hips(outlines), polygon_of_point(outlines)
    if shape == "saltbox":
        # Shearing keeps facets flat and eaves in place. A diagonal shear moves the ridges of both wings of an L.
        sheet, shear = hipped.sheet, -SALTBOX_SHIFT * (down + left_of(down))
        xy = sheet.xy + sheet.z * at(shear, sheet.node_polygon)
        slope = sheet.slope / (1 + dot(sheet.slope, at(shear, polygon)))
        hipped = hipped._replace(sheet=sheet._replace(xy=xy, slope=slope))
    sheet, edges = with_gables(outlines, hipped, half_hipped=shape == "half-hipped")
    return sheet, np.bincount(polygon[edges], minlength=len(outlines)) > 0
