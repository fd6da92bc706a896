"""Buildings as plain coloured prisms, for the view from far away."""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa
import shapely

from citygen.arrays import Bytes, Floats, Shapes, stacked
from citygen.dataset.nodes import FEATURE, Node, Primitive
from citygen.dataset.scene import Scene
from citygen.dataset.tables import footprints_of
from citygen.geometry.footprints import Footprints
from citygen.geometry.outlines import canonical
from citygen.geometry.triangulation import triangulate
from citygen.materials.material import Material

PRISM = "prism"  # the column that describes them; the others are properties
MATERIAL = Material("far_buildings")
TOLERANCE = 1.5  # metres by which an outline may move
MIN_AREA = 0.7  # a share that an outline must keep, or a small box would become a triangle
BUDGET = 30_000  # triangles in one file
QUAD = np.array([[0, 1, 2], [0, 2, 3]])


def make_prisms(rows: pa.Table, bottom: Floats, top: Floats, size: Floats, colours: Bytes) -> pa.StructArray:
    """The PRISM column. `bottom`, `top` and the diagonal `size` are (rows,) metres; `colours` is (rows, 2, 3)."""
    tints = pa.FixedSizeListArray.from_arrays(pa.array(colours.ravel()), 6)
    parts = {"bottom": bottom, "top": top, "size": size, "colours": tints}
    return _struct(parts | _outlines(footprints_of(rows).to_shapely(), TOLERANCE))


def coarser(table: pa.Table, tolerance: float) -> tuple[pa.Table, float]:
    """The prisms with simpler outlines if they exceed BUDGET, and the metres by which outlines may have moved."""
    if _numbers(table, "triangles").sum() <= BUDGET or tolerance <= TOLERANCE:
        return table, 0.0
    prisms = table[PRISM].combine_chunks()
    parts = {part.name: prisms.field(part.name) for part in prisms.type}
    parts |= _outlines(shapely.from_wkb(_numbers(table, "outline")), tolerance)
    return table.drop_columns(PRISM).append_column(PRISM, _struct(parts)), tolerance


def largest(table: pa.Table) -> tuple[pa.Table, float]:
    """The largest prisms that fit BUDGET, and the size of the largest that is left out."""
    size, triangles = _numbers(table, "size"), _numbers(table, "triangles")
    order = np.argsort(-size, kind="stable")
    kept = np.searchsorted(triangles[order].cumsum(), BUDGET, "right")
    return table.take(order[:kept]), size[order[kept:]].max(initial=0)


def mesh_prisms(name: str, table: pa.Table, origin: tuple[float, float]) -> Scene:
    """The prisms as a scene of one primitive, in the build's axes. Each row's number is its feature id."""
    outlines = canonical(Footprints.from_shapely(shapely.from_wkb(_numbers(table, "outline"))))
    outlines = outlines.moved(outlines.x - origin[0], outlines.y - origin[1])
    feature = outlines.feature_of_ring[outlines.ring_of_point]  # (points,)
    low, high = (np.stack([outlines.x, _numbers(table, end)[feature], -outlines.y], 1) for end in ("bottom", "top"))
    colours = table[PRISM].combine_chunks().field("colours").flatten().to_numpy().reshape(-1, 2, 3)[feature]

    (east, north), following = np.array(outlines.edges) / outlines.edge_lengths, outlines.next_point
    corners = np.stack([low, low[following], high[following], high], axis=1).reshape(-1, 3)
    outwards = np.stack([north, 0 * east, east], axis=1)
    walls = corners, *(column.repeat(4, axis=0) for column in (outwards, colours[:, 0], feature))
    roofs = high, np.broadcast_to([0, 1, 0], high.shape), colours[:, 1], feature
    positions, normals, tints, features = stacked(roofs, walls)
    quads = len(high) + 4 * np.arange(len(high))[:, None, None] + QUAD
    colours = np.pad(tints, [(0, 0), (0, 1)], constant_values=255)
    attributes = {"POSITION": positions, "NORMAL": normals, "COLOR_0": colours, FEATURE: features.astype(np.float32)}
    triangles = np.concatenate([triangulate(outlines)[0], quads.reshape(-1, 3)]).astype(np.uint32)
    return Scene(name, [0.0, 0.0, 0.0], [Node(name, [Primitive(0, attributes, triangles)])], [MATERIAL])


def _numbers(table: pa.Table, part: str) -> np.ndarray:
    return table[PRISM].combine_chunks().field(part).to_numpy(zero_copy_only=False)


def _outlines(shapes: Shapes, tolerance: float) -> dict[str, pa.Array]:
    simpler = shapely.simplify(shapes, tolerance)
    outlines = np.where(shapely.area(simpler) > MIN_AREA * shapely.area(shapes), simpler, shapes)
    triangles = 3 * shapely.get_num_coordinates(outlines) - 5  # exact for one ring, else a few over
    return {"outline": pa.array(shapely.to_wkb(outlines), pa.binary()), "triangles": pa.array(triangles)}


def _struct(parts: Mapping[str, pa.Array]) -> pa.StructArray:
    return pa.StructArray.from_arrays(list(parts.values()), list(parts))
