"""Building ids, and the hash of a footprint's shape."""

from collections.abc import Collection

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from citygen.arrays import Bools, Hashes, reduce_groups, run_starts, starts_of
from citygen.config.objects import PARENT_TAG
from citygen.geometry.footprints import Footprints
from citygen.hashing import hash_text, hexadecimal, mix
from citygen.sources.tags import as_text, read_tag

OSM_TYPES = ["way", "relation", "node"]
ID_COLUMNS = ("osm_way_id", "osm_id", "@id", "osm_type", "element", "element_type", "id")
SUFFIX_MARK = "#"


def is_openstreetmap(columns: Collection[str]) -> bool:
    return any(name.lower() in ("osm_way_id", "osm_id", "osm_type", "@id", "other_tags") for name in columns)


def hash_shapes(footprints: Footprints, wkb: pa.Array) -> Hashes:
    """A hash of each footprint's edges, whatever the direction, starting point and order of its rings.

    A geometry with no polygon is hashed by its bytes.
    """
    x, y = ((axis + 0.0).view(np.uint64) for axis in (footprints.x, footprints.y))  # -0.0 becomes 0.0
    points = mix(mix(x) + y)
    rings = reduce_groups(np.add, mix(points + points[footprints.next_point]), footprints.ring_starts)
    polygons = reduce_groups(np.add, mix(rings + footprints.is_hole), footprints.polygon_starts)
    hashes = reduce_groups(np.add, mix(polygons), footprints.feature_starts)
    others = np.flatnonzero(footprints.polygon_counts == 0)
    hashes[others] = hash_text(wkb.take(others))
    return hashes


def read_ids(batch: pa.RecordBatch, id_tags: list[str], layer: str, shapes: Hashes) -> pa.Array:
    """For each row: an id tag, else the OpenStreetMap id, else the column `id`, else the shape's hash."""
    ids = given_ids(batch, id_tags, layer)
    return pc.coalesce(ids, hexadecimal(shapes, 16)) if ids.null_count else ids


def given_ids(batch: pa.RecordBatch, id_tags: list[str], layer: str) -> pa.Array:
    """The ids that the rows' tags give; null where only the shape can name a row."""
    tagged = [read_tag(batch, tag) for tag in id_tags]
    if PARENT_TAG in batch.schema.names:  # a part has inherited its building's `id_tag`
        tagged = [pc.if_else(batch.column(PARENT_TAG).is_valid(), None, ids) for ids in tagged]
    options = tagged + _column_ids(batch, layer)
    return pc.coalesce(*options) if options else pa.nulls(len(batch), pa.string())


def with_suffix(ids: pa.Array, shapes: Hashes) -> pa.Array:
    """Each id with 8 digits of its shape's hash, as in `7#3fa9c2d1`."""
    return pc.binary_join_element_wise(ids, hexadecimal(shapes, 8), SUFFIX_MARK)


def make_unique(ids: pa.Array, repeats: Bools, shapes: Hashes, contents: Hashes) -> pa.Array:
    """Give a suffix to each id that `repeats` marks. All arrays are (rows,).

    Rows that also share their shape are numbered in the order of their `contents` hashes: `7#3fa9c2d1`,
    `7#3fa9c2d1-2`. Rows with equal contents too get the same id.
    """
    suffixed = with_suffix(ids.filter(repeats), shapes[repeats])
    names = hash_text(suffixed)
    order = np.lexsort([contents[repeats], names])
    starts = run_starts(names[order])
    distinct = starts_of(np.append(True, np.diff(contents[repeats][order]) != 0)[: len(names)])  # duplicates share one
    number = np.empty(len(names), np.int64)
    number[order] = distinct[1:] - np.repeat(distinct[starts[:-1]], np.diff(starts))
    numbered = pc.binary_join_element_wise(suffixed, pa.array(number).cast(pa.string()), "-")
    return pc.replace_with_mask(ids, repeats, pc.if_else(number > 1, numbered, suffixed))


def _column_ids(batch: pa.RecordBatch, layer: str) -> list[pa.Array]:
    """The ids that ID_COLUMNS give, such as `way/45`: a (rows,) array for each spelling, the best first."""
    found = {name: as_text(batch.column(name)) for name in ID_COLUMNS if name in batch.schema.names}
    ids = [found["@id"]] if "@id" in found else []
    if "osm_way_id" in found:
        ids.append(pc.binary_join_element_wise("way", found["osm_way_id"], "/"))
    # Ways and relations are numbered apart, and a bare number does not say which it is.
    number = found.get("osm_id", found.get("id"))
    for name in ("osm_type", "element", "element_type"):
        if name in found and number is not None:
            kind = pc.if_else(pc.is_in(found[name], pa.array(OSM_TYPES)), found[name], None)
            ids.append(pc.binary_join_element_wise(kind, number, "/"))
    if "osm_id" in found and ("osm_way_id" in found or layer == "multipolygons"):
        ids.append(pc.binary_join_element_wise("relation", found["osm_id"], "/"))
    return ids + [found[name] for name in ("osm_id", "id") if name in found]
