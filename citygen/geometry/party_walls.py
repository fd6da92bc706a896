"""Shells made blank where a neighbour faces them, and cut away where one hides them."""

import numpy as np

from citygen.arrays import Floats, parents_of, reduce_groups, stacked
from citygen.geometry.boxes import Boxes, subtract
from citygen.geometry.covers import SHORTEST, Covers, Spans, Volumes
from citygen.geometry.shells import Bands, Finish, Shells
from citygen.geometry.walls import Walls

# No opening lies this near the edge of its texture or its floor, so a neighbour may come this far.
SIDE_MARGIN, FLOOR_MARGIN = 0.06, 0.2  # shares of a texture's width, and of a floor's height


def cover_shells(walls: Walls, bands: Bands, shells: Shells, volumes: Volumes, covers: Covers) -> Shells:
    """Openings keep their places, and go by whole textures and floors, so that no window is cut."""
    hidden = _on_walls(walls, covers.hidden, volumes.bottom, volumes.eave)
    faced = Boxes(*stacked(_on_walls(walls, covers.faced, volumes.bottom, volumes.top), hidden))
    pieces = Boxes(np.arange(len(shells.wall)), shells.left, shells.right, shells.bottom, shells.top)
    opened, blanked = subtract(pieces.take(shells.is_open), shells.wall, faced, lambda cut: _grown(cut, shells, bands))
    blank, _ = subtract(Boxes(*stacked(pieces.take(~shells.is_open), blanked)), shells.wall, hidden)

    pieces = Boxes(*stacked(opened, blank))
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


def _on_walls(walls: Walls, spans: Spans, bottom: Floats, top: Floats) -> Boxes:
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
    return Boxes(wall[first], left[first], right, bottom[other[first]], top[other[first]])


def _grown(cut: Boxes, shells: Shells, bands: Bands) -> Boxes:
    origin, scale, band = shells.u_origin[cut.on], shells.u_scale[cut.on], shells.band[cut.on]
    ground, floor = bands.bottom[band], (bands.top - bands.bottom)[band] / bands.floors[band]
    return Boxes(
        cut.on,
        origin + np.floor((cut.left - origin) * scale + SIDE_MARGIN) / scale,
        origin + np.ceil((cut.right - origin) * scale - SIDE_MARGIN) / scale,
        ground + np.floor((cut.bottom - ground) / floor + SIDE_MARGIN) * floor,
        ground + np.ceil((cut.top - ground) / floor - FLOOR_MARGIN) * floor,
    )
