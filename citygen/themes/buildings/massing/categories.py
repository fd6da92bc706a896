"""Each building's category, and the value that the config's entries are matched on."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from citygen.sources.values import CategoryColumn
from citygen.themes.buildings.massing.attributes import AttributeResolver
from citygen.themes.buildings.massing.matching import in_category

UNSPECIFIC = ["yes"]  # a part of this category takes its outline's


def read_categories(attributes: AttributeResolver) -> tuple[pa.Array, CategoryColumn]:
    """Each building's category, and the same with its broad category in place of one that no entry names."""
    settings = attributes.settings
    category = attributes.text("category", settings.category_tag)
    if attributes.is_part.any():
        is_unspecific = CategoryColumn(category).are_any_of(UNSPECIFIC) & attributes.is_part
        own = pc.if_else(is_unspecific, None, category)
        attributes.origins.record("category", attributes.is_part & np.asarray(own.is_null()), "outline")
        category = attributes.inherited(own)
    categories, broad = CategoryColumn(category), attributes.text(None, settings.broad_category_tag)
    lists = settings.guesses, settings.materials, settings.roof.guesses, settings.roof.materials
    if broad.null_count == len(broad):
        return category, categories
    is_named = in_category(categories, [name for entries in lists for entry in entries for name in entry.category])
    return category, CategoryColumn(pc.if_else(is_named, category, pc.coalesce(attributes.inherited(broad), category)))
