"""Finding walls and shells in a building's triangles, whatever their shape.

A wall is the upright triangles that meet, seen from above, without a corner between them.
A shell is the triangles of one material whose texture runs on across their shared edges.
"""

import re
from dataclasses import dataclass

import numpy as np
import pandas
import shapely

from citygen.analysis.faces import FeatureFaces
from citygen.arrays import Bools, Floats, Ints, run_starts
from citygen.materials.material import POSTFIXES, Role

BANDS = ("lower", "upper", "roof", "underside", "instance", "mesh")
LOWER, UPPER, ROOF, UNDERSIDE, INSTANCE, MESH = range(len(BANDS))
MODELLED = re.compile(r"^kit_|_mesh_[0-9a-f]{8}$")  # the materials of the kit, and of users' meshes
MAX_LEAN = 0.02  # the upward part of a wall's normal; about a degree
DEEPEST_RECESS = 0.8  # metres behind a wall; a mesh that lies further in stands on the roof
SAME_PLACE = 0.0001  # metres
SAME_UV = 0.001


@dataclass(frozen=True)
class Unrolled:
    """A building's triangles, each with its wall, band and shell. Every array is (triangles, ...)."""

    points: Floats  # (triangles, 3, 3) east, north and up from the origin
    along: Floats  # (triangles, 3) from the wall's left end, as seen from outside; NaN off the walls
    uvs: Floats
    colors: Floats
    depth: Floats  # out of the wall
    material: Ints
    band: Ints
    wall: Ints  # -1 off the walls
    shell: Ints  # by wall, then from the bottom left; those off the walls come last


def unroll(faces: FeatureFaces, names: list[str], corner_angle: float, footprint: shapely.Geometry) -> Unrolled:
    """Unroll a building that has no ruleset. `names` are its materials, and `corner_angle` is in degrees.

    `footprint`, in metres from the origin, only decides the order of the walls.
    """
    points, normals = (vectors[..., [0, 2, 1]] * [1, -1, 1] for vectors in (faces.points, faces.normals))
    least_cosine = np.cos(np.radians(corner_angle)) - 1e-6
    band = _bands(faces, names, normals[..., 2].mean(axis=1))
    shell = _shells(points, normals, faces, band, least_cosine)
    wall, along, upright = np.full(len(points), -1), np.full((len(points), 3), np.nan), band <= UPPER
    if upright.any():
        plan = points[upright, :, :2]
        found, along[upright], loops = _walls(plan, normals[upright, :, :2], least_cosine)
        along[upright] = _from_left_ends(found, along[upright], loops, shell[upright], faces.uvs[upright, :, 0])
        wall[upright] = _in_outline_order(found, along[upright], plan, footprint)
    left, bottom = (_least(shell, values).round(3) for values in (np.nan_to_num(along), points[..., 2]))
    keys = np.column_stack([~upright, _least(shell, wall), band, bottom, left, shell])
    depth = np.zeros(len(points))
    return Unrolled(points, along, faces.uvs, faces.colors, depth, faces.material, band, wall, _ranks(keys))


def unroll_modelled(faces: FeatureFaces, names: list[str], footprint: shapely.Geometry) -> Unrolled:
    """Unroll a building with a ruleset, whose walls are many separate quads and meshes.

    Each edge of the footprint is a wall, and all of a wall's triangles in one band and material are a shell.
    """
    points, normals = (vectors[..., [0, 2, 1]] * [1, -1, 1] for vectors in (faces.points, faces.normals))
    band = _bands(faces, names, normals[..., 2].mean(axis=1))
    rings = shapely.get_rings(shapely.get_parts(shapely.orient_polygons(footprint)))
    corners, ring = shapely.get_coordinates(rings, return_index=True)
    edges = np.stack([corners[:-1], corners[1:]], axis=1)[ring[:-1] == ring[1:]]  # (edges, 2, 2)
    middles = points[..., :2].mean(axis=1)
    edge = shapely.STRtree(shapely.linestrings(edges)).nearest(shapely.points(middles))
    start, rightward = edges[edge, 0], edges[edge, 1] - edges[edge, 0]
    rightward /= np.linalg.norm(rightward, axis=1, keepdims=True)
    outward = rightward[:, ::-1] * [1, -1]
    depth, facing = (((middles - start) * outward).sum(axis=1), (normals[:, 0, :2] * outward).sum(axis=1))
    on_wall = (depth > -DEEPEST_RECESS) & ((band >= INSTANCE) | ((band <= UPPER) & (facing > MAX_LEAN)))
    wall = np.full(len(points), -1)
    wall[on_wall] = _ranks(edge[on_wall, None])
    along = np.where(on_wall[:, None], ((points[..., :2] - start[:, None]) * rightward[:, None]).sum(axis=2), np.nan)
    shell = _ranks(np.column_stack([~on_wall, wall, band, faces.material]))
    return Unrolled(points, along, faces.uvs, faces.colors, depth, faces.material, band, wall, shell)


def shell_table(unrolled: Unrolled, names: list[str]) -> pandas.DataFrame:
    """The rows of `Building.shells`."""
    shell, points = unrolled.shell, unrolled.points
    first = np.unique(shell, return_index=True)[1]  # (shells,) a triangle of each

    def span(values: Floats) -> tuple[Floats, Floats]:
        with np.errstate(invalid="ignore"):
            return _least(shell, values)[first], -_least(shell, -values)[first]

    (left, right), (bottom, top) = span(unrolled.along), span(points[..., 2])
    areas = np.linalg.norm(np.cross(points[:, 1] - points[:, 0], points[:, 2] - points[:, 0]), axis=1) / 2
    columns = {
        "wall": pandas.arrays.IntegerArray(unrolled.wall[first], unrolled.wall[first] < 0),
        "band": np.array(BANDS)[unrolled.band[first]],
        "material": np.array(names, str)[unrolled.material[first]],
        **{"left": left, "width": right - left, "height": top - bottom, "bottom": bottom, "top": top},
        **dict(zip(("u_min", "u_max"), span(unrolled.uvs[..., 0]), strict=True)),
        **dict(zip(("v_min", "v_max"), span(unrolled.uvs[..., 1]), strict=True)),
        "area": np.bincount(shell, areas),
        "triangles": np.bincount(shell),
    }
    return pandas.DataFrame(columns).round(3).replace(-0.0, 0.0).rename_axis("shell")  # tiles keep millimetres


def _bands(faces: FeatureFaces, names: list[str], upward: Floats) -> Ints:
    def named(*roles: Role) -> Bools:
        postfixes = tuple(POSTFIXES[role] for role in roles)
        return np.array([name.endswith(postfixes) for name in names], bool)[faces.material]

    is_roof = (upward > MAX_LEAN) | named(Role.ROOF)
    is_mesh = np.array([bool(MODELLED.search(name)) for name in names], bool)[faces.material]
    tests = [faces.instance >= 0, is_mesh, upward < -MAX_LEAN, is_roof, named(Role.UPPER, Role.UPPER_BLANK)]
    return np.select(tests, [INSTANCE, MESH, UNDERSIDE, ROOF, UPPER], LOWER)


def _shells(points: Floats, normals: Floats, faces: FeatureFaces, band: Ints, least_cosine: float) -> Ints:
    """A label for each triangle. One instance has one shell for each material, and so have all merged meshes."""
    kind = np.column_stack([faces.material, band, faces.instance])
    place = _ranks(np.column_stack([np.repeat(kind, 3, axis=0), np.rint(points.reshape(-1, 3) / SAME_PLACE)]))
    start = np.arange(len(place))  # (3 * triangles,) an edge runs from each corner to the next
    end = start - start % 3 + (start + 1) % 3
    ends = np.where(place[start] < place[end], [start, end], [end, start]).T  # (edges, 2) corners
    order = np.lexsort(place[ends].T)
    a, b = ends[order[:-1]], ends[order[1:]]
    uvs, normals = faces.uvs.reshape(-1, 2), normals.reshape(-1, 3)
    runs_on = (np.abs(uvs[a] - uvs[b]).max(axis=2) < SAME_UV) & ((normals[a] * normals[b]).sum(axis=2) >= least_cosine)
    joined = ((place[a] == place[b]) & runs_on).all(axis=1)
    shell = _connect(len(points), a[joined, 0] // 3, b[joined, 0] // 3, np.zeros(joined.sum()))[0]
    return _ranks(np.column_stack([kind, np.where(band >= INSTANCE, 0, shell)]))


def _walls(plan: Floats, normals: Floats, least_cosine: float) -> tuple[Ints, Floats, Floats]:
    """Each triangle's wall, its corners' places along it from anywhere, and its wall's length if that is a ring."""
    sides = plan[:, [1, 2, 0]] - plan
    longest = sides[np.arange(len(plan)), np.linalg.norm(sides, axis=2).argmax(axis=1)]
    outward = normals.mean(axis=1)
    longest *= np.where(outward[:, 0] * longest[:, 1] > outward[:, 1] * longest[:, 0], 1, -1)[:, None]
    rightward = longest / np.maximum(np.linalg.norm(longest, axis=1, keepdims=True), 1e-30)
    local = ((plan - plan[:, :1]) * rightward[:, None]).sum(axis=2).ravel()  # (3 * triangles,)

    place, normals = _ranks(np.rint(plan.reshape(-1, 2) / SAME_PLACE)), normals.reshape(-1, 2)
    bearing = np.arctan2(normals[:, 1], normals[:, 0])
    a = np.lexsort([bearing, place])
    starts = run_starts(place[a])
    b = np.roll(a, -1)  # at each place, every corner is paired with the next one round the compass
    b[starts[1:] - 1] = a[starts[:-1]]
    joined = np.cos(bearing[a] - bearing[b]) >= least_cosine
    a, b = a[joined], b[joined]
    wall, offset = _connect(len(plan), a // 3, b // 3, local[a] - local[b])
    along = np.repeat(offset, 3) + local
    loops = np.zeros(len(plan))
    np.maximum.at(loops, wall[a // 3], np.abs(along[a] - along[b]))  # only a ring meets itself elsewhere
    return wall, along.reshape(-1, 3), loops[wall]


def _from_left_ends(wall: Ints, along: Floats, loops: Floats, shell: Ints, u: Floats) -> Floats:
    """A ring has no end, so it is cut where its textures start: at the least u, in the largest shell that has it."""
    left = along.min(axis=1)
    is_ring = loops > (-_least(wall, -along) - _least(wall, along)) / 2
    size = np.bincount(shell, np.ptp(along, axis=1))[shell]
    order = np.lexsort([u.min(axis=1), -size, u.min(axis=1).round(4), wall])
    seam = np.zeros(wall.max() + 1)
    firsts = order[run_starts(wall[order])[:-1]]
    seam[wall[firsts]] = left[firsts]
    turns = np.floor((along.mean(axis=1) - seam[wall]) / np.where(is_ring, loops, np.inf))
    along = along - (turns * loops)[:, None]
    return along - _least(wall, along)[:, None]


def _in_outline_order(wall: Ints, along: Floats, plan: Floats, footprint: shapely.Geometry) -> Ints:
    """Walls numbered from 0 as they follow each other round the footprint. Those that are not on it come last."""
    order = np.lexsort([along.mean(axis=1), wall])
    firsts = order[run_starts(wall[order])[:-1]]  # (walls,) the leftmost triangle of each
    outline, spots = footprint.boundary, shapely.points(plan[firsts].mean(axis=1))
    keys = [shapely.distance(outline, spots) > 0.1, np.nan_to_num(shapely.line_locate_point(outline, spots))]
    return _ranks(np.column_stack([*keys, wall[firsts]]))[_ranks(wall[:, None])]


def _connect(count: int, a: Ints, b: Ints, shift: Floats) -> tuple[Ints, Floats]:
    """The groups that links from `a` to `b` make, and offsets within each so that b lies `shift` beyond a."""
    root, offset = np.arange(count), np.zeros(count)
    while (apart := root[a] != root[b]).any():
        a, b, shift = a[apart], b[apart], shift[apart]
        gap = (offset[a] + shift - offset[b]) * np.sign(root[b] - root[a])  # from the lesser root to the greater
        child, link = np.unique(np.maximum(root[a], root[b]), return_index=True)
        root[child], offset[child] = np.minimum(root[a], root[b])[link], gap[link]
        while (root[root] != root).any():
            root, offset = root[root], offset + offset[root]
    return root, offset


def _ranks(rows: np.ndarray) -> Ints:
    """Each row's place among the distinct rows, sorted. (n, columns) -> (n,)"""
    return np.unique(rows, axis=0, return_inverse=True)[1].reshape(-1)


def _least(group: Ints, values: np.ndarray) -> Floats:
    """For each triangle, the least value in its group. `values` is (triangles,) or (triangles, 3)."""
    least = np.full(group.max(initial=0) + 1, np.inf)
    np.minimum.at(least, group, values.min(axis=1) if values.ndim == 2 else values)
    return least[group]
