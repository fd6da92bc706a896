"""A commented config that builds a source as it stands."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any

from citygen.config.extending import packaged_config
from citygen.config.fields import Selector, listed
from citygen.config.objects import AND
from citygen.errors import InputError, short_list
from citygen.inspection.lines import comment, line, share
from citygen.inspection.measures import measure_lines
from citygen.inspection.profile import LayerProfile, TagCounts
from citygen.inspection.source import Inspection
from citygen.partition.spread import centre_of
from citygen.sources.columns import match_columns, normalised_name
from citygen.sources.ids import is_openstreetmap
from citygen.sources.meanings.judgement import ColumnJudgement
from citygen.sources.meanings.names import read_name
from citygen.sources.meanings.sample import ColumnSample

# Matched against a tag's name without case and separators, the likeliest first.
CATEGORY = ["building$", "class$", "subtype$|type$", "type|class|use$|usage|kind|categ|funct|funkt|nutzung|gebruik"]
MAX_CATEGORIES = 300
DRAFTED_APART = "vector_tag", "floor_number_tag", "height_tag", "category_tag"
COMMENTED_KEYS = [
    "elevation: {dem: heights.tif}  # stand the buildings on a raster",
    "terrain: true  # mesh the ground",
    "trees: true  # plant those that the source has, by OpenStreetMap's tags",
]


def draft_config(inspection: Inspection, crs_given: bool) -> str:
    """The text of a YAML config. `crs_given` says whether the user set the source's CRS."""
    profile = inspection.profile
    if not profile:
        raise InputError(inspection.notes[0])
    if not (profile.crs and profile.true_crs and len(profile.spread.counts)):
        fault = inspection.notes[-1] if profile.extent else "holds no footprint. Give a source of polygons."
        raise InputError(f"{inspection.source}: {fault}")
    east, north = centre_of(profile.spread)
    lines = [
        comment(f"A config for {inspection.source}. Check each line marked GUESS."),
        line("crs", profile.true_crs, "true metres where the data lies"),
        line("origin", [round(east), round(north)], "keep both fixed, so that tiles stay in place"),
    ]
    source = [line("layer", inspection.layer, "", 2)] if inspection.layer and len(inspection.layers) > 1 else []
    if crs_given or profile.layer.crs_is_guessed:
        source.append(line("crs", profile.crs, "" if crs_given else "GUESS: the source names no CRS", 2))
    lines += ["source:", *source] if source else []
    if name := match_columns(["name"], _present(profile)).get("name"):
        lines.append(line("keep_tags", ["name" if name == "names" else name], "stored for inspection"))
    lines += [comment(hint) for hint in COMMENTED_KEYS]
    lines += ["", "objects:", "  - name: buildings", *_object(profile, inspection.sample, inspection.judgement)]
    return "\n".join(lines) + "\n"


def _object(profile: LayerProfile, sample: ColumnSample | None, found: ColumnJudgement | None) -> Iterator[str]:
    default, misleading = packaged_config()[0]["objects"][0], found.misleading if found else {}
    tags = {name: tag for name, tag in _present(profile).items() if name not in misleading}
    selecting = match_columns(["building"], tags).get("building")
    if selecting and (sample.building_is_a_tag if sample else True) and not _others_are_measured(selecting, profile):
        left_out = f"{profile.features - tags[selecting].count:,} do"
        yield line("vector_tag", selecting, f"{share(tags[selecting].count, profile)} have it, and {left_out} not", 4)
    else:
        lack = f'"{selecting}" does not mark the buildings' if selecting else 'No "building" tag'
        yield comment(f"{lack}, so every polygon is built. To choose, write vector_tag: key=a|b", 4)
        if sample and not sample.building_is_a_tag:
            tags.pop(selecting or "", None)
    yield from measure_lines(profile, found, default)

    category = next(_named(tags, CATEGORY, lambda tag: tag.is_complete and len(tag.values) <= MAX_CATEGORIES), None)
    values = [value for value, _ in tags[category].values.most_common()] if category else []
    if category:
        yield line("category_tag", category, f"GUESS: {short_list([value[:20] for value in values])}", 4)
    yield line("floors_per_texture", 2, "", 4)
    yield line("align", "stretch", "start, center or stretch", 4)
    yield line("split_length", 1000, "a tile's side in metres, or none", 4)
    broad = match_columns(listed(default["broad_category_tag"]), tags).values()
    known = {value.lower() for value in (*values, *(value for name in broad for value in tags[name].values))}
    yield "    guesses:  # GUESS: floors where the tags give neither floors nor a height"
    yield from _entries(default["guesses"], known)
    yield "    materials:  # the first match wins; `citygen materials` lists the bases"
    yield from _entries(default["materials"], known, _has_any(default["material_tag"], tags))
    # Outside Overture, a column `building_id` is the feature's own id, and not its parent's.
    drafted = {*DRAFTED_APART, *([*found.tags, "parent_tag"] if found else [])}
    optional = {key: names for key, names in default.items() if key.endswith("_tag") and key not in drafted}
    yield from _tag_lines(optional, tags, 4)
    if _has_any([*default["colour_tag"], *default["roof"]["colour_tag"]], tags):
        yield line("colour_names", default["colour_names"], "", 4)
    yield line("party_walls", True, "no windows where a neighbour stands against a wall", 4)
    yield "    roof:"
    roof = default["roof"]
    yield from _tag_lines({key: names for key, names in roof.items() if key.endswith("_tag")}, tags, 6)
    yield from (line(key, float(roof[key]), "metres", 6) for key in ("eaves", "parapet"))
    yield "      guesses:  # GUESS: shapes where the tags give none; remove these for flat roofs"
    yield from (f"  {entry}" for entry in _entries(roof["guesses"], known))
    yield "      materials:"
    yield from (f"  {entry}" for entry in _entries(roof["materials"], known, _has_any(roof["material_tag"], tags)))


def _others_are_measured(selecting: str, profile: LayerProfile) -> bool:
    """Whether far more features have floors than have the tag that would select them, in a layer of buildings alone."""
    if is_openstreetmap(profile.layer.columns) or match_columns(["building:part"], profile.tags):
        return False
    floors = (tag.count for name, tag in profile.tags.items() if read_name(name).kind == "floors")
    return max(floors, default=0) > 2 * profile.tags[selecting].count


def _has_any(names: str | list[str], tags: dict[str, TagCounts]) -> bool:
    """Whether the source has the tag of any of these selections; of one that joins several, all their tags."""
    keys = ({Selector.parse(part).key for part in name.split(AND)} for name in listed(names))
    return any(len(match_columns(joined, tags)) == len(joined) for joined in keys)


def _tag_lines(keys: dict[str, Any], tags: dict[str, TagCounts], indent: int) -> Iterator[str]:
    """The default config's tags and selections, as far as this source has them."""
    for key, names in keys.items():
        if present := [name for name in listed(names) if _has_any(name, tags)]:
            yield line(key, present, "", indent)


def _present(profile: LayerProfile) -> dict[str, TagCounts]:
    named = {name: tag for name, tag in profile.tags.items() if name.strip() and not name.startswith("geometry:")}
    return {name: tag for name, tag in named.items() if tag.count}


def _named(tags: dict[str, TagCounts], patterns: list[str], suits: Callable[[TagCounts], bool]) -> Iterator[str]:
    """Tags by how well their name fits, then by how many features have them."""
    commonest = sorted(tags, key=lambda name: -tags[name].count)
    for rank, pattern in enumerate(patterns):
        finder = re.search if rank == len(patterns) - 1 else re.match
        yield from (name for name in commonest if finder(pattern, normalised_name(name)) and suits(tags[name]))


def _entries(entries: list[dict[str, Any]], known: set[str], has_materials: bool = False) -> Iterator[str]:
    """The default config's entries, without the categories and tags that this source lacks."""
    for entry in (entry for entry in entries if has_materials or "material" not in entry):
        if "category" in entry:
            entry = entry | {"category": [name for name in entry["category"] if name in known]}
        if entry.get("category", True):
            yield "      - " + json.dumps(entry).replace('"', "")  # our own words, which need no quotes
