"""The lines of each sport's pitch, at the sizes that its rules give.

A pitch runs along x with its middle at 0. A point is x + y * 1j in metres from the middle of the halfway line, of an
end line or of a side line, as its anchor says, so that a longer pitch keeps the size of its penalty areas.
"""

from typing import NamedTuple

import numpy as np

from citygen.themes.ground.cover.paint import Points

YARD = 0.9144
END, SIDE, CORNER = 1, 1j, 1 + 1j  # anchors, in half lengths and half widths

Polyline = tuple[Points, Points]  # the anchor of each point, and its metres from there


class Sport(NamedTuple):
    """The lines of one sport."""

    length: float  # of the pitch at its largest. A smaller one has smaller markings.
    width: float
    line: float  # its width
    anchors: Points  # (segments, 2)
    offsets: Points  # (segments, 2)
    plot: complex | None = None  # the length and width that one court takes, where a polygon may hold several


def _at(anchor: complex, *offsets: complex) -> Polyline:
    return np.full(len(offsets), anchor, complex), np.array(offsets, complex)


def _between(*anchors: complex, offset: complex = 0) -> Polyline:
    return np.array(anchors, complex), np.full(len(anchors), offset, complex)


def _arc(anchor: complex, centre: float, radius: float, half_angle: float, segments: int) -> Polyline:
    """An arc that bulges towards -x."""
    return _at(anchor, *centre - radius * np.exp(1j * np.linspace(-half_angle, half_angle, segments + 1)))


def _box(depth: float, width: float) -> Polyline:
    """Three sides of a rectangle that stands on the end line."""
    return _at(END, -0.5j * width, -depth - 0.5j * width, -depth + 0.5j * width, 0.5j * width)


def _sport(length: float, width: float, line: float, *half: Polyline, plot: complex | None = None) -> Sport:
    """A pitch with an outline, from the other lines of its half at +x. Turned round, they make the other half."""
    half = (_between(-SIDE, END - SIDE, CORNER, SIDE), *half)
    anchors, offsets = (
        np.concatenate([np.column_stack([points[:-1], points[1:]]) for points in column])
        for column in zip(*half, strict=True)
    )
    return Sport(length, width, line, np.vstack([anchors, -anchors]), np.vstack([offsets, -offsets]), plot)


_HALFWAY = _between(0, SIDE)
_SOCCER = _sport(
    *(105, 68, 0.12, _HALFWAY, _arc(0, 0, 9.15, np.pi / 2, 12), _box(16.5, 40.32), _box(5.5, 18.32)),
    *(_arc(END, -11, 9.15, np.arccos(5.5 / 9.15), 6), _at(END, -11.15, -10.85)),
)
_TENNIS = _sport(
    *(23.77, 10.97, 0.07, _at(0, 0, 6.4), _at(0, 6.4 - 4.115j, 6.4 + 4.115j), _HALFWAY),
    *(_between(0, END, offset=4.115j), _between(0, END, offset=-4.115j)),
    plot=32 + 14.5j,
)
_BASKETBALL = _sport(
    *(28, 15, 0.07, _HALFWAY, _arc(0, 0, 1.8, np.pi / 2, 6), _box(5.8, 4.9), _arc(END, -5.8, 1.8, np.pi / 2, 6)),
    *(_arc(END, -1.575, 6.75, np.arcsin(6.6 / 6.75), 10), _at(END, 6.6j, -2.99 + 6.6j), _at(END, -6.6j, -2.99 - 6.6j)),
    plot=28 + 15.5j,
)
_YARD_LINES = (_between(-SIDE, SIDE, offset=yards * YARD) for yards in range(5, 55, 5))
_AMERICAN_FOOTBALL = _sport(120 * YARD, 160 / 3 * YARD, 0.15, _HALFWAY, *_YARD_LINES)
_VOLLEYBALL = _sport(18, 9, 0.07, _HALFWAY, _between(-SIDE, SIDE, offset=3), plot=22 + 12j)
_HOCKEY = _sport(91.4, 55, 0.1, _HALFWAY, _between(END - SIDE, CORNER, offset=-22.9), _arc(END, 0, 15, np.pi / 2, 10))
_HANDBALL = _sport(40, 20, 0.07, _HALFWAY, _arc(END, 0, 6.75, np.pi / 2, 8))
OTHER = _sport(np.inf, np.inf, 0.1)

SPORTS = {
    "soccer": _SOCCER,
    "football": _SOCCER,
    "tennis": _TENNIS,
    "basketball": _BASKETBALL,
    "american_football": _AMERICAN_FOOTBALL,
    "volleyball": _VOLLEYBALL,
    "field_hockey": _HOCKEY,
    "handball": _HANDBALL,
    "futsal": _HANDBALL,
    "multi": _HANDBALL,
}
