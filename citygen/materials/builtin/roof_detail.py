"""The detail map: patches of tone that make neighbouring roofs of one material differ."""

from itertools import product

import numpy as np

from .canvas import rgb, to_pixels
from .noise import Noise
from .rect import fit
from .spec import DETAIL_SIZE, DETAIL_WIDTH, Pixels

PATCH_WIDTH = 15.0

# Each multiplies a roof's colour, and is given with its share of the patches.
AGES = {
    "#ffffff": 0.2,  # new
    "#e8e8e6": 0.18,
    "#cdced0": 0.17,
    "#b0b2b6": 0.12,
    "#9a9c9f": 0.08,  # sooty
    "#e6dfd4": 0.08,  # dusty
    "#d0bfb2": 0.08,  # rusty
    "#c5cbc0": 0.09,  # mossy
}
FAINT_AGES = {"#ffffff": 0.5, "#f9f9f9": 0.3, "#f2f2f2": 0.2}  # for roofs that must keep a given colour


def patchwork(rng: np.random.Generator, shares: dict[str, float]) -> Pixels:
    """Tiling patches, each of one age, around the points of a jittered grid."""
    count = fit(DETAIL_WIDTH, PATCH_WIDTH)
    seeds = rng.uniform(0.1, 0.9, (2, count, count))
    ages = rng.choice(len(shares), (count, count), p=list(shares.values()))
    y, x = (np.mgrid[:DETAIL_SIZE, :DETAIL_SIZE] + 0.5) * count / DETAIL_SIZE
    distances, candidates = [], []
    for down, across in product((-1, 0, 1), repeat=2):
        row, column = y.astype(np.intp) + down, x.astype(np.intp) + across
        cell = row % count, column % count
        distances.append(np.hypot(row + seeds[0][cell] - y, column + seeds[1][cell] - x))
        candidates.append(ages[cell])
    age = np.choose(np.argmin(distances, axis=0), candidates)
    colours = np.hstack([rgb(code) for code in shares])[:, age, 0]
    dirt = Noise(rng, DETAIL_WIDTH, DETAIL_SIZE).field(20, 5)
    return to_pixels(*(colours * (1 + 0.015 * dirt)))
