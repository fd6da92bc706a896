"""glTF that is rounded to a grid and compressed with meshopt.

Positions and UVs stay floats, in whole steps of a power of two. So the error does not grow with a tile's size or
a texture's repeats, equal vertices stay equal, and no node or material needs a transform.
"""

from math import ceil, log2

import numpy as np

from citygen.export import meshopt
from citygen.storage.glb import INDICES, VERTICES, Document, Json, Wardrobe, index_type, kind_of
from citygen.storage.nodes import FEATURE, Node, Primitive, extent_of

MESHOPT, QUANTIZATION = "EXT_meshopt_compression", "KHR_mesh_quantization"

# Steps, as powers of two.
COARSE, FINE = -7, -10  # 8 mm for plain volumes; 1 mm where sills and signs would sink into their walls
REPEATING, ATLAS = -11, -16  # UVs: half a pixel of a 1,024 px texture; an eighth of one in 8,192 px
SMALL_EDGE, DETAILED_SHARE = 0.1, 0.1  # a mesh is detailed if that share of its triangles has an edge under that length


class CompressedDocument(Document):
    def __init__(self, wardrobe: Wardrobe) -> None:
        super().__init__(wardrobe)
        self.used[MESHOPT] = True
        self._unpacked_size = 0
        self._grid = self._step = COARSE

    def add(self, nodes: list[Node], translation: list[float]) -> None:
        """Nodes that are added together share one grid."""
        self._grid = FINE if _is_detailed(nodes) else COARSE
        super().add(nodes, translation)

    def mesh(self, node: Node) -> Json:
        scale = float(np.abs(node.instances["SCALE"]).max(initial=1)) if node.instances else 1
        self._step = self._grid - ceil(log2(scale))
        return super().mesh(node)

    def geometry(self, primitive: Primitive) -> Json:
        data, order = meshopt.encode_triangles(primitive.triangles)
        attributes = {name: self._attribute(name, array[order]) for name, array in primitive.attributes.items()}
        count, kind = primitive.triangles.size, index_type(len(order))
        view = self._packed_view(data, {"mode": "TRIANGLES", "count": count, "byteStride": kind.itemsize}, INDICES)
        self.accessors.append({"bufferView": view, "count": count, **kind_of(kind, ())})
        return {"attributes": attributes, "indices": len(self.accessors) - 1}

    def accessor(self, array: np.ndarray, target: int = 0) -> int:
        """Without loss."""
        if array[:1].nbytes % 4:
            return super().accessor(array, target)
        return self._packed_accessor(array, kind_of(array.dtype, array.shape[1:]), target)

    def content(self, name: str) -> Json:
        content = super().content(name)
        content["buffers"].append({"byteLength": self._unpacked_size, "extensions": {MESHOPT: {"fallback": True}}})
        return content

    def _attribute(self, name: str, array: np.ndarray) -> int:
        if name in ("NORMAL", "TANGENT"):
            self.used[QUANTIZATION] = True
            kind = kind_of(np.dtype(np.int8), array.shape[1:])
            return self._packed_accessor(meshopt.octahedral(array), kind, VERTICES, "OCTAHEDRAL")
        if name == "POSITION":
            step = self._step
        elif name.startswith("TEXCOORD") and array.dtype == np.float32:
            step = ATLAS if array.min() >= 0 and array.max() <= 1 else REPEATING
        elif name == FEATURE and array.dtype == np.float32 and array.max() < 2**meshopt.KEPT_BITS:
            step = 0
        else:
            return self.accessor(array, VERTICES)
        filtered, rounded = meshopt.exponential(array, step)
        bounds = dict(zip(("min", "max"), extent_of(rounded), strict=True)) if name == "POSITION" else {}
        kind = kind_of(rounded.dtype, array.shape[1:]) | bounds
        return self._packed_accessor(filtered, kind, VERTICES, "EXPONENTIAL")

    def _packed_accessor(self, elements: np.ndarray, kind: Json, target: int, filter: str = "") -> int:
        layout = {"mode": "ATTRIBUTES", "count": len(elements), "byteStride": elements[:1].nbytes}
        data = meshopt.encode_attributes(elements)
        view = self._packed_view(data, layout | ({"filter": filter} if filter else {}), target)
        self.accessors.append({"bufferView": view, "count": len(elements), **kind})
        return len(self.accessors) - 1

    def _packed_view(self, data: bytes, layout: Json, target: int) -> int:
        """A view of the buffer that a reader unpacks into. Its extension says where the packed bytes are."""
        index, length = self.view(memoryview(data)), layout["count"] * layout["byteStride"]
        self.views[index] = {
            "buffer": 1,
            "byteOffset": self._unpacked_size,
            "byteLength": length,
            **({"byteStride": layout["byteStride"]} if target == VERTICES else {}),
            **({"target": target} if target else {}),
            "extensions": {MESHOPT: self.views[index] | layout},
        }
        self._unpacked_size += length + -length % 4
        return index


def _is_detailed(nodes: list[Node]) -> bool:
    if any(node.instances for node in nodes):
        return True
    small = count = 0
    for one in (one for node in nodes for one in node.primitives):
        corners = one.attributes["POSITION"][one.triangles[:: 1 + len(one.triangles) // 10_000 * 2]]
        edges = np.linalg.norm(corners - np.roll(corners, 1, axis=1), axis=2)
        small += (edges.min(axis=1) < SMALL_EDGE).mean() * len(one.triangles)
        count += len(one.triangles)
    return small > DETAILED_SHARE * count
