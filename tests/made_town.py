"""A tiny town with OpenStreetMap's tags, in metres from EAST, NORTH. Two cells meet at x = 500."""

import tempfile

import shapely
from helpers import EAST, NORTH, box, frame
from shapely import LineString

import citygen

HOUSE = "house", box(20, 10, 440, 260), {"building": "yes"}
MAIN = "main", LineString([(300, 250), (700, 250)]), {"highway": "primary", "width": "8", "name": "Main <b>Street"}
TRACK = "track", LineString([(300, 150), (700, 150)]), {"railway": "rail"}
POND = "pond", box(60, 40, 320, 300), {"natural": "water", "name": "Pond"}
PARK = "park", box(100, 60, 550, 300), {"leisure": "park"}
TOWN = [HOUSE, MAIN, TRACK, POND, PARK]
SETTINGS = {
    "origin": [EAST, NORTH],
    "textures": {"size": 16},
    "scenery": True,
    "trees": False,
    "objects": [{"name": "buildings", "vector_tag": "building"}],
}


def tree(name, x, y):
    return name, shapely.Point(x, y), {"natural": "tree"}


def source_of(features):
    """Each feature is an id, a shape and tags."""
    ids, shapes, tags = zip(*features, strict=True)
    keys = sorted({key for own in tags for key in own})
    return frame(list(shapes), id=ids, **{key: [own.get(key) for own in tags] for key in keys})


def build_town(features=TOWN, out=None, **settings):
    return citygen.build(source_of(features), SETTINGS | settings, out=out or tempfile.mkdtemp(dir="."), jobs=1)
