"""The classes that a user's layer may name, such as `residential` or `park`, and the tags that each stands for."""

from functools import cache

from citygen.config.fields import Selector
from citygen.config.ground import GroundSource
from citygen.errors import InputError, suggest
from citygen.themes.ground.laying import SELECTORS

USUAL = {  # by config key, the class of a line and of a polygon that have none
    "roads": ("road", "road"),
    "rails": ("rail", "platform"),
    "water": ("stream", "water"),
    "landcover": ("grass", "grass"),
}
PATHS = "footway", "path", "cycleway", "pedestrian", "steps", "bridleway"
LAKES = "lake", "pond", "lagoon", "oxbow", "moat", "wastewater", "reflecting_pool", "fishpond", "salt_pond", "sea"
ALIASES = {  # Overture's and Geofabrik's words
    "roads": {"unknown": "road", "sidewalk": "footway", **{f"track_grade{grade}": "track" for grade in range(1, 6)}},
    "rails": {"standard_gauge": "rail", "broad_gauge": "rail", "unknown": "rail", "rack": "rail"}
    | {"miniature_railway": "miniature"},
    "water": {"ocean": "sea"},
    "landcover": {"graveyard": "grave_yard", "parking_site": "parking", "green": "grass", "shrub": "scrub"},
}


def tags_of(key: str, word: str, is_area: bool, has_key: bool = False) -> dict[str, str] | None:
    """The tags for a class under a config key, or None if it is unknown. With `has_key`, it may be `key=value`."""
    if has_key and "=" in word:
        tag, value = (part.strip() for part in word.split("=", 1))
    elif (value := ALIASES[key].get(word.casefold(), word.casefold())) in _tags_by_class(key):
        tag = _tags_by_class(key)[value]
    else:
        return None
    if tag == "highway" and is_area:
        return {"area:highway": value}
    if tag == "water" or (tag == "waterway" and is_area and value not in ("riverbank", "dock")):
        return {"natural": "water", "water": value} if is_area else {"waterway": "stream"}
    if key == "water" and not is_area and tag != "waterway" and value != "coastline":
        return {"waterway": "stream"}
    return {tag: value}


def check_classes(key: str, block: GroundSource) -> None:
    """Raises if the block names a class that does not exist."""
    for setting, words in ("classes", block.classes.values()), ("default_class", filter(None, [block.default_class])):
        for word in words:
            if word.casefold() not in ("none", "no", "false") and not tags_of(key, word, False, has_key=True):
                hint = suggest(word, _tags_by_class(key), listing="The classes are")
                raise InputError(f'{setting}: no class "{word}".{hint}')
            if "=" in word and not _is_built(key, word):
                raise InputError(f'{setting}: `{key}` builds nothing for the tag "{word}". Name a class instead.')


def _is_built(key: str, word: str) -> bool:
    """Whether a config key selects the tag `key=value`, as a line or as an area."""
    selectors = list(map(Selector.parse, SELECTORS[key]))
    tags = [pair for is_area in (False, True) for pair in (tags_of(key, word, is_area, True) or {}).items()]
    if key == "water" and not word.startswith("water"):  # every other line is a stream
        tags = list((tags_of(key, word, True, True) or {}).items())
    return any(
        tag == one.key and (not one.values or (value in one.values) != one.negated)
        for tag, value in tags
        for one in selectors
    )


@cache
def _tags_by_class(key: str) -> dict[str, str]:
    """The tag of which each class is a value."""
    more = {"roads": dict.fromkeys(PATHS, "highway"), "water": dict.fromkeys(LAKES, "water")}.get(key, {})
    selectors = [one for one in map(Selector.parse, reversed(SELECTORS[key])) if not one.negated]
    return {value: one.key.removeprefix("area:") for one in selectors for value in one.values} | more
