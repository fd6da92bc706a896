"""How much of a scope other buildings hide."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import shapely

from citygen.arrays import Bools, Floats, Ints, Shapes, equal_pairs
from citygen.geometry.footprints import Footprints
from citygen.geometry.wall_rects import WallRects, subtract

CLEAR, PARTIAL, BLOCKED = range(3)
INSIDE = 0.05  # how far inside its corners a scope is tested
AT_CORNER = 0.4  # metres from a corner within which a neighbour makes it none


@dataclass(frozen=True)
class Occluders:
    """The rectangles of wall that other buildings stand in front of, sorted by outline edge.

    Queries take arrays (scopes,). An `edge` of -1 is a scope on no wall of the outline, which nothing hides.
    """

    outlines: Footprints
    faced: WallRects  # where a neighbour stands in front of the wall
    hidden: WallRects  # the parts of those where none of the wall can be seen
    bevelled: Footprints | None = None  # the outlines with their corners cut, once that is known

    def on_walls(self, edge: Ints, x: Floats, z: Floats, width: Floats, height: Floats) -> Ints:
        """CLEAR if nothing faces a scope, BLOCKED if all of the scope is hidden, and else PARTIAL."""
        inset_x, inset_z = np.minimum(INSIDE, width / 4), np.minimum(INSIDE, height / 4)
        left, bottom, width, height = x + inset_x, z + inset_z, width - 2 * inset_x, height - 2 * inset_z
        states = _meet(self.faced, edge, left, left + width, bottom, bottom + height).astype(np.int64)
        doubtful = np.flatnonzero(states)
        inner = WallRects(np.arange(len(edge)), left, left + width, bottom, bottom + height).take(doubtful)
        states[np.setdiff1d(doubtful, subtract(inner, np.maximum(edge, 0), self.hidden)[0].on)] = BLOCKED
        return states

    def at_ends(self, edge: Ints, z: Floats, height: Floats) -> tuple[Bools, Bools]:
        """Whether a neighbour touches the left and the right corner of each scope's wall, at the scope's height."""
        lengths, inset = self.outlines.edge_lengths, np.minimum(INSIDE, height / 4)
        heights = z + inset, z + height - inset

        def at_start(edges: Ints) -> Bools:
            before = np.where(edge < 0, -1, self.outlines.previous_point[edges])
            near = _meet(self.faced, np.where(edge < 0, -1, edges), 0 * z, 0 * z + AT_CORNER, *heights)
            return near | _meet(self.faced, before, lengths[before] - AT_CORNER, lengths[before], *heights)

        return at_start(edge), at_start(self.outlines.next_point[edge])

    def on_flat_faces(self, building: Ints, corners: Floats) -> Ints:
        """The state of scopes with `corners` (scopes, 4, 3) on roofs or undersides. Outside the outline is hidden."""
        shapes, boxes = self._shapes[building], shapely.polygons(corners[..., :2])
        is_inside, touches = shapely.contains(shapes, boxes), shapely.intersects(shapes, boxes)
        return np.select([is_inside, touches], [CLEAR, PARTIAL], BLOCKED)

    @cached_property
    def _shapes(self) -> Shapes:
        shapely.prepare(shapes := (self.bevelled or self.outlines).to_shapely())
        return shapes


def _meet(boxes: WallRects, edge: Ints, left: Floats, right: Floats, bottom: Floats, top: Floats) -> Bools:
    """Whether each queried rectangle touches any of the `boxes` on its edge."""
    query, box = equal_pairs(boxes.on, edge)
    meets = (boxes.left[box] <= right[query]) & (boxes.right[box] >= left[query])
    meets &= (boxes.bottom[box] <= top[query]) & (boxes.top[box] >= bottom[query])
    return np.bincount(query[meets], minlength=len(edge)) > 0
