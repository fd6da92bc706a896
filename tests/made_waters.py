"""Small OpenStreetMap files with water, and builds of them."""

import osmium
import pyproj
import shapely
from helpers import EAST, NORTH

import citygen

TO_DEGREES = pyproj.Transformer.from_crs(3067, 4326, always_xy=True).transform
HOUSES = [shapely.box(x, 300, x + 10, 310).exterior.coords for x in range(250, 750, 60)]
GROUND = {"water": True, "textures": {"size": 16}, "terrain": {"spacing": 100}}


def write(ways, *relations, houses=HOUSES):
    """`ways` has tags and points by id. A point is in metres from EAST, NORTH; None is a node that the file lacks."""
    ways = ways | {1000 + number: ("building=yes", ring) for number, ring in enumerate(houses)}
    nodes = {point: None for _, points in ways.values() for point in points}
    ids = {point: number for number, point in enumerate(nodes, 1)}
    lines = ["n{} x{:.7f} y{:.7f}".format(ids[one], *TO_DEGREES(EAST + one[0], NORTH + one[1])) for one in nodes if one]
    lines += [f"w{way} T{tags} N{','.join(f'n{ids[one]}' for one in points)}" for way, (tags, points) in ways.items()]
    with osmium.SimpleWriter("in.osm.pbf", overwrite=True) as writer:
        osmium.apply(osmium.io.FileBuffer("\n".join([*lines, *relations, ""]).encode(), "opl"), writer)
    return "in.osm.pbf"


def build(source, out="city", **keys):
    objects = [{"name": "b", "vector_tag": "building"}]
    config = GROUND | {"crs": "EPSG:3067", "origin": [EAST, NORTH], "objects": objects} | keys
    return citygen.build(source, config, out=out, jobs=1)
