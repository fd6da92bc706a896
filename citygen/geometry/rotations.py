"""Rotations as glTF's quaternions (x, y, z, w), and as matrices whose columns are the rotated x, y and z axes."""

import numpy as np
from numpy.typing import ArrayLike

from citygen.arrays import Floats


def unit(vectors: np.ndarray) -> np.ndarray:
    """Vectors (..., n) scaled to length 1."""
    return vectors / np.sqrt((vectors * vectors).sum(axis=-1, keepdims=True))


def matrices_of(quaternions: ArrayLike) -> Floats:
    """The rotation matrices of unit quaternions. (n, 4) -> (n, 3, 3)"""
    x, y, z, w = np.asarray(quaternions, float).T
    cross = np.array([[0 * x, -z, y], [z, 0 * x, -x], [-y, x, 0 * x]]).transpose(2, 0, 1)
    return np.eye(3) + 2 * (w[:, None, None] * cross + cross @ cross)


def quaternions_of(matrices: Floats) -> Floats:
    """The unit quaternions of rotation matrices. (n, 3, 3) -> (n, 4)"""
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = matrices.transpose(2, 1, 0)
    options = np.array(
        [
            [1 + xx - yy - zz, xy + yx, xz + zx, yz - zy],
            [xy + yx, 1 - xx + yy - zz, yz + zy, zx - xz],
            [xz + zx, yz + zy, 1 - xx - yy + zz, xy - yx],
            [yz - zy, zx - xz, xy - yx, 1 + xx + yy + zz],
        ]
    )  # each is a multiple of the answer; the one with the greatest diagonal is the steadiest
    return unit(options[np.argmax(np.einsum("iin->in", options), axis=0), :, np.arange(len(xx))])
