"""What relations mean for the layer of areas. Five tables are added to the store:

areas       the `id`, `tags` and `wkb` of each multipolygon, and of each relation that is itself the building
outlines    the same for each multipolygon of water or land cover that an extract cuts, with its open rings as lines
shores      the `id` of each way with area tags of its own that is only a stretch of a multipolygon's outer ring
replaced    the `id` of each way that only repeats the multipolygon whose outer ring it is
parents     the `kind` and `id` of each part of a `type=building` relation, and its `outline`, as `way/7`
"""

import numpy as np
import pyarrow as pa

from citygen.arrays import Bools, Ints, take_rows
from citygen.sources.readers.osm import opl
from citygen.sources.readers.osm.rings import assemble, divide
from citygen.sources.readers.osm.store import Store
from citygen.sources.wkb import placeholder_wkb

AREA_TYPES, LINE_TYPES = "type=(?:multipolygon|boundary)", "type=(?:multilinestring|route)"
BUILDING = "building(?::part)?=[^,]*"
# The keys that make an area of a closed way.
AREA_KEYS = (
    *("building", "building:part", "aeroway", "amenity", "historic", "landuse", "leisure", "man_made", "military"),
    *("natural", "office", "shop", "sport", "tourism"),
)
WATER = "natural=water|waterway=(?:riverbank|dock)|landuse=(?:reservoir|basin)"
GROUND = f"{WATER}|(?:natural|landuse|leisure|amenity)=[^,]*"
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
        is_group, is_listed = opl.has_tag(rows["tags"], "type=building"), opl.has_tag(rows["tags"], BUILDING) & ~is_area
        is_listed[is_group] &= ~_add_groups(store, rows.filter(is_group))
        shapeless = rows.filter(is_listed).select(["id", "tags"])
        store.add("areas", shapeless.append_column("wkb", pa.repeat(NO_MULTIPOLYGON, len(shapeless))))


def _add_areas(store: Store, rows: pa.RecordBatch, only_outlines: bool = False) -> None:
    members = opl.read_members(rows["body"])
    is_ring = members.role == "outline" if only_outlines else members.role != "subarea"
    members = opl.Members(*take_rows(members, (members.kind == "w") & is_ring))
    once = np.unique(np.stack([members.relation, members.ids], axis=1), axis=0, return_index=True)[1]
    members = opl.Members(*take_rows(members, np.sort(once)))  # a way that is listed twice would cancel itself
    ways = store.take("ways", members.ids)
    lacks_ways = _any_member(members.relation, ways["id"].is_null().to_numpy(zero_copy_only=False), len(rows))
    lacks_nodes = _any_member(members.relation, opl.has_tag(ways["body"].fill_null(""), "n[^x]*xy"), len(rows))
    whole = ~lacks_ways[members.relation]
    shapes, invalid = assemble(members.relation[whole], ways["body"].filter(whole), members.role[whole] == "inner")
    _divide_cut_areas(store, rows, members, ways["body"], np.union1d(invalid, np.flatnonzero(lacks_ways)), shapes)

    tags, replaced = rows["tags"].to_pylist(), []
    is_outer = np.isin(members.role, ["outer", ""]) & np.isin(members.relation, list(shapes))
    outers = np.flatnonzero(is_outer & opl.has_tag(ways["tags"].fill_null(""), f"(?:{'|'.join(AREA_KEYS)})=[^,]*"))
    is_closed = opl.read_points(ways["body"].take(outers)).is_closed
    is_shore = (members.role != "inner") & opl.has_tag(ways["tags"].fill_null(""), GROUND)
    is_shore &= opl.has_tag(rows["tags"], GROUND)[members.relation]
    store.add("shores", pa.record_batch({"id": members.ids[is_shore]}))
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


def _divide_cut_areas(
    store: Store, rows: pa.RecordBatch, members: opl.Members, bodies: pa.Array, invalid: Ints, shapes: dict[int, bytes]
) -> None:
    """Store the open outlines of water and land cover, and leave only their whole polygons in `shapes`."""
    is_ground = opl.has_tag(rows["tags"], GROUND) & ~opl.has_tag(rows["tags"], BUILDING)
    is_water, is_there = opl.has_tag(rows["tags"], WATER), bodies.is_valid().to_numpy(zero_copy_only=False)
    outlines = {}
    for row in invalid[is_ground[invalid]].tolist():
        own = np.flatnonzero((members.relation == row) & is_there)
        whole, rest = divide(bodies.take(own), members.role[own] == "inner", is_water[row])
        if rest:
            outlines[row] = rest
            shapes.pop(row, None)
        if whole:
            shapes.setdefault(row, whole)
    cut = rows.select(["id", "tags"]).take(pa.array(list(outlines), pa.int64()))
    store.add("outlines", cut.append_column("wkb", pa.array(outlines.values(), pa.binary())))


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


def _add_groups(store: Store, rows: pa.RecordBatch) -> Bools:
    """Ties the parts of `type=building` relations to their outlines, and says which relations give something to build.

    A member with no role has the one that its tags imply. A relation that is tagged as the building, where its outline
    is not, is itself the outline. The parts of one with no outline, or with several, find theirs by where they lie.
    """
    members = opl.read_members(rows["body"])
    is_whole, is_part = np.zeros((2, len(members.ids)), bool)
    for kind, table in ("w", "ways"), ("r", "relations"):
        own = members.kind == kind
        tags = store.take(table, members.ids[own])["tags"].fill_null("")
        is_whole[own], is_part[own] = (opl.has_tag(tags, f"{key}=[^,]*") for key in ("building", "building:part"))

    def in_any(is_so: Bools) -> Bools:
        return _any_member(members.relation, is_so, len(rows))

    is_outline, has_no_role = (members.role == "outline") & (members.kind != "n"), members.role == ""
    stands_in = opl.has_tag(rows["tags"], "building=[^,]*") & in_any(is_outline & (members.kind == "w"))
    stands_in &= ~in_any(is_whole | (is_outline & is_part))
    if stands_in.any():
        _add_areas(store, rows.filter(stands_in), only_outlines=True)
    outlines = np.flatnonzero(is_outline | (has_no_role & is_whole & ~is_part & ~in_any(is_outline)[members.relation]))
    names = np.full(len(rows), None, object)
    names[members.relation[outlines]] = [
        f"{'way' if members.kind[at] == 'w' else 'relation'}/{members.ids[at]}" for at in outlines
    ]
    names[stands_in] = [f"relation/{number}" for number in rows["id"].filter(stands_in).to_pylist()]
    has_one = stands_in | (np.bincount(members.relation[outlines], minlength=len(rows)) == 1)
    is_tied = ((members.role == "part") | (has_no_role & is_part)) & has_one[members.relation]
    relation, kind, ids, _ = take_rows(members, is_tied)
    store.add("parents", pa.record_batch({"kind": kind, "id": ids, "outline": pa.array(names[relation], pa.string())}))
    return stands_in | in_any(is_whole | is_part)


def _any_member(relation: Ints, is_so: Bools, count: int) -> Bools:
    """(relations,) Whether `is_so` holds for any of a relation's members."""
    return np.bincount(relation[is_so], minlength=count) > 0
