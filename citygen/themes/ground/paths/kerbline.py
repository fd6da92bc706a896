"""The edge of all the carriageways on one level, and the street that each piece of it belongs to."""

from dataclasses import dataclass

import numpy as np
import shapely

from citygen.arrays import Bools, Floats, Ints, Shapes, run_starts, widened
from citygen.themes.ground.layout import Surfaces
from citygen.themes.ground.lines import cross, dot
from citygen.themes.ground.paths.outline import Outline, rings_of
from citygen.themes.ground.site import Site
from citygen.themes.ground.streets import Network
from citygen.themes.ground.streets.network import Stretches

REACH = 44.0  # metres beyond the cell within which a piece can change what is laid inside
LEAST_HOLE = 0.05  # square metres. Smaller holes are rounding errors between shapes that abut.


@dataclass(frozen=True)
class Kerbline:
    """The outline of the carriageways of the ground or of one layer of bridges. Arrays have a row for each piece."""

    rings: Shapes
    outline: Outline
    rank_offset: int
    stretch: Ints
    street: Stretches  # the rows of `stretch`
    junction: Ints  # the junction whose corner it is, or -1
    side: Ints  # 0 on the left of its way, and 1 on the right
    is_edge: Bools  # false across the end of a bridge, where the street goes on

    @classmethod
    def of(cls, site: Site, network: Network, rank_offset: int) -> "Kerbline":
        stretches, count = network.stretches, len(network.stretches)
        shapes = np.append(stretches.shape, network.junctions.shape)
        stretch_of = np.append(np.arange(count), network.junctions.stretch)
        is_level, tree = stretches.rank_offset[stretch_of] == rank_offset, shapely.STRtree(shapes)
        near = np.sort(tree.query(shapely.box(*widened(site.box, REACH + 20))))
        rings, _ = rings_of(np.array([shapely.union_all(shapes[near[is_level[near]]])]))
        rings = rings[shapely.area(shapely.polygons(rings)) > LEAST_HOLE]
        outline = Outline.of(rings, widened(site.box, REACH))

        # A piece belongs to the most important street that it bounds, and to a stretch rather than to a junction.
        shapely.prepare(shapes)
        piece, shape = _containing(tree, outline.middles - 0.002 * outline.outwards)
        piece, shape = piece[is_level[shape]], shape[is_level[shape]]
        order = np.lexsort((shape, shape >= count, -stretches.order[stretch_of[shape]], piece))
        best = order[run_starts(piece[order])[:-1]]
        owner = np.full(len(outline), -1)
        owner[piece[best]] = shape[best]
        stretch, junction = stretch_of[owner], np.maximum(owner - count, -1)
        street = stretches.take(stretch)
        along = street.start + shapely.line_locate_point(street.line, shapely.points(outline.middles))
        along = np.clip(along, street.start + 0.001, street.end - 0.001)
        tangent = network.lines.tangents_at(street.way, along)
        side = (cross(tangent, outline.middles - network.lines.points_at(street.way, along)) < 0).astype(np.int64)

        is_across = np.abs(dot(tangent, outline.outwards)) > 0.8
        ends = np.flatnonzero(is_across | (junction >= 0))
        piece, shape = _containing(tree, (outline.middles + 0.2 * outline.outwards)[ends])
        is_edge = (owner >= 0) & ~(is_across & (junction < 0) & (rank_offset > 0))
        is_edge[ends[piece[~is_level[shape]]]] = False
        return cls(rings, outline, rank_offset, stretch, street, junction, side, is_edge)

    def bands(
        self, widths: Floats, feature: Ints, finish: Ints | int, rank: Floats | float, **options: bool
    ) -> Surfaces:
        """Surfaces along the pieces that have a width. Textures run along the street.

        Round a corner, those of narrow bands bend with it, and the others keep the direction that they start with.
        """
        _, finishes, ranks = np.broadcast_arrays(widths, finish, rank)
        keys = self.stretch, self.junction, finishes, ranks
        shapes, edges, first = self.outline.bands(widths * self.is_edge, *keys)
        is_corner, (east, north) = self.junction[first] >= 0, self.outline.outwards[first].T
        return Surfaces(
            shapes,
            feature[first],
            finishes[first],
            ranks[first] + self.rank_offset,
            axis=np.where(is_corner, np.where(widths[first] < 1, edges, None), self.street.line[first]),
            start=np.where(is_corner, 0, self.street.start[first]),
            angle=np.where(is_corner, np.arctan2(east, -north), 0),
            **options,
        )


def _containing(tree: shapely.STRtree, points: Floats) -> tuple[Ints, Ints]:
    """Each pair of a point and a shape that it lies in."""
    point, shape = tree.query(shapely.points(points))
    is_inside = shapely.intersects_xy(tree.geometries[shape], *points[point].T)
    return point[is_inside], shape[is_inside]
