"""What sources of 3D buildings add to the objects that read them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

from citygen.config.objects import HEIGHT_TAG, PARENT_TAG, TOP_TAG, Object
from citygen.partition.results import Partition
from citygen.sources.solids.flattening import flatten_solids
from citygen.themes.buildings.selection import FootprintLayerBase, geometry_tags

FIRST_ROWS = 20
KEYS = {"parent_tag": PARENT_TAG, "roof_level_tag": TOP_TAG}  # the key that reads each of a reader's tags

AnyLayer = TypeVar("AnyLayer", bound=FootprintLayerBase)


def with_model_keys(layers: list[AnyLayer]) -> list[AnyLayer]:
    """The layers, with each object set to read the parts and roof levels that any of its layers has."""
    given = {
        (number, key)
        for one in layers
        for key, tag in KEYS.items()
        if tag in one.layer.columns
        for number in one.objects
    }
    if not given:
        return layers

    def extended(number: int, settings: Object) -> Object:
        keys = {key: [tag, *getattr(settings, key)] for key, tag in KEYS.items() if (number, key) in given}
        return settings.model_copy(update=keys)

    return [
        replace(one, has_places=True, objects={number: extended(number, old) for number, old in one.objects.items()})
        for one in layers
    ]


def starts_with_solids(source: FootprintLayerBase) -> bool:
    """Whether most of a layer's first rows are solids."""
    first = next(source.layer.batches([], None, FIRST_ROWS), None) if source.layer.may_have_z else None
    flat = first and flatten_solids(first, source.units)
    return bool(flat and HEIGHT_TAG in flat.schema.names and flat.column(HEIGHT_TAG).null_count < len(flat) / 2)


def unit_warnings(layers: Sequence[FootprintLayerBase], found: Partition) -> list[str]:
    """A warning about the first layer whose Z was used, and whose unit was assumed."""
    return [
        f"{one.layer}: its CRS has no vertical part, so Z is read in the unit of its grid, {one.units.vertical:.4f} m. "
        f"If Z is in metres, add a vertical CRS in metres to source.crs, as in EPSG:2263+5703."
        for one in layers
        if one.units.is_assumed and geometry_tags(found, one.objects)
    ][:1]
