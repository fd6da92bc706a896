"""Built-in barks, which tile both ways and cover about a metre."""

import numpy as np

from citygen.arrays import Bytes, Floats
from citygen.materials.builtin.noise import Noise, seeded

SIZE = 512  # pixels
DOWN, ACROSS = np.mgrid[:SIZE, :SIZE] / SIZE

BarkPattern = tuple[np.ndarray, np.ndarray]  # tone from 0 (dark) to 1 (light), and height in metres


def _cells(noise: Noise, columns: int, rows: int, warp: float) -> tuple[np.ndarray, np.ndarray]:
    """How far each pixel lies inside its Voronoi cell, in cells, and a random number for that cell."""
    from scipy.spatial import KDTree

    rng, box = seeded(f"{columns} {rows}"), np.array([columns, rows])
    seeds = np.mgrid[:columns, :rows].reshape(2, -1).T + rng.random((columns * rows, 2))
    across = ACROSS + warp * noise.field(0.2, 0.015, stretch=(1, 1.5))
    down = DOWN + 2 * warp * noise.field(0.12, 0.015)
    distances, nearest = KDTree(seeds, boxsize=box).query(np.stack([across, down], axis=-1) % 1 * box, 2)
    return distances[..., 1] - distances[..., 0], rng.random(len(seeds))[nearest[..., 0]]


def _furrowed(noise: Noise) -> BarkPattern:
    inside, own = _cells(noise, 16, 3, 0.005)
    ridges = np.clip(inside / 0.45, 0, 1) ** 0.7
    fibres, cracks = noise.field(0.03, 0.005, (1, 5)), np.clip(noise.field(0.03, 0.01, (2.5, 0.6)) - 1.2, 0, 1)
    tone = ridges * (0.62 + 0.2 * own - 0.3 * cracks) + 0.08 * fibres + 0.06 * noise.mottle + 0.04 * noise.grain
    return tone, 0.012 * ridges + 0.001 * fibres - 0.003 * cracks


def _plated(noise: Noise) -> BarkPattern:
    (inside, own), (flake, flake_tone) = _cells(noise, 11, 4, 0.005), _cells(noise, 30, 18, 0.006)
    plates = np.clip(inside / 0.22, 0, 1)
    tone = plates * (0.45 + 0.25 * own + 0.25 * flake_tone) - 0.12 * (flake < 0.07) + 0.05 * noise.speckle
    return tone, 0.008 * plates + 0.002 * flake_tone + 0.0005 * noise.speckle


def _papery(noise: Noise) -> BarkPattern:
    pores = np.clip((noise.field(0.014, 0.007, (7, 1)) - 1.45) * 2.5, 0, 1)
    scars = np.clip((noise.field(0.4, 0.03, (1.8, 0.8)) + 0.25 * noise.speckle - 1.2) * 4, 0, 1)
    bands = noise.field(0.1, 0.008, (8, 1))
    tone = (0.9 + 0.045 * bands) * (1 - 0.65 * pores) * (1 - scars * (0.9 + 0.08 * noise.speckle))
    return tone, 0.0003 * bands + 0.0006 * pores + scars * 0.0012 * (noise.speckle - 1)


def _ringed(noise: Noise) -> BarkPattern:
    ring = (DOWN * 8 + 0.07 * noise.field(0.3, 0.03, (1.5, 1))) % 1
    swell, fibres = np.minimum(ring / 0.12, 1) * (1 - 0.55 * ring), noise.field(0.02, 0.005, (1, 7))
    return 0.12 + 0.75 * swell + 0.09 * fibres + 0.06 * noise.mottle, 0.012 * swell + 0.0007 * fibres


BARKS = {"furrowed": _furrowed, "papery": _papery, "plated": _plated, "ringed": _ringed}


def draw_bark(pattern: str, dark: Floats, light: Floats) -> dict[str, Bytes]:
    """A bark's albedo, between two sRGB colours, and its normal map. Both are (SIZE, SIZE, 3)."""
    tone, height = BARKS[pattern](Noise(seeded(pattern), 1.0, SIZE))
    down, across = ((np.roll(height, -1, axis) - np.roll(height, 1, axis)) * SIZE / 2 for axis in (0, 1))
    normals = np.stack([-across, down, np.ones_like(height)], axis=-1)
    normals /= np.linalg.norm(normals, axis=-1, keepdims=True)
    albedo = dark + (light - dark) * tone.clip(0, 1)[..., None]
    return {"albedo": albedo.round().astype(np.uint8), "normal": (127.5 + 127.5 * normals).round().astype(np.uint8)}
