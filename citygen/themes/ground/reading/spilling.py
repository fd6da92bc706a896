"""Hands the ground's features to the cells that they come near. The spilled rows have these columns:

id, kind              the feature's id, and the index of its config key in GROUND_KEYS
whole, shape          a hash of the whole feature, and of this part of it
area, angle           of the whole part, if it is a polygon, and of its longest side
node_ids              of a line's points, where they are known
tag_keys, tag_values  OpenStreetMap's tags, as two lists
home_x, home_y        a point on the feature. The cell that holds it lists the feature's problems, and counts it.
west...               the box round the feature, if the ground should reach that far; otherwise NaN
wkb                   the part, or the piece of a large polygon that is near the cell

A part that is too large to be handed out before the ground's extent is known has the key DEFERRED. A coast,
and the edge of an area that is open, has the key OUTLINE.
"""

from collections import Counter
from typing import get_args

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import shapely

from citygen.arrays import Floats, Hashes, Ints, Shapes, expand, widened
from citygen.config.ground import GROUND_KEYS
from citygen.hashing import hash_text, mix
from citygen.partition.cells import DEFERRED, OUTLINE, cell_boxes, cell_keys, cells_at
from citygen.partition.clipping import SLACK
from citygen.partition.spill import BOX
from citygen.problems import Action
from citygen.sources.tag_pairs import TagPairs
from citygen.themes.ground.reading.shapes import single_parts
from citygen.themes.ground.site import MARGIN
from citygen.themes.terrain.extent import LONG, STREETS
from citygen.themes.terrain.extent import MARGIN as LAND_MARGIN

TAG_LISTS = "tag_keys", "tag_values"
NODE_LIST = pa.list_(pa.int64())
# Tags with the reason for which a feature was changed or skipped before it reached a cell, which lists that reason.
NOTES: dict[Action, str] = {action: f"citygen:{action}" for action in get_args(Action)}
WHOLE = 600.0  # metres across. Smaller polygons, and runways, are never cut: their paint follows their outline.
LARGE = 3000.0  # metres across, beyond which a part is deferred


def reach_of(area: shapely.Geometry, length: float) -> Floats:
    """The box of whole cells that the ground of an `area` lies in."""
    box = widened(np.array(area.bounds), LAND_MARGIN) / length
    return np.append(np.floor(box[:2]), np.ceil(box[2:])) * length


def hand_to_cells(
    features: pa.Table,
    owner: Ints,
    parts: Shapes,
    length: float,
    within: Floats | None,
    excluded: shapely.Geometry | None = None,
    counts: Counter | None = None,
    homes: Floats | None = None,
) -> pa.Table:
    """The rows to spill for some features' valid parts. `owner` has each part's feature, in ascending order.

    With a box `within`, only the cells inside it get rows. With none, large parts are deferred. Nothing is left
    of a part inside the `excluded` area. `counts` gets the numbers that the ground's extent is judged by.
    With `homes` (features, 2), a piece of a large part has no trace of the rest: a change to one bay spares the sea.
    """
    if excluded:
        owner, parts = _outside(owner, parts, excluded)
    if within is not None:
        is_near = _meet(shapely.bounds(parts), widened(within, MARGIN))
        owner, parts = owner[is_near], parts[is_near]
    wkb = pa.array(shapely.to_wkb(parts), pa.large_binary())
    rows = _described(features, owner, parts, wkb, Counter() if counts is None else counts)
    if homes is not None:
        rows = _without_the_whole(rows, homes[owner], _across(shapely.bounds(parts)) > WHOLE)
    is_large = (_across(shapely.bounds(parts)) > LARGE) & (within is None)
    placed = cut_to_cells(rows.filter(~is_large), parts[~is_large], length, within)
    deferred = rows.filter(is_large)
    return pa.concat_tables([placed, _keyed(deferred, np.full(len(deferred), DEFERRED), _digests(deferred))])


def keep_outlines(features: pa.Table, owner: Ints, lines: Shapes) -> pa.Table:
    """The rows to spill for lines that are closed into areas once the ground's extent is known."""
    rows = _described(features, owner, lines, pa.array(shapely.to_wkb(lines), pa.large_binary()), Counter())
    rows = _with_columns(rows, dict.fromkeys(BOX, np.full(len(rows), np.nan)))
    return _keyed(rows, np.full(len(rows), OUTLINE), _digests(rows))


def cut_to_cells(rows: pa.Table, parts: Shapes, length: float, within: Floats | None) -> pa.Table:
    """Each described part's rows for the cells that it comes near. A piece depends on its part and its cell alone."""
    rows, bounds = _at_home(rows, parts, within), shapely.bounds(parts)
    low, high = cells_at(bounds[:, :2] - MARGIN, length), cells_at(bounds[:, 2:] + MARGIN, length)
    if within is not None:
        first, last = cells_at(within[:2] + length / 2, length), cells_at(within[2:] - SLACK / 2, length)
        low, high = np.maximum(low, np.minimum(first, last)), np.minimum(high, last)
    spans = np.maximum(high - low + 1, 0)
    strip, column = expand(low[:, 0], spans[:, 0])
    at, row = expand(low[strip, 1], spans[strip, 1])
    part, keys = strip[at], cell_keys(np.stack([column[at], row], axis=1))

    boxes = widened(cell_boxes(keys, length), MARGIN)
    is_near = ((bounds[part, :2] >= boxes[:, :2]) & (bounds[part, 2:] <= boxes[:, 2:])).all(axis=1)
    is_wide = _across(bounds) > WHOLE
    shapely.prepare(parts[is_wide])
    is_near[~is_near] = shapely.intersects(parts[part[~is_near]], shapely.box(*boxes[~is_near].T))
    is_runway = TagPairs.from_lists(*(rows[name].combine_chunks() for name in TAG_LISTS)).have("aeroway=runway")
    is_cut = (is_wide & (shapely.get_dimensions(parts) == 2) & ~is_runway)[part]
    whole, cut = np.flatnonzero(is_near & ~is_cut), np.flatnonzero(is_near & is_cut)

    pieces = shapely.box(*widened(boxes[cut], SLACK).T)
    is_crossed = ~shapely.contains_properly(parts[part[cut]], pieces)
    pieces[is_crossed] = parts[part[cut]][is_crossed] & pieces[is_crossed]
    which, pieces = single_parts(pieces)
    cut, pieces = cut[which][shapely.get_dimensions(pieces) == 2], pieces[shapely.get_dimensions(pieces) == 2]
    wkb, digests = pa.array(shapely.to_wkb(pieces), pa.large_binary()), _digests(rows)
    cut_rows = rows.drop_columns("wkb").take(part[cut]).append_column("wkb", [wkb]).select(rows.column_names)
    return pa.concat_tables(
        [
            _keyed(rows.take(part[whole]), keys[whole], digests[part[whole]]),
            _keyed(cut_rows, keys[cut], mix(digests[part[cut]] + hash_text(wkb))),
        ]
    )


def _outside(owner: Ints, parts: Shapes, excluded: shapely.Geometry) -> tuple[Ints, Shapes]:
    shapely.prepare(excluded)
    parts, meets = parts.copy(), shapely.intersects(excluded, parts)
    parts[meets] = parts[meets] - excluded
    which, parts = single_parts(parts)
    return owner[which], parts


def _described(features: pa.Table, owner: Ints, parts: Shapes, wkb: pa.Array, counts: Counter) -> pa.Table:
    """A row for each part, with all columns but its cell's key."""
    rows, dimensions = features.take(owner), shapely.get_dimensions(parts)
    _, firsts, feature, sizes = np.unique(owner, return_index=True, return_inverse=True, return_counts=True)
    nodes = rows["node_ids"].combine_chunks()
    has_all = pc.list_value_length(nodes).fill_null(-1).to_numpy() == shapely.get_num_points(parts)
    nodes = nodes.take(pa.array(np.arange(len(nodes)), mask=~has_all | (sizes[feature] > 1)))

    bounds, boxes = shapely.bounds(parts), np.tile([np.inf, np.inf, -np.inf, -np.inf], (len(firsts), 1))
    np.minimum.at(boxes[:, :2], feature, bounds[:, :2])
    np.maximum.at(boxes[:, 2:], feature, bounds[:, 2:])
    boxes, is_street = boxes[feature], (rows["kind"].to_numpy() == GROUND_KEYS.index("roads")) & (dimensions == 1)
    is_long = _across(boxes) > LONG
    boxes[(dimensions == 0) | (is_long & ~is_street)] = np.nan
    counts.update({(STREETS, False): int((is_street & ~is_long).sum()), (STREETS, True): int(is_long[is_street].sum())})

    homes = shapely.get_coordinates(shapely.point_on_surface(parts[firsts]))[feature]
    columns = {name: rows[name] for name in ("id", "kind", "whole", "tag_keys", "tag_values")}
    columns |= {"shape": hash_text(wkb), "area": shapely.area(parts), "angle": _angles(parts), "node_ids": nodes}
    return pa.table(columns | dict(zip(["home_x", "home_y", *BOX], [*homes.T, *boxes.T], strict=True)) | {"wkb": wkb})


def _without_the_whole(rows: pa.Table, homes: Floats, is_cut: np.ndarray) -> pa.Table:
    columns = {"home_x": homes[:, 0], "home_y": homes[:, 1]}
    for name, value in ("shape", 0), ("area", np.inf), ("angle", 0):
        columns[name] = np.where(is_cut, value, rows[name].to_numpy())
    return _with_columns(rows, columns)


def _with_columns(rows: pa.Table, columns: dict) -> pa.Table:
    return pa.table(dict(zip(rows.column_names, rows.columns, strict=True)) | columns)


def _at_home(rows: pa.Table, parts: Shapes, within: Floats | None) -> pa.Table:
    """The rows, with the home of a feature that lies partly beyond the box moved into it."""
    if within is None:
        return rows
    homes = np.stack([rows["home_x"].to_numpy(), rows["home_y"].to_numpy()], axis=1)
    away = np.flatnonzero(~_meet(np.tile(homes, 2), within))
    inside, part = shapely.get_coordinates(
        shapely.point_on_surface(parts[away] & shapely.box(*within)), return_index=True
    )
    _, firsts, feature = np.unique(rows["whole"].to_numpy()[away[part]], return_index=True, return_inverse=True)
    homes[away[part]] = inside[firsts][feature]
    return (
        rows.drop_columns(["home_x", "home_y"])
        .append_column("home_x", [homes[:, 0]])
        .append_column("home_y", [homes[:, 1]])
        .select(rows.column_names)
    )


def _angles(parts: Shapes) -> Floats:
    """The direction of each polygon's longest outer side, in radians anticlockwise from east; 0 for other shapes."""
    points, part = shapely.get_coordinates(shapely.get_exterior_ring(parts), return_index=True)
    is_side = part[1:] == part[:-1]
    sides, part, angles = np.diff(points, axis=0)[is_side], part[1:][is_side], np.zeros(len(parts))
    order = np.lexsort([-np.hypot(*sides.T), part])
    longest = order[np.unique(part[order], return_index=True)[1]]
    angles[part[longest]] = np.arctan2(sides[longest, 1], sides[longest, 0])
    return angles


def _digests(rows: pa.Table) -> Hashes:
    """A hash of all that a cell reads of each part."""
    digests = np.zeros(len(rows), np.uint64)
    for name in ("kind", "whole", "shape", "home_x", "home_y"):
        values = rows[name].to_numpy()
        digests = mix(digests + (values.view(np.uint64) if values.dtype.kind == "f" else values.astype(np.uint64)))
    for name in ("tag_keys", "tag_values", "node_ids"):
        texts = pc.binary_join(rows[name].combine_chunks().cast(pa.list_(pa.string())), "\0")
        digests = mix(digests + hash_text(texts))
    return digests


def _keyed(rows: pa.Table, keys: Ints, digests: Hashes) -> pa.Table:
    """The rows with the columns that a partition needs. Their ids need not be unique."""
    more = {"key": keys, "digest": digests, "id_hash": rows["whole"], "occurrence": rows["whole"]}
    more["points"] = pc.divide(pc.binary_length(rows["wkb"]), 16).cast(pa.int32())
    return _with_columns(rows, more)


def _across(boxes: Floats) -> Floats:
    return (boxes[:, 2:] - boxes[:, :2]).max(axis=1)


def _meet(boxes: Floats, other: Floats) -> np.ndarray:
    return np.all((boxes[:, :2] <= other[2:]) & (boxes[:, 2:] >= other[:2]), axis=1)
