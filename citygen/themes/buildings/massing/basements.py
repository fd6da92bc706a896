"""Finds the features whose tags say that they have nothing above the ground."""

from collections.abc import Mapping
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from citygen.config.objects import AND, HEIGHT_TAG
from citygen.sources.values import are_selected, read_floors, read_heights
from citygen.themes.buildings.massing.attributes import AttributeResolver


def find_basements(attributes: AttributeResolver, stored: Mapping[str, pa.Array]) -> pa.Array:
    """For each feature, the entry of `basement_tag` that it matches, or null.

    A feature with floors, a height, an underside or a roof matches none. The entries are matched on the `stored` tags,
    in which a code for a missing value, such as -1, still counts.
    """
    settings, count = attributes.settings, len(attributes)
    found = pa.nulls(count, pa.string())
    for entry in reversed(settings.basement_tag):
        matches = np.all([are_selected([one], stored, count) for one in entry.split(AND)], axis=0)
        found = pc.if_else(matches, entry, found) if matches.any() else found
    if found.null_count == count:
        return found
    roof, metres = settings.roof, partial(read_heights, unit=settings.height_unit)
    counts = [*settings.floor_number_tag, *settings.min_floor_tag, *roof.floor_number_tag]
    lengths = [*settings.height_tag, *settings.min_height_tag, *roof.height_tag, *settings.roof_level_tag, HEIGHT_TAG]
    stands = attributes.flag("canopy", settings.canopy_tag)
    stands |= ~attributes.text("roof_shape", roof.shape_tag).is_null().to_numpy(zero_copy_only=False) & ~are_selected(
        [f"{name}=flat" for name in roof.shape_tag], attributes.tags, count
    )
    for names, read in ((counts, read_floors), (lengths, metres)):
        for name in (name for name in names if name in attributes.tags):
            stands |= ~np.isnan(read(attributes.tags[name]).values)
    for key in ("floors", "height", "underground"):
        stands |= attributes.is_overridden(key)
    return pc.if_else(stands, None, found)
