"""What relations mean for the layer of areas. Three tables are added to the store:

areas       the `id`, `tags` and `wkb` of each multipolygon, and of each building relation that gives no outline
replaced    the `id` of each way that only repeats the multipolygon whose outer ring it is
parents     the `kind` and `id` of each part of a `type=building` relation, and its `outline`, as `way/7`
"""

import numpy as np
import pyarrow as pa

from citygen.arrays import Bools, Ints, take_rows
from citygen.sources.readers.osm import opl
from citygen.sources.readers.osm.rings import assemble
from citygen.sources.readers.osm.store import Store
from citygen.sources.wkb import placeholder_wkb

AREA_TYPES, LINE_TYPES = "type=(?:multipolygon|boundary)", "type=(?:multilinestring|route)"
BUILDING = "building(?::part)?=[^,]*"
# The keys that make an area of a closed way.
AREA_KEYS = (
    *("building", "building:part", "aeroway", "amenity", "historic", "landuse", "leisure", "man_made", "military"),
    *("natural", "office", "shop", "sport", "tourism"),
)
UNTELLING_KEYS = ("type", "area", "created_by", "source")
RELATIONS_AT_ONCE = 2000  # the ways of so many are in memory together

WAYS_MISSING = placeholder_wkb("some of the relation's ways are not in the file, as at an extract's edge")
NODES_MISSING = placeholder_wkb("too many of the outline's nodes are not in the file, as at an extract's edge")
NO_RING = placeholder_wkb("the relation's ways do not make a ring")
NO_MULTIPOLYGON = placeholder_wkb("the relation is not a multipolygon, so it has no outline of its own")


def resolve_relations(store: Store) -> None:
    for rows in store.read("relations"):
        is_area = opl.has_tag(rows["tags"], AREA_TYPES)
        areas = rows.filter(is_area)
        for start in range(0, len(areas), RELATIONS_AT_ONCE):
            _add_areas(store, areas.slice(start, RELATIONS_AT_ONCE))
        _add_shapeless(store, rows.filter(~is_area & opl.has_tag(rows["tags"], BUILDING)))
        _add_parents(store, rows.filter(opl.has_tag(rows["tags"], "type=building")))


def _add_areas(store: Store, rows: pa.RecordBatch) -> None:
    members = opl.read_members(rows["body"])
    members = opl.Members(*take_rows(members, (members.kind == "w") & (members.role != "subarea")))
    once = np.unique(np.stack([members.relation, members.ids], axis=1), axis=0, return_index=True)[1]
    members = opl.Members(*take_rows(members, np.sort(once)))  # a way that is listed twice would cancel itself
    ways = store.take("ways", members.ids)
    lacks_ways = _any_member(members.relation, ways["id"].is_null().to_numpy(zero_copy_only=False), len(rows))
    lacks_nodes = _any_member(members.relation, opl.has_tag(ways["body"].fill_null(""), "n[^x]*xy"), len(rows))
    whole = ~lacks_ways[members.relation]
    shapes = assemble(members.relation[whole], ways["body"].filter(whole), members.role[whole] == "inner")

    tags, replaced = rows["tags"].to_pylist(), []
    is_outer = np.isin(members.role, ["outer", ""]) & np.isin(members.relation, list(shapes))
    outers = np.flatnonzero(is_outer & opl.has_tag(ways["tags"].fill_null(""), f"(?:{'|'.join(AREA_KEYS)})=[^,]*"))
    is_closed = opl.read_points(ways["body"].take(outers)).is_closed
    for outer in outers[is_closed].tolist():
        row, own = members.relation[outer], ways["tags"][outer].as_py()
        if not _telling(tags[row]):  # until 2017, a multipolygon's tags could stand on its outer ring
            tags[row] = f"{own},{tags[row]}"
        if _repeats(_telling(own), _telling(tags[row])):
            replaced.append(members.ids[outer])
    store.add("replaced", pa.record_batch({"id": pa.array(replaced, pa.int64())}))

    faults = np.array([NO_RING, NODES_MISSING, WAYS_MISSING], object)[np.where(lacks_ways, 2, lacks_nodes)]
    wkb = pa.array([shapes.get(row, fault) for row, fault in enumerate(faults)], pa.binary())
    areas = pa.record_batch({"id": rows["id"], "tags": pa.array(tags, pa.string()), "wkb": wkb})
    store.add("areas", areas.filter(np.isin(np.arange(len(rows)), list(shapes)) | opl.has_tag(areas["tags"], BUILDING)))


def _telling(tags: str) -> dict[str, str]:
    """The tags that say what an area is."""
    return {
        key: value for key, _, value in (tag.partition("=") for tag in tags.split(",")) if key not in UNTELLING_KEYS
    }


def _repeats(way: dict[str, str], relation: dict[str, str]) -> bool:
    """Whether an outer ring is its relation over again, and so would fill the relation's holes.

    A school on the rim of its grounds is a thing of its own, and so is a part with a height of its own.
    """
    if "building:part" in way:
        return way.items() <= relation.items()
    if "building" in way:
        return way["building"] != "no" != relation.get("building", "no")
    return all(relation.get(key) == way[key] for key in AREA_KEYS if key in way)


def _add_shapeless(store: Store, rows: pa.RecordBatch) -> None:
    """Placeholders for relations that are tagged as buildings, but for a `type=building` whose members stand for it."""
    members = opl.read_members(rows["body"])
    stands_for_it = np.zeros(len(members.ids), bool)
    for kind, table in ("w", "ways"), ("r", "relations"):
        tags = store.take(table, members.ids[members.kind == kind])["tags"]
        stands_for_it[members.kind == kind] = opl.has_tag(tags.fill_null(""), BUILDING)
    has_members = _any_member(members.relation, stands_for_it, len(rows))
    rows = rows.filter(~(has_members & opl.has_tag(rows["tags"], "type=building")))
    store.add("areas", rows.select(["id", "tags"]).append_column("wkb", pa.repeat(NO_MULTIPOLYGON, len(rows))))


def _add_parents(store: Store, rows: pa.RecordBatch) -> None:
    """The parts of a relation with no outline, or with several, are left to find theirs by where they lie."""
    members = opl.read_members(rows["body"])
    outlines = np.flatnonzero((members.role == "outline") & (members.kind != "n"))
    names = np.full(len(rows), None, object)
    names[members.relation[outlines]] = [
        f"{'way' if members.kind[at] == 'w' else 'relation'}/{members.ids[at]}" for at in outlines
    ]
    has_one = np.bincount(members.relation[outlines], minlength=len(rows)) == 1
    relation, kind, ids, _ = take_rows(members, (members.role == "part") & has_one[members.relation])
    store.add("parents", pa.record_batch({"kind": kind, "id": ids, "outline": pa.array(names[relation], pa.string())}))


def _any_member(relation: Ints, is_so: Bools, count: int) -> Bools:
    """(relations,) Whether `is_so` holds for any of a relation's members."""
    return np.bincount(relation[is_so], minlength=count) > 0
