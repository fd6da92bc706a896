"""Reading an OpenStreetMap file into a `Store`, once for all the layers and themes of a build."""

import shutil
from contextlib import suppress
from pathlib import Path

import numpy as np
import osmium
import pyarrow as pa
import pyarrow.compute as pc
from filelock import FileLock
from osmium.osm import NODE, RELATION, WAY

from citygen.arrays import keep_freed_memory
from citygen.digests import digest_file
from citygen.sources.readers.layer import Layer, OpenRequest, reading, unreadable
from citygen.sources.readers.osm import opl
from citygen.sources.readers.osm.copies import mended, merged, writing
from citygen.sources.readers.osm.layers import open_layer
from citygen.sources.readers.osm.relations import AREA_TYPES, LINE_TYPES, resolve_relations
from citygen.sources.readers.osm.store import OBJECTS, Store, read_block, write_block
from citygen.sources.readers.osm.xml import standard_xml

PARSE_ERRORS = RuntimeError, ValueError, IndexError, osmium.InvalidLocationError
TABLES = {"n": "nodes", "w": "ways", "r": "relations"}
LARGE_FILE = 16 << 20  # bytes; a larger file's node locations, of 16 bytes each, are kept on disk


def open_osm(location: Path, layer: str, request: OpenRequest) -> Layer:
    """Open one of `layers.GEOMETRY_TYPES`. Requests whose scratch folders lie side by side share the store."""
    with reading(request.path):
        store = Store(request.scratch.with_name(f"osm-{digest_file(location)}"))
    try:
        with FileLock(store.folder.with_suffix(".lock")):
            if not store.folder.exists():
                _new_store(location, request).folder.rename(store.folder)
    except PARSE_ERRORS as error:  # an OSError, as from a full disk, is no fault of the file
        raise unreadable(request.path, error) from None
    return open_layer(store, layer, str(request.path))


def _new_store(location: Path, request: OpenRequest) -> Store:
    if location.suffix == ".osm":
        location = merged(standard_xml(location, request), request)
    try:
        store = _read(location, request)
    except PARSE_ERRORS as error:
        if not (isinstance(error, osmium.InvalidLocationError | UnicodeError) or "Unicode" in str(error)):
            raise
        store = _read(location := mended(location, request), request)
    if any(_has_repeats(store, table) for table in TABLES.values()):
        shutil.rmtree(store.folder)
        store = _read(merged(location, request), request)
    resolve_relations(store)
    return store


def _read(location: Path, request: OpenRequest) -> Store:
    """All nodes are read before any way, so the file may be in any order."""
    keep_freed_memory()
    text, index = request.new_file("objects.opl"), request.new_file("locations")
    store = Store(text.parent)
    on_disk = location.stat().st_size > LARGE_FILE and "," not in str(index)  # libosmium would cut the path at a comma
    locations = osmium.index.create_map(f"sparse_file_array,{index}" if on_disk else "flex_mem")
    locator = osmium.NodeLocationsForWays(locations)
    locator.ignore_errors()
    locator.apply_nodes_to_ways = not _has_locations_on_ways(location)
    for kinds, filters, fields in (NODE, [osmium.filter.EmptyTagFilter()], 4), (WAY | RELATION, [], 3):
        _write_text(location, kinds, text, locator, *filters)
        for letters, rows in opl.read_objects(text, fields):
            for letter in (present := letters.unique().to_pylist()):
                store.add(TABLES[letter], _by_id(rows.filter(pc.equal(letters, letter)) if present[1:] else rows))
    _locate_members(store, locations)
    del locator, locations
    index.write_bytes(b"")  # frees the space, though libosmium keeps the file open
    _locate_new_nodes(store, location, text)
    text.unlink()
    return store


def _write_text(location: Path, kinds: osmium.osm.osm_entity_bits, text: Path, *handlers: object) -> None:
    target = osmium.io.File(str(text), "opl,add_metadata=false,locations_on_ways=true")
    with osmium.io.Reader(str(location), kinds) as reader, writing(target) as writer:
        osmium.apply(reader, *handlers, writer)


def _has_locations_on_ways(location: Path) -> bool:
    """Whether `osmium add-locations-to-ways` made the file, which then lacks most nodes."""
    with osmium.io.Reader(str(location), osmium.osm.NOTHING) as reader:
        return any(reader.header().get(f"pbf_optional_feature_{n}") == "LocationsOnWays" for n in range(4))


def _by_id(rows: pa.RecordBatch) -> pa.RecordBatch:
    return rows if (np.diff(rows["id"].to_numpy()) > 0).all() else rows.sort_by("id")


def _locate_members(store: Store, locations: osmium.index.LocationTable) -> None:
    """Store the nodes that `other_relations` draws."""
    for rows in store.read("relations"):
        members = opl.read_members(rows["body"].filter(~opl.has_tag(rows["tags"], f"{AREA_TYPES}|{LINE_TYPES}")))
        nodes = []
        for node in np.unique(members.ids[(members.kind == "n") & (members.ids > 0)]).tolist():
            with suppress(KeyError):
                place = locations.get(node)
                nodes.append({"id": node, "tags": "", "body": f"n{node}x{place.lon}y{place.lat}"})
        store.add("member_nodes", pa.RecordBatch.from_pylist(nodes, OBJECTS))


def _locate_new_nodes(store: Store, location: Path, text: Path) -> None:
    """Give ways the places of nodes with negative ids, which editors give to new nodes and libosmium does not index."""
    paths = [path for path in store.blocks("ways") if _has_new_nodes(read_block(path)["body"])]
    if not paths:
        return
    _write_text(location, NODE, text)
    for _, rows in opl.read_objects(text, 4):
        store.add("member_nodes", _by_id(rows.filter(pc.less(rows["id"], 0))))
    for path in paths:
        ways = read_block(path)
        lists = opl.split_items(ways["body"])
        ids = pc.extract_regex(lists.flatten(), r"n(?P<id>-?\d+)").flatten()[0].cast(pa.int64()).to_numpy()
        points = pc.coalesce(store.take("member_nodes", np.minimum(ids, 0))["body"], lists.flatten())
        bodies = pc.binary_join(pa.ListArray.from_arrays(lists.offsets, points), ",")
        write_block(located := path.with_suffix(".new"), ways.set_column(2, "body", bodies))
        del ways  # Windows cannot replace a file that is mapped
        located.replace(path)


def _has_new_nodes(bodies: pa.Array) -> bool:
    return pc.any(pc.match_substring_regex(bodies, "n-")).as_py()


def _has_repeats(store: Store, table: str) -> bool:
    ids = np.concatenate([np.empty(0, np.int64), *(rows["id"].to_numpy().copy() for rows in store.read(table))])
    ids.sort(kind="stable")
    return bool((ids[1:] == ids[:-1]).any())
