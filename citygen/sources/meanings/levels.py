"""Telling a building's height from its roof's level above a datum, and both from an underside or a roof's rise."""

import numpy as np

from citygen.arrays import Bools, Floats
from citygen.sources.meanings.names import RELATIVE, read_name
from citygen.sources.meanings.sample import ColumnSample
from citygen.sources.meanings.units import FEW, MANY, per_floor, unit_by_floors

NEARLY_ALL = 0.9
TOWER_AREA = 300.0  # square metres; few towers stand on less


def lies_above(top: Floats, bottom: Floats) -> bool:
    """Whether nearly every row that has both values has `top` above `bottom`."""
    return _holds(top > bottom, np.isfinite(top - bottom))


def is_level(sample: ColumnSample, column: str, ground: Floats | None, floors: Floats | None) -> bool:
    """Whether a column counts from a datum, such as the sea, and not from the building's foot."""
    name, values = read_name(column), sample.numbers[column]
    if name.has(RELATIVE) or (column == "height" and "building" in sample.columns and sample.count(column) < MANY):
        return False
    is_named_level = name.is_level and unit_by_floors(values, floors) not in ("m", "ft")
    if ground is None or not np.isfinite(values - ground).any():
        return is_named_level or _starts_high(values, floors, sample.areas)
    if not lies_above(values, ground):
        return is_named_level
    rise, both = values - ground, np.isfinite(values - ground)
    others = (sample.numbers[other] for other in sample.of_kind("top") if other != column)
    if name.is_level or any(_holds(np.abs(rise - other) < 0.2, both & (ground != 0) & (other > 0)) for other in others):
        return True
    as_height, as_level = unit_by_floors(values, floors), unit_by_floors(rise, floors)
    if as_height != as_level:
        return as_level == "m" or (as_level is not None and as_height != "m")
    follows_ground = both.sum() >= FEW and rise[both].std() < 0.7 * values[both].std()
    return bool(follows_ground or np.median(ground[both] / values[both]) > 0.6)


def _starts_high(values: Floats, floors: Floats | None, areas: Floats) -> bool:
    """Whether the values lie in a narrow range far above 0, as the roofs of a town on a plateau do.

    So do the heights of an estate of towers, but those have large footprints.
    """
    known = values[np.isfinite(values)]
    low, high = np.percentile(known, [5, 95])
    if len(ratios := per_floor(values, floors)) >= FEW and unit_by_floors(values, floors):
        return bool(low > 0.7 * high and ratios.max() > 1.6 * ratios.min() and np.median(ratios) > 7)
    are_houses = len(known) >= MANY and (areas < TOWER_AREA).mean() > 0.5
    return bool(len(known) >= FEW and low > (50 if are_houses else 150) and 0.7 * high < low < high)


def is_underside(sample: ColumnSample, column: str) -> bool:
    """Whether a column such as `min_height` says where raised buildings start, and is no statistic of lidar points."""
    raised = int((sample.numbers[column] > 0).sum())
    if any(read_name(other).is_statistic for other in sample.numbers if read_name(other).kind == "top"):
        return False
    measured = max(sample.count(name) for name in sample.numbers if read_name(name).kind == "top")
    if column == "min_height":  # OpenStreetMap's own spelling
        return raised <= 0.8 * measured or raised < MANY
    return raised <= 0.5 * measured


def is_rise(sample: ColumnSample, column: str, floors: Floats | None) -> bool:
    """Whether a column such as `roof_height` measures the roof alone, and not the whole building."""
    values = sample.numbers[column]
    others = [other for other in sample.of_kind("top") if other != column and not read_name(other).is_below_top]
    if heights := [sample.numbers[other] for other in others if not read_name(other).is_level]:
        return any(_holds(values < 0.85 * height, np.isfinite(values - height), 0.5) for height in heights)
    if len(ratios := per_floor(values, floors)):
        return bool(np.median(ratios) < 2.2)
    has_shapes = any(read_name(other).words == "roof shape" for other in sample.columns)
    return bool(np.nanmedian(values) < (6 if has_shapes else 2.5))


def _holds(condition: Bools, rows: Bools, share: float = NEARLY_ALL) -> bool:
    return bool(rows.any() and condition[rows].mean() >= share)
