"""The unit of a column of heights, from the evidence in its file."""

from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc
import shapely

from citygen.arrays import Floats
from citygen.sources.meanings.names import UNIT_OF, read_name
from citygen.sources.meanings.sample import ColumnSample
from citygen.sources.values import FOOT

PER_FLOOR = {"m": (1.8, 7.0), "ft": (7.0, 21.0), "dm": (21.0, 70.0), "cm": (180.0, 700.0), "mm": (1800.0, 7000.0)}
FEW, MANY = 3, 10  # rows: fewer than FEW prove nothing, and a spread takes MANY
LOWEST_IN_FEET = 7.5  # a tenth of a town's buildings are not lower than this
TOWER = 400.0  # metres; a twentieth of a town's buildings are not taller than this
# Roughly the contiguous states, whose registers are mostly in feet whatever their CRS.
UNITED_STATES = shapely.from_wkt(
    "POLYGON ((-125 49, -95 49, -84 46.3, -82.4 43, -83.1 42.2, -82.7 41.8, -79 42.8, -79.1 43.5, -76.5 43.7, "
    "-74.8 45, -71.3 45.1, -69 47.4, -67 45, -69 40, -79.5 24, -97 25.8, -106.5 31.7, -111 31.3, -117.2 32.55, "
    "-125 33, -125 49))"
)


class HeightUnit(NamedTuple):
    """A value for `height_unit`, the evidence for it, and the other unit if the evidence leaves one open."""

    name: str
    reason: str
    other: str | None = None


def per_floor(heights: Floats, floors: Floats | None) -> Floats:
    """Height over floors, where both are known. Buildings of one floor count last, since a hall can be any height."""
    if floors is None:
        return np.empty(0)
    known = (heights > 0) & (floors >= 1)
    several = known & (floors >= 2)
    rows = several if several.sum() >= min(FEW, known.sum()) else known
    return heights[rows] / floors[rows]


def unit_by_floors(heights: Floats, floors: Floats | None) -> str | None:
    """The unit in which most buildings have floors of a usual height."""
    ratios = per_floor(heights, floors)
    fitting = {unit: ((ratios > low) & (ratios <= high)).sum() for unit, (low, high) in PER_FLOOR.items()}
    return next((unit for unit, count in fitting.items() if count > 0.6 * len(ratios)), None)


def judge_unit(sample: ColumnSample, column: str, heights: Floats, floors: Floats | None) -> HeightUnit:
    """The unit of `heights`, which are the values of `column`, less the ground's if they are levels."""
    if named := read_name(column).unit:
        return HeightUnit(named, "the column's name says so")
    if pc.mean(pc.match_substring_regex(sample.texts[column], r"\d\s*(m|ft|feet|')")).as_py() > 0.5:
        return HeightUnit("m", "the values name their own unit")
    if stated := _by_unit_column(sample, column):
        return stated
    known = heights[heights > 0]
    unit = _by_floors(heights, floors) or _by_size(known) or _by_file(sample, column, known)
    return unit._replace(other="m") if unit.name != "m" and len(known) < FEW else unit


def _by_unit_column(sample: ColumnSample, column: str) -> HeightUnit | None:
    """The commonest unit in a column such as `height_uom`. If its rows name a second, that is left open."""
    for name, texts in sample.texts.items():
        subject = UNIT_OF.fullmatch(read_name(name).words)
        if subject and subject[1] in read_name(column).words:
            counts = sorted(pc.value_counts(texts.drop_null()).to_pylist(), key=lambda one: -one["counts"])
            units = dict.fromkeys(unit for one in counts[:MANY] if (unit := read_name(one["values"]).unit))
            if units:
                first, *others = units
                return HeightUnit(first, f'"{name}" says so', others[0] if others else None)
    return None


def _by_floors(heights: Floats, floors: Floats | None) -> HeightUnit | None:
    if floors is None or not (unit := unit_by_floors(heights, floors)):
        return None
    ratios = per_floor(heights, floors)
    if unit != "m" and not (floors[heights > 0] >= 2).any():
        return None
    # Levels of some tens of metres can pass for decimetres, unless they grow with the floors.
    is_open = unit != "m" and (len(ratios) < FEW or (unit == "dm" and np.nanstd(floors) == 0))
    return HeightUnit(unit, f"{np.median(ratios):.1f} for each floor", "m" if is_open else None)


def _by_size(known: Floats) -> HeightUnit | None:
    low, median = np.percentile(known, [10, 50])
    if low >= 150 and median > TOWER:
        return HeightUnit("mm" if low >= 1500 and median > 3000 else "cm", f"the median is {median:g}")
    if median < LOWEST_IN_FEET + 1 or (low < LOWEST_IN_FEET - 1 and median < 12):
        return HeightUnit("m", f"heights of {low:.3g} would be too low in feet")
    return None


def _by_file(sample: ColumnSample, column: str, known: Floats) -> HeightUnit:
    """With nothing to set the heights against, the unit that the file's other measures have."""
    low, high = np.percentile(known, [10, 95])
    is_american = bool(shapely.contains_xy(UNITED_STATES, *sample.place))
    if (area := _area_in(sample, FOOT**2)) and not _area_in(sample, 1.0):
        return HeightUnit("ft", f'"{area}" is in square feet', "m" if low < LOWEST_IN_FEET else None)
    if sample.crs_in_feet:
        return HeightUnit("ft", "the CRS is in feet", "m" if low < LOWEST_IN_FEET else None)
    if column == "height" and "building" in sample.columns:
        return HeightUnit("m", "as in OpenStreetMap")
    if is_american and high > TOWER:
        return HeightUnit("ft", f"heights of {high:.0f} would be too tall in metres")
    if is_american and low >= LOWEST_IN_FEET:
        if column == "height":  # so spelt, it is most often from OpenStreetMap or Microsoft
            return HeightUnit("m", "the usual unit of a column of this name", "ft")
        return HeightUnit("ft", "registers in the United States are mostly in feet", "m")
    if low >= 20 and len(known) >= MANY and high > TOWER / 4 and (known % 1 == 0).all():
        return HeightUnit("m", "nothing says otherwise, but no building is low", "dm")
    if area := _area_in(sample, 1.0):
        return HeightUnit("m", f'"{area}" is in square metres')
    return HeightUnit("m", f"the usual unit there; in ft, the median would be {np.median(known) * FOOT:.1f} m")


def _area_in(sample: ColumnSample, unit: float) -> str | None:
    """A column that gives most footprints' true area in a unit of this many square metres."""
    for name in sample.of_kind("area"):
        stated = sample.numbers[name][: len(sample.areas)] * unit
        known = (stated > 0) & (sample.areas > 0)
        if (np.abs(stated[known] / sample.areas[known] - 1) < 0.05).sum() > known.sum() / 2:
            return name
    return None
