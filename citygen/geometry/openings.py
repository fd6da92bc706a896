"""Passages through extruded outlines: the holes that they make in walls, and their own walls and ceilings."""

from typing import NamedTuple

import numpy as np
import shapely

from citygen.arrays import Floats, Ints, Shapes, expand, stacked
from citygen.geometry.adjacency import TOUCH_DISTANCE, Adjacency, EdgeSpans, Volumes
from citygen.geometry.faces import Faces
from citygen.geometry.footprints import Footprints
from citygen.geometry.quads import QUAD
from citygen.geometry.solids.closing import Solids, SolidSpec, close_volumes
from citygen.geometry.undersides import undersides

SHORTEST = 0.001  # metres of an edge
OVERLAP = 0.01  # metres by which the solid beside a passage reaches into the solid over it, so that they share no point


class Passages(NamedTuple):
    """The buildings that ways pass through. Every array is (buildings that are cut,), except the last three."""

    building: Ints  # ascending
    strips: Footprints  # the ground that its passages take, which reaches beyond it
    inside: Footprints  # the part of its outline over them
    beside: Footprints  # the rest of its outline
    bottom: Floats  # of its walls
    ceiling: Floats
    mouths: EdgeSpans  # where they open in the outlines. `other` counts the buildings that are cut
    mouth_tops: Floats  # (mouths,) the ceiling, or less where only a tunnel that lies lower opens there
    all_strips: Shapes  # of every way nearby, whether or not it cuts a building


def with_openings(volumes: Volumes, adjacency: Adjacency, passages: Passages) -> tuple[Volumes, Adjacency]:
    """The volumes and their adjacency, with each passage as one more neighbour that hides the walls where it opens.

    A party wall that a passage meets is no longer hidden, since it may be seen from inside.
    """
    outlines, count = volumes.outlines, len(volumes.eave)
    hidden, faced = adjacency.hidden, adjacency.faced
    met, _ = shapely.STRtree(passages.all_strips).query(_edge_lines(outlines, hidden.edge), "dwithin", TOUCH_DISTANCE)
    is_met = np.isin(np.arange(len(hidden.edge)), met)
    hidden = hidden.where(~(is_met & np.isin(hidden.edge * count + hidden.other, faced.edge * count + faced.other)))

    other = passages.mouths.other.copy()
    low = np.flatnonzero(passages.mouth_tops < passages.ceiling[other])  # each is a neighbour of its own
    building, tops = np.append(passages.building, passages.building[other[low]]), passages.mouth_tops[low]
    other[low], tops = len(passages.building) + np.arange(len(low)), np.append(passages.ceiling, tops)
    mouths = passages.mouths._replace(other=other + count)
    added, none = volumes.take(building), np.zeros(len(building), bool)
    added = added._replace(outlines=added.outlines.only(none), is_solid=none, eave=tops, top=tops)
    return volumes.joined(added), adjacency._replace(hidden=EdgeSpans(*stacked(hidden, mouths)))


def side_walls(outlines: Footprints, passages: Passages, datum: Floats) -> Faces:
    """The passages' walls. Their texture counts its height from `datum` (buildings,)."""
    strips, shapes = passages.strips, outlines.take(passages.building).to_shapely()
    edge, passage, start, end = spans_in(strips, np.arange(len(strips)), shapes)
    along = np.stack([end, start, start, end], axis=1).ravel()  # as seen from inside, an edge runs leftwards
    edge, passage, is_top = edge.repeat(4), passage.repeat(4), np.tile([False, False, True, True], len(edge))
    east, north = (axis[edge] / strips.edge_lengths[edge] for axis in strips.edges)
    height, building = np.where(is_top, passages.ceiling[passage], passages.bottom[passage]), passages.building[passage]
    return Faces(
        positions=np.column_stack([strips.x[edge] + along * east, strips.y[edge] + along * north, height]),
        normals=np.column_stack([-north, east, 0 * east]),
        uvs=np.column_stack([-along, height - datum[building]]),
        building=building,
        surface=np.zeros(len(edge), np.int64),
        triangles=(np.arange(0, len(edge), 4)[:, None] + QUAD).reshape(-1, 3),
    )


def ceilings(passages: Passages) -> Faces:
    faces = undersides(passages.inside, passages.ceiling)
    return faces._replace(building=passages.building[faces.building])


def close_round(blocks: SolidSpec, passages: Passages) -> Solids:
    """Closed solids that leave the passages open: a cut building has one over them, and one on each side."""
    cut, count = passages.building, len(blocks.eave)
    bottom = blocks.bottom.copy()
    bottom[cut] = passages.ceiling
    lower = blocks.take(cut).flattened()._replace(outlines=passages.beside, eave=passages.ceiling + OVERLAP)
    both = SolidSpec(blocks.outlines.joined(lower.outlines), *stacked(blocks._replace(bottom=bottom)[1:], lower[1:]))
    order = np.argsort(owner := np.append(np.arange(count), cut), kind="stable")
    solids, owner = close_volumes(both.take(order)), owner[order]
    return Solids(solids.mesh, owner[solids.building], np.bincount(owner, solids.is_simplified, count) > 0)


def _edge_lines(outlines: Footprints, edge: Ints) -> Shapes:
    ends = np.stack([edge, outlines.next_point[edge]], axis=1)
    return shapely.linestrings(np.stack([outlines.x[ends], outlines.y[ends]], axis=2))


def span_lines(outlines: Footprints, spans: EdgeSpans) -> Shapes:
    edge, (east, north) = spans.edge[:, None], outlines.edges
    share = np.column_stack([spans.start, spans.end]) / outlines.edge_lengths[edge]
    return shapely.linestrings(
        np.dstack([outlines.x[edge] + share * east[edge], outlines.y[edge] + share * north[edge]])
    )


def spans_in(outlines: Footprints, features: Ints, shapes: Shapes) -> EdgeSpans:
    """The stretches of each feature's edges that lie in its shape. `other` is the feature's position in `features`."""
    starts = outlines.feature_point_starts
    position, edge = expand(starts[features], np.diff(starts)[features])
    lines = _edge_lines(outlines, edge)
    shapely.prepare(shapes)
    met = np.flatnonzero(shapely.intersects(shapes[position], lines))
    pieces, which = shapely.get_parts(shapely.intersection(lines[met], shapes[position[met]]), return_index=True)
    is_long = shapely.length(pieces) > SHORTEST
    pieces, which = pieces[is_long], met[which[is_long]]
    ends = np.sort([shapely.line_locate_point(lines[which], shapely.get_point(pieces, at)) for at in (0, -1)], axis=0)
    return EdgeSpans(edge[which], position[which], *ends)
