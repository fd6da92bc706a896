import json
import shutil
import struct

import numpy as np
import pytest
from helpers import ROOT, box, build, frame, manifest

import citygen

KINDS = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4"}


class HandMade:
    """A city of the buildings b0, b1 and b2, whose tile is replaced with shapes that a test describes."""

    def __init__(self):
        self.city = build(frame([box(10, 6, 0, 0), box(x=50), box(x=80)]))
        self.binary = b""
        self.document = {key: [] for key in ("accessors", "bufferViews", "materials", "meshes", "nodes")}

    def add(self, key, entry):
        self.document[key].append(entry)
        return len(self.document[key]) - 1

    def view(self, array, **more):
        view = self.add("bufferViews", {"buffer": 0, "byteOffset": len(self.binary), "byteLength": array.nbytes} | more)
        self.binary += array.tobytes() + bytes(-array.nbytes % 4)
        return view

    def floats(self, values):
        array = np.array(values, "<f4").reshape(len(values), -1)
        entry = {"componentType": 5126, "type": KINDS[array.shape[1]], "count": len(array)}
        return self.add("accessors", entry | {"bufferView": self.view(array)})

    def polygon(self, material, corners, uvs=None, feature=0):
        """A flat convex primitive without indices, from corners that are east, north and up."""
        fan = [index for second in range(1, len(corners) - 1) for index in (0, second, second + 1)]
        points = np.array(corners, float)[fan][:, [0, 2, 1]] * [1, 1, -1]
        attributes = {"POSITION": self.floats(points)}
        if uvs:
            attributes["TEXCOORD_0"] = self.floats(np.array(uvs)[fan])
        if feature is not None:
            attributes["_FEATURE_ID_0"] = self.floats([feature] * len(fan))
        return {"attributes": attributes, "material": self.add("materials", {"name": material})}

    def node(self, primitives, **more):
        return self.add("nodes", {"mesh": self.add("meshes", {"primitives": primitives})} | more)

    def save(self, *roots):
        top = {"asset": {"version": "2.0"}, "scenes": [{"nodes": roots}], "buffers": [{"byteLength": len(self.binary)}]}
        text = json.dumps(self.document | top).encode()
        text += b" " * (-len(text) % 4)
        chunks = struct.pack("<I4s", len(text), b"JSON") + text + struct.pack("<I4s", len(self.binary), b"BIN\0")
        self.tile = self.city.path / manifest(self.city)["tiles"][0]["path"]
        self.tile.write_bytes(struct.pack("<4sII", b"glTF", 2, 12 + len(chunks + self.binary)) + chunks + self.binary)
        return self.city


@pytest.fixture
def hand_made(_in_temporary_folder):
    return HandMade()


@pytest.fixture
def with_instances(hand_made):
    """A 2 x 1 m sign of two triangles and a post of one: twice for b0, and once for b1, three times as large."""
    sign = hand_made.polygon("sign", [(0, 0, 0), (2, 0, 0), (2, 0, 1), (0, 0, 1)], feature=None)
    post = hand_made.polygon("post", [(0, 0, 0), (1, 0, 0), (0, 0, 1)], feature=None)
    attributes = {
        "TRANSLATION": hand_made.floats([(0, 0, 0), (50, 0, 0), (0, 5, 0)]),
        "ROTATION": hand_made.floats([(0, 0, 0, 1), (0, 0.5**0.5, 0, 0.5**0.5), (0, 0, 0, 1)]),
        "SCALE": hand_made.floats([(1, 1, 1), (3, 3, 3), (1, 1, 1)]),
        "_FEATURE_ID_0": hand_made.floats([0, 1, 0]),
    }
    extensions = {"EXT_mesh_gpu_instancing": {"attributes": attributes}}
    return hand_made.save(hand_made.node([sign, post], extensions=extensions, translation=[100, 0, 0]))


@pytest.fixture
def format_1(_in_temporary_folder):
    return citygen.open(shutil.copytree(ROOT / "tests/fixtures/format-1/city", "stored"))
