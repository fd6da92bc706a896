"""Layers that are not built, but shape what is: streets, and the places of attachments."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import shapely

from citygen.arrays import Shapes, widened
from citygen.config.fields import Selector
from citygen.config.models import Config
from citygen.config.shaping import Overlay
from citygen.errors import InputError, some, suggest
from citygen.facades.naming import STREET_REACH
from citygen.sources.columns import match_columns, renamed
from citygen.sources.crs import Projection, name_of
from citygen.sources.readers.layer import WKB, Layer, OpenRequest
from citygen.sources.readers.opening import list_entries
from citygen.sources.tags import PACKED, first_value, read_tag
from citygen.sources.values import are_selected
from citygen.themes.buildings.massing.places import OverlayFeatures

KINDS = {"Line": 1, "Point": 0}  # and their dimensions


@dataclass(frozen=True)
class Overlays:
    streets: Shapes
    street_names: list[str]
    points: list[tuple[bool, Shapes]]

    @classmethod
    def read(cls, config: Config, crs: str, scratch: Path) -> "Overlays":
        where, streets, names = config._document.where, np.empty(0, object), list[str]()
        if config.streets:
            streets, names = _read(
                config.streets, config.streets.name_tag, "Line", crs, where("streets"), scratch / "streets"
            )
        points = [
            (one.collision, _read(one, [], "Point", crs, where("attachments", number), scratch / f"points-{number}")[0])
            for number, one in enumerate(config.attachments)
        ]
        return cls(streets, names, points)

    @cached_property
    def _trees(self) -> list[shapely.STRtree]:
        return [shapely.STRtree(shapes) for shapes in (self.streets, *(shapes for _, shapes in self.points))]

    @property
    def point_count(self) -> int:
        return sum(len(np.unique(shapely.get_coordinates(shapes), axis=0)) for _, shapes in self.points)

    def within(self, box: list[float]) -> OverlayFeatures:
        """All that the features in a box can meet."""
        wide = shapely.box(*widened(box, STREET_REACH))
        near = self._trees[0].query(wide, "intersects")
        points = [
            (is_solid, shapely.get_coordinates(shapes[tree.query(shapely.box(*box))]))
            for (is_solid, shapes), tree in zip(self.points, self._trees[1:], strict=True)
        ]
        found = OverlayFeatures(
            shapely.to_wkb(self.streets[near]).tolist(), [self.street_names[one] for one in near], points
        )
        return OverlayFeatures.join([found])


def _read(
    settings: Overlay, names: list[str], kind: str, crs: str, where: str, scratch: Path
) -> tuple[Shapes, list[str]]:
    """The selected features of this kind, part by part, and the value of `names` for each."""
    try:
        layer = _layer(settings, kind, scratch)
        projection = Projection(name_of(settings.crs or layer.crs or ""), crs)
    except InputError as error:
        raise InputError(f"{where}: {error}") from None
    except ValueError:
        raise InputError(f"{where}: the CRS of {settings.path} is unknown. Set `crs`, such as EPSG:4326.") from None
    tags = [*names, *(Selector.parse(text).key for text in settings.vector_tag)]
    matches = match_columns([*tags, *PACKED], layer.columns)
    shapes, values = [np.empty(0, object)], list[str]()
    for batch in (renamed(batch, matches) for batch in layer.batches(list(dict.fromkeys(matches.values())), None)):
        read = {tag: read_tag(batch, tag) for tag in tags}
        rows = np.flatnonzero(are_selected(settings.vector_tag, read, len(batch)) | (not settings.vector_tag))
        whole = shapely.from_wkb(batch.column(WKB).take(rows).to_numpy(zero_copy_only=False), on_invalid="ignore")
        parts, owner = shapely.get_parts(whole, return_index=True)
        parts = shapely.transform(parts, projection.apply, interleaved=False)
        is_wanted = (shapely.get_dimensions(parts) == KINDS[kind]) & np.isfinite(shapely.bounds(parts)).all(axis=1)
        shapes.append(parts[is_wanted])
        values += first_value(read, names, len(batch)).fill_null("").take(rows[owner[is_wanted]]).to_pylist()
    if not values:
        raise InputError(f"{where}: selects no {kind.lower()} in {layer}. Check `layer`, `vector_tag` and `crs`.")
    if names and not any(values):
        raise InputError(f'{where}: no selected line has the tag "{names[0]}".{suggest(names[0], layer.columns)}')
    return np.concatenate(shapes), values


def _layer(settings: Overlay, kind: str, scratch: Path) -> Layer:
    entries = list_entries(OpenRequest(settings.path, settings.path, scratch, wants_points=kind == "Point"))
    if settings.layer and settings.layer not in entries:
        hint = suggest(settings.layer, entries, listing="Its layers are")
        raise InputError(f'{settings.path} has no layer "{settings.layer}".{hint}')
    fitting = [name for name, entry in entries.items() if entry.geometry_type.startswith(kind)]
    fitting = fitting or [name for name, entry in entries.items() if kind in entry.geometry_type] or list(entries)
    if not settings.layer and len(fitting) != 1:
        raise InputError(
            f"{settings.path} has the layers {some(list(entries), 20) or '(none)'}. Name one with `layer`."
        )
    return entries[settings.layer or fitting[0]].open()
