"""The low-detail form: the stoutest wood, and one card for each clump of leaves."""

import numpy as np

from citygen.arrays import Floats, Ints
from citygen.geometry.copies import Copies, Part
from citygen.landscape.trees.leaves import Foliage, card
from citygen.landscape.trees.schema import Leaves
from citygen.landscape.trees.stems import Stems
from citygen.landscape.trees.vectors import UP, dot, grid_triangles, make_part, square_to, swung, unit

MOST_TRIANGLES = 150
WOOD_TRIANGLES = 40  # of those, on a tree that has leaves
FOOT_SIDES, FOOT_SEGMENTS, LIMB_SIDES, LIMB_SEGMENTS = 4, 2, 3, 1
FROND_SEGMENTS = 2
SPREAD = 2.3  # a clump's card reaches this many standard deviations of its leaves
ROUNDS = 4  # of k-means
MOST_SAMPLES = 2000  # leaves that the clumps are fitted to
SHADOWED = 0.92  # the full tree shades itself more


def is_frond(keys: Leaves) -> bool:
    """Long, curved cards are thinned out instead of being gathered into clumps."""
    return keys.mesh is None and keys.segments > FROND_SEGMENTS


def simplified(stems: Stems, stem: int, segments: int) -> Stems:
    along = np.linspace(0, 1, segments + 1)
    points, _, radii = stems.at(np.full(len(along), stem), along)
    radii[0] = min(radii[0], stems.radii[stem, 1] * 1.1)  # without its flare
    return Stems(points[None], radii[None] * 1.15, along)  # few sides look thinner


def fronds(foliage: Foliage, triangles: int) -> list[Part]:
    copies, keys = foliage.copies, foliage.keys
    count = min(len(copies.origin), triangles // (2 * FROND_SEGMENTS))
    if not count:
        return []
    kept = np.arange(count) * len(copies.origin) // count
    width = keys.width * min(np.sqrt(len(copies.origin) / count), 1.5)
    leaf = card(
        keys.model_copy(update={"segments": FROND_SEGMENTS, "fold": 0, "width": width}), copies.parts[0].material
    )
    fewer = Copies(copies.name, [leaf], 0, False, *(column[kept] for column in copies[4:8]), None, 1.0)  # type: ignore[call-arg, arg-type]
    return foliage._replace(copies=fewer, tints=foliage.tints[kept]).merged()


def clumps(foliage: Foliage, material: int, triangles: int) -> list[Part]:
    copies = foliage.copies
    corners = np.concatenate([part.positions for part in copies.parts])
    middle, size = (corners.min(axis=0) + corners.max(axis=0)) / 2, np.ptp(corners, axis=0).max()
    kept = slice(None, None, -(-len(copies.origin) // MOST_SAMPLES))
    middles = (copies.origin + (copies.axes * (middle * copies.scale)[..., None]).sum(axis=1))[kept]
    if triangles < 2:
        return []
    clump = _gather(middles, triangles // 2)
    members = np.bincount(clump)

    def mean(values: Floats) -> Floats:
        return np.stack([np.bincount(clump, column) for column in values.T], axis=1) / members[:, None]

    centres = mean(middles)
    spiral = np.arange(len(centres), dtype=np.float64) * 2.4
    outwards = foliage.crown.outwards(centres)
    fronts = unit(
        outwards + 0.3 * UP + 0.55 * swung(square_to(outwards, UP), np.cross(outwards, square_to(outwards, UP)), spiral)
    )
    ups = square_to(fronts, UP)
    offsets, own = middles - centres[clump], (size * copies.scale.mean()) ** 2 / 20
    right, up = (
        axis * SPREAD * np.sqrt(mean(dot(offsets, axis[clump]) ** 2) + own) for axis in (np.cross(ups, fronts), ups)
    )
    signs = np.array([[[-1, -1], [1, -1]], [[-1, 1], [1, 1]]])
    positions = centres[:, None, None] + signs[..., :1] * right[:, None, None] + signs[..., 1:] * up[:, None, None]
    inner = ((positions + centres[:, None, None]) / 2).reshape(-1, 3)
    colours = foliage.brightness(inner).reshape(-1, 2, 2, 1) * mean(foliage.tints[kept])[:, None, None] * SHADOWED
    uvs = 0.5 + signs * [0.5, -0.5]
    return [
        make_part(material, positions, foliage.crown.normals(inner), uvs, colours, grid_triangles(len(centres), 2, 2))
    ]


def _gather(points: Floats, most: int) -> Ints:
    """Each point's clump, by k-means from the points that lie farthest apart."""
    from scipy.spatial import KDTree

    chosen, gaps = [0], np.full(len(points), np.inf)
    while len(chosen) < most:
        gaps = np.minimum(gaps, dot(points - points[chosen[-1]], points - points[chosen[-1]])[:, 0])
        chosen.append(int(gaps.argmax()))
    centres = points[chosen]
    for _ in range(ROUNDS):
        clump = np.unique(KDTree(centres).query(points)[1], return_inverse=True)[1]
        centres = np.stack([np.bincount(clump, axis) for axis in points.T], axis=1) / np.bincount(clump)[:, None]
    return clump
