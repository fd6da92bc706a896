"""OpenStreetMap's own files. GDAL assembles the outlines, and osmium finds the buildings that it drops."""

import json
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import osmium
import pyarrow as pa
from osmium.filter import IdFilter, KeyFilter

from citygen.sources.readers.gdal import GdalLayer, open_gdal
from citygen.sources.readers.layer import BATCH_ROWS, WKB, BoundingBox, Layer, OpenRequest, reading
from citygen.sources.readers.osm_xml import standard_xml
from citygen.sources.wkb import placeholder_wkb

AREAS = "multipolygons"
IDS = {"w": "osm_way_id", "r": "osm_id"}
INCOMPLETE = placeholder_wkb("the outline is open, or cut off by the extract's edge")
PARSE_ERRORS = RuntimeError, ValueError, IndexError


@dataclass(frozen=True, kw_only=True)
class OsmAreas(GdalLayer):
    """GDAL's layer of areas, followed by a placeholder for each building that GDAL could not assemble."""

    def batches(self, columns: list[str], box: BoundingBox | None, size: int = BATCH_ROWS) -> Iterator[pa.RecordBatch]:
        seen: dict[str, list[np.ndarray]] = {kind: [np.empty(0, np.int64)] for kind in IDS}
        for batch in super().batches(list(dict.fromkeys([*columns, *IDS.values()])), None, size):
            for kind, column in IDS.items():
                seen[kind].append(batch.column(column).drop_null().cast(pa.int64()).to_numpy())
            yield batch.select([*columns, WKB])
        with reading(self.label, *PARSE_ERRORS):
            lost = self._lost({kind: set(np.concatenate(ids).tolist()) for kind, ids in seen.items()})
        if lost:
            arrays = [pa.array([row.get(name) for row in lost], pa.string()) for name in columns]
            yield pa.record_batch([*arrays, pa.repeat(INCOMPLETE, len(lost))], [*columns, WKB])

    def _lost(self, seen: dict[str, set[int]]) -> list[dict[str, str]]:
        """The columns of each building that GDAL left out."""
        lost = {}
        for item in self._scan(osmium.osm.WAY | osmium.osm.RELATION, KeyFilter("building", "building:part")):
            kind = item.type_str()
            if item.id not in seen[kind] and (kind == "w" or item.tags.get("type") == "multipolygon"):
                tags = dict(item.tags)
                lost[kind, item.id] = {name: tags[name] for name in tags if name not in IDS.values()}
                lost[kind, item.id] |= {IDS[kind]: str(item.id), "other_tags": json.dumps(tags)}
        for relation in self._scan(osmium.osm.RELATION, IdFilter(list(map(abs, seen["r"])))) if lost else []:
            for member in relation.members:  # a ring that repeats its relation's tags is no second building
                if member.role == "outer" and "building" in relation.tags:
                    lost.pop((member.type, member.ref), None)
        return list(lost.values())

    def _scan(self, kinds: osmium.osm.osm_entity_bits, only: object) -> Iterator:
        return iter(osmium.FileProcessor(str(self.location), kinds).with_filter(only))


def sorted_file(location: Path, request: OpenRequest) -> Path:
    """The file, or a sorted copy. GDAL needs nodes before ways, which editors and Overpass do not promise."""
    with reading(request.path, *PARSE_ERRORS):
        if location.suffix == ".pbf" and _is_sorted(location):
            return location
        ordered, merger = request.new_file("sorted.osm.pbf"), osmium.MergeInputReader()
        merger.add_file(str(standard_xml(location, request) if location.suffix == ".osm" else location))
        with osmium.SimpleWriter(str(ordered), overwrite=True) as writer:
            merger.apply(writer, simplify=True)
    return ordered


def _is_sorted(location: Path) -> bool:
    """Whether the header says that the file is sorted, or else whether the file starts with a node."""
    processor = osmium.FileProcessor(str(location))
    if processor.header.get("sorting") == "Type_then_ID":
        return True
    return next((isinstance(item, osmium.osm.Node) for item in processor), True)


def open_osm(location: Path, layer: str, request: OpenRequest) -> Layer:
    """Open a layer without GDAL's own index of nodes, which needs rising, positive ids."""
    settings = shutil.copyfile(Path(__file__).with_name("osmconf.ini"), request.new_file("osmconf.ini"))
    plain = open_gdal(location, layer, request, USE_CUSTOM_INDEXING="NO", CONFIG_FILE=str(settings))
    return OsmAreas(**vars(plain)) if layer == AREAS else plain
