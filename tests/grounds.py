"""Sources with streets, water and land cover, and what their builds' ground shows."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import shapely
from helpers import EAST, NORTH, faces, frame, manifest
from pyproj import Transformer

import citygen
from citygen.dataset.tables import read_table

BASE = {"crs": "EPSG:3067", "origin": [EAST, NORTH], "textures": {"size": 16}}


def line(*points):
    return shapely.LineString(points)


def save(features, path="in.gpkg", **options):
    """Each feature is a shape, in metres from EAST and NORTH, and its columns. Ids are b0, b1... unless given."""
    names = sorted({name for _, tags in features for name in tags} - {"id"})
    columns = {name: [tags.get(name) for _, tags in features] for name in names}
    ids = [tags.get("id", f"b{row}") for row, (_, tags) in enumerate(features)]
    if not options:
        Path(path).unlink(missing_ok=True)
    frame([shape for shape, _ in features], id=ids, **columns).to_file(path, **options)
    return path


def save_osm(ways, path="in.osm"):
    """Each way is its points, in metres from EAST and NORTH, and its tags. Equal points are one node."""
    nodes = {point: number for number, point in enumerate(dict.fromkeys(one for way, _ in ways for one in way), 1)}
    text = ""
    for (x, y), number in nodes.items():
        lon, lat = degrees(x, y)
        text += f'<node id="{number}" lon="{lon:.7f}" lat="{lat:.7f}"/>'
    for number, (points, tags) in enumerate(ways, 1):
        text += f'<way id="{number}">' + "".join(f'<nd ref="{nodes[point]}"/>' for point in points)
        text += "".join(f'<tag k="{key}" v="{value}"/>' for key, value in tags.items()) + "</way>"
    Path(path).write_text(f'<osm version="0.6">{text}</osm>')
    return path


def degrees(x, y):
    return Transformer.from_crs(3067, 4326, always_xy=True).transform(EAST + x, NORTH + y)


def build(source, out="city", jobs=1, **keys):
    return citygen.build(source, BASE | keys, out=out, jobs=jobs)


def ground_tiles(city):
    """The bytes of each tile of the ground, by its cell's column and row from EAST and NORTH."""
    tiles = (tile for tile in manifest(city)["tiles"] if tile["kind"] == "ground")
    return {
        (tile["cell"][0] - EAST // 500, tile["cell"][1] - NORTH // 500): (city.path / tile["path"]).read_bytes()
        for tile in tiles
    }


def ground_rows(city):
    """The rows of all the ground's tables, as a DataFrame."""
    tables = [read_table(city.path / one["path"]) for one in manifest(city)["tables"] if one["kind"] == "ground"]
    return pa.concat_tables(tables, promote_options="default").to_pandas()


def plan_areas(city, prefix):
    """Square metres, seen from above, of the materials whose names start with the prefix."""
    return sum(one.vectors[:, 2].sum() for name, one in faces(city).items() if name.startswith(prefix))


def materials_at(city, *points):
    """The name of the ground's material at each point, with "" for none. Paint does not count."""
    found, places = np.full(len(points), "", object), shapely.points(points)
    for name, one in faces(city).items():
        if name.startswith(("terrain_", "cover_", "road_", "path_", "rail_", "water_")):
            flat = shapely.polygons(one.points[one.vectors[:, 2] > 0][..., :2])
            found[shapely.STRtree(flat).query(places, "intersects")[0]] = name
    return found.tolist()
