"""Capitals drawn as flat strokes, which stay sharp at any texture size."""

import math
from itertools import pairwise

from citygen.facades.kit.builder import ShapeBuilder
from citygen.facades.kit.finishes import KitFinish

# Each stroke is a run of x and y digits, on a grid 6 high.
STROKES = {
    "A": "002640 1232",
    "B": "00063645443303 3342413000",
    "C": "4536160501103041",
    "D": "00062644422000",
    "E": "46060040 0333",
    "F": "460600 0333",
    "G": "45361605011030414323",
    "I": "0006",
    "K": "0006 4602 1340",
    "L": "060040",
    "M": "0006326660",
    "O": "100105163645413010",
    "R": "00063645443303 2340",
    "S": "453616050413334241301001",
    "T": "0646 2620",
    "W": "0610355066",
    "Y": "062346 2320",
}
WEIGHT, SPACING = 0.85, 2.6  # in grid steps


def write(shape: ShapeBuilder, finish: KitFinish, word: str, middle: tuple[float, float, float], height: float) -> None:
    """Adds a word in the letters of STROKES, `height` metres tall and centred on `middle`."""
    lines: list[tuple[float, float, float, float]] = []
    advance = 0.0
    for letter in word:
        strokes = [list(zip(map(int, one[::2]), map(int, one[1::2]), strict=True)) for one in STROKES[letter].split()]
        lines += [(advance + a[0], a[1], advance + b[0], b[1]) for stroke in strokes for a, b in pairwise(stroke)]
        advance += max(x for stroke in strokes for x, _ in stroke) + SPACING
    step = height / 6
    left, bottom, z = middle[0] - step * (advance - SPACING) / 2, middle[1] - height / 2, middle[2]
    for x0, y0, x1, y1 in lines:
        scale = WEIGHT / 2 / math.hypot(x1 - x0, y1 - y0)
        dx, dy = (x1 - x0) * scale, (y1 - y0) * scale
        x0, y0, x1, y1 = x0 - dx / 2, y0 - dy / 2, x1 + dx / 2, y1 + dy / 2
        points = [(x0 + dy, y0 - dx), (x1 + dy, y1 - dx), (x1 - dy, y1 + dx), (x0 - dy, y0 + dx)]
        shape.face(finish, [(left + step * x, bottom + step * y, z) for x, y in points])
