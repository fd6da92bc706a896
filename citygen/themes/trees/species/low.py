"""The low-detail form: the stoutest wood, and two crossed cards for each clump of leaves."""

from collections.abc import Callable

import numpy as np

from citygen.arrays import Floats, Ints
from citygen.geometry.instances import Part
from citygen.themes.trees.species.leaves import Foliage, card
from citygen.themes.trees.species.schema import Leaves
from citygen.themes.trees.species.sprays import CLUMP_UVS
from citygen.themes.trees.species.stems import GOLDEN_ANGLE, Stems
from citygen.themes.trees.species.vectors import UP, dot, make_part, square_to, swung, unit

LOW_TRIANGLES = 150
WOOD_TRIANGLES = 30  # of those, on a tree that has leaves
FOOT_SIDES, FOOT_SEGMENTS, LIMB_SIDES, LIMB_SEGMENTS = 4, 2, 3, 1
FROND_SEGMENTS = 2
STOUTER = 1.15  # wood with so few sides looks thin
CORNERS = np.array([[-0.866, -0.5], [0.866, -0.5], [0, 1]])  # a clump's card is one triangle
SPREAD = 4.3  # its corners lie this many standard deviations of the leaves from its middle
ROUNDS = 4  # of k-means
MOST_SAMPLES = 2000  # leaves that the clumps are fitted to
OWN_NORMAL = 0.35  # a card's, against 1 of the crown's


def is_frond(keys: Leaves) -> bool:
    """Long, curved cards are thinned out instead of being gathered into clumps."""
    return keys.mesh is None and keys.segments > FROND_SEGMENTS


def low_wood(wood: dict[str, Stems], feet: list[str], bark: Callable[[str, Stems, int], Part], room: int) -> list[Part]:
    """The trunks on the ground and then the stems with the most bark, as far as `room` triangles go."""
    ranked = []
    for name, stems in wood.items():
        areas = (stems.steps * stems.radii[:, 1:]).sum(axis=1)
        ranked += [(name not in feet, -areas[stem], name, stem) for stem in np.argsort(-areas, kind="stable")[:room]]
    parts = []
    for is_limb, _, name, stem in sorted(ranked):
        sides, segments = (LIMB_SIDES, LIMB_SEGMENTS) if is_limb else (FOOT_SIDES, FOOT_SEGMENTS)
        part = bark(name, _straightened(wood[name], stem, segments), sides)
        if (room := room - len(part.triangles)) < 0:
            break
        parts.append(part)
    return parts


def _straightened(stems: Stems, stem: int, segments: int) -> Stems:
    along = np.linspace(0, 1, segments + 1)
    points, _, radii = stems.at(np.full(len(along), stem), along)
    radii[0] = stems.at(np.array([stem]), np.array([0.08]))[2][0]  # above its flare
    return Stems(points[None], radii[None] * STOUTER, along)


def low_leaves(foliage: dict[str, Foliage], clumps: dict[str, int], room: int) -> list[Part]:
    """Components share `room` triangles by their areas. `clumps` has the material of those that are not fronds."""
    areas = {name: len(one.tints) * one.size**2 for name, one in foliage.items()}
    parts = []
    for name, one in foliage.items():
        triangles = int(room * areas[name] / sum(areas.values()))
        if name in clumps and triangles >= 2:
            parts.append(_clumps(one, clumps[name], triangles // 2))
        elif triangles >= 2 * FROND_SEGMENTS:
            parts += _fronds(one, triangles // (2 * FROND_SEGMENTS))
    return parts


def _fronds(foliage: Foliage, most: int) -> list[Part]:
    copies, keys, total = foliage.copies, foliage.keys, len(foliage.tints)
    count = min(total, most)
    rank = np.arange(total) * GOLDEN_ANGLE / 2.1 % 1  # an even pick that keeps no step with their spiral
    kept = np.sort(np.argsort(rank, kind="stable")[:count])
    simpler = {"segments": FROND_SEGMENTS, "fold": 0, "width": keys.width * min(total / count, 2) ** 0.3}
    fewer = copies._replace(
        parts=[card(keys.model_copy(update=simpler), copies.parts[0].material)],
        **{column: getattr(copies, column)[kept] for column in ("feature", "origin", "axes", "scale")},
    )
    return foliage._replace(copies=fewer, tints=foliage.tints[kept]).merged()


def _clumps(foliage: Foliage, material: int, most: int) -> Part:
    kept = slice(None, None, -(-len(foliage.tints) // MOST_SAMPLES))
    middles = foliage.middles[kept]
    clump = _gather(middles, most)
    centres = _means(middles, clump)
    outwards = foliage.crown.facing(centres, np.arange(len(centres), dtype=np.float64) * 0.618 % 1)
    side = square_to(outwards, UP)
    hinge = swung(side, np.cross(outwards, side), np.arange(len(centres)) * GOLDEN_ANGLE)
    fronts = unit(outwards[:, None] + np.cross(hinge, outwards)[:, None] * [[1], [-1]])  # (clumps, 2, 3)
    ups = hinge[:, None] * [[1], [-1]]
    offsets = (middles - centres[clump])[:, None]
    right, up = (
        axis * SPREAD * np.sqrt(_means(dot(offsets, axis[clump])[..., 0] ** 2, clump) + foliage.size**2 / 22)[..., None]
        for axis in (np.cross(ups, fronts), ups)
    )
    reach = CORNERS[:, :1] * right[:, :, None] + CORNERS[:, 1:] * up[:, :, None]  # (clumps, 2, 3, 3)
    positions = centres[:, None, None] + reach
    leafy = (positions - reach / 2).reshape(-1, 3)
    normals = unit(foliage.crown.normals(leafy) + OWN_NORMAL * np.repeat(fronts.reshape(-1, 3), 3, axis=0))
    surface = leafy + np.repeat(outwards, 6, axis=0) * foliage.size / 2  # a clump shows only its outer leaves
    colours = foliage.brightness(surface).reshape(-1, 2, 3, 1) * _means(foliage.tints[kept], clump)[:, None, None]
    return make_part(material, positions, normals, CLUMP_UVS, colours, np.arange(len(leafy)).reshape(-1, 3))


def _means(values: Floats, clump: Ints) -> Floats:
    """(leaves, columns) -> (clumps, columns)"""
    return np.stack([np.bincount(clump, column) for column in values.T], axis=1) / np.bincount(clump)[:, None]


def _gather(points: Floats, most: int) -> Ints:
    """Each point's clump, by k-means from the points that lie farthest apart."""
    from scipy.spatial import KDTree

    chosen, gaps = [0], np.full(len(points), np.inf)
    while len(chosen) < most:
        offsets = points - points[chosen[-1]]
        gaps = np.minimum(gaps, dot(offsets, offsets)[:, 0])
        chosen.append(int(gaps.argmax()))
    centres = points[chosen]
    for _ in range(ROUNDS):
        clump = np.unique(KDTree(centres).query(points)[1], return_inverse=True)[1]
        centres = _means(points, clump)
    return clump
