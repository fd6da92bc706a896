"""Finds the heights of least cost, by the alternating direction method of multipliers (ADMM).

The cost is a quadratic form in the heights, plus a `Limits` cost on each of some weighted sums of them. The matrix is
factorised once, and the number of rounds is fixed.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from citygen.arrays import Floats
from citygen.themes.ground.layout import Columns, Real

RELAXATION = 1.7  # each round goes this far towards its result, which about halves the rounds that are needed


@dataclass(frozen=True)
class Limits(Columns):
    """The cost of each of some values: none from `low` to `high`, and rising with the distance beyond."""

    step: Real = ()  # the method's penalty parameter: about the force on the value, over its usual error
    low: Real = -np.inf
    high: Real = np.inf
    below: Real = 0.0  # the cost of each unit under `low`
    above: Real = 0.0
    spring: Real = 0.0  # the cost of half the distance's square
    floor: Real = -np.inf  # which the value never goes under


def squares(rows: sparse.csr_array, weights: Floats) -> sparse.csr_array:
    """The quadratic form of the weighted sum of the squares of `rows @ heights`."""
    return rows.T @ (sparse.diags_array(weights) @ rows)


def solver(matrix: sparse.sparray) -> Callable[[Floats], Floats]:
    """What solves the equations of a symmetric, positive definite matrix."""
    options = {"SymmetricMode": True}
    return splu(sparse.csc_array(matrix), "MMD_AT_PLUS_A", 0.0, relax=1, panel_size=1, options=options).solve


def fit(
    form: sparse.sparray, rows: sparse.csr_array, limits: Limits, heights: Floats, forces: Floats, rounds: int
) -> tuple[Floats, Floats]:
    """Better heights, and the force on each of `rows @ heights`. Both can start a fit of a similar cost."""
    solve, spread = solver(form + squares(rows, limits.step)), (rows.T @ sparse.diags_array(limits.step)).tocsr()
    least, most, kept = -limits.below / limits.step, limits.above / limits.step, 1 / (1 + limits.spring / limits.step)
    state = rows @ heights + forces / limits.step

    def settled(values: Floats) -> Floats:
        within = np.minimum(np.maximum(values, limits.low), limits.high)
        beyond = values - within
        beyond -= np.minimum(np.maximum(beyond, least), most)
        return np.maximum(within + kept * beyond, limits.floor)

    for _ in range(rounds):
        values = settled(state)
        heights = solve(spread @ (2 * values - state))
        state += RELAXATION * (rows @ heights - values)
    return heights, (state - settled(state)) * limits.step
