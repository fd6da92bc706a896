"""Joining the ways of multipolygons into polygons."""

import struct
from collections.abc import Iterator

import numpy as np
import osmium
import pyarrow as pa
import pyarrow.compute as pc
import shapely

from citygen.arrays import Bools, Ints, Shapes, parents_of, run_starts
from citygen.sources.readers.osm import opl
from citygen.sources.wkb import MULTIPOLYGON, POLYGON


def assemble(relation: Ints, bodies: pa.Array, is_inner: Bools) -> tuple[dict[int, bytes], Ints]:
    """The WKB of each relation whose ways make a ring, and the relations that are not valid.

    All arguments are (member ways,), in the order of `relation`. libosmium assembles the valid relations. The rest
    keep their rings as they were drawn, for a repair to mend and list.
    """
    starts = run_starts(relation)
    found = dict(_valid_areas(relation[starts[:-1]], starts, bodies)) if len(relation) else {}
    rest = np.flatnonzero(~np.isin(relation, list(found)))
    points = opl.read_points(bodies.take(rest))
    lines, starts = as_lines(points), run_starts(relation[rest]).tolist()
    for own in map(slice, starts, starts[1:]):
        inner, is_cut_ring = is_inner[rest[own]], (points.is_cut & points.is_closed)[own]
        outers, inners = (_rings(lines[own][role], is_cut_ring[role]) for role in (~inner, inner))
        if len(outers) + len(inners):
            found[int(relation[rest[own.start]])] = _multipolygon(outers, inners, bool(points.is_cut[own].any()))
    return found, np.unique(relation[rest])


def divide(bodies: pa.Array, is_inner: Bools, has_gaps: bool) -> tuple[bytes | None, bytes | None]:
    """The WKB of one relation's whole polygons, and of the lines that are left over where an extract cuts it.

    With `has_gaps`, a way is broken where it lacks nodes. Without, it runs straight on to the next node.
    """
    if has_gaps:
        lines, way = unbroken_lines(bodies)
        is_inner, is_cut_ring = is_inner[way], np.zeros(len(way), bool)
    else:
        points = opl.read_points(bodies)
        lines, is_cut_ring = as_lines(points), points.is_cut & points.is_closed
    outers, inners = (_rings(lines[role], is_cut_ring[role]) for role in (~is_inner, is_inner))
    is_held = np.zeros(len(inners), bool)
    is_held[shapely.STRtree(outers).query(shapely.point_on_surface(inners), "intersects")[0]] = True
    is_open = ~shapely.is_closed(lines) & ~is_cut_ring
    shores, islands = (_chains(lines[is_open & role]) for role in (~is_inner, is_inner))
    shores, islands = shores[~shapely.is_closed(shores)], islands[~shapely.is_closed(islands)]
    rest = [*shores, *islands, *shapely.get_exterior_ring(inners[~is_held])] if len(shores) or not len(outers) else []
    whole = _multipolygon(outers, inners[is_held], False) if len(outers) else None
    return whole, shapely.multilinestrings(rest).wkb if rest else None


def unbroken_lines(bodies: pa.Array) -> tuple[Shapes, Ints]:
    """The stretches of some ways between the nodes that the file lacks, and the way of each."""
    stretches = pc.split_pattern_regex(bodies, r"(?:,?n-?\d+xy)+,?")
    lines = as_lines(opl.read_points(stretches.flatten()))
    is_drawn = ~shapely.is_missing(lines)
    return lines[is_drawn], pc.list_parent_indices(stretches).to_numpy()[is_drawn]


def as_lines(points: opl.Points) -> Shapes:
    """A line for each way, or None if it has fewer than two points."""
    counts = np.diff(points.starts)
    way, lines = parents_of(counts), np.full(len(counts), None, object)
    if (is_drawn := counts[way] > 1).any():
        shapely.linestrings(points.places[is_drawn], indices=way[is_drawn], out=lines)
    return lines


def _valid_areas(relations: Ints, starts: Ints, bodies: pa.Array) -> Iterator[tuple[int, bytes]]:
    """libosmium gets these ways and relations alone, numbered from 1. Ways with no tags make no areas of their own."""
    numbers = pa.array(np.arange(1, len(bodies) + 1)).cast(pa.string())
    members = pc.binary_join(pa.ListArray.from_arrays(starts, numbers), "@,w")
    heads = pc.binary_join_element_wise("r", numbers[: len(members)], " Ttype=multipolygon,a=b Mw", members, "@\n", "")
    ways = pc.binary_join_element_wise("w", numbers, " N", pc.replace_substring(bodies, "xy", ""), "\n", "")
    manager, areas, factory = osmium.area.AreaManager(), osmium.BufferIterator(), osmium.geom.WKBFactory()
    for lines, handler in (heads, manager.first_pass_handler()), (ways, manager.second_pass_to_buffer(areas)):
        text = "".join(lines.to_pylist()).encode()
        osmium.apply(osmium.io.FileBuffer(text, "opl"), handler)
    for area in areas:
        if isinstance(area, osmium.osm.Area) and area.num_rings()[0]:
            yield int(relations[area.orig_id() - 1]), bytes.fromhex(factory.create_multipolygon(area))


def _rings(lines: Shapes, is_cut_ring: Bools) -> Shapes:
    """The rings that the lines make, end to end, each as a polygon. A closed way that lacks nodes is closed again."""
    is_ring = shapely.is_closed(lines) | is_cut_ring
    joined = _chains(lines[~is_ring])
    rings = [*lines[is_ring], *joined[shapely.is_closed(joined)]]
    return np.array([shapely.Polygon(ring) for ring in rings if shapely.get_num_points(ring) > 2], object)


def _chains(lines: Shapes) -> Shapes:
    return shapely.get_parts(shapely.line_merge(shapely.multilinestrings(lines)))


def _multipolygon(outers: Shapes, inners: Shapes, is_cut: bool) -> bytes:
    """Each inner ring is a hole in the smallest larger outer ring that it meets, or else an outer ring too.

    If nodes are missing, the rings are left open, so that the repair is listed.
    """
    polygons, tree, areas = [[outer] for outer in outers], shapely.STRtree(outers), shapely.area(outers)
    for inner in inners:
        near = tree.query(inner)
        near = near[(areas[near] > inner.area) & shapely.intersects(outers[near], inner.point_on_surface())]
        if len(near):
            polygons[near[areas[near].argmin()]].append(inner)
        else:
            polygons.append([inner])
    pieces = [struct.pack("<BII", 1, MULTIPOLYGON, len(polygons))]
    for rings in polygons:
        pieces.append(struct.pack("<BII", 1, POLYGON, len(rings)))
        for places in map(shapely.get_coordinates, rings):
            pieces += [struct.pack("<I", len(places) - is_cut), places[: len(places) - is_cut].tobytes()]
    return b"".join(pieces)
