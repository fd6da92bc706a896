"""The columns that give a layer's floors and heights, with the evidence and the doubts, for `init` and the default."""

from dataclasses import dataclass, field

import numpy as np

from citygen.arrays import Floats
from citygen.sources.columns import match_columns
from citygen.sources.meanings.levels import is_level, is_rise, is_underside, lies_above
from citygen.sources.meanings.names import EAVE, LEAST, MOST, RELATIVE, ROOF, read_name
from citygen.sources.meanings.sample import ColumnSample
from citygen.sources.meanings.units import HeightUnit, judge_unit
from citygen.sources.values import UNITS

MOST_FLOORS = 80  # no town's median is higher
HEIGHTS = 1.5, 400.0  # metres, between which a town's median lies


@dataclass
class ColumnJudgement:
    """What a sample shows. `tags` and `evidence` are by the key of an object, such as `height_tag`."""

    tags: dict[str, list[str]] = field(default_factory=dict)
    evidence: dict[str, str] = field(default_factory=dict)
    unit: HeightUnit | None = None
    codes: list[int] = field(default_factory=list)  # that mean unknown
    ground: str | None = None  # the column of ground levels, which heights do not need
    misleading: dict[str, str] = field(default_factory=dict)  # columns that are not what their name says, and why
    doubts: list[str] = field(default_factory=list)  # sentences on what the file does not settle
    unused: list[str] = field(default_factory=list)  # other columns that may hold floors or heights


def judge_columns(sample: ColumnSample) -> ColumnJudgement:
    found = ColumnJudgement()
    counts = [name for name in sample.of_kind("floors") if _are_floors(sample.numbers[name])]
    if counts:
        _choose(found, sample, "floor_number_tag", _fullest(sample, counts))
    floors = sample.numbers[found.tags["floor_number_tag"][0]] if counts else None
    tops = _tops(found, sample, floors)
    found.ground = _ground(sample, tops, floors)
    ground = sample.numbers[found.ground] if found.ground else None
    tops = [name for name in tops if name != found.ground]
    levels = [name for name in tops if is_level(sample, name, ground, floors)]
    heights = [name for name in tops if name not in levels and _are_heights(sample, name, floors)]
    roofs = [name for name in levels if ground is not None and lies_above(sample.numbers[name], ground)]
    reaches_roof = any(not read_name(name).is_below_top for name in roofs)
    if sample.are_solids:
        others = (name for name in heights if judge_unit(sample, name, sample.numbers[name], floors).name != "m")
        found.misleading |= dict.fromkeys(others, "seems not to be in metres, so the 3D shapes give the heights")
        heights, roofs = [], []
    elif heights and not (read_name(heights[0]).is_below_top and reaches_roof):
        _use_heights(found, sample, _fullest(sample, heights), floors)
    elif roofs and found.ground:
        _use_levels(found, sample, roofs, found.ground, floors)
    elif levels:
        median = np.nanmedian(sample.numbers[levels[0]])
        found.doubts.append(
            f'"{levels[0]}" (median {median:.4g}) seems to be a level above the sea, with no ground level beside it, '
            "so it is not used. If it is the roof's level, name it in roof_level_tag and set elevation.dem; "
            "if it is a height, name it in height_tag."
        )
    found.misleading |= dict.fromkeys(levels, "holds levels above a datum, not heights")
    used = [name for names in found.tags.values() for name in names]
    unseen = [name for name, texts in sample.texts.items() if texts.null_count == len(texts) and not sample.is_whole]
    unseen = [name for name in unseen if read_name(name).kind in ("floors", "top")]
    found.unused = [name for name in (*counts, *heights, *roofs, *unseen) if name not in used]
    codes = {code for name in used if name not in found.tags.get("min_height_tag", []) for code in sample.codes(name)}
    found.codes = sorted(codes - {0, -1} if "ground_tag" in found.tags else codes)  # both are real ground levels
    return found


def _are_floors(values: Floats) -> bool:
    return bool(1 <= np.nanmedian(values) <= MOST_FLOORS)


def _are_heights(sample: ColumnSample, name: str, floors: Floats | None) -> bool:
    values = sample.numbers[name]
    if not np.nanmedian(values) > 0:
        return False
    unit = judge_unit(sample, name, values, floors)
    return bool(HEIGHTS[0] <= np.nanmedian(values) * UNITS[unit.name] <= HEIGHTS[1] or name.lower() == "height")


def _tops(found: ColumnJudgement, sample: ColumnSample, floors: Floats | None) -> list[str]:
    """The columns that may reach the building's top: not its underside, nor the rise of its roof."""
    tops = sample.of_kind("top")
    for tag, column in match_columns(["min_height", "roof_height"], tops).items():
        if is_underside(sample, column) if tag == "min_height" else is_rise(sample, column, floors):
            tops.remove(column)
        elif tag == "min_height":
            found.misleading[column] = "would lift most buildings off the ground, so it is no underside"
        else:
            found.misleading[column] = "reaches from the ground, so it is not the height of the roof alone"
    return tops


def _ground(sample: ColumnSample, tops: list[str], floors: Floats | None) -> str | None:
    """A column named for the ground, the lowest first; else a level such as `z_min`, a storey under another column."""
    if named := sorted(sample.of_kind("ground"), key=lambda name: read_name(name).has(MOST)):
        return _fullest(sample, named)[-1]
    for name in tops:
        said, values = read_name(name), sample.numbers[name]
        if said.is_level and not (said.has(ROOF) or said.has(EAVE) or said.has(MOST)):
            above = (other for other in tops if lies_above(sample.numbers[other], values + 2))
            if any(is_level(sample, other, values, floors) for other in above):
                return name
    return None


def _fullest(sample: ColumnSample, names: list[str]) -> list[str]:
    """The likeliest column, and after it the next that has over twice as many values, if there is one."""
    return [names[0], *[name for name in names if sample.count(name) > 2 * sample.count(names[0])][:1]]


def _choose(found: ColumnJudgement, sample: ColumnSample, key: str, names: list[str]) -> None:
    share = np.isfinite([sample.numbers[name] for name in names]).any(axis=0).mean()
    found.tags[key] = names
    found.evidence[key] = f"usable on {share:.0%} of the features, median {np.nanmedian(sample.numbers[names[0]]):.4g}"


def _use_heights(found: ColumnJudgement, sample: ColumnSample, names: list[str], floors: Floats | None) -> None:
    units = [judge_unit(sample, name, sample.numbers[name], floors) for name in names]
    _choose(found, sample, "height_tag", names if units[0].name == units[-1].name else names[-1:])
    column = found.tags["height_tag"][0]
    values, unit = sample.numbers[column], units[names.index(column)]
    _set_unit(found, unit, column, values)
    lowest = (name for name in sample.of_kind("top") if read_name(name).has(LEAST) and not read_name(name).is_level)
    for name in lowest:
        bottom = sample.numbers[name]
        if name != column and is_underside(sample, name) and lies_above(values, bottom):
            found.evidence["min_height_tag"] = f"raises {(bottom > 0).mean():.0%} of the features off the ground"
            found.tags["min_height_tag"] = [name]
            break
    if found.ground and not read_name(column).has(RELATIVE) and floors is None:
        ground = sample.numbers[found.ground]
        if lies_above(values, ground + 2) and np.nanmedian(ground) > 0.2 * np.nanmedian(values):
            height, rise = (np.nanmedian(one) * UNITS[unit.name] for one in (values, values - ground))
            found.doubts.append(
                f'"{column}" is read as a height, so a typical building is {height:.1f} m tall. If it is a level, '
                f'that is {rise:.1f} m: name it in roof_level_tag, and "{found.ground}" in ground_tag.'
            )


def _use_levels(
    found: ColumnJudgement, sample: ColumnSample, roofs: list[str], ground: str, floors: Floats | None
) -> None:
    roof = _fullest(sample, roofs)
    _choose(found, sample, "roof_level_tag", roof)
    top = sample.numbers[roof[0]]
    # The roof's lowest point is its eave only beside its highest. A percentile already stands for the whole roof.
    lower = [name for name in roofs if read_name(name).has(EAVE)]
    lower += [name for name in roofs if read_name(name).has(LEAST) and read_name(roof[0]).has(MOST)]
    if eaves := [name for name in lower if name != roof[0] and lies_above(top + 0.01, sample.numbers[name])]:
        _choose(found, sample, "eave_level_tag", eaves[:1])
    _choose(found, sample, "ground_tag", [ground])
    heights = top - sample.numbers[ground]
    found.evidence["roof_level_tag"] += f", which is {np.nanmedian(heights):.3g} above the ground"
    unit = judge_unit(sample, roof[0], heights, floors)
    _set_unit(found, unit, roof[0], heights)
    level, rise = (np.nanmedian(one) * UNITS[unit.name] for one in (top, heights))
    if not read_name(roof[0]).is_level and floors is None and level < HEIGHTS[1] / 2:
        found.doubts.append(
            f'"{roof[0]}" is read as a level over "{ground}", so a typical building is {rise:.1f} m tall. '
            f"If it is a height, that is {level:.1f} m: name it in height_tag, in place of roof_level_tag."
        )


def _set_unit(found: ColumnJudgement, unit: HeightUnit, column: str, heights: Floats) -> None:
    found.unit = unit
    if unit.other:
        median = np.nanmedian(heights)
        readings = (f"{median * UNITS[name]:.1f} m tall with height_unit: {name}" for name in (unit.name, unit.other))
        found.doubts.append(f'The unit of "{column}" is not certain. A typical building is {", and ".join(readings)}.')
