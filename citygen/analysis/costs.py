"""Where a city's triangles, draw calls, bytes and texture memory go.

One rule covers all that is shared: a row counts in full whatever it uses, and the total counts each thing once.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from citygen.arrays import Bools, Ints, run_starts
from citygen.errors import InputError, suggest
from citygen.export.glb_reader import FEATURE, Glb, Json, Node, open_glb
from citygen.export.tables import read_table
from citygen.pipeline.manifest import Manifest, Table

COSTS = ("triangles", "draw_calls", "instances", "bytes", "texture_bytes")
LABELS = {  # the columns that name a row
    "object": ("object",),
    "tile": ("tile", "object"),
    "material": ("material", "object"),
    "building": ("id", "object", "tile"),
}
TEXEL_BYTES = 4  # GPUs keep 8-bit images as RGBA, whatever the file holds


class Stats(NamedTuple):
    rows: pa.Table  # the costliest first
    total: dict[str, int]


@dataclass
class _Cost:
    triangles: int = 0
    draw_calls: int = 0
    instances: int = 0
    bytes: int = 0
    textures: dict[str, int] = field(default_factory=dict)  # memory, by image

    def add(self, other: "_Cost") -> None:
        self.triangles += other.triangles
        self.draw_calls += other.draw_calls
        self.instances += other.instances
        self.bytes += other.bytes
        self.textures |= other.textures

    def figures(self) -> dict[str, int]:
        values = self.triangles, self.draw_calls, self.instances, self.bytes, sum(self.textures.values())
        return dict(zip(COSTS, values, strict=True))


def measure(folder: Path, manifest: Manifest, by: str, sort: str = "triangles") -> Stats:
    for key, value, known in (("by", by, tuple(LABELS)), ("sort", sort, COSTS)):
        if value not in known:
            raise InputError(f'{key}: cannot be "{value}".{suggest(str(value), known, listing="Choose from")}')
    schema = pa.schema(dict.fromkeys(LABELS[by], pa.string()) | dict.fromkeys(COSTS, pa.int64()))
    total, memory = _Cost(), dict[str, int]()
    groups = defaultdict[tuple[str, ...], _Cost](_Cost)
    if by == "object":
        groups.update({(name,): _Cost() for name in manifest.objects})
    tables, buildings = {table.tile: table for table in manifest.tables}, [schema.empty_table()]
    for entry in manifest.tiles:
        with open_glb(folder, entry.path) as glb:
            tile = _Tile(glb, memory)
            total.add(whole := tile.whole())
            if by == "building":
                buildings.append(_building_rows(folder, tables[entry.path], tile).cast(schema))
            elif by == "material":
                for name, cost in tile.materials():
                    groups[name, entry.object].add(cost)
            else:
                groups[(entry.path, entry.object) if by == "tile" else (entry.object,)].add(whole)
    listed = [dict(zip(LABELS[by], key, strict=True)) | cost.figures() for key, cost in sorted(groups.items())]
    rows = pa.concat_tables([*buildings, pa.Table.from_pylist(listed, schema)]).combine_chunks()
    return Stats(rows.take(np.argsort(-rows[sort].to_numpy(), kind="stable")), total.figures())


def texture_memory(width: int, height: int) -> int:
    """Of an image and its mipmaps, down to one texel."""
    levels = range(max(width, height).bit_length())
    return TEXEL_BYTES * sum(max(width >> level, 1) * max(height >> level, 1) for level in levels)


class _Call(NamedTuple):
    """One draw call."""

    node: Node
    primitive: Json
    material: str
    images: list[int]

    @property
    def mesh_accessors(self) -> list[int]:
        indices = [self.primitive["indices"]] if "indices" in self.primitive else []
        return [*self.primitive["attributes"].values(), *indices]


class _Tile:
    def __init__(self, glb: Glb, memory: dict[str, int]) -> None:
        """`memory` keeps each image's texture memory from tile to tile."""
        self.glb, self.memory = glb, memory
        self.calls = []
        for node in glb.nodes():
            for primitive in node.primitives:
                material = glb.material(primitive)
                self.calls.append(_Call(node, primitive, material["name"], list(glb.maps(material).values())))

    def whole(self) -> _Cost:
        return self._cost(self.calls, self.glb.size)

    def materials(self) -> Iterator[tuple[str, _Cost]]:
        by_name = defaultdict(list)
        for call in self.calls:
            by_name[call.material].append(call)
        for name, calls in by_name.items():
            accessors = {one for call in calls for one in (*call.mesh_accessors, *call.node.instancing.values())}
            images = {image for call in calls for image in call.images}
            yield name, self._cost(calls, self.stored(accessors) + sum(map(self.glb.embedded_bytes, images)))

    def stored(self, accessors: Iterable[int]) -> int:
        return sum(self.glb.count(one) * self.glb.element_bytes(one) for one in accessors)

    def texture(self, image: int) -> tuple[str, int]:
        key = self.glb.image_key(image)
        if key not in self.memory:
            with self.glb.picture(image) as picture:
                self.memory[key] = texture_memory(*picture.size)
        return key, self.memory[key]

    def _cost(self, calls: list[_Call], size: int) -> _Cost:
        instanced = {id(call.node): call.node.copies for call in calls if call.node.instancing}
        return _Cost(
            triangles=sum(self.glb.triangle_count(call.primitive) * call.node.copies for call in calls),
            draw_calls=len(calls),
            instances=sum(instanced.values()),
            bytes=size,
            textures=dict(self.texture(image) for call in calls for image in call.images),
        )


def _building_rows(folder: Path, table: Table, tile: _Tile) -> pa.Table:
    rows = read_table(folder / table.path).select(["id", "feature"]).drop_null()
    features = rows["feature"].to_numpy()
    costs = _feature_costs(tile, int(features.max(initial=-1)) + 1)
    labels = {"id": rows["id"], "object": pa.repeat(table.object, len(rows)), "tile": pa.repeat(table.tile, len(rows))}
    return pa.table(labels | {name: pc.take(costs[name], features) for name in COSTS})


def _feature_costs(tile: _Tile, count: int) -> dict[str, Ints]:
    """Each of COSTS for each feature id. (count,)"""
    glb, costs = tile.glb, {name: np.zeros(count, np.int64) for name in COSTS}
    accessors, images = dict[int, Bools](), dict[int, Bools]()  # what is shared, and the features that use it
    divided = set[int]()  # accessors whose elements have been handed to their features

    def divide(owned: Iterable[int], elements: Ints) -> None:
        costs["bytes"] += elements * sum(glb.element_bytes(one) for one in owned if one not in divided)
        divided.update(owned)

    for call in tile.calls:
        node, primitive = call.node, call.primitive
        if FEATURE in node.instancing:
            copies = _tally(glb.array(node.instancing[FEATURE])[:, 0], count)
            triangles = copies * glb.triangle_count(primitive)
            costs["instances"] += copies * (primitive is node.primitives[0])
            divide(node.instancing.values(), copies)
            for accessor in call.mesh_accessors:
                accessors[accessor] = accessors.get(accessor, False) | (copies > 0)
        elif FEATURE in primitive["attributes"]:
            features = glb.array(primitive["attributes"][FEATURE])[:, 0]
            own = _tally(features.take(glb.triangles(primitive)[:, 0]), count)
            triangles = own * node.copies
            divide(primitive["attributes"].values(), _tally(features, count))
            divide([primitive["indices"]] if "indices" in primitive else [], 3 * own)
        else:
            continue
        drawn = triangles > 0
        costs["triangles"] += triangles
        costs["draw_calls"] += drawn
        for image in call.images:
            images[image] = images[image] | drawn if image in images else drawn
    for accessor, users in accessors.items():
        costs["bytes"] += users * tile.stored([accessor])
    for image, users in images.items():
        costs["texture_bytes"] += users * tile.texture(image)[1]
    return costs


def _tally(features: np.ndarray, count: int) -> Ints:
    """How often each id below `count` occurs. Ids come in long runs, so it counts those."""
    starts = run_starts(features)
    return np.bincount(features[starts[:-1]].astype(np.int64), np.diff(starts), count)[:count].astype(np.int64)
