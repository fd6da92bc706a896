"""Tells a closed line from an area by OpenStreetMap's rules, and splits features into valid parts."""

import numpy as np
import shapely
from shapely import GeometryType

from citygen.arrays import Ints, Shapes
from citygen.config.fields import Selector
from citygen.sources.tag_pairs import TagPairs

# By config key, the tags that make a closed way an area. Readers know only some of them.
AREAS = {
    "roads": ("area:highway", "place=square", "man_made=pier", "highway=platform"),
    "rails": ("railway=platform",),
    "water": ("waterway=riverbank|dock", "natural=water", "landuse=reservoir|basin", "leisure=swimming_pool"),
    "landcover": ("landuse", "leisure=park|garden|pitch|playground", "golf=bunker|green|tee|fairway"),
}
# And those that make it a line, where a reader took it for an area because of another tag.
LINES = {
    "roads": (),
    "rails": ("railway!=platform",),
    "water": ("natural=coastline",),
    "landcover": ("aeroway=taxiway|taxilane",),
}
# A roundabout may also be tagged with the lawn that it encloses.
STREETS = "highway=motorway|trunk|primary|secondary|tertiary|unclassified|residential|raceway|cycleway|track|path"
ENCLOSED = "landuse", "leisure", "natural", "sport", "tourism", "historic"
SHAPING_TAGS = {"area", "building", *ENCLOSED} | {
    Selector.parse(text).key for texts in (*AREAS.values(), *LINES.values(), [STREETS]) for text in texts
}


def as_mapped(shapes: Shapes, tags: TagPairs, key: str, are_ways: bool) -> Shapes:
    """The shapes, with each closed way as the line or the area that its tags make it under a config key.

    A polygon stays one unless the shapes `are_ways` of OpenStreetMap.
    """
    shapes, is_line = shapes.copy(), tags.have(*LINES[key], "area=no")
    is_line |= tags.have(STREETS) & tags.have(*ENCLOSED) & (key == "roads")
    is_line &= ~tags.have("area=yes")
    is_ring = (shapely.get_type_id(shapes) == GeometryType.LINESTRING) & (shapely.get_num_points(shapes) > 3)
    areas = np.flatnonzero(is_ring & shapely.is_closed(shapes) & tags.have(*AREAS[key], "area=yes") & ~is_line)
    if len(areas):
        points, ring = shapely.get_coordinates(shapes[areas], return_index=True)
        shapes[areas] = shapely.polygons(shapely.linearrings(points, indices=ring))
    polygons = np.flatnonzero((shapely.get_dimensions(shapes) == 2) & is_line & are_ways)
    outlines = shapely.boundary(shapes[polygons])
    is_one_way = shapely.get_num_geometries(outlines) == 1
    shapes[polygons[is_one_way]] = outlines[is_one_way]
    return shapes


def valid_parts(shapes: Shapes) -> tuple[Ints, Shapes]:
    """Each valid point, line and polygon of the shapes, after the index of its shape."""
    shapes, invalid = shapes.copy(), ~shapely.is_valid(shapes)
    shapes[invalid] = shapely.make_valid(shapes[invalid], method="structure", keep_collapsed=False)
    return single_parts(shapes)


def single_parts(shapes: Shapes) -> tuple[Ints, Shapes]:
    """The index of each part's shape, and the parts that are not empty."""
    parts, outer = shapely.get_parts(shapes, return_index=True)
    owner = outer
    if (shapely.get_type_id(parts) >= GeometryType.MULTIPOINT).any():
        parts, inner = shapely.get_parts(parts, return_index=True)
        owner = outer[inner]
    is_there = ~shapely.is_empty(parts)
    return owner[is_there], parts[is_there]
