"""GLB files as three.js reads them, once Khronos' validator has accepted them."""

import json
import shutil
import subprocess
from base64 import b64decode
from pathlib import Path

import numpy as np
from helpers import ROOT, need

WIDTHS = {"position": 3, "normal": 3, "uv": 2, "lightmap": 2, "tangent": 4, "colour": 3, "feature": 1}
COLUMNS = np.dtype([(name, float, (width,)) for name, width in WIDTHS.items()])
NO_TANGENTS = "MESH_PRIMITIVE_GENERATED_TANGENT_SPACE"  # importers derive them from our UVs


def load(*paths):
    """For each file, the corners (triangles, 3) of each primitive, by its node's index and its material's name."""
    need(shutil.which("node") and (ROOT / "node_modules/gltf-validator").exists(), "three.js: run `npm install`")
    files = json.loads(subprocess.check_output(["node", Path(__file__).with_suffix(".mjs"), *paths]))
    faults = {fault for file in files for fault in file["faults"]} - {NO_TANGENTS}
    assert not faults, faults
    return [
        {
            (mesh["node"], mesh["material"]): np.frombuffer(b64decode(mesh["corners"]), COLUMNS).reshape(-1, 3)
            for mesh in file["meshes"]
        }
        for file in files
    ]


def whole(*files):
    return np.concatenate([corners for file in files for corners in file.values()])


def turned_like(corners, reference):
    """The same triangles, each from the corner that the reference's starts at."""
    turns = np.stack([np.roll(corners, step, axis=1) for step in range(3)])
    misses = sum(np.abs(turns[name] - reference[name]).sum(axis=(2, 3)) for name in ("position", "uv"))
    return turns[misses.argmin(axis=0), np.arange(len(corners))]
