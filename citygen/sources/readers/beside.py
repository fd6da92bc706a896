"""The other layers of a source that has OpenStreetMap's layers, under the names that GDAL gives them."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from citygen.sources.columns import match_columns, with_tag_names
from citygen.sources.readers.gdal import GdalLayer, list_layers, open_gdal
from citygen.sources.readers.layer import Layer, OpenRequest
from citygen.sources.tags import PACKED, read_tag

AREAS = "multipolygons"
PROBE_ROWS, PROBE_BATCHES = 1024, 16  # how much of a layer is searched for a street


def layers_beside(layer: Layer, name: str, scratch: Path) -> Iterator[Layer]:
    """The layer of this name, such as "points", if `layer` is the areas of a file that has one."""
    if type(layer) is GdalLayer:
        if layer.layer == AREAS and name in list_layers(layer.location, layer.label):
            request = OpenRequest(Path(layer.label), layer.location, scratch, engine=layer.engine)
            yield open_gdal(layer.location, name, request, layer.encoding)
    elif layer.name == AREAS:
        from citygen.sources.readers.osm.layers import OsmLayer, open_layer

        if isinstance(layer, OsmLayer):
            yield open_layer(layer.store, name, layer.label)


def has_streets(layer: Layer, scratch: Path) -> bool:
    """Whether one of the first lines beside a layer of areas has the tag `highway`."""
    for lines in layers_beside(layer, "lines", scratch):
        matches = match_columns(["highway", *PACKED], lines.columns)
        batches = islice(lines.batches(list(dict.fromkeys(matches.values())), None, PROBE_ROWS), PROBE_BATCHES)
        if any(read_tag(with_tag_names(rows, matches), "highway").null_count < len(rows) for rows in batches):
            return True
    return False
