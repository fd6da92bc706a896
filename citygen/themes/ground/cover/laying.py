"""Lays out the land cover of one cell."""

from dataclasses import replace

import numpy as np
import shapely

from citygen.themes.ground.cover.airfields import airfield_markings, helipad_markings, line_widths, runway_area_markings
from citygen.themes.ground.cover.areas import MAPPED, Areas, classified
from citygen.themes.ground.cover.classes import Use
from citygen.themes.ground.cover.courtyards import courtyards
from citygen.themes.ground.cover.parking import parking_lines
from citygen.themes.ground.cover.pitches import pitches
from citygen.themes.ground.layout import Decals, Layout, Rank, RankedSurfaces
from citygen.themes.ground.site import Site

IN_SQUARE = Rank.SQUARE + 90


def land_cover(site: Site) -> Layout:
    """The surfaces and painted lines of the site's `landcover`, and paving where its buildings stand close."""
    if not len(site.landcover):
        return Layout(courtyards(site))
    areas = classified(site.landcover)
    polygons, lines = (areas.take(areas.features.dimensions == dimensions) for dimensions in (2, 1))
    surfaces = [courtyards(site), polygons.surfaces, _in_squares(site, polygons)]
    decals = [parking_lines(site, polygons), helipad_markings(polygons), runway_area_markings(polygons, lines)]
    for layout in [*pitches(polygons), _strips(lines)]:
        surfaces.append(layout.surfaces)
        decals.append(layout.decals)
    return Layout(RankedSurfaces.joined(surfaces), Decals.joined(decals))


def _strips(lines: Areas) -> Layout:
    """The runways, taxiways and tracks that are mapped as lines."""
    if not len(lines):
        return Layout()
    widths, is_taxiway = line_widths(lines), lines.use == Use.TAXIWAY
    shapes = shapely.buffer(lines.shapes, widths / 2, quad_segs=3, cap_style="flat")
    shapes[is_taxiway] = shapely.buffer(lines.shapes[is_taxiway], widths[is_taxiway] / 2, quad_segs=3)
    return Layout(replace(lines.surfaces, shapes=shapes), airfield_markings(lines, widths))


def _in_squares(site: Site, areas: Areas) -> RankedSurfaces:
    """The parts of lawns and beds that lie in larger squares, ranked above those squares but not in their ponds."""
    squares, planted = site.roads.take(site.roads.dimensions == 2), areas.take(areas.use == Use.PLANTED)
    square, row = shapely.STRtree(planted.shapes).query(squares.shapes, "intersects")
    is_smaller = planted.features.rows["area"].to_numpy()[row] < squares.rows["area"].to_numpy()[square]
    order = np.lexsort((square, row))
    square, row = square[order][is_smaller[order]], row[order][is_smaller[order]]
    if not len(row):
        return RankedSurfaces()
    own = planted.surfaces.take(row)
    shapes = shapely.intersection(own.shapes, squares.shapes[square])
    ponds = site.water.shapes[site.water.dimensions == 2]
    ponds = ponds[np.unique(shapely.STRtree(ponds).query(shapes, "intersects")[1])]
    shapes = shapely.buffer(shapely.difference(shapes, shapely.union_all(ponds)) if len(ponds) else shapes, 0)
    return replace(own, shapes=shapes, rank=IN_SQUARE + (own.rank - MAPPED) / 10)
