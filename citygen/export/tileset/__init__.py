"""3D Tiles 1.1.

`quadtree` gathers the tiles into squares, with one of the `sketches` for each. `levels` lays those out as tiles that
show `prisms`, bakes and the detailed meshes. `content` writes each, by `placing` it on the `globe` and adding its
`properties`. The `images` are shared.
"""

import json
from functools import partial

from citygen.digests import digest_bytes, digest_values
from citygen.export.ledger import Ledger, Output
from citygen.export.request import Export
from citygen.export.tileset.geoid import open_geoid
from citygen.export.tileset.globe import Globe
from citygen.export.tileset.images import image_outputs
from citygen.export.tileset.levels import Levels
from citygen.export.tileset.quadtree import grow_trees

NO_GEOID = (
    "the city's heights were taken as above the ellipsoid. If they are above sea level, it will miss the globe's "
    "terrain by up to 107 m: add --geoid with a grid file or a number of metres. If not, --geoid 0 says so."
)


def write(export: Export, ledger: Ledger) -> None:
    manifest = export.manifest
    geoid = open_geoid(export.options.geoid)
    globe = Globe(manifest.crs, manifest.origin, manifest.longitude, manifest.latitude, geoid)
    shared = digest_values(export.inputs(), globe, manifest.attribution)
    trees = grow_trees(export, ledger, globe, shared)
    tiles = [tile for tree in trees for tile in tree.tiles]
    if export.options.geoid is None and any(sketch.has_levels for _, sketch in tiles):
        export.warnings.append(NO_GEOID)

    levels = Levels(export, globe, shared)
    root = levels.root(trees)
    images = image_outputs(export, [(piece, sketch.images) for piece, sketch in tiles])
    ledger.write([*images, *levels.outputs])
    asset = {"version": "1.1", "extras": {"generator": "citygen", "attribution": manifest.attribution}}
    tileset = {"asset": asset, "geometricError": root["geometricError"], "root": root}
    text = json.dumps(tileset, separators=(",", ":")).encode()
    ledger.write([Output("tileset.json", digest_bytes(text), partial(list, [text]))])  # last, as it names the rest
