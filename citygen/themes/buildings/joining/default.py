"""How the packaged object reads joined columns: before the source's own, and in metres."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

from citygen.config.loading import is_inherited
from citygen.config.objects import SELECTIONS, Object
from citygen.sources.columns import match_columns
from citygen.sources.joining.layer import JoinedLayer, joins_of
from citygen.sources.readers.layer import Layer


def with_joined_first(fitted: Object, settings: Object, joined: Collection[str], own: Collection[str]) -> Object:
    """The `fitted` object, with joined columns first in each list of tags that its `settings` inherit.

    A tag that the fitting has dropped stays out if it would read one of the source's `own` columns.
    """
    changes: dict[tuple[str, ...], dict[str, Any]] = {(): {}, ("roof",): {}}
    for (*block, key), tags in settings._named_tags.items():
        kept = fitted._named_tags[*block, key]
        first = [tag for tag, column in match_columns(tags, joined).items() if tag in kept or column not in own]
        if first and key not in (*SELECTIONS, "basement_tag") and is_inherited(settings, *block, key):
            changes[*block,][key] = list(dict.fromkeys([*first, *kept]))
    return fitted.model_copy(update=changes[()] | {"roof": fitted.roof.model_copy(update=changes["roof",])})


def with_lengths_in_metres(layer: Layer, settings: Object) -> Layer:
    """The layer, with the heights that only a table gives marked as metres, whatever the unit of the source's."""
    if not isinstance(layer, JoinedLayer):
        return layer
    added = layer.joined.keys() - set(joins_of(layer)[0].base.columns)
    lengths = match_columns([*settings.height_tag, *settings.min_height_tag, *settings.roof.height_tag], added)
    return replace(layer, base=with_lengths_in_metres(layer.base, settings), in_metres=tuple(lengths.values()))
