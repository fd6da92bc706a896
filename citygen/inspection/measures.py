"""The lines of a drafted config that name the columns of floors, heights and levels."""

from collections.abc import Iterator
from typing import Any

from citygen.config.fields import listed
from citygen.config.objects import HEIGHT_TAG
from citygen.errors import short_list
from citygen.inspection.lines import comment, line, share
from citygen.inspection.profile import LayerProfile
from citygen.sources.columns import match_columns
from citygen.sources.meanings.judgement import ColumnJudgement
from citygen.sources.meanings.names import other_measures

KEYS = "floor_number_tag", "height_tag"
FROM_SHAPES = "Heights come from the 3D shapes."


def measure_lines(profile: LayerProfile, found: ColumnJudgement | None, default: dict[str, Any]) -> Iterator[str]:
    """`found` is None for a source with OpenStreetMap's or Overture's tags, which need no judgement."""
    is_solid = HEIGHT_TAG in profile.tags and profile.tags[HEIGHT_TAG].count > profile.features / 2
    if found is None:
        yield from _standard_lines(profile, default, is_solid)
        return
    if "floor_number_tag" not in (tags := found.tags):
        yield comment("floor_number_tag: no column seems to hold floors", 4)
    for key, names in tags.items():
        yield line(key, names if len(names) > 1 else names[0], f"GUESS: {found.evidence[key]}", 4)
    if is_solid and not found.unit:
        yield comment(FROM_SHAPES, 4)
    elif found.unit:
        yield line("height_unit", found.unit.name, f"GUESS: {found.unit.reason}", 4)
    else:
        yield comment("height_tag: no column seems to hold heights", 4)
    if found.codes:
        yield line("missing_values", found.codes, "GUESS: codes for unknown", 4)
    yield from (comment(f"GUESS: {doubt}", 4) for doubt in found.doubts)
    if found.unused:
        yield comment(f"Also likely to hold floors or heights: {short_list(found.unused, 8)}", 4)
    if found.ground and "ground_tag" not in tags and not is_solid:
        yield comment(line("ground_tag", found.ground, "stands each building at its level"), 4)


def _standard_lines(profile: LayerProfile, default: dict[str, Any], is_solid: bool) -> Iterator[str]:
    present = [name for name, tag in profile.tags.items() if tag.count]
    for key in KEYS:
        if names := list(dict.fromkeys(match_columns(listed(default[key]), present).values())):
            note = f"as in the default; {share(profile.tags[names[0]].count, profile)} have {names[0]}"
            yield comment(line(key, names if len(names) > 1 else names[0], note), 4)
        else:
            yield comment(FROM_SHAPES if is_solid and key == "height_tag" else f"{key}: no feature has one", 4)
    read = match_columns([tag for key in KEYS for tag in listed(default[key])], present).values()
    if unused := other_measures(set(profile.layer.columns) & set(present), read):
        yield comment(f"GUESS: {short_list(sorted(unused), 8)} may hold floors or heights. If so, name them above.", 4)
