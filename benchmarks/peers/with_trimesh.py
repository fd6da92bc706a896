"""Bare prisms in 1 km tiles, by trimesh. with_trimesh.py SOURCE OUT CRS"""

import sys
from collections import defaultdict
from pathlib import Path

import geopandas
import trimesh

source, out, crs = sys.argv[1:]
parts = geopandas.read_file(source, use_arrow=True).to_crs(crs).explode()
tiles = defaultdict(list)
for polygon, levels, (west, south, _, _) in zip(
    parts.geometry, parts["building:levels"], parts.bounds.to_numpy(), strict=True
):
    tiles[int(west // 1000), int(south // 1000)].append((polygon, 1 + 3 * float(levels)))
for (column, row), buildings in tiles.items():
    mesh = trimesh.util.concatenate([trimesh.creation.extrude_polygon(*one, engine="earcut") for one in buildings])
    mesh.apply_translation([-1000 * column, -1000 * row, 0]).export(Path(out, f"{column}_{row}.glb"))
