"""Building parts and their outline: `fitting` joins them, with the help of `stacking` and `slivers`, and `towers`
lowers an outline that has its tower's height."""

from citygen.themes.buildings.massing.parts.fitting import (
    extend_guessed_parts,
    group_maximum,
    support_raised_parts,
    uncovered_outlines,
)
from citygen.themes.buildings.massing.parts.towers import lower_outlines

__all__ = ["extend_guessed_parts", "group_maximum", "lower_outlines", "support_raised_parts", "uncovered_outlines"]
