"""Finds the features that make a cell fail, so that the rest of it can be built."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from citygen.arrays import Bools
from citygen.errors import CitygenError

MOST = 20  # failures in one cell. More than this are no fault of the features.
Result = TypeVar("Result")


def without_failures(make: Callable[[Bools], Result], count: int) -> tuple[Result, dict[int, str]]:
    """What `make` gives for a mask of `count` features, and the error of each feature that had to be left out.

    After an error, bisection finds the feature whose addition to those before it brings the error on. The error is
    raised if it comes with no feature at all.
    """
    is_used, failures, sound = np.ones(count, bool), dict[int, str](), 0

    def attempt(end: int) -> Result | Exception:
        try:
            return make(is_used & (np.arange(count) < end))
        except (CitygenError, MemoryError, OSError):
            raise
        except Exception as error:  # noqa: BLE001 (GEOS, earcut and numpy each have their own)
            return error

    while isinstance(result := attempt(count), Exception):
        if len(failures) == MOST or (not failures and isinstance(attempt(0), Exception)):
            raise result
        failing = count
        while failing - sound > 1:
            middle = (sound + failing) // 2
            if isinstance(outcome := attempt(middle), Exception):
                failing, result = middle, outcome
            else:
                sound = middle
        is_used[sound], failures[sound] = False, f"{type(result).__name__}: {result}"[:200]
        sound += 1
    return result, failures
