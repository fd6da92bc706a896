"""Shells made blank where a neighbour faces them, and cut away where one hides them."""

from typing import NamedTuple

import numpy as np

from citygen.arrays import Bools, Floats, Ints, parents_of, picked, reduce_groups, stacked
from citygen.geometry.covers import SHORTEST, TOUCHING, Covers, Spans, Volumes
from citygen.geometry.shells import Bands, Finish, Shells
from citygen.geometry.walls import Walls

# No opening lies this near the edge of its texture or its floor, so a neighbour may come this far.
SIDE_MARGIN, FLOOR_MARGIN = 0.06, 0.2  # shares of a texture's width, and of a floor's height


class _Boxes(NamedTuple):
    """Rectangles on walls, or on shells. Every array is (boxes,)."""

    on: Ints
    left: Floats
    right: Floats
    bottom: Floats
    top: Floats

    def take(self, boxes: Ints | Bools) -> "_Boxes":
        return _Boxes(*picked(self, boxes))


def cover_shells(walls: Walls, bands: Bands, shells: Shells, volumes: Volumes, covers: Covers) -> Shells:
    """Openings keep their places, and go by whole textures and floors, so that no window is cut."""
    hidden = _on_walls(walls, covers.hidden, volumes.bottom, volumes.eave)
    faced = _Boxes(*stacked(_on_walls(walls, covers.faced, volumes.bottom, volumes.top), hidden))
    pieces = _Boxes(np.arange(len(shells.wall)), shells.left, shells.right, shells.bottom, shells.top)
    opened, blanked = _subtract(pieces.take(shells.is_open), faced, shells, bands)
    blank, _ = _subtract(_Boxes(*stacked(pieces.take(~shells.is_open), blanked)), hidden, shells, None)

    pieces = _Boxes(*stacked(opened, blank))
    order = np.lexsort([pieces.left, pieces.bottom, pieces.on])
    (shell, left, right, bottom, top), is_open = pieces.take(order), order < len(opened.on)
    band = shells.band[shell]
    side = band + is_open * len(bands.building)
    finish = Finish(*(np.concatenate(pair)[side] for pair in zip(bands.blank, bands.openings, strict=True)))
    slope = (finish.v_top - finish.v_bottom) / (bands.top - bands.bottom)[band]
    was_open = shells.is_open[shell] & ~is_open
    return Shells(
        building=shells.building[shell],
        wall=shells.wall[shell],
        band=band,
        is_open=is_open,
        material=finish.material,
        left=left,
        right=right,
        bottom=bottom,
        top=top,
        u_origin=shells.u_origin[shell],
        u_scale=shells.u_scale[shell] * np.where(was_open, bands.openings.width[band] / finish.width, 1),
        v_bottom=finish.v_bottom + slope * (bottom - bands.bottom[band]),
        v_top=finish.v_top + slope * (top - bands.top[band]),
    )


def _on_walls(walls: Walls, spans: Spans, bottom: Floats, top: Floats) -> _Boxes:
    """One box for each unbroken stretch of a wall by one neighbour, however many edges it runs over."""
    edge = np.argsort(walls.point)[spans.edge]
    wall = parents_of(np.diff(walls.edge_starts))[edge]
    left, right = walls.left[edge] + spans.start, walls.left[edge] + spans.end
    order = np.lexsort([right, left, spans.other, wall])
    wall, other, left, right = wall[order], spans.other[order], left[order], right[order]
    is_first = np.ones(len(wall), bool)
    is_first[1:] = (wall[1:] != wall[:-1]) | (other[1:] != other[:-1]) | (left[1:] > right[:-1] + SHORTEST)
    first = np.flatnonzero(is_first)
    right = reduce_groups(np.maximum, right, np.append(first, len(wall)))
    return _Boxes(wall[first], left[first], right, bottom[other[first]], top[other[first]])


def _subtract(pieces: _Boxes, cuts: _Boxes, shells: Shells, bands: Bands | None) -> tuple[_Boxes, _Boxes]:
    """What the cuts on their walls leave of pieces of shells, and what they take. With `bands`, cuts grow to
    whole textures and floors. Each turn of the loop makes one cut on every wall."""
    cuts = cuts.take(np.lexsort([cuts.bottom, cuts.right, cuts.left, -cuts.top, cuts.on]))
    counts = np.bincount(cuts.on, minlength=shells.wall.max(initial=0) + 1)
    firsts = np.cumsum(counts) - counts
    left_over, taken = [], [pieces.take(pieces.on[:0])]
    for turn in range(counts.max() + 1):
        is_done = counts[shells.wall[pieces.on]] <= turn
        left_over.append(pieces.take(is_done))
        pieces = pieces.take(~is_done)
        cut = cuts.take(firsts[shells.wall[pieces.on]] + turn)._replace(on=pieces.on)
        pieces, inside = _cut(pieces, cut if bands is None else _grown(cut, shells, bands))
        taken.append(inside)
    return _Boxes(*stacked(*left_over)), _Boxes(*stacked(*taken))


def _grown(cut: _Boxes, shells: Shells, bands: Bands) -> _Boxes:
    origin, scale, band = shells.u_origin[cut.on], shells.u_scale[cut.on], shells.band[cut.on]
    ground, floor = bands.bottom[band], (bands.top - bands.bottom)[band] / bands.floors[band]
    return _Boxes(
        cut.on,
        origin + np.floor((cut.left - origin) * scale + SIDE_MARGIN) / scale,
        origin + np.ceil((cut.right - origin) * scale - SIDE_MARGIN) / scale,
        ground + np.floor((cut.bottom - ground) / floor + SIDE_MARGIN) * floor,
        ground + np.ceil((cut.top - ground) / floor - FLOOR_MARGIN) * floor,
    )


def _cut(pieces: _Boxes, cut: _Boxes) -> tuple[_Boxes, _Boxes]:
    """The rectangles round each piece's cut, and those within. None is thinner than the gap between neighbours."""
    on, left, right, bottom, top = pieces
    inner_left = np.where(cut.left < left + SHORTEST, left, cut.left)
    inner_right = np.where(cut.right > right - SHORTEST, right, cut.right)
    inner_bottom = np.where(cut.bottom < bottom + TOUCHING, bottom, cut.bottom)
    inner_top = np.where(cut.top > top - TOUCHING, top, cut.top)
    hits = (inner_right - inner_left >= np.minimum(TOUCHING, right - left)) & (
        inner_top - inner_bottom >= np.minimum(TOUCHING, top - bottom)
    )
    around = [
        (pieces, ~hits),
        (_Boxes(on, left, right, bottom, inner_bottom), hits & (inner_bottom > bottom)),
        (_Boxes(on, left, right, inner_top, top), hits & (inner_top < top)),
        (_Boxes(on, left, inner_left, inner_bottom, inner_top), hits & (inner_left > left)),
        (_Boxes(on, inner_right, right, inner_bottom, inner_top), hits & (inner_right < right)),
    ]
    inside = _Boxes(on, inner_left, inner_right, inner_bottom, inner_top).take(hits)
    return _Boxes(*stacked(*(boxes.take(np.flatnonzero(exists)) for boxes, exists in around))), inside
