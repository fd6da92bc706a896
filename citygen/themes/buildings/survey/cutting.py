"""Cuts footprints along straight lines, parallel or square to their walls, until each piece holds one level."""

import numpy as np
import shapely

from citygen.arrays import Floats, Ints, Shapes, first_in_groups, reduce_groups, starts_of
from citygen.geometry.footprints import Footprints
from citygen.themes.buildings.survey.sampling import FootprintSamples

ROUNDS = 10  # of cutting every mixed piece in two
MIXED = 3.0  # square metres of other levels that make a piece worth cutting
THINNEST = 0.8  # metres between a cut and the farthest sample on either side
SNAP = 0.6  # metres within which a cut moves to pass through a corner
SKEW, SHORTEST_WALL = np.radians(10), 4.0  # a wall that is so far from square, and so many metres long, guides cuts too
SKEW_WORTH = 0.9  # such a wall's cuts must be clearly better


def cut_by_level(
    footprints: Footprints, samples: FootprintSamples, level: Ints, sample_areas: Floats
) -> tuple[Shapes, Ints, Ints]:
    """The pieces, with each one's footprint and commonest level. Every footprint needs a sample."""
    pieces, owner, piece = footprints.to_shapely(), np.arange(len(footprints)), samples.owner
    centres, angles = footprints.centres, _wall_angles(footprints)
    xy = np.stack([samples.x, samples.y], axis=1) - centres[piece]
    reach = np.hypot(*(footprints.bounds[:, 2:] - footprints.bounds[:, :2]).T)
    width, done = int(level.max()) + 1, []
    for remaining in reversed(range(ROUNDS + 1)):
        counts = np.bincount(piece * width + level, minlength=len(pieces) * width).reshape(-1, width)
        normals = np.stack([np.cos(angles[:, owner]), np.sin(angles[:, owner])], axis=2)  # (4, pieces, 2)
        is_mixed = ((counts.sum(axis=1) - counts.max(axis=1)) * sample_areas[owner] >= MIXED) & (remaining > 0)
        gains, offsets = np.zeros((2, *normals.shape[:2]))
        for way, normal in enumerate(normals):
            is_tried = is_mixed & ((way < 2) | (angles[2] != angles[0])[owner])
            if (own := is_tried[piece]).any():
                along = (xy[own] * normal[piece[own]]).sum(axis=1)
                gains[way], offsets[way] = _best_cuts(along, piece[own], level[own], counts * is_tried[:, None])
        best = (gains * np.array([1, 1, SKEW_WORTH, SKEW_WORTH])[:, None]).argmax(axis=0), np.arange(len(pieces))
        is_cut = gains[best] > 0
        done.append((pieces[~is_cut], owner[~is_cut], counts.argmax(axis=1)[~is_cut]))
        if not is_cut.any():
            break
        xy, level, piece = xy[is_cut[piece]], level[is_cut[piece]], starts_of(is_cut)[piece[is_cut[piece]]]
        pieces, owner, normal, offset = pieces[is_cut], owner[is_cut], normals[best][is_cut], offsets[best][is_cut]
        offset = _snapped(pieces, centres[owner], normal, offset)
        piece = 2 * piece + ((xy * normal[piece]).sum(axis=1) > offset[piece])
        pieces = _halves(pieces, centres[owner] + normal * offset[:, None], normal * reach[owner, None])
        owner = owner.repeat(2)
    shapes, owners, levels = map(np.concatenate, zip(*done, strict=True))
    return shapes, owners, levels


def _wall_angles(footprints: Footprints) -> Floats:
    """(4, footprints) Along and across the longest wall, and the longest that is askew to it."""
    starts, lengths = footprints.feature_point_starts, footprints.edge_lengths
    angles = np.arctan2(*footprints.edges[::-1])
    main = angles[footprints.longest_edges(starts)]
    is_askew = np.abs(np.sin(2 * (angles - main.repeat(np.diff(starts))))) > np.sin(2 * SKEW)
    lengths = lengths * (is_askew & (lengths >= SHORTEST_WALL))
    longest = reduce_groups(np.maximum, lengths, starts)
    other = np.where(longest > 0, angles[first_in_groups(lengths == longest.repeat(np.diff(starts)), starts)], main)
    return np.array([main, main + np.pi / 2, other, other + np.pi / 2])


def _best_cuts(along: Floats, piece: Ints, level: Ints, counts: Ints) -> tuple[Floats, Floats]:
    """For each piece, how much purer its best cut across `along` leaves it, by Gini's measure, and where that lies."""
    order = np.lexsort([along, piece])
    along, piece, starts = along[order], piece[order], starts_of(counts.sum(axis=1))
    before = np.cumsum(level[order, None] == np.arange(counts.shape[1]), axis=0)
    before -= (np.cumsum(counts, axis=0) - counts)[piece]
    gain = _purity(before) + _purity(counts[piece] - before) - _purity(counts)[piece]
    middle = (along + np.roll(along, -1)) / 2
    room = np.minimum(middle - along[starts[piece]], along[starts[piece + 1] - 1] - middle)
    gain[(room < THINNEST) | (middle < along + 1e-3)] = 0
    highest = reduce_groups(np.maximum, gain, starts)
    return highest, middle[first_in_groups(gain == highest[piece], starts).clip(max=len(middle) - 1)]


def _purity(counts: Ints) -> Floats:
    return np.asarray((counts**2).sum(axis=1) / np.maximum(counts.sum(axis=1), 1))


def _snapped(pieces: Shapes, centres: Floats, normal: Floats, offset: Floats) -> Floats:
    """Each cut's offset, moved to the nearest corner of its piece if there is one within SNAP."""
    corners, piece = shapely.get_coordinates(pieces, return_index=True)
    gaps = ((corners - centres[piece]) * normal[piece]).sum(axis=1) - offset[piece]
    order = np.lexsort([np.abs(gaps), piece])
    nearest = gaps[order[np.searchsorted(piece[order], np.arange(len(pieces))).clip(max=len(order) - 1)]]
    return np.asarray(offset + nearest * (np.abs(nearest) < SNAP))


def _halves(pieces: Shapes, through: Floats, forward: Floats) -> Shapes:
    """What lies behind a line through each piece, and what lies before it, in turn. `forward` outreaches the piece."""
    side, ahead = forward[:, None, None, ::-1] * [-1, 1], forward[:, None, None] * np.array([-1, 1])[:, None, None]
    corners = through[:, None, None] + side * np.array([[-1], [1], [1], [-1]]) + ahead * np.array([[0], [0], [1], [1]])
    halves = shapely.intersection(pieces[:, None], shapely.polygons(corners)).ravel()
    return Footprints.from_shapely(halves).to_shapely()  # without the lines that a cut along a wall leaves
