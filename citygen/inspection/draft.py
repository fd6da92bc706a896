"""A commented config that builds a source as it stands."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from pyproj import CRS

from citygen.config.document import read_yaml
from citygen.config.fields import Selector, listed
from citygen.config.models import DEFAULT_CONFIG
from citygen.errors import InputError, short_list
from citygen.inspection.profile import LayerProfile, TagCounts
from citygen.inspection.source import Inspection
from citygen.partition.spread import centre_of
from citygen.sources.columns import match_columns, normalised_name
from citygen.sources.values import FOOT, Readings, read_floors, read_heights

# Matched against a tag's name without case and separators, the likeliest first.
FLOORS = [
    "buildinglevels$|buildingl$|numfloors$",
    "floors|levels|stor[iey]e?s|etage|geschoss|kerro|kerrlkm|bouwla|plantas|pisos",
]
HEIGHT = ["height$", "height|hgt|h(oe|ö|o)he|hoogte|hauteur|altura|altezza|korkeus|h[öø]jd|wysok|vyska"]
CATEGORY = ["building$", "class$", "subtype$|type$", "type|class|use$|usage|kind|categ|funct|funkt|nutzung|gebruik"]
NOT_THE_WHOLE = re.compile("^min|[^a-z]min|^roof:|under|below|base|ground|eave|elev|source|max_?height$", re.I)
UNKNOWN_CODES = {"-1", "0", "-99", "-999", "-9999", "999", "9999", "99999"}
TALLEST_STOREY = 7.0  # a typical height for each floor above this must be in feet
MAX_CATEGORIES = 300
OPTIONAL_TAG_KEYS = [
    "material_tag",
    "colour_tag",
    "part_tag",
    "min_height_tag",
    "min_floor_tag",
    "canopy_tag",
    "underground_tag",
]
COMMENTED_KEYS = [
    "elevation: {dem: heights.tif}  # stand the buildings on a raster",
    "terrain: true  # mesh the ground",
    "trees: true  # plant those that the source has, by OpenStreetMap's tags",
]


class TagGuess(NamedTuple):
    """The tag that seems to hold floors or heights, its median, and how many features have a usable value."""

    tag: str
    median: float
    usable: int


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
        _comment(f"A config for {inspection.source}. Check each line marked GUESS."),
        _line("crs", profile.true_crs, "true metres where the data lies"),
        _line("origin", [round(east), round(north)], "keep both fixed, so that tiles stay in place"),
    ]
    source = [_line("layer", inspection.layer, "", 2)] if inspection.layer and len(inspection.layers) > 1 else []
    if crs_given or profile.layer.crs_is_guessed:
        source.append(_line("crs", profile.crs, "" if crs_given else "GUESS: the source names no CRS", 2))
    lines += ["source:", *source] if source else []
    if name := match_columns(["name"], _present(profile)).get("name"):
        lines.append(_line("keep_tags", [name], "stored for inspection"))
    lines += [_comment(hint) for hint in COMMENTED_KEYS]
    return "\n".join([*lines, "", "objects:", "  - name: buildings", *_object(profile)]) + "\n"


def _object(profile: LayerProfile) -> Iterator[str]:
    tags, default = _present(profile), read_yaml(DEFAULT_CONFIG)[0]["objects"][0]
    if selecting := match_columns(["building"], tags).get("building"):
        yield _line("vector_tag", selecting, f"{_share(tags[selecting].count, profile)} have it", 4)
    else:
        yield _comment('No "building" tag, so every polygon is built. To choose, write vector_tag: key=a|b', 4)

    floors, height = _best(tags, FLOORS, read_floors), _best(tags, HEIGHT, read_heights)
    for key, guess in (("floor_number_tag", floors), ("height_tag", height)):
        if guess:
            yield _line(key, guess.tag, f"GUESS: usable on {_share(guess.usable, profile)}, median {guess.median:g}", 4)
        else:
            yield _comment(f"{key}: no tag looks like one", 4)
    if height:
        yield _line("height_unit", *_unit(height, floors, profile), 4)
    guessed = [tags[guess.tag] for guess in (floors, height) if guess]
    if codes := {code for tag in guessed for code in UNKNOWN_CODES if tag.values[code] > tag.count / 100}:
        yield _line("missing_values", sorted(map(int, codes)), "GUESS: codes for unknown", 4)

    category = next(_named(tags, CATEGORY, lambda tag: tag.is_complete and len(tag.values) <= MAX_CATEGORIES), None)
    values = [value for value, _ in tags[category].values.most_common()] if category else []
    if category:
        yield _line("category_tag", category, f"GUESS: {short_list([value[:20] for value in values])}", 4)
    yield _line("floors_per_texture", 2, "", 4)
    yield _line("align", "stretch", "start, center or stretch", 4)
    yield _line("split_length", 1000, "a tile's side in metres, or none", 4)
    known = {value.lower() for value in values}
    yield "    guesses:  # GUESS: floors where the tags give neither floors nor a height"
    yield from _entries(default["guesses"], known)
    yield "    materials:  # the first match wins; `citygen materials` lists the bases"
    yield from _entries(default["materials"], known, _has_any(default["material_tag"], tags))
    yield from _tag_lines({key: default[key] for key in OPTIONAL_TAG_KEYS}, tags, 4)
    if _has_any([*default["colour_tag"], *default["roof"]["colour_tag"]], tags):
        yield _line("colour_names", default["colour_names"], "", 4)
    yield _line("party_walls", True, "no windows where a neighbour stands against a wall", 4)
    yield "    roof:"
    roof = default["roof"]
    yield from _tag_lines({key: names for key, names in roof.items() if key.endswith("_tag")}, tags, 6)
    yield from (_line(key, roof[key], "metres", 6) for key in ("eaves", "parapet"))
    yield "      guesses:  # GUESS: shapes where the tags give none; remove these for flat roofs"
    yield from (f"  {line}" for line in _entries(roof["guesses"], known))
    yield "      materials:"
    yield from (f"  {line}" for line in _entries(roof["materials"], known, _has_any(roof["material_tag"], tags)))


def _has_any(names: str | list[str], tags: dict[str, TagCounts]) -> bool:
    return bool(match_columns([Selector.parse(name).key for name in listed(names)], tags))


def _tag_lines(keys: dict[str, Any], tags: dict[str, TagCounts], indent: int) -> Iterator[str]:
    """The default config's tags and selections, as far as this source has them."""
    for key, names in keys.items():
        if present := [name for name in listed(names) if _has_any(name, tags)]:
            yield _line(key, present, "", indent)


def _present(profile: LayerProfile) -> dict[str, TagCounts]:
    return {name: tag for name, tag in profile.tags.items() if tag.count and name.strip()}


def _named(tags: dict[str, TagCounts], patterns: list[str], suits: Callable[[TagCounts], bool]) -> Iterator[str]:
    """Tags by how well their name fits, then by how many features have them."""
    commonest = sorted(tags, key=lambda name: -tags[name].count)
    for rank, pattern in enumerate(patterns):
        finder = re.search if rank == len(patterns) - 1 else re.match
        yield from (name for name in commonest if finder(pattern, normalised_name(name)) and suits(tags[name]))


def _best(tags: dict[str, TagCounts], patterns: list[str], read: Callable[[pa.Array], Readings]) -> TagGuess | None:
    for name in _named(tags, patterns, lambda tag: True):
        texts, counts = list(tags[name].values), np.array(list(tags[name].values.values()))
        values = read(pa.array(texts, pa.string())).values
        usable, is_code = ~np.isnan(values), np.isin(texts, list(UNKNOWN_CODES))
        if not NOT_THE_WHOLE.search(name) and counts[usable & ~is_code].sum() > counts[~is_code].sum() / 2:
            median = np.median(np.repeat(values[usable], counts[usable]))
            usable_count = round(tags[name].count * counts[usable].sum() / counts.sum())
            return TagGuess(name, round(float(median), 1), usable_count)
    return None


def _unit(height: TagGuess, floors: TagGuess | None, profile: LayerProfile) -> tuple[str, str]:
    if re.search(r"(^|[\W_])(ft|feet)($|[\W_])", height.tag, re.I):
        return "ft", "GUESS: from the tag's name"
    if height.tag == "height" and "building" in profile.tags:
        return "m", "GUESS: as in OpenStreetMap"
    if floors:
        storey = height.median / floors.median
        return "ft" if storey > TALLEST_STOREY else "m", f"GUESS: {storey:.1f} for each floor"
    if abs(CRS(profile.crs).axis_info[0].unit_conversion_factor - FOOT) < 0.001:
        return "ft", "GUESS: the CRS is in feet"
    return "m", "GUESS: write ft if the median above is in feet"


def _entries(entries: list[dict[str, Any]], known: set[str], has_materials: bool = False) -> Iterator[str]:
    """The default config's entries, without the categories and tags that this source lacks."""
    for entry in (entry for entry in entries if has_materials or "material" not in entry):
        if "category" in entry:
            entry = entry | {"category": [name for name in entry["category"] if name in known]}
        if entry.get("category", True):
            yield "      - " + json.dumps(entry).replace('"', "")  # our own words, which need no quotes


def _share(count: int, profile: LayerProfile) -> str:
    return f"{count / profile.features:.0%} of the features"


def _line(key: str, value: object, note: str, indent: int = 0) -> str:
    """A line of YAML with `note` as its comment. The value is written as JSON, which quotes any tag's name."""
    text = "".join(c if c.isprintable() else f"\\U{ord(c):08x}" for c in json.dumps(value, ensure_ascii=False))
    return f"{' ' * indent}{key}: {text}" + (_comment(note, 2) if note else "")


def _comment(text: str, indent: int = 0) -> str:
    return " " * indent + "# " + "".join(c if c.isprintable() else " " for c in text)
