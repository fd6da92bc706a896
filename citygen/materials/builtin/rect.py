"""Rectangles on a facade, in metres, and ways to derive one from another."""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import accumulate, pairwise


@dataclass(frozen=True)
class Rect:
    """A rectangle in metres, with y up. A `radius` rounds its head into an arch."""

    left: float
    bottom: float
    right: float
    top: float
    radius: float = 0.0

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.top - self.bottom

    @property
    def centre(self) -> float:
        """The x of its axis."""
        return (self.left + self.right) / 2

    @property
    def spring(self) -> float:
        """The y where the sides end and the head begins."""
        return self.top - self.radius + max(self.radius**2 - self.width**2 / 4, 0) ** 0.5

    def arched(self, rise: float) -> Rect:
        """With a head that rises so far above its spring. Half the width gives a round arch."""
        return replace(self, radius=(self.width**2 / 4 + rise**2) / (2 * rise) if rise > 0 else 0.0)

    def grown(self, margin: float) -> Rect:
        """Larger on every side, or smaller if `margin` is negative."""
        radius = max(self.radius + margin, 0.0) if self.radius else 0.0
        return Rect(self.left - margin, self.bottom - margin, self.right + margin, self.top + margin, radius)

    def widened(self, margin: float) -> Rect:
        """Wider by `margin` on the left and on the right."""
        return replace(self, left=self.left - margin, right=self.right + margin)

    def moved(self, x: float, y: float) -> Rect:
        return Rect(self.left + x, self.bottom + y, self.right + x, self.top + y, self.radius)

    def down_to(self, bottom: float) -> Rect:
        """The same head, over another bottom."""
        return replace(self, bottom=bottom)

    def between(self, bottom: float, top: float) -> Rect:
        """The same sides, between two other heights."""
        return Rect(self.left, bottom, self.right, top)

    def upright(self, x: float, width: float) -> Rect:
        """The same heights, centred on `x`."""
        return Rect(x - width / 2, self.bottom, x + width / 2, self.top)

    def above(self, height: float) -> Rect:
        """A strip of this height just above the top."""
        return self.between(self.top, self.top + height)

    def below(self, height: float) -> Rect:
        """A strip of this height just below the bottom."""
        return self.between(self.bottom - height, self.bottom)

    def head(self, height: float) -> Rect:
        """A strip of this height just inside the top."""
        return self.between(self.top - height, self.top)

    def foot(self, height: float) -> Rect:
        """A strip of this height just inside the bottom."""
        return self.between(self.bottom, self.bottom + height)

    def sides(self, width: float) -> list[Rect]:
        """A strip just inside the left edge, and one inside the right."""
        return [self.upright(self.left + width / 2, width), self.upright(self.right - width / 2, width)]

    def columns(self, *shares: float) -> list[Rect]:
        """Split from left to right, in proportion to the shares."""
        return [Rect(a, self.bottom, b, self.top) for a, b in _split(self.left, self.right, shares)]

    def rows(self, *shares: float) -> list[Rect]:
        """Split from the bottom up, in proportion to the shares."""
        return [self.between(a, b) for a, b in _split(self.bottom, self.top, shares)]

    def grid(self, columns: int, rows: int = 1) -> list[Rect]:
        """Equal cells, row by row from the bottom."""
        return [cell for row in self.rows(*[1] * rows) for cell in row.columns(*[1] * columns)]


def fit(length: float, pitch: float, multiple: int = 1) -> int:
    """The number of units of about `pitch` that fill `length`, as a positive multiple of `multiple`."""
    return max(1, round(length / pitch / multiple)) * multiple


def _split(start: float, end: float, shares: tuple[float, ...]) -> list[tuple[float, float]]:
    step = (end - start) / sum(shares)
    return list(pairwise(start + step * total for total in accumulate(shares, initial=0.0)))
