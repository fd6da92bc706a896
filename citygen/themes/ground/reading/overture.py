"""Overture's transportation segments, whose width, surface and flags are rules that may hold for a part of a line."""

import json
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import shapely

from citygen.arrays import Ints, Shapes, expand, starts_of
from citygen.sources.tag_pairs import TagPairs

RULES = (
    "road_flags",
    "rail_flags",
    "width_rules",
    "road_surface",
    "level_rules",
    "access_restrictions",
    "subclass_rules",
)
COLUMNS = "subtype", "subclass", *RULES
SUBTYPES = {"roads": "road", "rails": "rail"}  # by config key
FLAGS = {"is_bridge": "bridge", "is_tunnel": "tunnel", "is_indoor": "indoor"}
VALUES = {"width_rules": "width", "road_surface": "surface", "level_rules": "layer"}
SUBCLASSES = {
    "sidewalk": {"footway": "sidewalk"},
    "crosswalk": {"footway": "crossing"},
    "cycle_crossing": {"cycleway": "crossing"},
    **{service: {"service": service} for service in ("parking_aisle", "driveway", "alley")},
}
LINKED = "motorway", "trunk", "primary", "secondary", "tertiary"
ONEWAY = {"backward": "yes", "forward": "-1"}  # by the heading that is denied

Span = tuple[float, float, dict[str, str]]  # from and to, as shares of the line's length, and the tags there


def split_by_rules(shapes: Shapes, tags: TagPairs) -> tuple[Ints, Shapes, TagPairs]:
    """The segments, cut wherever a rule begins or ends: each piece's row, its shape in degrees, and its tags."""
    texts = (tags.column(name).fill_null("") for name in ("highway", "subclass", *RULES))
    cases = pc.binary_join_element_wise(*texts, "\0").dictionary_encode()
    spans = [_spans(*text.split("\0", len(RULES) + 1)) for text in cases.dictionary.to_pylist()]
    sizes, case = np.array(list(map(len, spans)), np.int64), cases.indices.to_numpy()
    is_line = shapely.get_type_id(shapes) == shapely.GeometryType.LINESTRING
    row, span = expand(starts_of(sizes)[case], np.where(is_line, sizes[case], 1))
    flat, shapes = [one for own in spans for one in own], shapes[row]
    if (is_cut := (sizes[case] > 1)[row] & is_line[row]).any():
        shares = np.array([one[:2] for one in flat])[span[is_cut]]
        shapes[is_cut] = _substrings(shapes[is_cut], shares)
    names = {name for *_, own in flat for name in own}
    columns = {name: pa.array([own.get(name) for *_, own in flat], pa.string()).take(span) for name in names}
    return row, shapes, tags.take(row).updated(columns)


def _spans(highway: str, subclass: str, *rules: str) -> list[Span]:
    """The stretches of one segment over which its rules do not change."""
    found = [span for name, text in zip(RULES, rules, strict=True) for span in _read_rules(name, text, highway)]
    found.insert(0, (0.0, 1.0, _subclass_tags(subclass, highway)))
    ends = sorted({end for *both, tags in found if tags for end in both} | {0.0, 1.0})
    return [
        (start, end, {tag: value for low, high, own in found if low <= start < high for tag, value in own.items()})
        for start, end in pairwise(ends)
    ]


def _read_rules(name: str, text: str, highway: str) -> Iterator[Span]:
    """A rule that does not follow Overture's schema says nothing."""
    try:
        for rule in json.loads(text or "[]"):
            start, end = (min(max(float(share), 0.0), 1.0) for share in rule.get("between") or (0, 1))
            yield start, end, _rule_tags(name, rule, highway)
    except (ValueError, TypeError, AttributeError):
        return


def _rule_tags(name: str, rule: dict[str, Any], highway: str) -> dict[str, str]:
    if name in VALUES:
        return {} if rule.get("value") in (None, "unknown") else {VALUES[name]: str(rule["value"])}
    if name == "subclass_rules":
        return _subclass_tags(rule.get("value") or "", highway)
    if name == "access_restrictions":
        when = {condition: value for condition, value in (rule.get("when") or {}).items() if value}
        is_oneway = rule.get("access_type") == "denied" and list(when) == ["heading"] and when["heading"] in ONEWAY
        return {"oneway": ONEWAY[when["heading"]]} if is_oneway else {}
    flags = rule.get("values") or []
    link = _subclass_tags("link", highway) if "is_link" in flags else {}
    return {FLAGS[flag]: "yes" for flag in flags if flag in FLAGS} | link


def _subclass_tags(subclass: str, highway: str) -> dict[str, str]:
    return {"highway": f"{highway}_link"} if subclass == "link" and highway in LINKED else SUBCLASSES.get(subclass, {})


def _substrings(lines: Shapes, shares: np.ndarray) -> Shapes:
    """The part of each line between two shares (lines, 2) of its length on the ground. Its points stay exact."""
    points, line = shapely.get_coordinates(lines, return_index=True)
    sides = np.diff(points, axis=0, prepend=points[:1]) * (line == np.roll(line, 1))[:, None]
    sides[:, 0] *= np.where(np.abs(points[:, 1]) <= 90, np.cos(np.radians(points[:, 1])), 1)
    starts, pieces = starts_of(np.bincount(line)), np.empty(len(lines), object)
    for number, (first, last) in enumerate(pairwise(starts.tolist())):  # few segments change along their length
        along = np.cumsum(np.hypot(*sides[first:last].T))
        start, end = shares[number] * along[-1]
        at = np.concatenate([[start], along[(along > start) & (along < end)], [end]])
        pieces[number] = shapely.linestrings(*(np.interp(at, along, axis) for axis in points[first:last].T))
    return pieces
